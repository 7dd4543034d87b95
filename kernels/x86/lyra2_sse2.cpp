// Lyra2 on SSE2, with two vectors to a row of the state.
#include <emmintrin.h>

#include "kernels/lyra2/phases.hpp"
#include "kernels/x86/lanes.hpp"

namespace hashgrove::kernels {
namespace {

template <unsigned Bits>
HG_INLINE __m128i rotate_words(__m128i x) {
  if constexpr (Bits == 32) {
    return _mm_shuffle_epi32(x, _MM_SHUFFLE(2, 3, 0, 1));
  } else {
    return _mm_srli_epi64(x, Bits) | (Bits == 63 ? _mm_add_epi64(x, x) : _mm_slli_epi64(x, 64 - Bits));
  }
}

/// x's last word, and then y's first.
HG_INLINE __m128i inner_words(__m128i x, __m128i y) {
  return _mm_castpd_si128(_mm_shuffle_pd(_mm_castsi128_pd(x), _mm_castsi128_pd(y), 1));
}

struct Sse2Quad {
  __m128i low;
  __m128i high;

  HG_INLINE Sse2Quad operator+(const Sse2Quad& y) const {
    return {_mm_add_epi64(low, y.low), _mm_add_epi64(high, y.high)};
  }
  HG_INLINE Sse2Quad operator^(const Sse2Quad& y) const { return {low ^ y.low, high ^ y.high}; }

  template <unsigned I>
  [[nodiscard]] HG_INLINE std::uint64_t word() const {
    return static_cast<std::uint64_t>((I < 2 ? low : high)[I % 2]);
  }

  template <unsigned Bits>
  [[nodiscard]] HG_INLINE Sse2Quad rotated() const {
    return {rotate_words<Bits>(low), rotate_words<Bits>(high)};
  }

  template <unsigned Count>
  [[nodiscard]] HG_INLINE Sse2Quad turned() const {
    const Sse2Quad even = Count >= 2 ? Sse2Quad{high, low} : *this;
    return Count % 2 == 0 ? even
                          : Sse2Quad{inner_words(even.low, even.high), inner_words(even.high, even.low)};
  }

  HG_INLINE static Sse2Quad low_products(const Sse2Quad& x, const Sse2Quad& y) {
    return {_mm_mul_epu32(x.low, y.low), _mm_mul_epu32(x.high, y.high)};
  }

  HG_INLINE static Sse2Quad straddling(const Sse2Quad& x, const Sse2Quad& y) { return {x.high, y.low}; }
};

}  // namespace

Lyra2Kernel sse2_lyra2() { return lyra2_on<Sse2Quad>; }

}  // namespace hashgrove::kernels
