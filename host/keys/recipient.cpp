#include "host/keys/recipient.hpp"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include <format>
#include "hashgrove/limits.hpp"
#include "host/base/text.hpp"
#include "host/keys/envelope.hpp"
#include "host/keys/key_file.hpp"
#include "host/keys/private_key.hpp"

namespace hashgrove {
namespace {

void require_usable(EVP_PKEY* key) {
  const auto is = [&](const char* name) { return EVP_PKEY_is_a(key, name) == 1; };
  const auto require_bits = [&](const char* name, int least) {
    if (EVP_PKEY_get_bits(key) >= least) return;
    throw InputError(std::string("its ") + name + " key has " + std::to_string(EVP_PKEY_get_bits(key)) +
                     " bits, and at least " + std::to_string(least) + " are needed");
  };
  if (is("RSA")) {
    require_bits("RSA", 2048);
  } else if (is("EC")) {
    require_bits("EC", 256);
    if (EVP_PKEY_get_group_name(key, nullptr, 0, nullptr) != 1)
      throw InputError("its EC key is not on a named curve");
  } else if (!is("ML-KEM-512") && !is("ML-KEM-768") && !is("ML-KEM-1024")) {
    const char* name = EVP_PKEY_get0_type_name(key);
    throw InputError(std::string("keys of type ") + (name != nullptr ? name : "unknown") +
                         " cannot be sealed to; use ML-KEM, RSA, or EC on "
                         "a curve such as P-384",
                     Code::recipient_needed);
  }

  // Sealing to a malformed key can succeed, and then nobody can open the result.
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(
      check_openssl(EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr), "checking a key"));
  if (EVP_PKEY_public_check(context.get()) != 1) {
    ERR_clear_error();
    throw InputError("its public key is malformed or damaged");
  }
}

/// It is neither signed nor stored: CMS takes only the key and its identifier from it.
Certificate throwaway_certificate(EVP_PKEY* key, const std::string& fingerprint) {
  constexpr const char* doing = "preparing a recipient";
  const Bytes id = from_hex(fingerprint).value_or(Bytes{});
  const Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> key_id(
      check_openssl(ASN1_OCTET_STRING_new(), doing));
  Certificate certificate(check_openssl(X509_new(), doing));
  check_openssl(ASN1_OCTET_STRING_set(key_id.get(), id.data(), static_cast<int>(id.size())) == 1 &&
                    X509_set_version(certificate.get(), X509_VERSION_3) == 1 &&
                    X509_set_pubkey(certificate.get(), key) == 1 &&
                    X509_add1_ext_i2d(certificate.get(), NID_subject_key_identifier, key_id.get(), 0, 0) == 1,
                doing);
  return certificate;
}

void require_count(std::size_t count) {
  if (count == 0 || count > limits::recipients) {
    throw InputError("a key needs from 1 to " + counted(limits::recipients, "recipient") + ", not " +
                     std::to_string(count));
  }
}

}  // namespace

Recipient::Recipient(EVP_PKEY* key, Certificate certificate)
    : is_bare_key_(!certificate), certificate_(std::move(certificate)) {
  fingerprint_ = fingerprint_of(key);
  if (is_bare_key_) certificate_ = throwaway_certificate(key, fingerprint_);
}

Recipient::Recipient(PassphraseKey key)
    : fingerprint_(passphrase_fingerprint(key.id_text())), passphrase_(std::move(key)) {}

Recipient Recipient::parse(ByteView saved) { return found_in(KeyFile(saved)); }

Recipient Recipient::found_in(const KeyFile& file) {
  file.require_whole();
  const std::vector<PublicKeyInfo>& bare = file.public_keys();
  if (bare.size() > 1)
    throw InputError("it holds " + counted(bare.size(), "public key") +
                     "; give each as a recipient of its own");
  X509* certificate = file.own_certificate();
  if (certificate == nullptr && bare.empty()) {
    if (file.private_key() == nullptr) throw InputError(file.what_it_is_not("a certificate or public key"));
    throw InputError(
        "it is a private key; give its public half (FILE.pub, or 'openssl pkey -in FILE -pubout')");
  }
  EVP_PKEY* key =
      X509_PUBKEY_get0(certificate != nullptr ? X509_get_X509_PUBKEY(certificate) : bare[0].get());
  const bool is_another = certificate != nullptr && !bare.empty() &&
                          X509_PUBKEY_eq(X509_get_X509_PUBKEY(certificate), bare[0].get()) != 1;
  ERR_clear_error();
  if (key == nullptr) throw InputError("its key is not of type ML-KEM, RSA or EC, or is damaged");
  if (is_another)
    throw InputError("it holds a certificate and another public key; give each as a recipient of its own");
  require_usable(key);
  if (const auto stated = file.stated_fingerprint(); stated && *stated != fingerprint_of(key)) {
    throw InputError(
        "it is damaged: its key does not have the fingerprint that it states, and nobody could open what is "
        "sealed to it. Get the file again");
  }
  if (certificate != nullptr) X509_up_ref(certificate);
  return {key, Certificate(certificate)};
}

