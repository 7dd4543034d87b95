#include "host/keys/find_opener.hpp"

#include <algorithm>

namespace hashgrove {
namespace {

class OpenerSearch {
 public:
  OpenerSearch(const KeyAccess& offered, const SealedKeys& keys, bool optional, const Events& events)
      : offered_(offered), keys_(keys), optional_(optional), events_(events) {}

  OptionalOpener run() {
    if (!offered_.fragments.empty() && keys_.quorum == 0)
      throw InputError(keys_.name + " has no quorum, and so takes no fragments", Code::wrong_fragment);
    if (offered_.names_identity()) return by_named_identities();
    if (!offered_.more_passphrases.empty())
      refuse_passphrase("there are several, and no identities are named");
    if (offered_.has_passphrase() && has_passphrase()) return by_passphrase();
    OptionalOpener found = by_default_identity();
    if (offered_.has_passphrase() && passphrases_used_ == 0)
      refuse_passphrase(keys_.name + " is not sealed to one, and no encrypted identity is at hand");
    return found.opener || !has_passphrase() ? std::move(found) : by_passphrase();
  }

 private:
  struct NotAsked : std::exception {};

  [[noreturn]] static void refuse_passphrase(const std::string& cause) {
    throw InputError("the passphrase has no use: " + cause, Code::passphrase_unused);
  }

  [[nodiscard]] bool has_passphrase() const { return !keys_.passphrase_id.empty(); }
  [[nodiscard]] bool is_recipient(const std::string& fingerprint) const {
    return std::ranges::count(keys_.recipients, fingerprint) > 0;
  }

  [[nodiscard]] std::optional<Passphrase> next_passphrase() const {
    if (passphrases_used_ == 0) return offered_.passphrase;
    if (passphrases_used_ > offered_.more_passphrases.size()) return std::nullopt;
    return offered_.more_passphrases[passphrases_used_ - 1];
  }

  [[nodiscard]] OptionalOpener with_fragments(std::vector<Identity> identities) const {
    std::vector<PassedFragments> passed;
    std::ranges::transform(offered_.fragments, std::back_inserter(passed), PassedFragments::load);
    return {Opener(std::move(identities), std::move(passed),
                   [events = events_](const std::string& sentence) { events.warn(sentence); })};
  }

  OptionalOpener by_named_identities() {
    std::vector<Path> paths = offered_.more_identities;
    if (offered_.identity) paths.insert(paths.begin(), *offered_.identity);
    std::vector<Identity> identities;
    for (const Path& path : paths) {
      if (std::optional<Identity> identity = load(path, true)) identities.push_back(std::move(*identity));
    }
    const std::size_t given = (offered_.has_passphrase() ? 1 : 0) + offered_.more_passphrases.size();
    if (passphrases_used_ >= given) return with_fragments(std::move(identities));
    refuse_passphrase(paths.size() == 1 && given == 1
                          ? "the identity " + shown(paths[0]) +
                                " is not encrypted, and only one of the two opens the keys"
                          : "there are more passphrases than encrypted identities");
  }

  /// Empty if it is encrypted, and its passphrase was not asked for or was skipped.
  std::optional<Identity> load(const Path& path, bool worth_asking) {
    try {
      return Identity::load(path, [&](const auto& attempt) {
        const PassphraseQuestion question{PassphraseQuestion::Purpose::open_identity,
                                          "the identity " + shown(path), optional_};
        if (!worth_asking || !try_passphrase(next_passphrase(), question, events_, attempt)) throw NotAsked();
        ++passphrases_used_;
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
    if (optional_ && keys_.quorum > 0)
      return {{}, "it takes " + counted(keys_.quorum, "recipient") + " together"};
    // With nothing else to try, even one that is no recipient serves, for an error that gives the
    // fingerprints.
    const bool last_hope = !optional_ && !has_passphrase();
    std::optional<Identity> identity = load(path, last_hope || public_half_is_recipient(path));
    if (identity && (last_hope || is_recipient(identity->fingerprint()))) return with_fragments({*identity});
    return {{}, "your identity, " + shown(path) + (identity ? ", is not a recipient" : ", is encrypted")};
  }

  OptionalOpener by_passphrase() {
    OptionalOpener found{{}, "the passphrase was not given"};
    // An optional question that nobody hears must not fail on costs that this machine refuses.
    std::optional<PassphraseId> id;
    if (!optional_) id = passphrase_id_for(keys_.name, keys_.passphrase_id);
    const auto attempt = [&](const Passphrase& passphrase) {
      found.opener.emplace(Identity(
          PassphraseKey::derive(passphrase, id ? *id : passphrase_id_for(keys_.name, keys_.passphrase_id))));
    };
    try_passphrase(offered_.passphrase, {PassphraseQuestion::Purpose::open_keys, keys_.name, optional_},
                   events_, attempt,
                   keys_.recipients.size() > 1 ? Fields{{"other_recipients", "yes"}} : Fields());
    return found;
  }

  const KeyAccess& offered_;
  const SealedKeys& keys_;
  bool optional_;
  const Events& events_;
  std::size_t passphrases_used_ = 0;
};

}  // namespace

Opener find_opener(const KeyAccess& offered, const SealedKeys& keys, const Events& events) {
  OptionalOpener found = OpenerSearch(offered, keys, false, events).run();
  if (found.opener) return std::move(*found.opener);
  if (keys.quorum > 0 && offered.fragments.empty()) {
    throw InputError("it takes " + counted(keys.quorum, "recipient") + " together to open " + keys.name,
                     Code::quorum_needed);
  }
  throw InputError(found.why_none + ", so nothing opens " + keys.name, Code::identity_needed);
}

OptionalOpener offer_to_open(const SealedKeys& keys, const Events& events) {
  const KeyAccess none{};
  return OpenerSearch(none, keys, true, events).run();
}

bool try_passphrase(const std::optional<Passphrase>& given, PassphraseQuestion question, const Events& events,
                    const std::function<void(const Passphrase&)>& attempt, const Fields& fields) {
  constexpr unsigned most_attempts = 3;
  for (;; ++question.attempt) {
    const std::optional<Passphrase> answer =
        given || !events.ask_passphrase ? given : events.ask_passphrase(question);
    if (!answer && question.is_optional) return false;
    if (!answer)
      throw InputError(question.subject + " needs its passphrase", Code::passphrase_needed, fields);
    try {
      attempt(*answer);
      return true;
    } catch (const WrongPassphrase&) {
      if (given || question.attempt == most_attempts)
        throw WrongPassphrase("wrong passphrase for " + question.subject, fields);
    }
  }
}

PassphraseId passphrase_id_for(const std::string& subject, const std::string& text) {
  try {
    return PassphraseId::parse(text);
  } catch (const InputError& error) {
    throw InputError("cannot use " + subject + ": " + error.what(), error);
  }
}

}  // namespace hashgrove
