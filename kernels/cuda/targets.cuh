// The ways in which SHA-256 is compiled for a GPU.
#pragma once

#include <cstdint>

#include "kernels/hash/target.hpp"

namespace hashgrove::kernels {

#ifdef __CUDACC__
// The host could change it, so the compiler must multiply.
static __constant__ std::uint32_t opaque_one = 1;
#endif

/// Shifts and logic run only on the ALU pipe, and fill it. This moves additions to the multiplier's, which is
/// idle.
struct MultiplierAdder {
  static constexpr bool is_opaque = true;

  HG_INLINE static std::uint32_t add(std::uint32_t left, std::uint32_t right) {
#ifdef __CUDA_ARCH__
    std::uint32_t sum;
    asm("mad.lo.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(left), "r"(opaque_one), "r"(right));
    return sum;
#else
    return left + right;
#endif
  }
};

struct Gpu : ScalarTarget<Gpu> {};

struct GpuImad : ScalarTarget<GpuImad> {
  using Sha256Core = kernels::Sha256Core<GpuImad, MultiplierAdder>;
};

/// One copy of the compression function serves the chains too. That is more work, in less of the instruction
/// cache.
struct GpuCompact : ScalarTarget<GpuCompact> {
  using Sha256Core = kernels::Sha256Core<GpuCompact, MultiplierAdder>;
  static constexpr bool inlines_sha256 = false;
};

}  // namespace hashgrove::kernels
