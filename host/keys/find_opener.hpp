// The one rule that says what opens keys; hashgrove/common.hpp states it for users.
#pragma once

#include "host/keys/opener.hpp"

namespace hashgrove {

/// What is to be opened.
struct SealedKeys {
  std::string name;  // for messages
  std::vector<std::string> recipients;
  std::string passphrase_id;  // empty if no passphrase is among them
  unsigned quorum = 0;
};

/// The result need not suffice. A passphrase that is offered and opens nothing is an InputError, so
/// that nobody takes it to have worked.
Opener find_opener(const KeyAccess& offered, const SealedKeys& keys, const Events& events);

struct OptionalOpener {
  std::optional<Opener> opener;  // of a recipient
  std::string why_none{};
};

/// For an operation that can do without, and was offered nothing. Its questions are optional.
OptionalOpener offer_to_open(const SealedKeys& keys, const Events& events);

/// Calls `attempt` until it does not throw WrongPassphrase: once with a passphrase that is `given`, or else
/// with up to three answers to the question. False if that was optional, and got no answer. `fields` go into
/// any error.
bool try_passphrase(const std::optional<Passphrase>& given, PassphraseQuestion question, const Events& events,
                    const std::function<void(const Passphrase&)>& attempt, const Fields& fields = {});

/// PassphraseId::parse, with the `subject` that holds it in any error.
PassphraseId passphrase_id_for(const std::string& subject, const std::string& text);

}  // namespace hashgrove
