#include "host/statement/maker.hpp"

#include <openssl/cms.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include <openssl/ess.h>
#include "hashgrove/limits.hpp"
#include "host/base/files.hpp"
#include "host/base/text.hpp"
#include "host/keys/certificate.hpp"
#include "host/keys/find_opener.hpp"
#include "host/keys/key_file.hpp"

namespace hashgrove {
namespace {

using SignedData = Owned<CMS_ContentInfo, CMS_ContentInfo_free>;

constexpr unsigned without_a_chain = CMS_BINARY | CMS_NO_SIGNER_CERT_VERIFY;

/// SHA-512 suits every algorithm of RFC 8419, 9814 and 9882 but Ed448. A key may also insist on a hash.
const EVP_MD* digest_for(EVP_PKEY* key) {
  constexpr int mandatory = 2;
  std::array<char, 64> name{};
  const bool insists = EVP_PKEY_get_default_digest_name(key, name.data(), name.size()) == mandatory &&
                       std::string_view(name.data()) != SN_undef;
  ERR_clear_error();
  if (insists) return nullptr;
  return EVP_PKEY_is_a(key, "ED448") == 1 ? EVP_shake256() : EVP_sha512();
}

std::string fingerprint_in(const X509_PUBKEY* info) {
  EVP_PKEY* key = X509_PUBKEY_get0(info);
  ERR_clear_error();
  if (key == nullptr)
    throw InputError("its key is of an algorithm that OpenSSL does not sign with, or is damaged");
  return fingerprint_of(key);
}

/// Whether the signed attribute of RFC 5035 names it. OpenSSL compares the two only along with a whole chain.
bool names_certificate(const CMS_SignerInfo* signer, X509* certificate) {
  const auto* value = static_cast<const ASN1_STRING*>(CMS_signed_get0_data_by_OBJ(
      signer, OBJ_nid2obj(NID_id_smime_aa_signingCertificateV2), -3, V_ASN1_SEQUENCE));
  const unsigned char* der = value != nullptr ? ASN1_STRING_get0_data(value) : nullptr;
  const Owned<ESS_SIGNING_CERT_V2, ESS_SIGNING_CERT_V2_free> named(
      value != nullptr ? d2i_ESS_SIGNING_CERT_V2(nullptr, &der, ASN1_STRING_length(value)) : nullptr);
  const std::unique_ptr<STACK_OF(X509), void (*)(STACK_OF(X509)*)> chain(
      sk_X509_new_null(), [](STACK_OF(X509) * list) { sk_X509_free(list); });
  const bool matches = named && sk_X509_push(chain.get(), certificate) > 0 &&
                       OSSL_ESS_check_signing_certs(nullptr, named.get(), chain.get(), 1) > 0;
  ERR_clear_error();
  return matches;
}

std::string fingerprint_named(const Path& named, const std::string& role) {
  require_no_pin_in(named);
  constexpr std::size_t digits = 64;
  const std::optional<Bytes> spelt =
      named.native().size() == digits ? from_hex(named.native()) : std::nullopt;
  // Even if a file has that name, since whoever changed a batch could have put it there.
  if (spelt) return to_hex(*spelt);
  const KeyFile file(read_file<SecretBytes>(named, limits::key_file_bytes));
  try {
    file.require_whole();
    if (const X509* certificate = file.own_certificate())
      return fingerprint_in(X509_get_X509_PUBKEY(certificate));
    if (file.public_keys().size() == 1) return fingerprint_in(file.public_keys()[0].get());
    throw InputError(file.what_it_is_not("a certificate or one public key"));
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(named) + " as " + role + ": " + error.what(), error);
  }
}

}  // namespace

Maker::Maker(const MakerKey& where, const Events& events) {
  const std::string name = shown(where.key);
  bool was_locked = false;
  ArchiveContents loaded = load_private_key(where.key, "a maker", [&](const auto& attempt) {
    was_locked = try_passphrase(
        where.passphrase, {PassphraseQuestion::Purpose::open_maker, "the maker " + name}, events, attempt);
  });
  if (where.passphrase && !was_locked)
    throw InputError("the passphrase has no use: the maker " + name + " is not encrypted",
                     Code::passphrase_unused);
  key_ = std::move(loaded.private_key);
  certificates_ = where.certificate ? load_certificates(*where.certificate, "a maker's certificate")
                                    : std::move(loaded.certificates);
  try {
    require_usable();
  } catch (const Error& error) {
    throw InputError("cannot use " + name + " as a maker: " + error.what(), Code::maker_unusable,
                     certificates_.empty() ? Fields{{"certificate", "needed"}} : Fields());
  }
}

void Maker::require_usable() {
  constexpr int least_security_bits = 112;
  if (certificates_.empty()) throw InputError("it has a private key, but no certificate");
  const auto is_for_the_key = [&](const Certificate& one) {
    return X509_check_private_key(one.get(), key_.get()) == 1;
  };
  // Of a certificate and its renewal, the later.
  std::ranges::stable_sort(certificates_, std::greater(),
                           [](const Certificate& one) { return expiry_of(one.get()); });
  const auto own = std::ranges::find_if(certificates_, is_for_the_key);
  ERR_clear_error();
  if (own == certificates_.end()) throw InputError("its private key does not match its certificate");
  std::iter_swap(certificates_.begin(), own);
  require_current(certificate());
  if ((X509_get_key_usage(certificate()) & (KU_DIGITAL_SIGNATURE | KU_NON_REPUDIATION)) == 0)
    throw InputError("the key usage in its certificate does not allow signing");
  if (EVP_PKEY_get_security_bits(X509_get0_pubkey(certificate())) < least_security_bits)
    throw InputError("its key is too short; RSA needs at least 2,048 bits");
  fingerprint_ = fingerprint_in(X509_get_X509_PUBKEY(certificate()));
  std::ignore = sign("trial");
}

