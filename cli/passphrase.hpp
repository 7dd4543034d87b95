// Getting passphrases from the user: from a file or at a prompt, and never from an argument.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "host/passphrase/passphrase_key.hpp"

namespace hashgrove::cli {

/// A prompt asks twice. `file_option` is the remedy where there is no terminal.
Passphrase read_new_passphrase(const PassphraseSource& source, const std::string& file_option,
                               Console& console);

struct PassphraseQuestion {
  std::string subject;  // as in "the passphrase of SUBJECT"
  std::string without_terminal = "give --passphrase-file";
  std::string if_wrong{};  // is added to the error
  bool skippable = false;  // with an empty line
};

/// Calls `attempt` until it does not throw WrongPassphrase: once for a file, and up to three times at a
/// prompt. False if the user skipped it.
bool try_passphrase(const PassphraseSource& source, const PassphraseQuestion& question, Console& console,
                    const std::function<void(const Passphrase&)>& attempt);

/// PassphraseId::parse, with the `subject` that holds it in any error.
PassphraseId passphrase_id_for(const std::string& subject, const std::string& text);

/// The key that a command seals to, in a folder that another run may have begun.
class SealingPassphrase {
 public:
  /// `option` is "--passphrase" or "--new-passphrase". It checks the costs, and reads nothing yet.
  SealingPassphrase(SealingOptions options, std::string option, const Path& out, Console& console);

  /// `begun` is as passphrase_id_of_batch gives it. Empty if no passphrase is wanted. An InputError if that,
  /// the passphrase or the costs are not as they were for the earlier run.
  std::optional<PassphraseKey> key_for(const std::optional<std::string>& begun);
  /// The same for a dry run, which neither asks nor derives.
  [[nodiscard]] std::optional<PassphraseKey> placeholder_for(const std::optional<std::string>& begun) const;

 private:
  [[nodiscard]] std::optional<PassphraseId> id_to_go_on_with(const std::optional<std::string>& begun) const;

  SealingOptions options_;
  std::string option_;
  std::string out_;
  Console& console_;
  Kdf kdf_;
  std::optional<Passphrase> known_;  // A pipe can be read only once.
};

}  // namespace hashgrove::cli
