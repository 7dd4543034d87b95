// Getting passphrases from the user: from a file or at a prompt, and never from an argument.
#pragma once

#include "cli/console.hpp"
#include "hashgrove/common.hpp"

namespace hashgrove::cli {

/// What the options say of one passphrase.
struct PassphraseSource {
  bool prompt = false;
  std::optional<std::string> file;

  /// Sets the library's two options for it. It also forbids memory dumps, since secrets follow.
  void fill_in(std::optional<Passphrase>& passphrase, bool& ask) const;
};

/// For a passphrase to seal to.
struct SealingArguments : PassphraseSource {
  /// Naming its function or a cost asks for one too. `Options` are those of a batch, or of resealing.
  template <class Options>
  void fill_in_for(Options& options) const {
    fill_in(options.passphrase, options.ask_passphrase);
    const auto& costs = options.costs;
    if (!options.passphrase && (costs.kdf || costs.memory_kib || costs.passes)) options.ask_passphrase = true;
  }
};

/// What the options say of a maker who is to sign.
struct MakerArguments {
  std::optional<Path> key;
  std::optional<Path> certificate;
  std::optional<Path> passphrase_file;

  /// `option` is the one that names the key, for hints.
  [[nodiscard]] std::optional<MakerKey> settle(Console& console, const std::string& option) const;
};

/// For Events::ask_passphrase.
std::optional<Passphrase> ask_passphrase(const PassphraseQuestion& question, Console& console);

}  // namespace hashgrove::cli
