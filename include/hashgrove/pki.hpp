// X.509 requests, certificates and CRLs, signed through the ledger like any other message.
// docs/certificates.md explains them. Whatever can be found wrong is found before an index is spent, and no
// file is ever replaced.
#pragma once

#include "hashgrove/batch.hpp"
#include "hashgrove/signing.hpp"

namespace hashgrove::api {

/// In both members, "{id}" stands for the key's id, which stays one value whatever it holds.
struct SubjectNames {
  std::string subject{};                    ///< as in "/O=Acme/CN={id}"
  std::vector<std::string> alternatives{};  ///< as in "DNS:{id}.example.com"; also email:, URI: and IP:
};

struct RequestOptions {
  SubjectNames names;
  Path out;  ///< a folder for each ID.csr; for one key, a name in .csr, .pem or .req is the file
  /// Activate stateful keys that the ledger lacks. The caller vouches that no copy of them has ever signed.
  bool unused = false;
  std::optional<std::string> prehash{};  ///< as in ExportOptions
  Hardware hardware{};
};

/// Writes a PKCS#10 request for a key, or for each key of a batch. Each costs a stateful key one index. When
/// it is repeated, it passes over keys that have theirs. A key that gets none goes to on_finding, as in
/// CopyResult.
CopyResult make_requests(const KeyAccess& keys, const RequestOptions& options, const Events& events = {});

struct CertificateOptions {
  /// With a subject, the certificate is the key's own, and signs itself. Alternative names may go with either
  /// kind.
  SubjectNames names{};
  /// Otherwise: the key's own certificate, and requests of any algorithm. A folder stands for its .csr files.
  std::optional<Path> authority{};
  std::vector<Path> requests{};
  /// A new file; or, for several requests, a folder for each NAME.crt. By default that lies beside its
  /// request.
  std::optional<Path> out{};
  std::optional<bool> is_authority{};     ///< by default, only a self-signed one is
  std::optional<unsigned> path_length{};  ///< by default none for a self-signed one, and otherwise 0
  /// By default 20 years for a self-signed one; otherwise 10 for an authority and 1 for any other, within the
  /// issuer's.
  std::optional<unsigned> days{};
  bool never_expires = false;
  bool copy_names = false;              ///< take the alternative names that a request asks for
  std::vector<std::string> purposes{};  ///< extended key usages, such as "codeSigning", or object identifiers
  std::optional<std::string> crl_url{};
  std::optional<std::string> prehash{};  ///< for a self-signed one, as in ExportOptions
  Hardware hardware{};
};

struct IssuedCertificate {
  Path file;
  std::string subject;
  std::string serial;  ///< in hex
  std::string not_after;
  std::optional<std::uint64_t> index{};  ///< of a stateful key
  bool earlier = false;                  ///< of several requests, this one had its certificate already
};

/// `issued` hears of each certificate once it is durable. Nothing else records it, since hashgrove keeps no
/// database of certificates.
void issue_certificates(const KeyAccess& key, const CertificateOptions& options,
                        const std::function<void(const IssuedCertificate&)>& issued = {},
                        const Events& events = {});

struct CrlOptions {
  Path authority;  ///< the key's own certificate
  Path out;
  /// Give one of these two, so that a forgotten list cannot take back what was revoked.
  std::optional<Path> previous{};
  bool is_first = false;
  std::vector<Path> certificates{};    ///< to revoke
  std::vector<std::string> serials{};  ///< the same by their numbers, in hex
  std::string reason{};                ///< for those, as RFC 5280 spells it
  unsigned days = 30;                  ///< until the next one is due
  Hardware hardware{};
};

struct IssuedCrl {
  std::string number;  ///< in decimal
  std::uint64_t entries;
  std::string next_update;
  std::optional<std::uint64_t> index;
};

IssuedCrl issue_crl(const KeyAccess& key, const CrlOptions& options, const Events& events = {});

struct IssuedVerdict : Verdict {
  std::string kind;  ///< "certificate", "request" or "CRL"
};

/// Whether a certificate, a request or a CRL was signed by the key in `issuer.public_key`, which may be of
/// any algorithm. It checks no date, no usage and no chain.
[[nodiscard]] IssuedVerdict verify_issued(const Path& file, const VerifyOptions& issuer);

}  // namespace hashgrove::api
