// The code for x86-64's instruction sets. Call one only on a CPU that has its instructions.
#pragma once

#include "kernels/cpu/lane_kernels.hpp"
#include "kernels/lyra2/lyra2.hpp"

namespace hashgrove::kernels {

LaneKernels sha_ni_kernels(TreeKind kind);
LaneKernels avx2_kernels(TreeKind kind);
LaneKernels avx512_kernels(TreeKind kind);
LaneKernels avx512x2_kernels(TreeKind kind);

Lyra2Kernel sse2_lyra2();
Lyra2Kernel avx2_lyra2();

}  // namespace hashgrove::kernels
