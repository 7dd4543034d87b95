// The bare loops of x86-64. Those on the SHA extensions work in the instructions' own layout, without the
// transposes that the kernels pay for.
#include <immintrin.h>

#include "bench/bare_hash.hpp"
#include "kernels/hash/sha256_core.hpp"

namespace hashgrove::bench {
namespace {

template <unsigned Streams>
std::uint64_t compress_streams(std::uint64_t rounds) {
  const auto* constants = reinterpret_cast<const __m128i*>(kernels::sha256_round_constants);
  __m128i blocks[Streams][4] = {};  // NOLINT(misc-const-correctness): the asm may write it
  __m128i states[Streams][2] = {};
  for (std::uint64_t i = 0; i < rounds; ++i) {
    asm volatile("" : "+m"(states), "+m"(blocks));  // The compiler may assume nothing about either.
    __m128i w[Streams][4];
    __m128i abef[Streams];
    __m128i cdgh[Streams];
    HG_UNROLL
    for (unsigned g = 0; g < 16; ++g) {
      HG_UNROLL
      for (unsigned s = 0; s < Streams; ++s) {
        if (g == 0) {
          abef[s] = states[s][0];
          cdgh[s] = states[s][1];
        }
        if (g < 4) {
          w[s][g] = blocks[s][g];
        } else {
          const __m128i seven_back = _mm_alignr_epi8(w[s][(g + 3) % 4], w[s][(g + 2) % 4], 4);
          const __m128i partial =
              _mm_add_epi32(_mm_sha256msg1_epu32(w[s][g % 4], w[s][(g + 1) % 4]), seven_back);
          w[s][g % 4] = _mm_sha256msg2_epu32(partial, w[s][(g + 3) % 4]);
        }
        const __m128i wk = _mm_add_epi32(w[s][g % 4], _mm_loadu_si128(constants + g));
        cdgh[s] = _mm_sha256rnds2_epu32(cdgh[s], abef[s], wk);
        abef[s] = _mm_sha256rnds2_epu32(abef[s], cdgh[s], _mm_shuffle_epi32(wk, 0x0e));
        if (g == 15) {
          states[s][0] = _mm_add_epi32(states[s][0], abef[s]);
          states[s][1] = _mm_add_epi32(states[s][1], cdgh[s]);
        }
      }
    }
  }
  return rounds * Streams;
}

}  // namespace

std::vector<BareLoop> all_bare_loops() {
  return {{"sha-ni/2-streams", compress_streams<2>},
          {"sha-ni/3-streams", compress_streams<3>},
          {"sha-ni/4-streams", compress_streams<4>},
          {"avx512", bare_avx512},
          {"avx512x2", bare_avx512x2},
          {"avx2", bare_avx2},
          {"portable", bare_portable}};
}

}  // namespace hashgrove::bench
