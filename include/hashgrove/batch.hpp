// Listing, checking and copying keys that have been made.
#pragma once

#include "hashgrove/common.hpp"

namespace hashgrove::api {

struct Listing {
  std::uint64_t keys = 0;  ///< that the batch is to hold
  std::uint64_t listed = 0;
  std::uint64_t problems = 0;  ///< missing keys included
};

/// Gives each sound key of a batch to on_key, and each problem to on_finding. It needs no secret.
Listing list_keys(const Path& folder, const Events& events);
/// The same for a caller that wants only the keys. Returns whether the batch is complete and undamaged.
[[nodiscard]] bool for_each_key(const Path& folder, const std::function<void(const KeyInfo&)>& visit);
/// Gives each id that has never had a key to on_finding, and returns how many there are.
std::uint64_t list_missing(const Path& folder, const Events& events);

struct CheckOptions {
  std::optional<std::uint64_t> sample{};  ///< open every key, but rebuild only this many, chosen at random
  Hardware hardware{};
  /// If there are any, each key must be one that one of them has signed for. Each is a certificate, a public
  /// key, or a fingerprint in the place of a file's name.
  std::vector<Path> makers{};
  /// If there are any, no key may be sealed to another. They are named as makers are.
  std::vector<Path> recipients{};
  std::optional<Path> proof{};  ///< for one key, if that is not ID.proof beside it
};

/// What a maker has signed. Its lists have every value that occurs among the keys.
struct StatementInfo {
  std::string maker;    ///< the fingerprint of the key that signed
  std::string subject;  ///< as that key's own certificate claims
  std::string batch_id;
  std::uint64_t keys;
  std::string root;
  std::string time;                     ///< as in RFC 3339
  std::vector<std::string> recipients;  ///< that all keys have
  bool has_other_recipients;
  unsigned quorum;
  std::vector<std::string> params;
  std::vector<std::string> checks;
  std::vector<std::string> backends;
  std::vector<std::string> check_backends;
  std::vector<std::string> generators;
  std::string job_id;  ///< these two are empty unless a server signed
  std::string tenant;
  std::vector<std::string>
      resealed_from;  ///< the fingerprints of the earlier makers, if it only resealed the keys
};

enum class MakerVerdict : std::uint8_t {
  none,       ///< no statement was found
  unchecked,  ///< the keys agree with a statement, but no maker was named, and anyone can sign one
  verified,
  failed,
};

std::string name_of(MakerVerdict verdict);
using common::name_of;

struct CheckResult {
  std::uint64_t keys = 0;
  bool could_open = false;  ///< an identity or a passphrase was at hand
  std::uint64_t opened = 0;
  std::uint64_t rebuilt = 0;
  std::map<std::string, std::uint64_t> problems{};  ///< by the name of their Condition
  MakerVerdict maker = MakerVerdict::none;
  std::vector<StatementInfo> statements{};
  std::vector<Finding> first_findings{};  ///< up to 1,000
  std::vector<KeyInfo> first_keys{};      ///< up to 100 sound ones
  std::vector<std::string> backends{};    ///< that rebuilt keys
  Path checked{};
  std::vector<std::string> expected_makers{};  ///< these two are fingerprints
  std::vector<std::string> opened_by{};

  [[nodiscard]] bool ok() const { return problems.empty(); }
};

/// Says whether a batch, a part or a key is complete and undamaged. If something at hand opens the keys, it
/// also rebuilds them from their seeds. Each problem goes to on_finding. With makers, it also takes an ID.pub
/// or an ID.proof alone.
[[nodiscard]] CheckResult check(const KeyAccess& keys, const CheckOptions& options = {},
                                const Events& events = {});

/// The calls that copy keys never replace a file, and finish when they are repeated. Each copy of a stateful
/// key is recorded at its source, so only the first passes for unused. A key that cannot be copied goes to
/// on_finding; if nothing hears of that, it is an InputError once the others are written.
struct CopyResult {
  std::uint64_t written = 0;
  std::uint64_t earlier = 0;  ///< they were there already
  std::uint64_t left = 0;     ///< neither of those
  std::uint64_t problems = 0;
  std::uint64_t unvouched = 0;  ///< stateful keys or shares that may have another copy by now
  bool is_batch = false;        ///< whether the copies form one
};

/// Writes keys of a packed batch, or of one of its parts, as ID.key and ID.pub. It needs no secret.
CopyResult unpack(const Path& batch, const std::vector<std::string>& ids, const Path& out,
                  const Events& events = {});
CopyResult unpack_all(const Path& batch, const Path& out, const Events& events = {});

/// Copies a batch, a folder of .key files or one key for another machine, and ends their signing here.
CopyResult hand_over(const KeyAccess& keys, const Path& out, const Events& events = {});

/// How a passphrase becomes a key. What is left empty takes the default of `hashgrove keygen`, or that of the
/// batch that is being finished.
struct PassphraseCosts {
  std::optional<std::string> kdf{};  ///< "argon2id", "lyra2" or "lyra2-blake2b"
  std::optional<std::uint64_t> memory_kib{};
  std::optional<std::uint64_t> passes{};
};

/// Who is to open the new copies. The members are as in BatchOptions.
struct ResealOptions {
  std::vector<Path> recipients{};
  std::vector<Path> share_recipients{};
  std::optional<Passphrase> passphrase{};
  bool ask_passphrase = false;
  PassphraseCosts costs{};
  /// Keys that have a quorum need one here too, if only 1.
  std::optional<unsigned> quorum{};
  /// It signs for the copies, and so takes only keys that it made itself, or that one of `earlier_makers`
  /// did.
  std::optional<MakerKey> maker{};
  std::vector<Path> earlier_makers{};  ///< as in CheckOptions
};

/// Writes keys again for other recipients. The originals stay as they are, so this revokes nothing.
CopyResult reseal(const KeyAccess& keys, const Path& out, const ResealOptions& options,
                  const Events& events = {});

}  // namespace hashgrove::api
