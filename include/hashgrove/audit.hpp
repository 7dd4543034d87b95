// What the library and this machine offer, and showing that they compute rightly.
#pragma once

#include "hashgrove/common.hpp"

namespace hashgrove::api {

struct SetInfo {
  std::string params;
  bool is_stateful;
  unsigned signature_count_bits;  ///< a key makes 2 to this power of signatures
  std::string signatures;         ///< the same in decimal
  std::uint32_t public_key_bytes;
  std::uint32_t signature_bytes;
  std::uint32_t seed_bytes;
  std::uint64_t work;  ///< to build one key once, in SHA-256 compressions
  double seconds;      ///< an estimate of the same on `backend`
  std::string backend;
  std::vector<std::string> listed_in;  ///< standards
};

/// The sets whose names contain `filter`, and the one that it spells. It times each kind of tree among them.
[[nodiscard]] std::vector<SetInfo> describe_sets(const std::string& filter = "",
                                                 const Hardware& hardware = {});
/// All but those of HSS with several levels, which are composed by name.
[[nodiscard]] std::vector<std::string> set_names();

struct BackendInfo {
  std::string name;
  bool is_available;
  std::string detail;  ///< what it runs on, or else why it is unavailable
};

/// It tries each one, and also `auto` and `cpu`.
[[nodiscard]] std::vector<BackendInfo> describe_backends();
[[nodiscard]] std::vector<std::string> backend_names();

struct CrosscheckOptions {
  std::vector<std::string> sets{};  ///< by default a small one for each kind of tree
  std::uint64_t count = 1;          ///< keys of each
  std::vector<std::string> required{};
  std::vector<std::string> skipped{};
  std::optional<Bytes> seed{};  ///< to repeat a run
  std::optional<Path> emit{};   ///< a new file for the seeds and public keys, as known answers
  unsigned threads = 0;
};

/// Where two back ends part ways: the lowest node that differs.
struct TreePlace {
  std::uint64_t key;
  std::string tree;  ///< "top" or "fors"
  unsigned level;
  std::uint32_t index;
  Bytes expected;
  Bytes actual;
};

/// How one variant of one back end did on one set.
struct Comparison {
  std::string params;
  std::string backend;  ///< with its variant, if it has several
  bool is_baseline;
  std::uint64_t nodes;
  double seconds;
  std::string difference;  ///< the first, for people; empty if it agrees
  std::string compared_with{};
  std::optional<TreePlace> place{};
};

struct CrosscheckResult {
  Bytes seed;
  std::vector<Comparison> rows{};
  bool all_agree = true;
  std::uint64_t keys_of_each_set = 0;
};

/// Gives the same throwaway seeds to every back end, and compares every node.
[[nodiscard]] CrosscheckResult crosscheck(const CrosscheckOptions& options = {}, const Events& events = {});

struct KnownAnswerOptions {
  std::vector<Path> files;          ///< JSON Lines, as docs/commands.md describes them
  std::vector<std::string> only{};  ///< keep the lines whose params contain all of these
  Hardware hardware{};
};

/// Counts of lines.
struct KnownAnswerResult {
  std::uint64_t matched = 0;
  std::uint64_t differed = 0;
  std::uint64_t computed = 0;  ///< with nothing to compare
  std::uint64_t unusable = 0;
};

/// Computes keys, signatures and exports from seeds, and compares them with known answers.
[[nodiscard]] KnownAnswerResult run_known_answers(const KnownAnswerOptions& options,
                                                  const Events& events = {});

}  // namespace hashgrove::api
