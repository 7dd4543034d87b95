#include "host/keys/identity.hpp"

#include <openssl/core_names.h>
#include <openssl/pem.h>

#include <openssl/provider.h>
#include <format>
#include "host/base/text.hpp"
#include "host/keys/envelope.hpp"
#include "host/keys/key_file.hpp"

namespace hashgrove {
namespace {

/// The seed alone, which is the one form of an ML-KEM key that every library reads. OpenSSL writes it only by
/// a setting of the whole process.
PrivateKeyInfo seed_only_form(const EVP_PKEY* key) {
  constexpr std::uint8_t seed_bytes = 64;
  constexpr std::array<std::uint8_t, 2> seed_choice = {0x80, seed_bytes};
  SecretBytes seed(seed_bytes);
  std::size_t size = 0;
  check_openssl(
      EVP_PKEY_get_octet_string_param(key, OSSL_PKEY_PARAM_ML_KEM_SEED, seed.data(), seed.size(), &size) == 1,
      "encoding an identity");
  PrivateKeyInfo info = private_key_info(EVP_PKEY_get0_type_name(key), seed_choice, seed);
  const EvpKey again(EVP_PKCS82PKEY(info.get()));
  if (!again || EVP_PKEY_eq(again.get(), key) != 1)
    throw MismatchError("the identity's seed does not give its key, and it was not saved");
  return info;
}

/// An EC key in a token would not take the settings that a fingerprint needs, so its public half is copied.
std::string fingerprint_of_identity(EVP_PKEY* key) {
  if (EVP_PKEY_is_a(key, "EC") != 1) return fingerprint_of(key);
  const Bytes encoded = to_der(key, i2d_PUBKEY);
  const EvpKey copy(check_openssl(d2i_PUBKEY_bio(reading_bio(encoded).get(), nullptr), "reading an EC key"));
  return fingerprint_of(copy.get());
}

/// Otherwise a token that lacks an algorithm would make every key look damaged.
void require_token_opens(const Identity& identity) {
  try {
    const Recipient own = identity.recipient();
    unseal(seal({as_bytes("trial")}, {&own, 1}), identity);
  } catch (const Error&) {
    throw InputError(
        "cannot use " + shown(identity.source()) +
            " as an identity: its token does not open what is sealed to it. An RSA key must be allowed to "
            "decrypt with OAEP on SHA-256, and an EC key to derive with ECDH",
        Code::store_unusable);
  }
}

}  // namespace

Identity::Identity(EvpKey key) : key_(std::move(key)), fingerprint_(fingerprint_of_identity(key_.get())) {}

Identity::Identity(PassphraseKey key)
    : fingerprint_(passphrase_fingerprint(key.id_text())), passphrase_(std::move(key)) {}

Identity Identity::generate() {
  const StackWiper wiper;
  reseed_generators();
  return Identity(
      EvpKey(check_openssl(EVP_PKEY_Q_keygen(nullptr, nullptr, "ML-KEM-1024"), "making an ML-KEM key")));
}

Identity Identity::load(const Path& path, const AskPassphrase& ask) {
  Identity identity(load_private_key(path, "an identity", ask).private_key);
  identity.source_ = path;
  if (identity.is_in_a_token()) require_token_opens(identity);
  return identity;
}

bool Identity::is_in_a_token() const {
  const OSSL_PROVIDER* provider = key_ ? EVP_PKEY_get0_provider(key()) : nullptr;
  const std::string_view name = provider != nullptr ? OSSL_PROVIDER_get0_name(provider) : "default";
  return name != "default" && name != "fips";
}

bool Identity::save(const Path& path, const std::optional<Passphrase>& protection) const {
  if (!key_) throw std::logic_error("a passphrase's key is never saved");
  const StackWiper wiper;
  // Nearly any bytes are an ML-KEM public key, so nothing else would show damage.
  const std::string public_half = std::format("{} {}\n{}", fingerprint_label, fingerprint_,
                                              in_pem(PEM_STRING_PUBLIC, to_der(key(), i2d_PUBKEY)));
  return save_key_pair(path, {seed_only_form(key()), key(), protection}, {".pub", public_half}, "identity");
}

Recipient Identity::recipient() const {
  return passphrase_ ? Recipient(*passphrase_) : Recipient::parse(to_der(key(), i2d_PUBKEY));
}

Path default_identity_path() { return user_file_path("XDG_CONFIG_HOME", ".config", "identity.pem"); }

}  // namespace hashgrove
