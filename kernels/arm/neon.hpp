// What every AArch64 CPU has.
#pragma once

#include <arm_neon.h>

#include "kernels/hash/sha2_rounds.hpp"

namespace hashgrove::kernels {

/// NEON cannot rotate. It takes two instructions if the second shift inserts its bits, and GCC uses three.
struct NeonAdder : OrderedAdder {
  template <unsigned Count>
  HG_INLINE static uint32x4_t rotate_right(const uint32x4_t& x) {
    return vsriq_n_u32(x << (32 - Count), x, Count);
  }

  template <unsigned Count>
  HG_INLINE static uint64x2_t rotate_right(const uint64x2_t& x) {
    if constexpr (Count == 32) {
      return vreinterpretq_u64_u32(vrev64q_u32(vreinterpretq_u32_u64(x)));
    } else {
      return vsriq_n_u64(x << (64 - Count), x, Count);
    }
  }
};

}  // namespace hashgrove::kernels
