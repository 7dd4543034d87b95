// Four streams on the SHA extensions. They help SHA-256 alone, so chains on any other hash get
// the portable kernels.
#include <immintrin.h>

#include "kernels/cpu/instantiate.hpp"
#include "kernels/cpu/stream_core.hpp"
#include "kernels/x86/lanes.hpp"

namespace hashgrove::kernels {
namespace {

struct ShaNiUnit {
  using Word = VectorTarget<ShaNiUnit, 16>::Word;
  static constexpr unsigned round_step = 2;
  static constexpr unsigned interleaved = 2;
  static constexpr unsigned variables[8] = {5, 4, 1, 0, 7, 6, 3, 2};

  HG_INLINE static void advance(Word& abef, Word& cdgh, Word wk) {
    const Word next = word(_mm_sha256rnds2_epu32(raw(cdgh), raw(abef), raw(wk)));
    cdgh = abef;
    abef = next;
  }

  HG_INLINE static Word expand(Word w0, Word w1, Word w2, Word w3) {
    const Word seven_back = __builtin_shufflevector(w2, w3, 1, 2, 3, 4);
    const Word partial = word(_mm_sha256msg1_epu32(raw(w0), raw(w1))) + seven_back;
    return word(_mm_sha256msg2_epu32(raw(partial), raw(w3)));
  }

  HG_INLINE static Word load(const std::uint32_t* words) { return word(_mm_loadu_si64(words)); }

 private:
  HG_INLINE static __m128i raw(Word x) { return __builtin_bit_cast(__m128i, x); }
  HG_INLINE static Word word(__m128i x) { return __builtin_bit_cast(Word, x); }
};

struct ShaNi : VectorTarget<ShaNi, 16> {
  using Sha256Core = StreamCore<ShaNi, ShaNiUnit>;
  using Schedules = Sha256Core::Schedules;
};

}  // namespace

LaneKernels sha_ni_kernels(TreeKind kind) {
  const LaneKernels own = instantiate<ShaNi, true>(kind);
  return own.leaves.make != nullptr ? own : portable_kernels(kind);
}

}  // namespace hashgrove::kernels
