// The private keys and passphrases that open sealed state.
#pragma once

#include "host/keys/private_key.hpp"
#include "host/keys/recipient.hpp"

namespace hashgrove {

class Identity {
 public:
  explicit Identity(EvpKey key);
  explicit Identity(PassphraseKey key);

  /// A new ML-KEM-1024 key.
  static Identity generate();
  /// From a file or a store URI. `ask` is called only if it needs a passphrase or a PIN.
  static Identity load(const Path& path, const AskPassphrase& ask = {});

  /// For an ML-KEM key. Durably writes `path` (PKCS#8, mode 0600, and encrypted if there is a `protection`)
  /// and then `path`.pub. False, with nothing written, if `path` exists; an InputError if only `path`.pub
  /// does, since that means that an identity was taken away.
  [[nodiscard]] bool save(const Path& path, const std::optional<Passphrase>& protection = {}) const;

  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }
  /// Where it was loaded from, for people. It may be empty.
  [[nodiscard]] const Path& source() const { return source_; }
  /// Whether another provider than OpenSSL's own holds it.
  [[nodiscard]] bool is_in_a_token() const;
  /// One of these two is null.
  [[nodiscard]] EVP_PKEY* key() const { return key_.get(); }
  [[nodiscard]] const PassphraseKey* passphrase() const { return passphrase_ ? &*passphrase_ : nullptr; }
  [[nodiscard]] Recipient recipient() const;

 private:
  std::shared_ptr<EVP_PKEY> key_;
  Path source_;
  std::string fingerprint_;
  std::optional<PassphraseKey> passphrase_;
};

/// $XDG_CONFIG_HOME/hashgrove/identity.pem, or the same under ~/.config. Empty if neither is known.
Path default_identity_path();

}  // namespace hashgrove
