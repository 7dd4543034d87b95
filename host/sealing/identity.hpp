// Private keys that open sealed state.
#pragma once

#include <string>

#include "host/sealing/recipient.hpp"
#include "host/storage/files.hpp"
#include "host/util/openssl.hpp"

namespace hashgrove {

class Identity {
 public:
  explicit Identity(EvpKey key);

  /// A new ML-KEM-1024 key.
  static Identity generate();
  /// From an unencrypted PEM or DER private key.
  static Identity load(const Path& path);

  /// Durably writes `path` (PKCS#8, mode 0600) and then `path`.pub. False, with nothing written, if `path`
  /// exists; an InputError if only `path`.pub does, since that means that an identity was taken away.
  [[nodiscard]] bool save(const Path& path) const;

  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }
  [[nodiscard]] EVP_PKEY* key() const { return key_.get(); }
  [[nodiscard]] Recipient recipient() const;

 private:
  EvpKey key_;
  std::string fingerprint_;
};

/// $XDG_CONFIG_HOME/hashgrove/identity.pem, or the same under ~/.config. Empty if neither is known.
Path default_identity_path();

}  // namespace hashgrove