Recipient Recipient::decode(ByteView encoded) {
  Certificate certificate(d2i_X509_bio(reading_bio(encoded).get(), nullptr));
  const EvpKey key(certificate ? X509_get_pubkey(certificate.get())
                               : d2i_PUBKEY_bio(reading_bio(encoded).get(), nullptr));
  ERR_clear_error();
  if (!key) throw InputError("a stored recipient is damaged");
  return {key.get(), std::move(certificate)};
}

Recipient Recipient::load(const Path& path) {
  require_no_pin_in(path);
  // It may be a private key given by mistake.
  const auto saved = read_file<SecretBytes>(path, limits::key_file_bytes);
  try {
    KeyFile file(saved);
    // Not in parse(), whose callers on a server must not get to choose a costly derivation.
    if (file.certificates().empty() && file.public_keys().empty()) file.unlock_without_passphrase();
    return found_in(file).from_file(path);
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(path) + " as a recipient: " + error.what(), error);
  }
}

Bytes Recipient::encoded() const {
  if (passphrase_) throw std::logic_error("a passphrase's key is never encoded");
  return is_bare_key_ ? to_der(X509_get0_pubkey(certificate()), i2d_PUBKEY) : to_der(certificate(), i2d_X509);
}

// Timed for ML-KEM-1024, RSA-2048, P-256 and P-384. Other sizes follow the growth of their arithmetic.
std::uint64_t Recipient::sealing_work() const {
  if (passphrase_) return 500;
  const EVP_PKEY* key = X509_get0_pubkey(certificate());
  const auto bits = static_cast<std::uint64_t>(EVP_PKEY_get_bits(key));
  if (EVP_PKEY_is_a(key, "RSA") == 1) {
    BIGNUM* exponent = nullptr;
    check_openssl(EVP_PKEY_get_bn_param(key, OSSL_PKEY_PARAM_RSA_E, &exponent) == 1, "reading an RSA key");
    const Owned<BIGNUM, BN_free> owner(exponent);
    const auto squarings = static_cast<std::uint64_t>(std::max(BN_num_bits(exponent), 17));
    return 3'000 * bits * bits / (2048 * 2048) * squarings / 17;
  }
  if (EVP_PKEY_is_a(key, "EC") != 1) return 4'000;
  std::array<char, 64> curve{};
  EVP_PKEY_get_group_name(key, curve.data(), curve.size(), nullptr);
  if (std::string_view(curve.data()) == SN_X9_62_prime256v1) return 10'000;
  const std::uint64_t size = std::max<std::uint64_t>(bits, 384);
  return 90'000 * size * size * size / (384 * 384 * 384);
}

Recipients::Recipients(std::vector<Recipient> recipients, unsigned quorum)
    : recipients_(std::move(recipients)), quorum_(quorum > 1 ? quorum : 0) {
  require_count(recipients_.size());
  std::ranges::sort(recipients_, {}, &Recipient::fingerprint);
  const auto repeats = std::ranges::unique(recipients_, {}, &Recipient::fingerprint);
  recipients_.erase(repeats.begin(), repeats.end());
  if (std::ranges::count_if(recipients_, &Recipient::passphrase) > 1)
    throw InputError("a key can have only one passphrase");
  if (quorum_ > recipients_.size()) {
    throw InputError(std::format("a quorum of {} is more than the {}, so nobody could open the keys. One "
                                 "that is given twice counts once",
                                 quorum_, counted(recipients_.size(), "recipient")),
                     Code::invalid_quorum);
  }
  // Each fragment has an envelope of its own, with its contents and its digest.
  constexpr std::size_t each_fragment = 250;
  envelope_overhead_ =
      seal({as_bytes("trial")}, recipients_).size() + (quorum_ > 0 ? each_fragment * recipients_.size() : 0);
}

Recipients::Recipients(Recipient only) : Recipients(std::vector{std::move(only)}) {}

const PassphraseKey* Recipients::passphrase() const {
  const auto found = std::ranges::find_if(recipients_, &Recipient::passphrase);
  return found == recipients_.end() ? nullptr : found->passphrase();
}

std::vector<std::string> Recipients::fingerprints() const {
  std::vector<std::string> list;
  list.reserve(recipients_.size());
  for (const Recipient& recipient : recipients_) list.push_back(recipient.fingerprint());
  return list;
}

}  // namespace hashgrove
