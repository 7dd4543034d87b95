// Making identities and batches of keys. The folders are those of `hashgrove keygen`, so either can finish
// what the other began.
#pragma once

#include "hashgrove/batch.hpp"

namespace hashgrove::api {

/// Writes a new ML-KEM-1024 key to `file`, encrypted if there is a passphrase, and its public half to
/// `file`.pub. It never replaces a file. Returns the fingerprint.
std::string make_identity(const Path& file, const std::optional<Passphrase>& passphrase = {},
                          const Events& events = {});

/// A list of ids, or CSV or JSON Lines that may also give each key's set and recipient; see docs/batches.md.
struct ManifestFile {
  std::optional<Path> file{};
  std::optional<std::string> id_column{};      ///< its name, or its number from 1; by default `id`
  std::vector<std::string> ignored_columns{};  ///< whatever their names suggest
  std::optional<std::string> encoding{};       ///< by default UTF-8 or UTF-16
};

struct BatchOptions {
  /// A set, in any spelling that `hashgrove params` takes. It may be empty if the manifest names each key's.
  std::string params;
  /// Give one of these two, or a manifest. Counted keys are named key-000001 and on.
  std::optional<std::uint64_t> count{};
  std::vector<std::string> ids{};
  /// Public keys or certificates. Every key needs a recipient or a passphrase.
  std::vector<Path> recipients{};
  std::optional<Passphrase> passphrase{};
  PassphraseCosts costs{};
  /// "twice", "cross" or "sample". By default every tree is built twice, with "cross" where that costs
  /// little.
  std::string check{};
  bool pack = false;  ///< many keys to a file
  Hardware hardware{};
  /// These three are short for the members of Events. A crash can come between a key's commit and on_key, so
  /// only for_each_key gives the whole list.
  std::function<void(const KeyInfo&)> on_key{};
  std::function<bool()> should_stop{};
  Warn warn{};
  ManifestFile manifest{};
  std::vector<Path> excluded{};  ///< earlier batches, whose ids are left out
  std::vector<Path>
      share_recipients{};       ///< one for each share of the indices; `recipients` then open every share
  bool ask_passphrase = false;  ///< as if `passphrase` were given, but it comes from Events
  /// If nobody else is named, seal to the user's default identity, which is made if there is none.
  bool use_default_identity = false;
  std::optional<std::uint64_t> cache_nodes{};  ///< of each key's tree cache: a power of two, or 0 for none
  std::optional<std::uint32_t> part_size{};    ///< the most keys in a file; it implies `pack`
  std::optional<Shard> shard{};
  /// It takes so many recipients together to open a key. It goes with neither a passphrase nor keys' own
  /// recipients.
  std::optional<unsigned> quorum{};
  /// It signs a statement for the batch. Every run and shard of the batch needs it.
  std::optional<MakerKey> maker{};
};

/// What a batch is to hold.
struct BatchOutline {
  std::uint64_t keys = 0;  ///< 0 if no batch was begun, as when the excluded ones have every id
  std::vector<std::string> params{};
  std::uint32_t parts = 0;
  bool is_packed = false;
  bool has_shares = false;
  bool has_passphrase = false;
  std::string first_id{};
  bool first_is_stateful = false;
  bool first_has_own_recipient = false;
  unsigned quorum = 0;
};

/// The counts are those of the shard, if there is one.
struct BatchResult {
  std::uint64_t made = 0;     ///< by this call
  std::uint64_t earlier = 0;  ///< by other calls or commands
  std::uint64_t missing = 0;  ///< since the call was stopped; repeat it to make them
  /// Keys that were taken away, and damaged or foreign files; check() names them.
  std::uint64_t problems = 0;
  std::string backend{};  ///< the one that was taken
  BatchOutline batch{};
  std::uint64_t made_in_all = 0;      ///< by all shards so far
  double seconds = 0;                 ///< that the making took
  std::vector<std::string> makers{};  ///< the fingerprints of those whose statements the batch has

  [[nodiscard]] bool complete() const { return missing == 0 && problems == 0; }
};

/// Makes the keys that `folder` lacks. No file is replaced, and no id gets two keys, whenever the process
/// dies. A folder that holds another batch is an InputError.
[[nodiscard]] BatchResult make_batch(const Path& folder, const BatchOptions& options,
                                     const Events& events = {});

struct BatchPlan {
  BatchOutline batch{};
  std::uint64_t keys_to_make = 0;
  std::vector<std::pair<std::string, std::uint64_t>> keys_of_sets{};  ///< the same, for each set that has any
  std::uint32_t parts_to_make = 0;
  double work = 0;     ///< in SHA-256 compressions
  double seconds = 0;  ///< an estimate, if the disk keeps up
  std::uint64_t files = 0;
  std::uint64_t disk_bytes = 0;
  std::optional<std::uint64_t> free_bytes{};
  bool fits = true;
};

/// What make_batch would have left to do. It writes nothing.
[[nodiscard]] BatchPlan plan_batch(const Path& folder, const BatchOptions& options,
                                   const Events& events = {});

}  // namespace hashgrove::api
