// ARMv8's instructions for SHA-256, as StreamCore takes them.
#pragma once

#include <arm_neon.h>

#include "kernels/cpu/stream_core.hpp"

namespace hashgrove::kernels {

/// `Target` only ties the code to a translation unit.
template <class Target>
struct ArmSha256Unit {
  using Word = Target::Word;
  static constexpr unsigned round_step = 4;
  static constexpr unsigned interleaved = 4;
  static constexpr unsigned variables[8] = {0, 1, 2, 3, 4, 5, 6, 7};

  HG_INLINE static void advance(Word& abcd, Word& efgh, Word wk) {
    const Word before = abcd;
    abcd = vsha256hq_u32(abcd, efgh, wk);
    efgh = vsha256h2q_u32(efgh, before, wk);
  }

  HG_INLINE static Word expand(Word w0, Word w1, Word w2, Word w3) {
    return vsha256su1q_u32(vsha256su0q_u32(w0, w1), w2, w3);
  }

  HG_INLINE static Word load(const std::uint32_t* words) { return vld1q_u32(words); }
};

}  // namespace hashgrove::kernels
