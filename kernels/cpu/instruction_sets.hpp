// Which CPU paths exist, and which of them this machine runs fastest.
#pragma once

#include <string_view>
#include <vector>

#include "kernels/cpu/lane_kernels.hpp"

namespace hashgrove::kernels {

struct InstructionSet {
  std::string_view name;
  std::string_view needs;  // the CPU feature, for messages
  bool supported;
  KernelTable kernels;
};

/// All of them, with the vectors from the widest down to `portable`, which is last.
const std::vector<InstructionSet>& instruction_sets();

/// The supported ones that have code of their own for `kind`, fastest first. The widest vector is not always
/// the fastest, so they may be timed, which takes a few milliseconds.
std::vector<InstructionSet> ranked_instruction_sets(TreeKind kind);

}  // namespace hashgrove::kernels
