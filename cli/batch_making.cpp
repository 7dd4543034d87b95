#include "cli/batch_making.hpp"

#include "host/sealing/identity.hpp"
#include "host/storage/record.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove::cli {

IdList ids_of(const BatchOptions& options) {
  return options.ids.empty() ? IdList::numbered(options.count) : IdList::named(options.ids);
}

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

void Findings::add(const SurveyedKey& key) {
  if (key.shares_restored > 0) {
    console_.say("Derived " + counted(key.shares_restored, "missing share") + " of " + in_quotes(key.id) +
                 " again. If another copy of a share has been activated, never activate this one as unused.");
  }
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

void Findings::print() const {
  if (taken_away_ > 0) {
    console_.say("Taken away, with only a .pub file or a share left: " + counted(taken_away_, "key") +
                 ". No id gets a second key.");
  }
  if (others_ > 0)
    console_.say("Left as they are, since no file is ever replaced: " + counted(others_, "unsound key") +
                 ", named above.");
  if (checked_less_ > 0) {
    console_.say("Made earlier at a lower check level, and not checked again: " +
                 counted(checked_less_, "key") + ". 'hashgrove check' with another --backend rebuilds them.");
  }
}

bool show_summary(const ParameterSet& set, const BatchTally& tally, const Findings& findings, double seconds,
                  const std::string& out, Console& console) {
  std::string text = "Made no keys";
  if (tally.made > 0) {
    text = "Made " + counted(tally.made, set.name + " key") + " in " + duration_text(seconds) + " (" +
           rate_text(static_cast<double>(tally.made), seconds) + ")";
  }
  if (tally.earlier > 0) text += "; " + std::to_string(tally.earlier) + " had been made already";
  const bool complete = tally.missing == 0 && findings.batch_is_sound();
  text += complete ? ". The batch in " + shown(out) + " is complete." : ".";
  if (console.json) console.say(text);
  console.text_result(text);
  findings.print();
  return complete;
}

void show_next_commands(const BatchOptions& options, const ParameterSet& set, const std::string& first_id,
                        bool shared, bool all_new, Console& console) {
  const Path out = options.out.starts_with('-') ? "./" + options.out : options.out;
  const Path key = (shared ? out / share_folder_name(0) : out) / (first_id + ".key");
  std::string text = "Next:";
  const auto add = [&](std::vector<std::string> words, bool opens_keys) {
    if (opens_keys && (shared || !options.recipients.empty()))
      words.insert(words.end(), {"--identity", "IDENTITY"});
    text += "\n  " + command_text(words);
  };
  add({"list", out}, false);
  add({"inspect", key}, false);
  add({"check", out}, true);
  // A key from an earlier run may have signed since.
  if (set.stateful() && all_new) add({"activate", key, "--unused"}, true);
  add({"sign", key, "FILE"}, true);
  add({"verify", out / (first_id + ".pub"), "FILE", "FILE.sig"}, false);
  console.say(text);
}

}  // namespace hashgrove::cli
