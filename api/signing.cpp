#include "hashgrove/signing.hpp"

#include "api/boundary.hpp"
#include "host/formats/public_keys.hpp"
#include "host/ledger/activation.hpp"
#include "host/ledger/signer.hpp"
#include "host/sealing/private_state.hpp"

namespace hashgrove::api {
namespace {

Identity opener_of(const StoredKey& key, const KeyAccess& access) {
  const std::optional<hashgrove::Passphrase> passphrase = passphrase_of(access.passphrase);
  if (!passphrase) return Identity::load(access.identity.empty() ? default_identity_path() : access.identity);
  if (!access.identity.empty())
    return Identity::load(access.identity, [&](const auto& attempt) { attempt(*passphrase); });
  const std::string id = passphrase_id_of(key.record());
  if (id.empty()) key.refuse("use", "it is not sealed to a passphrase; name the identity that opens it");
  return Identity(PassphraseKey::derive(*passphrase, PassphraseId::parse(id)));
}

Path ledger_of(const KeyAccess& access) {
  return access.ledger.empty() ? default_ledger_path() : access.ledger;
}

void activate_at(const KeyAccess& access, std::optional<std::uint64_t> from) {
  guarded([&] {
    const StoredKey key(access.key);
    if (key.set().stateful()) activate(key, opener_of(key, access), ledger_of(access), from, access.warn);
  });
}

hashgrove::SignatureForm inner_form(const SignatureForm& form) {
  return {.context = form.context, .bare = form.bare};
}

}  // namespace

void activate_unused(const KeyAccess& access) { activate_at(access, std::nullopt); }

void activate_from(const KeyAccess& access, std::uint64_t index) { activate_at(access, index); }

struct Signer::Parts {
  Parts(const StoredKey& key, const KeyAccess& access, const Hardware& hardware)
      : backends(hardware.backend, threads_of(hardware)),
        signer(key, opener_of(key, access), ledger_of(access), backends, {.warn = access.warn}) {}

  Signature sign(const Message& message, const SignatureForm& form) {
    hashgrove::Signature made = signer.sign(message, {inner_form(form)});
    return {std::move(made.bytes), made.index};
  }

  SigningBackends backends;
  hashgrove::Signer signer;
};

Signer::Signer(const KeyAccess& access, const Hardware& hardware)
    : parts_(guarded([&] { return std::make_unique<Parts>(StoredKey(access.key), access, hardware); })) {}

Signer::Signer(Signer&& other) noexcept = default;
Signer& Signer::operator=(Signer&& other) noexcept = default;
Signer::~Signer() = default;

void Signer::reserve(std::uint64_t count) {
  guarded([&] { parts_->signer.reserve(count); });
}

Signature Signer::sign(ByteView message, const SignatureForm& form) {
  return guarded([&] { return parts_->sign(Message(message), form); });
}

Signature Signer::sign_file(const Path& file, const SignatureForm& form) {
  return guarded([&] { return parts_->sign(Message::file(file), form); });
}

bool verify(const Path& public_key, ByteView message, ByteView signature, const SignatureForm& form) {
  return guarded([&] {
    return hashgrove::verify(read_public_key(public_key), Message(message), signature, inner_form(form))
        .valid;
  });
}

bool verify_file(const Path& public_key, const Path& file, ByteView signature, const SignatureForm& form) {
  return guarded([&] {
    return hashgrove::verify(read_public_key(public_key), Message::stream(file), signature, inner_form(form))
        .valid;
  });
}

bool verify(const KeyInfo& key, ByteView message, ByteView signature, const SignatureForm& form) {
  return guarded([&] {
    const PublicKey known{find_parameter_set(key.params), key.public_key};
    if (!known.set.fits(known.raw)) throw InputError("the public key is not one of " + known.set.name);
    return hashgrove::verify(known, Message(message), signature, inner_form(form)).valid;
  });
}

}  // namespace hashgrove::api
