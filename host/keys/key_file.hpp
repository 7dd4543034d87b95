// The one reader of files with keys and certificates: recipients, identities, public keys and those of TLS.
#pragma once

#include "host/keys/encrypted_key.hpp"

namespace hashgrove {

/// What starts the line before an identity's public key. Other readers of PEM pass over it (RFC 7468, 2).
inline constexpr std::string_view fingerprint_label = "hashgrove fingerprint:";

/// All that a file in PEM or DER holds: X.509 certificates, also in a PKCS#7 bundle; public keys, also in
/// PKCS#1; and a private key, also encrypted or in PKCS#12. Its InputErrors and other texts are about "it".
///
/// OpenSSL's store is not used, since it derives keys at any cost that a file asks for.
class KeyFile {
 public:
  /// A block of PEM that is none of those. A colon in its label has become a space.
  struct OtherBlock {
    std::string label;
    SecretBytes contents;
  };

  /// PEM is tidied: any text encoding and line ending, indented lines and blank ones are all right.
  explicit KeyFile(ByteView saved);

  [[nodiscard]] bool is_pem() const { return is_pem_; }
  [[nodiscard]] ByteView bytes() const { return bytes_; }

  [[nodiscard]] const std::vector<Certificate>& certificates() const { return contents_.certificates; }
  /// Their algorithms may be unknown to OpenSSL.
  [[nodiscard]] const std::vector<PublicKeyInfo>& public_keys() const { return public_keys_; }
  /// Null if there is none, or it is still locked.
  [[nodiscard]] EVP_PKEY* private_key() const { return contents_.private_key.get(); }
  [[nodiscard]] const std::vector<OtherBlock>& other_blocks() const { return others_; }
  /// Whether it has a private key in any form, readable or not.
  [[nodiscard]] bool has_secret() const { return has_secret_; }
  /// What follows the fingerprint_label, if that is there. Empty if it is no fingerprint.
  [[nodiscard]] std::optional<std::string> stated_fingerprint() const;

  /// Throws if a public key or certificate in it cannot be read, since another would then be taken in its
  /// place.
  void require_whole() const;
  /// The end of the chain that the certificates form, in whatever order they come. Null if there are none,
  /// and an InputError if they are not one chain.
  [[nodiscard]] X509* own_certificate() const;

  [[nodiscard]] bool is_locked() const { return encrypted_ || archive_; }
  /// Opens PKCS#12 that has an empty password. An InputError if a lock is of a kind or cost that is refused.
  void unlock_without_passphrase();
  /// Call it after that one. Throws WrongPassphrase.
  void unlock(const Passphrase& passphrase);

  /// For a file that lacks `wanted`: what it is instead, and the command that converts it.
  [[nodiscard]] std::string what_it_is_not(const std::string& wanted) const;

 private:
  void read_pem();
  // These move past what they read.
  [[nodiscard]] bool read_der(ByteView& der);
  [[nodiscard]] bool read_certificates(ByteView& der);
  [[nodiscard]] bool read_secret(ByteView& der);

  SecretBytes bytes_;
  bool is_pem_;
  ArchiveContents contents_;
  std::vector<PublicKeyInfo> public_keys_;
  std::vector<OtherBlock> others_;
  EncryptedKey encrypted_;
  Archive archive_;
  bool has_secret_ = false;
  bool is_damaged_ = false;
};

/// Each block of PEM in a file, tidied as for a KeyFile; or the file itself, without a label, if it is DER.
/// An InputError about "it" if a block is damaged.
std::vector<KeyFile::OtherBlock> blocks_in(ByteView saved);

/// The SHA-256, in hex, of the DER SubjectPublicKeyInfo, with an EC key's curve named and its point
/// uncompressed. It changes how `key` is encoded to that.
std::string fingerprint_of(EVP_PKEY* key);

}  // namespace hashgrove
