#include "cli/commands.hpp"
#include "cli/process.hpp"
#include "cli/shared.hpp"
#include "host/batch/batch_run.hpp"
#include "host/sealing/identity.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove::cli {
namespace {

Recipients default_recipient(const Folder& out, Console& console) {
  const Path path = default_identity_path();
  if (path.empty())
    throw InputError("there is no default identity, because HOME is not set; name a recipient with --to");
  std::error_code unreadable;
  if (!exists(symlink_status(path, unreadable))) {
    if (holds_batch(out)) {
      throw InputError(shown(out.path()) +
                       " already holds a batch, and a new identity could not open it. Restore " +
                       shown(path) + ", repeat the batch's --to, or choose another --out");
    }
    if (Identity::generate().save(path)) {
      console.say("Made your identity, " + shown(path) +
                  ".\nBack it up: keys sealed to it are lost without it.");
    }
  }
  // Whoever linked it may have been killed before syncing, and keys must not outlive it.
  Folder::open(path.parent_path()).sync();
  const Identity identity = Identity::load(path);
  try {
    return Recipients(identity.recipient());
  } catch (const InputError& error) {
    throw InputError("cannot seal to your identity, " + shown(path) + ": " + error.what());
  }
}

std::string summary(const KeygenOptions& options, const ParameterSet& set, const BatchTally& tally,
                    double seconds) {
  std::string text = tally.made == 0 ? "Made no keys"
                                     : "Made " + counted(tally.made, set.name + " key") + " in " +
                                           duration_text(seconds) + " (" +
                                           rate_text(static_cast<double>(tally.made), seconds) + ")";
  if (tally.earlier > 0) text += "; " + std::to_string(tally.earlier) + " had been made already";
  if (tally.missing + tally.unsound == 0) text += ". The batch in " + shown(options.out) + " is complete";
  return text + ".";
}

void show_next_commands(const KeygenOptions& options, const std::string& first_id, Console& console) {
  const Path out = options.out.starts_with('-') ? "./" + options.out : options.out;
  std::vector<std::string> check = {"check", out};
  if (!options.recipients.empty()) check.insert(check.end(), {"--identity", "IDENTITY"});
  console.say("Next:\n  " + command_text({"list", out}) + "\n  " +
              command_text({"inspect", out / (first_id + ".key")}) + "\n  " + command_text(check));
}

}  // namespace

Exit run(const KeygenOptions& options, Console& console) {
  const ParameterSet& set = find_parameter_set(options.set);
  IdList ids = options.ids.empty() ? IdList::numbered(options.count) : IdList::named(options.ids);
  const std::string first_id = ids.at(0);
  std::optional<Recipients> recipients;
  if (!options.recipients.empty()) recipients = Recipients::load(options.recipients);
  const Engine engine = open_engine(options.backend, set.kind, options.check, console);

  forbid_memory_dumps();
  const Folder folder = Folder::create(options.out);
  if (!recipients) recipients = default_recipient(folder, console);

  std::uint64_t taken_away = 0;
  BatchRun batch(folder, set, std::move(ids), *recipients, [&](const SurveyedKey& key) {
    if (key.state == KeyState::taken_away) {
      ++taken_away;
    } else {
      console.say(key.problem);
    }
  });
  if (taken_away > 0) {
    console.say("Taken away, with only a .pub file left: " + counted(taken_away, "key") +
                ". No id gets a second key.");
  }

  catch_stop_signals();
  double seconds = 0;
  {
    ProgressBar bar(console, batch.tally().missing, set.tree_height());
    batch.make(engine,
               {.progress = [&](std::uint64_t leaves) { bar.update(leaves); }, .should_stop = stop_requested},
               [&](const v1::KeyRecord& record) { console.result(key_fields(record)); });
    seconds = bar.seconds();
  }

  const BatchTally& tally = batch.tally();
  if (console.json) console.say(summary(options, set, tally, seconds));
  console.text_result(summary(options, set, tally, seconds));
  if (tally.missing > 0) {
    console.say("Interrupted, with " + counted(tally.missing, "key") +
                " still to make. Run the same command again to finish the batch.");
  }
  if (tally.unsound > 0) {
    console.say("The batch has " + counted(tally.unsound, "unsound key") +
                ", named above. No file is ever replaced: restore them from a backup.");
  }
  if (tally.missing + tally.unsound > 0) return Exit::answer_is_no;
  show_next_commands(options, first_id, console);
  return Exit::done;
}

}  // namespace hashgrove::cli
