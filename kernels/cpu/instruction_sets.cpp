#include "kernels/cpu/instruction_sets.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <map>
#include <mutex>

#include "kernels/backend.hpp"

namespace hashgrove::kernels {
namespace {

/// Of a unit of work, over at least `least_work` and one call.
double seconds_for(const LeafKernels& kernels, TreeKind kind, std::uint64_t least_work) {
  // Short chains rank the sets as long ones do.
  kind.digit_bits = std::min<std::uint8_t>(kind.digit_bits, 4);
  const std::uint8_t level = kind.scheme == SchemeId::fors ? NodeTask::most_fused_levels : 0;
  const TreeJob job{};
  alignas(4) std::array<std::uint8_t, TreeJob::max_seed_bytes> ignored{};
  std::array<NodeTask, LaneKernels::max_lanes> tasks{};
  tasks.fill({.job = &job, .index = 0, .input = nullptr, .output = ignored.data(), .level = level});
  const std::uint64_t work_per_call = (leaf_work(kind) << level) * kernels.lanes;
  const auto start = std::chrono::steady_clock::now();
  std::uint64_t work = 0;
  for (; work <= least_work; work += work_per_call) kernels.make(kind, tasks.data());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(work);
}

/// The best of several turns, so that a busy moment does not fall on one set alone.
std::vector<double> time_in_turns(std::span<const InstructionSet> sets, TreeKind kind,
                                  std::uint64_t least_work) {
  std::vector<double> times(sets.size(), std::numeric_limits<double>::infinity());
  for (int turn = 0; turn < 4; ++turn) {
    for (std::size_t i = 0; i < sets.size(); ++i)
      times[i] = std::min(times[i], seconds_for(sets[i].kernels(kind).leaves, kind, least_work));
  }
  return times;
}

std::vector<InstructionSet> rank(TreeKind kind, bool by_timing) {
  const InstructionSet& portable = instruction_sets().back();
  std::vector<InstructionSet> ranked;
  for (const InstructionSet& set : instruction_sets()) {
    const auto has_its_code = [&](const InstructionSet& other) {
      return other.kernels(kind).leaves.make == set.kernels(kind).leaves.make;
    };
    if (set.supported && !has_its_code(portable) && std::ranges::none_of(ranked, has_its_code))
      ranked.push_back(set);
  }
  // Only on SHA-256 does the order depend on the CPU.
  if (by_timing && kind.hash == HashId::sha256 && ranked.size() > 1) {
    std::map<std::string_view, double> times;
    for (std::size_t i = 0; const double time : time_in_turns(ranked, kind, 0))
      times[ranked[i++].name] = time;
    std::ranges::stable_sort(ranked, {}, [&](const InstructionSet& set) { return times.at(set.name); });
  }
  ranked.push_back(portable);
  return ranked;
}

}  // namespace

LaneKernels widest_vector_kernels(TreeKind kind) {
  const auto has_vectors = [](const InstructionSet& set) { return set.supported && !set.lanes_share_a_unit; };
  return std::ranges::find_if(instruction_sets(), has_vectors)->kernels(kind);
}

std::vector<double> time_instruction_sets(std::span<const InstructionSet> sets, TreeKind kind) {
  return time_in_turns(sets, kind, std::uint64_t{1} << 16);
}

std::vector<InstructionSet> ranked_instruction_sets(TreeKind kind, std::optional<std::uint64_t> work) {
  // Timing takes about as long as this many leaves do.
  constexpr std::uint64_t leaves_of_timing = 256;
  if (work && *work <= leaves_of_timing * leaf_work(kind)) return rank(kind, false);
  static std::mutex mutex;
  static std::map<TreeKind, std::vector<InstructionSet>> rankings;
  const std::scoped_lock lock(mutex);
  if (!rankings.contains(kind)) rankings[kind] = rank(kind, true);
  return rankings.at(kind);
}

}  // namespace hashgrove::kernels
