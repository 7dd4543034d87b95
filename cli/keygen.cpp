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
    out.require_writable();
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

/// What earlier runs left in the folder that the user should hear of.
class Findings {
 public:
  Findings(CheckLevel level, Console& console) : level_(name_of(level)), console_(console) {}

  void add(const SurveyedKey& key) {
    // Whole batches are moved away, and would print a line for each key.
    if (key.state == KeyState::taken_away) {
      ++taken_away_;
    } else if (key.state != KeyState::good) {
      ++others_;
      console_.say(key.problem);
    }
    if (key.record && level_ != "sample" && key.record->check() != level_ && key.record->check() != "cross")
      ++checked_less_;
  }

  [[nodiscard]] bool batch_is_sound() const { return taken_away_ + others_ == 0; }

  void print() const {
    if (taken_away_ > 0) {
      console_.say("Taken away, with only a .pub file left: " + counted(taken_away_, "key") +
                   ". No id gets a second key.");
    }
    if (others_ > 0)
      console_.say("Left as they are, since no file is ever replaced: " + counted(others_, "unsound key") +
                   ", named above.");
    if (checked_less_ > 0) {
      console_.say(
          "Made earlier at a lower check level, and not checked again: " + counted(checked_less_, "key") +
          ". 'hashgrove check' with another --backend rebuilds them.");
    }
  }

 private:
  std::string level_;
  Console& console_;
  std::uint64_t taken_away_ = 0;
  std::uint64_t others_ = 0;
  std::uint64_t checked_less_ = 0;
};

std::string summary(const ParameterSet& set, const BatchTally& tally, double seconds) {
  std::string text = "Made no keys";
  if (tally.made > 0) {
    text = "Made " + counted(tally.made, set.name + " key") + " in " + duration_text(seconds) + " (" +
           rate_text(static_cast<double>(tally.made), seconds) + ")";
  }
  if (tally.earlier > 0) text += "; " + std::to_string(tally.earlier) + " had been made already";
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

  Findings findings(options.check, console);
  BatchRun batch(folder, set, std::move(ids), *recipients,
                 [&](const SurveyedKey& key) { findings.add(key); });
  // A damaged public key can look sound, and only its fingerprint gives it away.
  for (const std::string& fingerprint : recipients->fingerprints()) console.say("Recipient: " + fingerprint);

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
  const bool complete = tally.missing == 0 && findings.batch_is_sound();
  const std::string result = summary(set, tally, seconds) +
                             (complete ? " The batch in " + shown(options.out) + " is complete." : "");
  if (console.json) console.say(result);
  console.text_result(result);
  findings.print();
  if (tally.missing > 0) {
    console.say("Interrupted, with " + counted(tally.missing, "key") +
                " still to make. Run the same command again to finish the batch.");
  }
  if (!complete) return Exit::answer_is_no;
  show_next_commands(options, first_id, console);
  return Exit::done;
}

}  // namespace hashgrove::cli
