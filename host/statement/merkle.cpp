#include "host/statement/merkle.hpp"
#include <algorithm>

namespace hashgrove {
namespace {

Digest merkle_parent(Sha256Hasher& hasher, const Digest& left, const Digest& right) {
  std::array<std::uint8_t, 1 + 2 * sizeof(Digest)> input{1};
  std::ranges::copy(right, std::ranges::copy(left, input.begin() + 1).out);
  return hasher.add(input).finish();
}

/// A last node without a sibling moves up as it is, which gives the same tree as the RFC's recursion.
std::vector<Digest> level_above(std::span<const Digest> level) {
  Sha256Hasher hasher;
  std::vector<Digest> above;
  above.reserve((level.size() + 1) / 2);
  for (std::size_t left = 0; left < level.size(); left += 2)
    above.push_back(left + 1 < level.size() ? merkle_parent(hasher, level[left], level[left + 1])
                                            : level[left]);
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