std::optional<std::string> Maker::create(const Path& path, const std::string& name,
                                         const std::optional<Passphrase>& protection) {
  constexpr const char* doing = "making a maker";
  const StackWiper wiper;
  const Name subject = common_name(name);
  reseed_generators();
  const EvpKey key(check_openssl(EVP_PKEY_Q_keygen(nullptr, nullptr, "ML-DSA-65"), doing));
  // It does not expire, since statements must verify for as long as their keys are in use. It starts a day
  // early, for clocks that are behind.
  const Certificate certificate =
      begin_certificate(subject.get(), subject.get(), seconds_now() - std::chrono::days(1), no_expiry);
  X509* own = certificate.get();
  check_openssl(X509_set_pubkey(own, key.get()) == 1, doing);
  add_extension(own, own, NID_basic_constraints, "critical,CA:FALSE");
  add_extension(own, own, NID_key_usage, "critical,digitalSignature");
  add_extension(own, own, NID_subject_key_identifier, "hash");
  check_openssl(X509_sign(own, key.get(), nullptr) > 0, doing);
  const PrivateHalf secret{PrivateKeyInfo(check_openssl(EVP_PKEY2PKCS8(key.get()), doing)), key.get(),
                           protection, pem_of(own)};
  if (!save_key_pair(path, secret, {".crt", pem_of(own)}, "maker")) return std::nullopt;
  return fingerprint_of(key.get());
}

std::string Maker::text() const {
  return in_quotes(name_text(X509_get_subject_name(certificate()))) + " (" + fingerprint_ + ")";
}

Bytes Maker::sign(const std::string& content, bool detached) const {
  constexpr const char* doing = "signing as the maker";
  const std::scoped_lock lock(mutex_);
  const StackWiper wiper;
  const unsigned flags = CMS_BINARY | CMS_PARTIAL | CMS_NOSMIMECAP | (detached ? CMS_DETACHED : 0);
  const SignedData cms(check_openssl(CMS_sign(nullptr, nullptr, nullptr, nullptr, flags), doing));
  // CAdES's attribute ties the certificate to the signature. An RSA-PSS key needs its parameters written out.
  const unsigned signer_flags =
      flags | CMS_CADES | (EVP_PKEY_is_a(key_.get(), "RSA-PSS") == 1 ? CMS_KEY_PARAM : 0);
  check_openssl(CMS_add1_signer(cms.get(), certificate(), key_.get(), digest_for(key_.get()), signer_flags),
                doing);
  for (const Certificate& one : certificates_) CMS_add1_cert(cms.get(), one.get());
  check_openssl(CMS_final(cms.get(), reading_bio(as_bytes(content)).get(), nullptr, flags) == 1, doing);
  Bytes der = to_der(cms.get(), i2d_CMS_ContentInfo);

  const SignedData again(check_openssl(d2i_CMS_bio(reading_bio(der).get(), nullptr), doing));
  const Bio apart = detached ? reading_bio(as_bytes(content)) : nullptr;
  if (CMS_verify(again.get(), nullptr, nullptr, apart.get(), nullptr, without_a_chain) != 1)
    throw MismatchError("the maker's signature does not verify, so it was dropped (" + openssl_reason() +
                        ")");
  ERR_clear_error();
  return der;
}

SignedContent read_signed(ByteView saved) {
  const std::vector<KeyFile::OtherBlock> objects = blocks_in(saved);
  const SignedData cms(objects.size() == 1 ? d2i_CMS_bio(reading_bio(objects[0].contents).get(), nullptr)
                                           : nullptr);
  const auto* signers = cms ? CMS_get0_SignerInfos(cms.get()) : nullptr;
  ERR_clear_error();
  if (sk_CMS_SignerInfo_num(signers) != 1)
    throw InputError("it is damaged, or is not CMS SignedData with one signer");
  const Bio content = writing_bio();
  if (CMS_verify(cms.get(), nullptr, nullptr, nullptr, content.get(), without_a_chain) != 1)
    throw InputError("its signature is not valid, so it was changed (" + openssl_reason() + ")");
  X509* certificate = nullptr;
  CMS_SignerInfo* signer = sk_CMS_SignerInfo_value(signers, 0);
  CMS_SignerInfo_get0_algs(signer, nullptr, &certificate, nullptr, nullptr);
  if (!names_certificate(signer, certificate))
    throw InputError("its certificate is not the one that was signed");
  return {to_der(cms.get(), i2d_CMS_ContentInfo), std::string(as_text(contents_of(content.get()))),
          fingerprint_in(X509_get_X509_PUBKEY(certificate)), name_text(X509_get_subject_name(certificate))};
}

std::set<std::string> fingerprints_named(const std::vector<Path>& named, const std::string& role) {
  std::set<std::string> fingerprints;
  for (const Path& one : named) fingerprints.insert(fingerprint_named(one, role));
  return fingerprints;
}

}  // namespace hashgrove
