// What the drafts of certificates and of CRLs share.
#pragma once

#include <openssl/x509v3.h>

#include "host/keys/certificate.hpp"

namespace hashgrove {

inline constexpr const char* drafting = "drafting what is to be signed";

/// An hour early, for clocks that are behind.
inline std::chrono::sys_seconds start_of_validity() { return seconds_now() - std::chrono::hours(1); }

/// `encode` is an i2d_re_..._tbs function.
template <class Object>
Bytes contents_to_sign(Object* object, int (*encode)(Object*, unsigned char**)) {
  const int size = encode(object, nullptr);
  check_openssl(size > 0, drafting);
  Bytes contents(static_cast<std::size_t>(size));
  std::uint8_t* end = contents.data();
  check_openssl(encode(object, &end) == size, drafting);
  return contents;
}

/// By the issuer's own identifier, or else by the first method of RFC 5280, 4.2.1.2.
inline Owned<AUTHORITY_KEYID, AUTHORITY_KEYID_free> authority_key_id(X509* issuer) {
  Owned<AUTHORITY_KEYID, AUTHORITY_KEYID_free> id(check_openssl(AUTHORITY_KEYID_new(), drafting));
  const ASN1_OCTET_STRING* own = X509_get0_subject_key_id(issuer);
  id->keyid = check_openssl(own != nullptr ? ASN1_OCTET_STRING_dup(own) : ASN1_OCTET_STRING_new(), drafting);
  std::array<std::uint8_t, SHA_DIGEST_LENGTH> digest{};
  check_openssl(own != nullptr || (X509_pubkey_digest(issuer, EVP_sha1(), digest.data(), nullptr) == 1 &&
                                   ASN1_OCTET_STRING_set(id->keyid, digest.data(), digest.size()) == 1),
                drafting);
  return id;
}

}  // namespace hashgrove
