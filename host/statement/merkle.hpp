// The Merkle tree of RFC 9162, 2.1, over leaves that are hashed already.
#pragma once

#include <optional>
#include "host/base/openssl.hpp"

namespace hashgrove {

/// There must be a leaf.
Digest merkle_root(std::span<const Digest> leaves);

/// It keeps every node, which takes twice the memory of the leaves.
class MerklePaths {
 public:
  explicit MerklePaths(std::vector<Digest> leaves);
  /// From the leaf upwards.
  [[nodiscard]] std::vector<Digest> path(std::uint64_t position) const;

 private:
  std::vector<std::vector<Digest>> levels_;
};

/// Nothing if the path does not have the length that goes with that position.
std::optional<Digest> root_from_path(Digest leaf, std::uint64_t position, std::uint64_t count,
                                     std::span<const Digest> path);

}  // namespace hashgrove
