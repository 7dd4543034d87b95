#include "kernels/cpu/cpu_backend.hpp"

#include <omp.h>

#include <algorithm>
#include <array>

#include "kernels/secret.hpp"

namespace hashgrove::kernels {
namespace {

// About a sixth of a second on the fastest path. Shorter launches lose more at their barriers.
constexpr std::uint64_t launch_work_per_thread = std::uint64_t{1} << 23;
constexpr std::uint64_t max_launch_work = std::uint64_t{1} << 31;

// A row of fewer inner nodes is hashed faster than threads are woken for it.
constexpr std::uint32_t least_parents_per_thread = 256;

// Threads take leaves in shares of at least this work. FORS leaves are so cheap that they would otherwise
// queue.
constexpr std::uint64_t least_work_per_share = 1024;

/// All the nodes of one request, computed a row at a time. Lanes span jobs, so small trees fill them too.
/// Lanes past the end of a row repeat its last node.
class ForestBuilder {
 public:
  ForestBuilder(const TreeRequest& request, unsigned bottom_level, const LaneKernels& kernels)
      : forest_(request.forest()),
        jobs_(request.jobs),
        kind_(request.kind),
        kernels_(kernels),
        nodes_(std::size_t{forest_.nodes_down_to(bottom_level)} * kind_.node_bytes) {}

  std::uint8_t* node(std::uint32_t position) {
    return nodes_.data() + std::size_t{position} * kind_.node_bytes;
  }

  void make_leaves(unsigned threads) {
    const LeafKernels& leaves = kernels_.leaves;
    std::vector<std::uint32_t> abreast;  // the first of each run of jobs that fills the lanes
    std::vector<std::uint32_t> others;
    for (const JobGroup group : group_by_address(jobs_, leaves.lanes)) {
      if (leaves.make_abreast != nullptr && group.count == leaves.lanes) {
        abreast.push_back(group.first);
      } else {
        for (std::uint32_t job = 0; job < group.count; ++job) others.push_back(group.first + job);
      }
    }
    const auto abreast_count = static_cast<std::uint32_t>(abreast.size()) << forest_.height;
    const auto other_count = static_cast<std::uint32_t>(others.size()) << forest_.height;
#pragma omp parallel num_threads(threads) if (forest_.row_size(0) > leaves.lanes)
    {
      // Dynamic, because the threads that check and seal take turns on the same cores.
#pragma omp for schedule(dynamic) nowait
      for (std::uint32_t leaf = 0; leaf < abreast_count; ++leaf) {
        const auto column = [&](unsigned lane) {
          return leaf_column(abreast, leaf) + (lane << forest_.height);
        };
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): without it, no jobs are abreast
        leaves.make_abreast(tasks(0, leaves.lanes, column).data());
      }
#pragma omp for schedule(dynamic, groups_per_share()) nowait
      for (std::uint32_t first = 0; first < other_count; first += leaves.lanes) {
        const auto column = [&](unsigned lane) {
          return leaf_column(others, std::min(first + lane, other_count - 1));
        };
        leaves.make(kind_, tasks(0, leaves.lanes, column).data());
      }
      wipe_stack();
    }
  }

  void make_parents(unsigned level, unsigned threads) {
    const std::uint32_t count = forest_.row_size(level);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16) if (count >= 2 * least_parents_per_thread)
    for (std::uint32_t first = 0; first < count; first += kernels_.lanes) {
      const auto column = [&](unsigned lane) { return std::min(first + lane, count - 1); };
      kernels_.parent(tasks(level, kernels_.lanes, column).data(), level);
    }
  }

 private:
  [[nodiscard]] std::uint64_t groups_per_share() const {
    return least_work_per_share / (leaf_work(kind_) * kernels_.leaves.lanes) + 1;
  }

  /// The column of a leaf that is counted through those jobs alone.
  [[nodiscard]] std::uint32_t leaf_column(const std::vector<std::uint32_t>& jobs, std::uint32_t leaf) const {
    return jobs[leaf >> forest_.height] << forest_.height | (leaf & ((1U << forest_.height) - 1));
  }

  template <class ColumnOfLane>
  std::array<NodeTask, LaneKernels::max_lanes> tasks(unsigned level, unsigned lanes,
                                                     const ColumnOfLane& column_of) {
    std::array<NodeTask, LaneKernels::max_lanes> group{};
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const std::uint32_t column = column_of(lane);
      const std::uint8_t* children = level == 0 ? nullptr : node(forest_.row_start(level - 1) + 2 * column);
      group[lane] =
          task_at(forest_, jobs_.data(), level, column, children, node(forest_.row_start(level) + column));
    }
    return group;
  }

  Forest forest_;
  std::span<const TreeJob> jobs_;
  TreeKind kind_;
  LaneKernels kernels_;
  Bytes nodes_;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(const InstructionSet& set, unsigned threads) : set_(set), threads_(threads) {}

  [[nodiscard]] std::string name() const override { return std::string(set_.name); }

  [[nodiscard]] std::string description() const override {
    return std::to_string(threads_) + (threads_ == 1 ? " thread" : " threads");
  }

  [[nodiscard]] std::uint64_t launch_work() const override {
    return std::min(threads_ * launch_work_per_thread, max_launch_work);
  }

  [[nodiscard]] unsigned keys_abreast(TreeKind kind) const override {
    const LeafKernels leaves = set_.kernels(kind).leaves;
    return leaves.make_abreast != nullptr ? leaves.lanes : 1;
  }

  [[nodiscard]] unsigned host_threads() const override { return threads_; }

 private:
  void compute(const TreeRequest& request, unsigned level, ByteView row, TreeNodes& result) override {
    ForestBuilder builder(request, level, set_.kernels(request.kind));
    if (row.empty()) {
      builder.make_leaves(threads_);
    } else {
      std::ranges::copy(row, builder.node(request.forest().row_start(level)));
    }
    // Many callers may reduce at once, and each would start a team of its own for very little work.
    const unsigned parent_threads = row.empty() ? threads_ : 1;
    for (unsigned above = level + 1; above <= request.height; ++above)
      builder.make_parents(above, parent_threads);

    std::copy_n(builder.node(0), result.row_bytes().size(), result.row_bytes().data());
    std::uint8_t* path_node = result.path_bytes().data();
    for (const std::uint32_t position : request.path_positions()) {
      path_node = std::copy_n(builder.node(position), request.kind.node_bytes, path_node);
    }
  }

  InstructionSet set_;
  unsigned threads_;
};

}  // namespace

unsigned default_thread_count() { return static_cast<unsigned>(omp_get_max_threads()); }

std::unique_ptr<Backend> make_cpu_backend(const InstructionSet& set, unsigned threads) {
  return std::make_unique<CpuBackend>(set, std::max(threads, 1U));
}

}  // namespace hashgrove::kernels
