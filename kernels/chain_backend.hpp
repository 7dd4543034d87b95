// The other half of the seam: what one signature needs of its one-time keys. That is too little work for a
// GPU, so only the CPU back ends and the reference have it.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/backend.hpp"

namespace hashgrove {

/// One use of a one-time key.
struct OneTimeUse {
  const TreeJob* job;  // of its tree; `first_leaf` is not read
  std::uint32_t leaf;  // from the left edge of the whole tree
  ByteView digits;     // for each chain, how many steps from its secret the signature's value lies
};

/// What a signature holds for one tree.
struct Opening {
  OneTimeUse use;   // its job needs no secret seed
  ByteView values;  // one node for each chain
  ByteView path;    // the siblings from the leaf up
};

/// Calls may come from several threads at once. A malformed request throws std::invalid_argument.
class ChainBackend {
 public:
  ChainBackend() = default;
  ChainBackend(const ChainBackend&) = delete;
  ChainBackend& operator=(const ChainBackend&) = delete;
  virtual ~ChainBackend() = default;

  /// Each use's values in turn. It leaves no earlier value of a chain behind.
  [[nodiscard]] Bytes reveal(TreeKind kind, std::span<const OneTimeUse> uses) const;

  /// The node that each opening leads to, in turn. Their paths must be equally long.
  [[nodiscard]] Bytes roots(TreeKind kind, std::span<const Opening> openings) const;

 private:
  /// These get valid requests that are not empty.
  [[nodiscard]] virtual Bytes compute_values(TreeKind kind, std::span<const OneTimeUse> uses) const = 0;
  [[nodiscard]] virtual Bytes compute_roots(TreeKind kind, std::span<const Opening> openings) const = 0;
};

}  // namespace hashgrove
