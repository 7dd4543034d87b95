#include "kernels/cpu/instruction_sets.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <map>

namespace hashgrove::kernels {
namespace {

using Clock = std::chrono::steady_clock;

Clock::duration time_per_leaf(const LaneKernels& kernels) {
  const TreeJob job{};
  alignas(4) std::array<std::uint8_t, TreeJob::max_seed_bytes> ignored{};
  std::array<NodeTask, LaneKernels::max_lanes> tasks{};
  tasks.fill({&job, 0, nullptr, ignored.data()});
  auto best = Clock::duration::max();
  for (int attempt = 0; attempt < 3; ++attempt) {
    const auto start = Clock::now();
    kernels.leaf(tasks.data());
    best = std::min(best, Clock::now() - start);
  }
  return best / kernels.lanes;
}

}  // namespace

const std::vector<InstructionSet>& instruction_sets() {
  // __builtin_cpu_supports also asks whether the operating system saves the wider registers.
  static const std::vector<InstructionSet> sets = {
      {"sha-ni", "the SHA extensions", __builtin_cpu_supports("sha") && __builtin_cpu_supports("sse4.1"),
       sha_ni_kernels},
      {"avx512", "AVX-512F", !!__builtin_cpu_supports("avx512f"), avx512_kernels},
      {"avx2", "AVX2", !!__builtin_cpu_supports("avx2"), avx2_kernels},
      {"portable", "", true, portable_kernels},
  };
  return sets;
}

std::vector<InstructionSet> ranked_instruction_sets(TreeKind kind) {
  const InstructionSet& portable = instruction_sets().back();
  std::multimap<Clock::duration, InstructionSet> by_time;
  for (const InstructionSet& set : instruction_sets()) {
    if (set.supported && &set != &portable) by_time.emplace(time_per_leaf(set.kernels(kind)), set);
  }
  std::vector<InstructionSet> ranked;
  ranked.reserve(by_time.size() + 1);
  for (const auto& [time, set] : by_time) ranked.push_back(set);
  ranked.push_back(portable);
  return ranked;
}

}  // namespace hashgrove::kernels
