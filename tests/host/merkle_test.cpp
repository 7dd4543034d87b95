#include "host/statement/merkle.hpp"

#include <gtest/gtest.h>

#include <bit>

namespace hashgrove::testing {
namespace {

/// As RFC 9162, 2.1.1, defines it.
Digest root_by_recursion(std::span<const Digest> leaves) {
  if (leaves.size() == 1) return leaves[0];
  const std::size_t left = std::bit_floor(leaves.size() - 1);
  return Sha256Hasher()
      .add(Bytes{1})
      .add(root_by_recursion(leaves.first(left)))
      .add(root_by_recursion(leaves.subspan(left)))
      .finish();
}

TEST(Merkle, EveryLeafOfEverySizeHasAPathThatProvesItAndNoOtherPlace) {
  std::vector<Digest> leaves;
  for (std::uint8_t count = 1; count <= 35; ++count) {
    leaves.push_back(sha256(Bytes{count}));
    const Digest root = root_by_recursion(leaves);
    ASSERT_EQ(merkle_root(leaves), root);
    const MerklePaths paths(leaves);
    for (std::size_t position = 0; position < count; ++position) {
      std::vector<Digest> path = paths.path(position);
      for (std::size_t claimed = 0; claimed <= count; ++claimed)
        EXPECT_EQ(root_from_path(leaves[position], claimed, count, path) == root, claimed == position);
      path.push_back(root);
      EXPECT_FALSE(root_from_path(leaves[position], position, count, path));
    }
  }
}

TEST(Merkle, LevelsThatThreadsShareGiveTheSameRoot) {
  std::vector<Digest> leaves = {sha256({})};
  while (leaves.size() < 70'001) leaves.push_back(sha256(leaves.back()));
  EXPECT_EQ(merkle_root(leaves), root_by_recursion(leaves));
}

}  // namespace
}  // namespace hashgrove::testing
