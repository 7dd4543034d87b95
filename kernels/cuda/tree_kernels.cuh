// The kernels, for any scheme. Leaves are made in one of three ways:
//
//   a thread per leaf    leaf_kernel; the least work, but it needs enough leaves to fill the card
//   shared schedules     sharing_leaf_kernel; the same, but a warp's lanes hold 32 keys and share work
//   a thread per chain   chain_kernel, then fold_kernel; one small key fills the card
//
// merkle_kernel then reduces them. `nodes` is always a whole forest, laid out as Forest says.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels/cuda/runtime.cuh"
#include "kernels/cuda/targets.cuh"
#include "kernels/cuda/variants.hpp"
#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

/// The states of SHA-512 and Keccak need more registers.
template <class Scheme>
inline constexpr unsigned resident_blocks = Scheme::hash == HashId::sha256 ? 3 : 2;

/// A run of columns in the forest's row of leaves.
struct LeafRange {
  std::uint32_t first;
  std::uint32_t count;
};

template <class Scheme>
HG_INLINE std::uint8_t* node_at(std::uint8_t* nodes, std::uint32_t position) {
  return nodes + std::size_t{position} * Scheme::node_bytes;
}

template <class Scheme>
HG_KERNEL(resident_blocks<Scheme>) void leaf_kernel(TreeKind kind, DeviceSpan<TreeJob> jobs, Forest forest,
                                                    DeviceSpan<std::uint8_t> nodes) {
  const std::uint32_t column = blockIdx.x * block_threads + threadIdx.x;
  if (column >= forest.row_size(0)) return;
  std::uint8_t* leaf = node_at<Scheme>(nodes.data(), forest.row_start(0) + column);
  const NodeTask task = task_at(forest, jobs.data(), 0, column, nullptr, leaf);
  Scheme::leaf(kind, &task);
}

/// A warp's message schedules for one chain. Each of its first lanes writes one, and then all read all.
template <class Scheme>
struct WarpSchedules {
  // A row is read four words at a time, and the padding spreads the writers over the banks.
  using Table = std::uint32_t[Scheme::schedules_per_chain][64 + 4];
  static_assert(Scheme::schedules_per_chain <= warp_threads);

  Table& table;
  const NodeTask& task;
  unsigned lane;
  bool has_leaf;

  [[nodiscard]] HG_DEVICE bool prepare(unsigned chain_index) const {
    __syncthreads();
    if (lane < Scheme::schedules_per_chain)
      Scheme::schedule(&task, chain_index, lane,
                       [&](unsigned round, std::uint32_t word) { table[lane][round] = word; });
    __syncthreads();
    return has_leaf;
  }

  [[nodiscard]] HG_INLINE std::uint32_t at(unsigned number, unsigned round) const {
    return table[number][round];
  }
};

/// A warp makes one leaf of every job in a group. Threads without a leaf still write their schedules.
template <class Scheme>
HG_KERNEL(resident_blocks<Scheme>) void sharing_leaf_kernel(DeviceSpan<TreeJob> jobs,
                                                            DeviceSpan<JobGroup> groups, Forest forest,
                                                            DeviceSpan<std::uint8_t> nodes) {
  alignas(16) __shared__ typename WarpSchedules<Scheme>::Table tables[block_threads / warp_threads];

  const std::uint32_t warp = (blockIdx.x * block_threads + threadIdx.x) / warp_threads;
  const unsigned lane = threadIdx.x % warp_threads;
  const bool has_group = warp >> forest.height < groups.size();
  const JobGroup group = groups.data()[has_group ? warp >> forest.height : 0];
  const bool has_leaf = has_group && lane < group.count;
  const std::uint32_t column =
      (group.first + (has_leaf ? lane : 0)) << forest.height | (warp & ((1U << forest.height) - 1));
  std::uint8_t* leaf = node_at<Scheme>(nodes.data(), forest.row_start(0) + column);
  const NodeTask task = task_at(forest, jobs.data(), 0, column, nullptr, leaf);
  Scheme::leaf_with(&task, WarpSchedules<Scheme>{tables[threadIdx.x / warp_threads], task, lane, has_leaf});
}

