// The public keys and passphrases that private state is sealed to.
#pragma once

#include "host/base/openssl.hpp"
#include "host/keys/passphrase_key.hpp"

namespace hashgrove {

class KeyFile;

/// An ML-KEM key, an RSA key of at least 2,048 bits, an EC key on a named curve of at least 256, or a
/// passphrase's key. Anything else is an InputError.
class Recipient {
 public:
  explicit Recipient(PassphraseKey key);
  /// From a public key, a certificate or a chain, as KeyFile reads them. Of a certificate only the key
  /// counts: its dates, usages and issuer are not looked at.
  static Recipient parse(ByteView saved);
  static Recipient load(const Path& path);
  /// From what encoded() gave. The key is not tested again, which for RSA is slow.
  static Recipient decode(ByteView encoded);

  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }
  /// Where it came from, for people. It may be empty.
  [[nodiscard]] const Path& file() const { return file_; }
  [[nodiscard]] Recipient from_file(Path file) && {
    file_ = std::move(file);
    return std::move(*this);
  }
  /// Null for a public key. The next three are for public keys alone.
  [[nodiscard]] const PassphraseKey* passphrase() const { return passphrase_ ? &*passphrase_ : nullptr; }
  /// CMS needs a certificate, so a bare key is put in a throwaway one.
  [[nodiscard]] X509* certificate() const { return certificate_.get(); }
  /// If so, envelopes name it by fingerprint, and otherwise by its certificate's issuer and serial number.
  [[nodiscard]] bool is_bare_key() const { return is_bare_key_; }
  /// The DER public key or certificate, without anything else that its file held.
  [[nodiscard]] Bytes encoded() const;
  /// Roughly what one seal costs, in the compressions that a CPU core does in that time.
  [[nodiscard]] std::uint64_t sealing_work() const;

 private:
  Recipient(EVP_PKEY* key, Certificate certificate);
  static Recipient found_in(const KeyFile& file);

  std::string fingerprint_;
  Path file_;
  bool is_bare_key_ = false;
  std::shared_ptr<X509> certificate_;
  std::optional<PassphraseKey> passphrase_;
};

/// The files that recipients came from, by fingerprint.
using RecipientFiles = std::map<std::string, Path>;

/// From one to 16 different recipients, sorted by fingerprint, to whom sealing has been seen to work. At most
/// one is a passphrase.
class Recipients {
 public:
  /// A key given twice counts once. It takes `quorum` of them together to open a key; 0 and 1 both mean any
  /// one.
  explicit Recipients(std::vector<Recipient> recipients, unsigned quorum = 0);
  explicit Recipients(Recipient only);

  [[nodiscard]] const std::vector<Recipient>& all() const { return recipients_; }
  [[nodiscard]] std::vector<std::string> fingerprints() const;
  /// 0 if any one will do.
  [[nodiscard]] unsigned quorum() const { return quorum_; }
  /// The one that is a passphrase, or null.
  [[nodiscard]] const PassphraseKey* passphrase() const;
  /// About how many bytes an envelope adds to what it holds.
  [[nodiscard]] std::size_t envelope_overhead() const { return envelope_overhead_; }

 private:
  std::vector<Recipient> recipients_;
  unsigned quorum_;
  std::size_t envelope_overhead_;
};

}  // namespace hashgrove
