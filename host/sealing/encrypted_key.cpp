#include "host/sealing/encrypted_key.hpp"

#include <openssl/asn1t.h>
#include <openssl/err.h>
#include <openssl/pkcs12.h>

#include <algorithm>
#include <cmath>

#include "host/limits.hpp"
#include "host/util/text.hpp"

namespace hashgrove {
namespace {

/// Null unless the algorithm is `nid`, and has such parameters.
template <class Parameters, auto Free>
Owned<Parameters, Free> parameters_of(const X509_ALGOR* algorithm, int nid, const ASN1_ITEM* item) {
  void* found = OBJ_obj2nid(algorithm->algorithm) == nid
                    ? ASN1_TYPE_unpack_sequence(item, algorithm->parameter)
                    : nullptr;
  ERR_clear_error();
  return Owned<Parameters, Free>(static_cast<Parameters*>(found));
}

/// Infinite if it is negative, or too large to read.
double cost_of(const ASN1_INTEGER* number) {
  std::uint64_t value = 0;
  const bool fits = ASN1_INTEGER_get_uint64(&value, number) == 1;
  ERR_clear_error();
  return fits ? static_cast<double>(value) : HUGE_VAL;
}

const char* characters_of(ByteView bytes) { return reinterpret_cast<const char*>(bytes.data()); }

EvpKey try_to_decrypt(const EncryptedKey& encrypted, ByteView passphrase) {
  const PrivateKeyInfo plain(
      PKCS8_decrypt(encrypted.get(), characters_of(passphrase), static_cast<int>(passphrase.size())));
  EvpKey key(plain ? EVP_PKCS82PKEY(plain.get()) : nullptr);
  ERR_clear_error();
  return key;
}

}  // namespace

EncryptedKey encrypt_key(EVP_PKEY* key, const Passphrase& passphrase) {
  constexpr const char* doing = "encrypting an identity";
  // The most memory with which stock OpenSSL still opens it, 16 MiB, 32 times over.
  constexpr std::uint64_t cost = 1U << 14;
  constexpr std::uint64_t block_size = 8;
  constexpr std::uint64_t parallelism = 32;
  const StackWiper wiper;
  const PrivateKeyInfo plain(check_openssl(EVP_PKEY2PKCS8(key), doing));
  const Bytes salt = public_random(16);
  Owned<X509_ALGOR, X509_ALGOR_free> scheme(
      check_openssl(PKCS5_pbe2_set_scrypt(EVP_aes_256_cbc(), salt.data(), static_cast<int>(salt.size()),
                                          nullptr, cost, block_size, parallelism),
                    doing));
  EncryptedKey encrypted(
      check_openssl(PKCS8_set0_pbe(characters_of(passphrase.bytes()),
                                   static_cast<int>(passphrase.bytes().size()), plain.get(), scheme.get()),
                    doing));
  std::ignore = scheme.release();  // It is the result's now.
  const EvpKey again = try_to_decrypt(encrypted, passphrase.bytes());
  if (!again || EVP_PKEY_eq(again.get(), key) != 1)
    throw MismatchError(
        "the encrypted identity did not decrypt, and was not saved. Have this machine's memory tested");
  return encrypted;
}

std::string why_not_decrypt(const EncryptedKey& encrypted) {
  constexpr const char* other_scheme =
      "it is not encrypted with PBES2 and PBKDF2 or scrypt; convert it with 'openssl pkcs8 -topk8'";
  const X509_ALGOR* scheme = nullptr;
  X509_SIG_get0(encrypted.get(), &scheme, nullptr);
  const auto pbes2 = parameters_of<PBE2PARAM, PBE2PARAM_free>(scheme, NID_pbes2, ASN1_ITEM_rptr(PBE2PARAM));
  if (!pbes2) return other_scheme;
  if (const auto pbkdf2 = parameters_of<PBKDF2PARAM, PBKDF2PARAM_free>(pbes2->keyfunc, NID_id_pbkdf2,
                                                                       ASN1_ITEM_rptr(PBKDF2PARAM))) {
    return cost_of(pbkdf2->iter) <= limits::identity_iterations
               ? ""
               : "it asks for more than the limit of " +
                     counted(limits::identity_iterations, "PBKDF2 iteration");
  }
  const auto scrypt = parameters_of<SCRYPT_PARAMS, SCRYPT_PARAMS_free>(pbes2->keyfunc, NID_id_scrypt,
                                                                       ASN1_ITEM_rptr(SCRYPT_PARAMS));
  if (!scrypt) return other_scheme;
  const double block_bytes = 128 * cost_of(scrypt->blockSize);
  const double blocks = cost_of(scrypt->costParameter);
  const double parallelism = cost_of(scrypt->parallelizationParameter);
  if (block_bytes * (blocks + 2 + parallelism) <= limits::identity_scrypt_bytes &&
      block_bytes * blocks * parallelism <= limits::identity_scrypt_work_bytes)
    return "";
  return "its scrypt costs pass the limit of " + size_text(limits::identity_scrypt_bytes) +
         " of memory, or of " + size_text(limits::identity_scrypt_work_bytes) + " in all";
}

EvpKey decrypt_key(const EncryptedKey& encrypted, const Passphrase& passphrase) {
  const StackWiper wiper;
  EvpKey key = try_to_decrypt(encrypted, passphrase.bytes());
  if (!key && !std::ranges::equal(passphrase.bytes(), passphrase.as_given()))
    key = try_to_decrypt(encrypted, passphrase.as_given());
  if (!key) throw WrongPassphrase("wrong passphrase");
  return key;
}

}  // namespace hashgrove
