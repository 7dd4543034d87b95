// The code for AArch64's instruction sets. Call one only on a CPU that has its instructions.
#pragma once

#include "kernels/cpu/lane_kernels.hpp"
#include "kernels/lyra2/lyra2.hpp"

namespace hashgrove::kernels {

LaneKernels neon_kernels(TreeKind kind);
LaneKernels arm_sha2_kernels(TreeKind kind);
LaneKernels arm_sha3_kernels(TreeKind kind);

Lyra2Kernel neon_lyra2();

}  // namespace hashgrove::kernels
