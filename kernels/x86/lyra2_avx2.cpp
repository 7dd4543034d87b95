// Lyra2 on AVX2, with one vector to a row of the state.
#include <immintrin.h>

#include "kernels/lyra2/phases.hpp"
#include "kernels/x86/lanes.hpp"

namespace hashgrove::kernels {
namespace {

struct Avx2Quad {
  __m256i all;

  HG_INLINE Avx2Quad operator+(const Avx2Quad& y) const { return {_mm256_add_epi64(all, y.all)}; }
  HG_INLINE Avx2Quad operator^(const Avx2Quad& y) const { return {all ^ y.all}; }

  template <unsigned I>
  [[nodiscard]] HG_INLINE std::uint64_t word() const {
    return static_cast<std::uint64_t>(all[I]);
  }

  template <unsigned Bits>
  [[nodiscard]] HG_INLINE Avx2Quad rotated() const {
    if constexpr (Bits == 63) {
      return {_mm256_srli_epi64(all, 63) | _mm256_add_epi64(all, all)};
    } else {
      // Whole bytes, so one shuffle does it: its control is the bytes' own numbers, rotated alike.
      static_assert(Bits % 8 == 0);
      constexpr auto even = static_cast<long long>(std::rotr(0x0706050403020100ULL, Bits));
      constexpr auto odd = static_cast<long long>(std::rotr(0x0f0e0d0c0b0a0908ULL, Bits));
      return {_mm256_shuffle_epi8(all, _mm256_setr_epi64x(even, odd, even, odd))};
    }
  }

  template <unsigned Count>
  [[nodiscard]] HG_INLINE Avx2Quad turned() const {
    return {
        _mm256_permute4x64_epi64(all, _MM_SHUFFLE((Count + 3) % 4, (Count + 2) % 4, (Count + 1) % 4, Count))};
  }

  HG_INLINE static Avx2Quad low_products(const Avx2Quad& x, const Avx2Quad& y) {
    return {_mm256_mul_epu32(x.all, y.all)};
  }

  HG_INLINE static Avx2Quad straddling(const Avx2Quad& x, const Avx2Quad& y) {
    return {_mm256_permute2x128_si256(x.all, y.all, 0x21)};
  }
};

}  // namespace

Lyra2Kernel avx2_lyra2() { return lyra2_on<Avx2Quad>; }

}  // namespace hashgrove::kernels
