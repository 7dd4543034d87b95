#include "cli/opening.hpp"

#include <algorithm>

#include "cli/passphrase.hpp"
#include "cli/process.hpp"
#include "cli/terminal.hpp"
#include "host/util/text.hpp"

namespace hashgrove::cli {
namespace {

class OpenerSearch {
 public:
  OpenerSearch(const OpeningOptions& options, const SealedKeys& keys, bool optional, Console& console)
      : options_(options), keys_(keys), optional_(optional), console_(console) {
    forbid_memory_dumps();
  }

  OptionalOpener run() {
    if (options_.identity) {
      std::optional<Identity> named = load(*options_.identity, true);
      if (passphrase_used_ || !options_.passphrase.given()) return {std::move(named)};
      refuse_passphrase("the identity " + shown(*options_.identity) +
                        " is not encrypted, and only one of the two opens the keys");
    }
    if (options_.passphrase.given() && has_passphrase()) return by_passphrase();
    OptionalOpener found = by_default_identity();
    if (options_.passphrase.given() && !passphrase_used_)
      refuse_passphrase(shown(keys_.path) + " is not sealed to one, and no encrypted identity is at hand");
    return found.identity || !has_passphrase() ? std::move(found) : by_passphrase();
  }

 private:
  struct NotAsked : std::exception {};

  [[noreturn]] void refuse_passphrase(const std::string& cause) const {
    throw InputError("the passphrase has no use: " + cause + options_.if_passphrase_unused);
  }

  [[nodiscard]] bool has_passphrase() const { return !keys_.passphrase_id.empty(); }
  [[nodiscard]] bool may_ask() const { return !optional_ || Terminal::is_attended(); }
  [[nodiscard]] bool is_recipient(const std::string& fingerprint) const {
    return std::ranges::count(keys_.recipients, fingerprint) > 0;
  }

  /// Empty if it is encrypted, and its passphrase was not asked for or was skipped.
  std::optional<Identity> load(const Path& path, bool worth_asking) {
    try {
      return Identity::load(path, [&](const auto& attempt) {
        const PassphraseQuestion question{.subject = "the identity " + shown(path), .skippable = optional_};
        if (!worth_asking || !may_ask() || !try_passphrase(options_.passphrase, question, console_, attempt))
          throw NotAsked();
        passphrase_used_ = true;
      });
    } catch (const NotAsked&) {
      return std::nullopt;
    }
  }

  [[nodiscard]] bool public_half_is_recipient(const Path& identity) const {
    try {
      return is_recipient(Recipient::load(identity.native() + ".pub").fingerprint());
    } catch (const InputError&) {
      return false;
    }
  }

  OptionalOpener by_default_identity() {
    const Path path = default_identity_path();
    if (std::error_code unreadable; path.empty() || (!exists(path, unreadable) && (optional_ || !unreadable)))
      return {{}, "there is no default identity" + (path.empty() ? "" : " at " + shown(path))};
    // With nothing else to try, even one that is no recipient serves, for an error that gives the
    // fingerprints.
    const bool last_hope = !optional_ && !has_passphrase();
    std::optional<Identity> identity = load(path, last_hope || public_half_is_recipient(path));
    if (identity && (last_hope || is_recipient(identity->fingerprint()))) return {std::move(identity)};
    return {{}, "your identity, " + shown(path) + (identity ? ", is not a recipient" : ", is encrypted")};
  }

  OptionalOpener by_passphrase() {
    OptionalOpener found{{}, "the passphrase was not given"};
    if (!may_ask()) return found;
    const PassphraseId id = passphrase_id_for(shown(keys_.path), keys_.passphrase_id);
    const bool has_others = keys_.recipients.size() > 1;
    try_passphrase(
        options_.passphrase,
        {shown(keys_.path), has_others ? "give --passphrase-file, or --identity" : "give --passphrase-file",
         has_others ? ". If it is that of an identity, name that with --identity" : "", optional_},
        console_,
        [&](const Passphrase& passphrase) { found.identity.emplace(PassphraseKey::derive(passphrase, id)); });
    return found;
  }

  const OpeningOptions& options_;
  const SealedKeys& keys_;
  bool optional_;
  Console& console_;
  bool passphrase_used_ = false;
};

}  // namespace

Identity find_opener(const OpeningOptions& options, const SealedKeys& keys, Console& console) {
  OptionalOpener found = OpenerSearch(options, keys, false, console).run();
  if (!found.identity)
    throw InputError(found.why_none + "; name the one that opens " + shown(keys.path) + " with --identity");
  return std::move(*found.identity);
}

OptionalOpener offer_to_open(const SealedKeys& keys, Console& console) {
  const OpeningOptions none;
  return OpenerSearch(none, keys, true, console).run();
}

}  // namespace hashgrove::cli
