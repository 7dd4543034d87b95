// What recipients and identities have in common: their files, and their keys' fingerprints.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/storage/files.hpp"
#include "host/util/openssl.hpp"
#include "kernels/secret.hpp"

namespace hashgrove {

/// For OpenSSL's PEM readers, which would otherwise prompt on the terminal.
inline int refuse_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) {
  return -1;
}

/// A key or certificate file, in either encoding.
class KeyFile {
 public:
  /// PEM is tidied: any text encoding and line ending, indented lines and blank ones are all right.
  explicit KeyFile(ByteView saved);

  [[nodiscard]] bool is_pem() const { return is_pem_; }
  [[nodiscard]] ByteView bytes() const { return bytes_; }
  /// How often `text` occurs in a PEM file.
  [[nodiscard]] std::size_t count(std::string_view text) const;

  /// Each is null if the file holds none. Of several certificates, the first counts.
  [[nodiscard]] Certificate certificate() const;
  [[nodiscard]] EvpKey public_key() const;
  [[nodiscard]] EvpKey private_key() const;
  [[nodiscard]] EncryptedKey encrypted_key() const;
  /// All of them, up to any that is damaged.
  [[nodiscard]] std::vector<Certificate> certificates() const;

 private:
  SecretBytes bytes_;
  bool is_pem_;
};

/// The SHA-256, in hex, of the DER SubjectPublicKeyInfo, with an EC key's curve named and its point
/// uncompressed. It changes how `key` is encoded to that.
std::string fingerprint_of(EVP_PKEY* key);

}  // namespace hashgrove
