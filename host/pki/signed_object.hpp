// Certificates, requests and CRLs, which all have the form { contents, algorithm, signature }. OpenSSL cannot
// sign with LMS or XMSS, so it builds the contents, and the signature is attached and verified here (RFC
// 9802, RFC 9909).
#pragma once

#include "host/interchange/public_keys.hpp"
#include "host/keys/certificate.hpp"

namespace hashgrove {

using Request = Owned<X509_REQ, X509_REQ_free>;
using Crl = Owned<X509_CRL, X509_CRL_free>;

/// A key that is published for a pre-hash signs only with it, and any other only without.
SignatureForm form_of(const PublicKey& key);

/// Without parameters.
void set_algorithm(X509_ALGOR* algorithm, const std::string& oid);

/// Why a signature with that identifier cannot be the key's, as a sentence about "it"; or an empty string.
std::string fault_in_algorithm(const X509_ALGOR* algorithm, const PublicKey& key);

struct ToBeSigned {
  Bytes contents;
  std::string algorithm;
  const char* pem_label;

  [[nodiscard]] std::string pem_with(ByteView signature) const;
};

/// A key of any algorithm, to verify with.
struct VerifyingKey {
  /// An InputError about "it" if neither hashgrove nor OpenSSL knows its algorithm.
  static VerifyingKey of(const X509_PUBKEY* info);

  std::optional<PublicKey> hash_based;
  std::shared_ptr<EVP_PKEY> other{};
};

/// Just one of the three handles is set.
struct SignedObject {
  /// From PEM or DER. Of a chain it takes the end. An InputError says what is wrong with "it".
  static SignedObject parse(ByteView saved);
  /// The same, with the path in any error.
  static SignedObject read(const Path& path);

  /// "certificate", "request" or "CRL".
  [[nodiscard]] std::string kind() const;
  /// As it was signed.
  [[nodiscard]] ByteView contents() const;
  /// Of the signature alone, and not of any name or date.
  [[nodiscard]] Verdict verify(const VerifyingKey& key) const;

  Bytes der;
  Certificate certificate{};
  Request request{};
  Crl crl{};
};

}  // namespace hashgrove
