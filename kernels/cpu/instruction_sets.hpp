// Which CPU paths exist, and which of them this machine runs fastest.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/cpu/lane_kernels.hpp"

namespace hashgrove::kernels {

struct InstructionSet {
  std::string_view name;
  std::string_view needs;  // the CPU feature, for messages
  bool supported;
  KernelTable kernels;
  /// Its lanes are streams that take turns on one unit of a core, so a fault there reaches them all.
  bool lanes_share_a_unit = false;
};

/// All those of this kind of processor. First comes the one with instructions for SHA-256, and last
/// `portable`. Between them, the better comes first.
const std::vector<InstructionSet>& instruction_sets();

LaneKernels widest_vector_kernels(TreeKind kind);

/// The supported ones that have code of their own for `kind`, fastest first. The widest vector is not always
/// the fastest, so they may be timed, which takes a few milliseconds the first time. They are not if the
/// `work` to come is less than that.
std::vector<InstructionSet> ranked_instruction_sets(TreeKind kind, std::optional<std::uint64_t> work = {});

/// The seconds that each of the sets takes over the same work, in turns that are several times as long as the
/// ranking's.
std::vector<double> time_instruction_sets(std::span<const InstructionSet> sets, TreeKind kind);

}  // namespace hashgrove::kernels