/// Threads run on from one leaf's chains into the next, so warps are full whatever the chain count.
template <class Scheme>
HG_KERNEL(resident_blocks<Scheme>) void chain_kernel(TreeKind kind, DeviceSpan<TreeJob> jobs, Forest forest,
                                                     LeafRange leaves, DeviceSpan<std::uint8_t> chain_ends) {
  const std::uint32_t thread = blockIdx.x * block_threads + threadIdx.x;
  const unsigned chains = Scheme::chains(kind);
  const std::uint32_t leaf = thread / chains;
  if (leaf >= leaves.count) return;
  const NodeTask task = task_at(forest, jobs.data(), 0, leaves.first + leaf, nullptr,
                                node_at<Scheme>(chain_ends.data(), thread));
  Scheme::chain_end(kind, &task, thread % chains);
}

/// As many leaves as give each thread one node in the first round.
template <class Scheme>
inline constexpr unsigned fold_leaves_per_block =
    Scheme::fold_width(1) < block_threads ? block_threads / Scheme::fold_width(1) : 1;

/// The cascade from chain ends to leaves (for XMSS, the L-trees; otherwise one long hash). The rounds take
/// turns with two rows of shared memory, so one barrier a round is enough.
template <class Scheme>
HG_KERNEL(resident_blocks<Scheme>) void fold_kernel(TreeKind kind, DeviceSpan<TreeJob> jobs, Forest forest,
                                                    LeafRange leaves, DeviceSpan<std::uint8_t> chain_ends,
                                                    DeviceSpan<std::uint8_t> nodes) {
  constexpr unsigned capacity = fold_leaves_per_block<Scheme>;
  alignas(16) __shared__ std::uint8_t rows[2][capacity * Scheme::fold_width(1) * Scheme::node_bytes];

  const std::uint32_t first = blockIdx.x * capacity;
  const unsigned count = leaves.count - first < capacity ? leaves.count - first : capacity;
  std::uint8_t* const leaf_row = node_at<Scheme>(nodes.data(), forest.row_start(0) + leaves.first + first);
  unsigned width_below = Scheme::chains(kind);
  std::uint8_t* below = node_at<Scheme>(chain_ends.data(), first * width_below);
  HG_KEEP_LOOP
  for (unsigned round = 0; round < Scheme::fold_rounds; ++round) {
    std::uint8_t* const row = round + 1 == Scheme::fold_rounds ? leaf_row : rows[round % 2];
    const unsigned width = Scheme::fold_width(round + 1);
    HG_KEEP_LOOP
    for (unsigned item = threadIdx.x; item < count * width; item += block_threads) {
      const unsigned leaf = item / width;
      NodeTask task = task_at(forest, jobs.data(), 0, leaves.first + first + leaf,
                              node_at<Scheme>(below, leaf * width_below), node_at<Scheme>(row, item));
      task.slot = static_cast<std::uint16_t>(item % width);
      Scheme::fold(kind, &task, round);
    }
    __syncthreads();
    below = row;
    width_below = width;
  }
}

/// A block starts with two nodes for each thread and ends with one in all.
inline constexpr unsigned merkle_levels_per_launch = std::bit_width(block_threads);

/// The cascade from the row at `bottom` to that at `top`, in shared memory as in fold_kernel. The next
/// launch carries on across blocks. A block may span trees: siblings never do.
template <class Scheme>
HG_KERNEL(resident_blocks<Scheme>) void merkle_kernel(DeviceSpan<TreeJob> jobs, Forest forest,
                                                      unsigned bottom, unsigned top,
                                                      DeviceSpan<std::uint8_t> nodes) {
  alignas(16) __shared__ std::uint8_t rows[2][block_threads * Scheme::node_bytes];

  std::uint8_t* below =
      node_at<Scheme>(nodes.data(), forest.row_start(bottom) + 2 * blockIdx.x * block_threads);
  unsigned width = block_threads;
  HG_KEEP_LOOP
  for (unsigned level = bottom + 1; level <= top; ++level, width /= 2) {
    std::uint8_t* const row = rows[level % 2];
    const std::uint32_t column = blockIdx.x * width + threadIdx.x;
    if (threadIdx.x < width && column < forest.row_size(level)) {
      const NodeTask task =
          task_at(forest, jobs.data(), level, column, node_at<Scheme>(below, 2 * threadIdx.x),
                  node_at<Scheme>(row, threadIdx.x));
      Scheme::parent(&task, level);
      std::memcpy(
          __builtin_assume_aligned(node_at<Scheme>(nodes.data(), forest.row_start(level) + column), 4),
          __builtin_assume_aligned(task.output, 4), Scheme::node_bytes);
    }
    __syncthreads();
    below = row;
  }
}

}  // namespace hashgrove::kernels
