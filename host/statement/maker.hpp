// A maker: a private key with its certificate, which signs statements and reports as CMS SignedData (RFC
// 5652).
#pragma once

#include <mutex>
#include <set>

#include "hashgrove/common.hpp"
#include "host/base/openssl.hpp"

namespace hashgrove {

/// Signs that content, and returns the SignedData in DER. It is called from several threads at once.
using SignContent = std::function<Bytes(const std::string& content)>;

/// Thread-safe.
class Maker {
 public:
  /// It has been seen to sign. Anything that would keep it from that is an InputError.
  Maker(const MakerKey& where, const Events& events);
  /// Writes a new ML-DSA-65 key with a self-signed certificate to `path`, and the certificate alone to
  /// `path`.crt. Returns its fingerprint, or nothing if `path` exists.
  static std::optional<std::string> create(const Path& path, const std::string& name,
                                           const std::optional<Passphrase>& protection);

  /// Of its public key, as for a recipient. So a renewed certificate is still the same maker's.
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }
  [[nodiscard]] X509* certificate() const { return certificates_[0].get(); }
  /// Its subject and its fingerprint, for people.
  [[nodiscard]] std::string text() const;

  /// The signature has been verified.
  [[nodiscard]] Bytes sign(const std::string& content, bool detached = false) const;
  /// It must not outlive the maker.
  [[nodiscard]] SignContent signer() const {
    return [this](const std::string& content) { return sign(content); };
  }

 private:
  void require_usable();

  EvpKey key_;
  std::vector<Certificate> certificates_;  // its own comes first
  std::string fingerprint_;
  mutable std::mutex mutex_;  // A token's session takes one operation at a time.
};

struct SignedContent {
  Bytes der;
  std::string content;
  std::string fingerprint;  // of the key that signed
  std::string subject;      // as that key's own certificate claims

  [[nodiscard]] std::string signer_text() const { return in_quotes(subject) + " (" + fingerprint + ")"; }
};

/// From PEM or DER. An InputError about "it" unless its one signature is valid. Whose that is, is for the
/// caller to judge.
SignedContent read_signed(ByteView saved);

/// Each is a certificate, a public key, or a fingerprint in the place of a file's name. `role` is for errors.
std::set<std::string> fingerprints_named(const std::vector<Path>& named, const std::string& role);
inline std::set<std::string> fingerprints_of_makers(const std::vector<Path>& named) {
  return fingerprints_named(named, "a maker's certificate");
}

}  // namespace hashgrove
