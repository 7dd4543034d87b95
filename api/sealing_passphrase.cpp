#include "api/sealing_passphrase.hpp"

#include "host/base/text.hpp"
#include "host/base/unicode.hpp"
#include "host/keys/find_opener.hpp"

namespace hashgrove::api {

void SealingPassphrase::settle(const PassphraseCosts& costs) {
  if (!wanted_ && (costs.kdf || costs.memory_kib || costs.passes))
    throw InputError("there are costs for a passphrase, but no passphrase");
  choice_ = {costs.kdf ? std::optional(kdf_function_named(*costs.kdf)) : std::nullopt, costs.memory_kib,
             costs.passes};
  kdf_ = choice_.settle();
}

std::optional<PassphraseId> SealingPassphrase::id_to_go_on_with(
    const std::optional<std::string>& begun) const {
  const auto refuse = [&](const std::string& how, const Fields& fields = {}) {
    throw InputError(out_ + " was begun " + how, Code::other_batch, fields);
  };
  if (begun && begun->empty() && wanted_) refuse("without a passphrase");
  if (!begun || begun->empty()) return std::nullopt;
  if (!wanted_) refuse("with a passphrase", {{"passphrase", "needed"}});
  PassphraseId id = passphrase_id_for(out_, *begun);
  if (!choice_.allows(id.kdf)) refuse("with other costs for its passphrase (" + id.kdf.description() + ")");
  return id;
}

std::optional<PassphraseKey> SealingPassphrase::key_for(const std::optional<std::string>& begun) {
  using Purpose = PassphraseQuestion::Purpose;
  const std::optional<PassphraseId> id = id_to_go_on_with(begun);
  if (!wanted_) return std::nullopt;
  std::optional<PassphraseKey> key;
  const auto attempt = [&](const Passphrase& passphrase) {
    if (!id) warn_of_hidden_ends(passphrase, events_);
    if (!id && kdf_.is_weak()) events_.warn(Kdf::weakness_warning);
    events_.note("Deriving the passphrase's key (" + (id ? id->kdf : kdf_).description() + ").");
    key = id ? PassphraseKey::derive(passphrase, *id) : PassphraseKey::create(passphrase, kdf_);
    given_ = passphrase;  // Another run may yet be first to claim the folder, with its own salt.
  };
  try {
    try_passphrase(given_, {id ? Purpose::go_on_sealing : Purpose::begin_sealing, out_}, events_, attempt);
  } catch (const WrongPassphrase& error) {
    throw WrongPassphrase(std::string(error.what()) + ": it was begun with a different one",
                          {{"begun", "yes"}});
  }
  return key;
}

std::optional<PassphraseKey> SealingPassphrase::placeholder_for(
    const std::optional<std::string>& begun) const {
  const std::optional<PassphraseId> id = id_to_go_on_with(begun);
  return wanted_ ? std::optional(PassphraseKey::placeholder(kdf_, id)) : std::nullopt;
}

void warn_of_hidden_ends(const Passphrase& passphrase, const Events& events) {
  if (const std::string_view text = as_text(passphrase.bytes()); stripped(text).size() != text.size())
    events.warn(
        "Take care: the passphrase begins or ends with a space or an invisible character, which counts.");
}

}  // namespace hashgrove::api
