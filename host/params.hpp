// Parameter sets, and how a set turns seeds into tree jobs and a root into a public key.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/backend.hpp"

namespace hashgrove {

enum class Family : std::uint8_t { xmss, xmss_mt };

struct ParameterSet {
  std::string name;
  Family family;
  std::uint32_t number;  // the type code that opens a public key; each family counts on its own
  TreeKind kind;
  unsigned total_height;
  unsigned layers;

  [[nodiscard]] unsigned node_bytes() const { return traits_of(kind).node_bytes; }
  [[nodiscard]] unsigned tree_height() const { return total_height / layers; }
  [[nodiscard]] std::uint64_t signatures() const { return std::uint64_t{1} << total_height; }
  [[nodiscard]] std::size_t seed_bytes() const { return std::size_t{3} * node_bytes(); }
  [[nodiscard]] std::size_t public_key_bytes() const { return 4 + std::size_t{2} * node_bytes(); }
  [[nodiscard]] std::size_t signature_bytes() const;
  /// The compressions in the leaves of the top tree, which is all that key generation builds.
  [[nodiscard]] std::uint64_t key_work() const { return traits_of(kind).leaf_work << tree_height(); }
  /// The row of 2^ceil(h/2) nodes, which balances a key's size against the cost of signing.
  [[nodiscard]] unsigned default_cache_level() const { return tree_height() / 2; }
  [[nodiscard]] std::size_t row_bytes(unsigned level) const {
    return std::size_t{node_bytes()} << (tree_height() - level);
  }

  /// Fills in the job for the part of the top tree that starts at `first_leaf`. It works in place, so
  /// that no copy of the seed is left behind.
  void prepare_job(ByteView seed, std::uint32_t first_leaf, TreeJob& job) const;
  [[nodiscard]] Bytes public_key(ByteView seed, ByteView root) const;
  [[nodiscard]] ByteView root_of(ByteView public_key) const { return public_key.subspan(4, node_bytes()); }
  /// Whether `public_key` has this set's size and number.
  [[nodiscard]] bool fits(ByteView public_key) const;
};

const std::vector<ParameterSet>& parameter_sets();

/// Letter case does not matter. For an unknown name, the InputError suggests the nearest.
const ParameterSet& find_parameter_set(std::string_view name);

/// The PEM SubjectPublicKeyInfo of RFC 9802.
std::string public_key_pem(const ParameterSet& set, ByteView public_key);

}  // namespace hashgrove
