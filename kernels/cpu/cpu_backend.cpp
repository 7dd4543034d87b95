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
class ForestBuilder {
 public:
  ForestBuilder(const TreeRequest& request, unsigned bottom_level, const LaneKernels& kernels)
      : forest_(request.forest()),
        jobs_(request.jobs.data()),
        kind_(request.kind),
        kernels_(kernels),
        nodes_(std::size_t{forest_.nodes_down_to(bottom_level)} * kind_.node_bytes) {}

  std::uint8_t* node(std::uint32_t position) {
    return nodes_.data() + std::size_t{position} * kind_.node_bytes;
  }

  void make_leaves(unsigned threads) {
    const std::uint32_t count = forest_.row_size(0);
#pragma omp parallel num_threads(threads) if (count > kernels_.lanes)
    {
      // Dynamic, because the threads that check and seal take turns on the same cores.
#pragma omp for schedule(dynamic, groups_per_share()) nowait
      for (std::uint32_t first = 0; first < count; first += kernels_.lanes)
        kernels_.leaf(kind_, tasks(0, first).data());
      wipe_stack();
    }
  }

  void make_parents(unsigned level, unsigned threads) {
    const std::uint32_t count = forest_.row_size(level);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16) if (count >= 2 * least_parents_per_thread)
    for (std::uint32_t first = 0; first < count; first += kernels_.lanes) {
      kernels_.parent(tasks(level, first).data(), level);
    }
  }

 private:
  [[nodiscard]] std::uint64_t groups_per_share() const {
    return least_work_per_share / (leaf_work(kind_) * kernels_.lanes) + 1;
  }

  /// Lanes past the end of the row repeat its last node.
  std::array<NodeTask, LaneKernels::max_lanes> tasks(unsigned level, std::uint32_t first) {
    std::array<NodeTask, LaneKernels::max_lanes> group{};
    for (unsigned lane = 0; lane < kernels_.lanes; ++lane) {
      const std::uint32_t column = std::min(first + lane, forest_.row_size(level) - 1);
      const std::uint8_t* children = level == 0 ? nullptr : node(forest_.row_start(level - 1) + 2 * column);
      group[lane] = task_at(forest_, jobs_, level, column, children, node(forest_.row_start(level) + column));
    }
    return group;
  }

  Forest forest_;
  const TreeJob* jobs_;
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
