#include "host/statement/merkle.hpp"
#include <algorithm>
#include "host/engine/backends.hpp"
#include "host/engine/parallel.hpp"

namespace hashgrove {
namespace {

Digest merkle_parent(Sha256Hasher& hasher, const Digest& left, const Digest& right) {
  std::array<std::uint8_t, 1 + 2 * sizeof(Digest)> input{1};
  std::ranges::copy(right, std::ranges::copy(left, input.begin() + 1).out);
  return hasher.add(input).finish();
}

/// A last node without a sibling moves up as it is, which gives the same tree as the RFC's recursion.
std::vector<Digest> level_above(std::span<const Digest> level) {
  constexpr std::size_t nodes_at_a_time = 16'384;
  std::vector<Digest> above((level.size() + 1) / 2);
  const std::size_t pieces = (above.size() + nodes_at_a_time - 1) / nodes_at_a_time;
  for_each_in_parallel(pieces, pieces > 1 ? thread_count({}) : 1, [&](std::size_t piece) {
    Sha256Hasher hasher;
    for (std::size_t i = piece * nodes_at_a_time; i < std::min(above.size(), (piece + 1) * nodes_at_a_time);
         ++i)
      above[i] =
          2 * i + 1 < level.size() ? merkle_parent(hasher, level[2 * i], level[2 * i + 1]) : level[2 * i];
  });
  return above;
}

}  // namespace

Digest merkle_root(std::span<const Digest> leaves) {
  std::vector<Digest> level = level_above(leaves);
  while (level.size() > 1) level = level_above(level);
  return level.at(0);
}

MerklePaths::MerklePaths(std::vector<Digest> leaves) {
  levels_.push_back(std::move(leaves));
  while (levels_.back().size() > 1) levels_.push_back(level_above(levels_.back()));
}

std::vector<Digest> MerklePaths::path(std::uint64_t position) const {
  std::vector<Digest> siblings;
  for (const std::vector<Digest>& level : levels_) {
    if ((position ^ 1) < level.size()) siblings.push_back(level[position ^ 1]);
    position /= 2;
  }
  return siblings;
}

std::optional<Digest> root_from_path(Digest leaf, std::uint64_t position, std::uint64_t count,
                                     std::span<const Digest> path) {
  if (position >= count) return std::nullopt;
  Sha256Hasher hasher;
  Digest node = leaf;
  for (std::uint64_t last = count - 1; last > 0; last /= 2, position /= 2) {
    if ((position ^ 1) > last) continue;
    if (path.empty()) return std::nullopt;
    node = position % 2 == 0 ? merkle_parent(hasher, node, path[0]) : merkle_parent(hasher, path[0], node);
    path = path.subspan(1);
  }
  return path.empty() ? std::optional(node) : std::nullopt;
}

}  // namespace hashgrove
