// Helpers for tests of back ends and the pipeline.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "host/keygen/pipeline.hpp"
#include "kernels/backend.hpp"

namespace hashgrove::testing {

inline const std::vector<TreeKind> all_kinds = {TreeKind::xmss_sha2_256, TreeKind::xmss_sha2_192};

/// Seeded, so that a failure repeats.
class Random {
 public:
  explicit Random(unsigned seed) : generator_(seed) {}

  std::uint32_t below(std::uint32_t bound) { return static_cast<std::uint32_t>(generator_() % bound); }
  Bytes bytes(std::size_t size);
  /// Each with seeds, an address and an offset of its own.
  std::vector<TreeJob> jobs(std::size_t count, unsigned height);

 private:
  std::mt19937_64 generator_;
};

/// Whether `backend` answers as the reference does, on every variant.
::testing::AssertionResult agrees_with_reference(Backend& backend, TreeRequest request);

/// The seed of key `number` in tests.
Bytes fixed_seed(const ParameterSet& set, std::uint64_t number);

struct PublicParts {
  Bytes public_key;
  Bytes cache;
  bool operator==(const PublicParts&) const = default;
};
using Delivered = std::map<std::uint64_t, PublicParts>;

/// Runs the pipeline on fixed seeds. `delivered` keeps what came out before any exception.
void build_fixed_keys(const Engine& engine, const ParameterSet& set, std::uint64_t count,
                      Delivered& delivered, const Observer& observer = {});

/// The same keys, each from one request to `backend`.
Delivered keys_in_one_piece(Backend& backend, const ParameterSet& set, std::uint64_t count);

Bytes public_key_from(const Engine& engine, const ParameterSet& set, ByteView seed);

struct KnownKey {
  std::string params;
  Bytes seed;
  Bytes public_key;
};

/// The lines of a JSON Lines file that are of the SHA-256 sets. Empty if there is no such file.
std::vector<KnownKey> read_known_keys(const std::string& path);

/// The project's own known answers, and those of other implementations, which lie beside the checkout.
std::string own_answers_path();
std::string peer_answers_path();

/// gtest allows only letters, digits and underscores.
std::string test_name(std::string text);

}  // namespace hashgrove::testing
