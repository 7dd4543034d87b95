// Detached CMS SignedData with a hash-based signature (RFC 5652, RFC 9708, RFC 9814).
#pragma once

#include "host/pki/issuing.hpp"
#include "host/signing/message.hpp"

namespace hashgrove {

/// For one file. The signer must outlive it.
class SignedDataDraft {
 public:
  /// It reads the content once.
  SignedDataDraft(const CertifiedKey& signer, Message content);

  /// The signed attributes, which have the content's digest.
  [[nodiscard]] Message to_be_signed() const;
  /// In DER, with the signer's certificates.
  [[nodiscard]] Bytes with(ByteView signature) const;

 private:
  const CertifiedKey* signer_;
  Message content_;
  Bytes digest_;
};

/// Whether it is SignedData, in DER, BER or PEM.
bool is_signed_data(ByteView saved);
/// The same, but only if it has a signer and no content of its own, and so is nothing but a signature.
bool is_detached_signed_data(ByteView saved);

/// Whether it names that certificate as a signer's.
bool is_signed_under(ByteView saved, X509* certificate);

/// An InputError for a context, a pre-hash or a bare signature, none of which CMS has.
void require_plain_form(const SignatureForm& form);

/// Valid if any of its signers is that key, and has signed that content. It reads the content several times.
/// It looks at no certificate, so trust comes from the key alone.
Verdict verify_signed_data(const PublicKey& key, const Message& content, ByteView saved);

}  // namespace hashgrove
