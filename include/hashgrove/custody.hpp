// Evidence of who made keys and how they were checked, and opening keys together. docs/custody.md explains
// them.
#pragma once

#include "hashgrove/audit.hpp"
#include "hashgrove/batch.hpp"

namespace hashgrove::api {

/// Writes a new ML-DSA-65 key with a self-signed certificate for `name` to `file`, and the certificate alone
/// to `file`.crt. It never replaces a file. Returns the fingerprint.
std::string make_maker(const Path& file, const std::string& name,
                       const std::optional<Passphrase>& passphrase = {}, const Events& events = {});

/// Writes ID.proof and ID.pub into `out` for those keys of a batch, or for all. A proof shows who made its
/// key, without the rest of the batch and without any secret.
CopyResult prove(const Path& batch, const std::vector<std::string>& ids, const Path& out,
                 const Events& events = {});

struct PassedOn {
  std::uint64_t keys = 0;  ///< each share counts
  std::string officer{};   ///< these two are fingerprints
  std::string passed_to{};
};

/// Writes one recipient's fragments of keys with a quorum into the new file `out`, sealed to the public key
/// `to`. With enough such files, the holder of that identity can open those keys from then on.
PassedOn pass_fragments(const KeyAccess& keys, const Path& to, const Path& out, const Events& events = {});

struct ReportOptions {
  Path file;                         ///< a new one: an HTML page if it ends in .html, and otherwise JSON
  std::optional<MakerKey> signer{};  ///< its detached signature goes to `file`.cms
};

/// A record of a check, for an auditor to file. Construct it before the check, so that a name that is taken,
/// or a signer that cannot be used, is refused before the work. Write it once.
class Report {
 public:
  explicit Report(const ReportOptions& options, const Events& events = {});
  Report(Report&& other) noexcept;
  Report& operator=(Report&& other) noexcept;
  ~Report();

  /// `command` is what repeats the check, in the caller's own terms.
  void write(const CheckResult& result, const std::string& command) const;
  void write(const CrosscheckResult& result, const std::string& command) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace hashgrove::api
