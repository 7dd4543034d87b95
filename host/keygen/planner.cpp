#include "host/keygen/planner.hpp"

#include <algorithm>
#include <bit>

namespace hashgrove {
namespace {

// Small enough that pieces fill a launch of any size closely, and large enough that the row of their
// roots, which the reference reduces in full, stays short.
constexpr unsigned tallest_piece = 10;

// A GPU may give each lane of a warp another key.
constexpr std::uint32_t keys_in_a_warp = 32;

// Bounds the records that wait for sealing and the disk, and so the time from a stop request to the exit.
constexpr std::uint64_t most_pieces_per_launch = 1024;
static_assert(most_pieces_per_launch << tallest_piece <= TreeRequest::max_nodes_in_a_row);

}  // namespace

Cutting::Cutting(const ParameterSet& set, unsigned cache_level, std::uint64_t launch_work) {
  const std::uint64_t leaves = std::max<std::uint64_t>(launch_work / leaf_work(set.kind), 1);
  piece_height =
      std::min({set.tree_height(), tallest_piece, static_cast<unsigned>(std::bit_width(leaves) - 1)});
  row_level = std::min(piece_height, cache_level);
  pieces_per_key = 1U << (set.tree_height() - piece_height);
  pieces_per_launch = static_cast<std::uint32_t>(std::min(leaves >> piece_height, most_pieces_per_launch));
  if (pieces_per_launch > 4 * keys_in_a_warp) pieces_per_launch -= pieces_per_launch % keys_in_a_warp;
}

std::uint64_t Planner::keys_short_of_a_launch() const {
  const std::uint64_t end = next_piece_ + cutting_.pieces_per_launch;
  return end <= total_pieces_ ? 0
                              : (end - total_pieces_ + cutting_.pieces_per_key - 1) / cutting_.pieces_per_key;
}

std::vector<Piece> Planner::take(std::uint32_t most) {
  const std::uint64_t end = std::min(next_piece_ + most, total_pieces_);
  const auto keys_begun_before = [&](std::uint64_t piece) {
    return (piece + cutting_.pieces_per_key - 1) / cutting_.pieces_per_key;
  };
  const auto storage =
      std::make_shared<SecretBytes>((keys_begun_before(end) - keys_begun_before(next_piece_)) * seed_bytes_);
  std::span<std::uint8_t> unused = *storage;

  std::vector<Piece> launch;
  for (; next_piece_ < end; ++next_piece_) {
    const auto index = static_cast<std::uint32_t>(next_piece_ % cutting_.pieces_per_key);
    if (index == 0) {
      const std::uint64_t number = first_number_ + next_piece_ / cutting_.pieces_per_key;
      const std::span<std::uint8_t> seed = unused.first(seed_bytes_);
      unused = unused.subspan(seed.size());
      seeds_(number, seed);
      open_key_ = std::make_shared<GrowingKey>(number, Seed(storage, seed), Bytes(row_bytes_),
                                               cutting_.pieces_per_key);
    }
    launch.push_back({open_key_, index});
    if (index + 1 == cutting_.pieces_per_key) open_key_.reset();
  }
  return launch;
}

}  // namespace hashgrove
