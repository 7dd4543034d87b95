// Looking into key files, and moving keys to and from other programs' formats.
#pragma once

#include "hashgrove/batch.hpp"
#include "hashgrove/signing.hpp"

namespace hashgrove::api {

/// The whole key, or one share of its indices.
struct KeyRange {
  std::uint64_t first_index;
  std::uint64_t end_index;
  std::vector<std::string> recipients;  ///< fingerprints
};

/// A .key file without its secrets.
struct RecordDetails {
  KeyRange range{};
  std::vector<KeyRange> shares{};
  std::string signatures{};  ///< how many the set allows, in decimal
  bool is_stateful = false;
  /// Of a stateful key, a single share, or a key whose signatures are counted. Empty also if the default
  /// ledger cannot be read.
  std::optional<KeyStatus> status{};
  std::string check{};
  std::string backend{};
  std::string check_backend{};
  std::string generator{};
  std::string create_time{};       ///< as in RFC 3339
  std::string passphrase_costs{};  ///< these two are empty unless it is sealed to a passphrase
  std::string passphrase_fingerprint{};
  std::uint32_t format = 0;
  unsigned quorum = 0;            ///< 0 if any one recipient opens it
  std::uint64_t spent_below = 0;  ///< the next index with which it was imported
};

struct KeyDetails {
  KeyInfo key{};                          ///< a public key file has no id
  std::optional<RecordDetails> record{};  ///< of a key of hashgrove's own
  std::string fingerprint{};              ///< in place of both, for a recipient's public key
};

/// It takes a key, a public key or a certificate, and needs no secret.
[[nodiscard]] KeyDetails inspect(const KeyAccess& access, const RawKey& raw = {}, const Events& events = {});

struct ExportFormat {
  std::string name;
  bool is_private;
  bool is_binary;  ///< of a public one
};

[[nodiscard]] std::vector<ExportFormat> export_formats();

struct ExportOptions {
  std::string format;
  /// A new file, or a folder for the public keys of a whole batch. If it is empty, a public key is only
  /// returned.
  Path out{};
  // For public formats.
  RawKey raw{};
  bool bare = false;  ///< LMS without HSS's level count, in the output or in a raw key that is read
  std::optional<std::string> symbol{};  ///< the name of the array in C
  // For private formats.
  bool unused = false;  ///< no copy has ever signed; a stateful key that the ledger lacks needs this
  bool again = false;   ///< it was exported before, and that copy has never signed and never will
  bool der = false;     ///< in place of PEM
  Hardware hardware{};
  /// For pem, der and botan-public: write RFC 9909's identifier for an SLH-DSA key that signs only with this
  /// pre-hash.
  std::optional<std::string> prehash{};
};

struct ExportResult {
  bool is_private = false;
  Bytes public_key{};                         ///< in the format, if there was one key
  std::optional<Listing> batch{};             ///< if there were many, which went to on_key and on_finding
  Path cache_file{};                          ///< a second file, if the format has one
  std::optional<std::uint64_t> next_index{};  ///< at which the other signer goes on with a stateful key
};

/// A private key is written unencrypted, and a stateful one then signs here no more. No file is replaced.
ExportResult export_key(const KeyAccess& access, const ExportOptions& options, const Events& events = {});

struct ImportOptions {
  std::string format;  ///< a private one
  std::string id;
  std::string params{};  ///< for wolfssl and fips-205, whose files do not say the set
  std::optional<Path>
      public_key{};  ///< to compare with; by default NAME.pub, beside a NAME.prv that has none
  // These are as in BatchOptions.
  std::vector<Path> recipients{};
  std::optional<Passphrase> passphrase{};
  bool ask_passphrase = false;
  PassphraseCosts costs{};
  std::optional<unsigned> quorum{};
  bool use_default_identity = false;
  std::optional<std::uint64_t> cache_nodes{};
  Hardware hardware{};
  std::optional<Path> ledger{};  ///< it learns which indices are spent; by default the user's
};

struct ImportResult {
  KeyInfo key;
  Path file;
  std::optional<std::uint64_t> next_index;  ///< of a stateful key, which can never be activated below it
  bool was_compared;                        ///< with a public key that came with it
  bool is_outdated = false;                 ///< the ledger knows of later indices, or has closed the key
};

/// Rebuilds another signer's private key, and seals it into `out` as ID.key. It leaves `file` as it is: the
/// caller must see to it that the other signer never uses the key again.
ImportResult import_key(const Path& file, const Path& out, const ImportOptions& options,
                        const Events& events = {});

}  // namespace hashgrove::api
