// The bare loops of AArch64. Those on the SHA-2 instructions work in their own layout, without the transposes
// that the kernels pay for.
#include <arm_neon.h>

#include "bench/bare_hash.hpp"
#include "kernels/hash/sha256_core.hpp"

namespace hashgrove::bench {
namespace {

template <unsigned Streams>
std::uint64_t compress_streams(std::uint64_t rounds) {
  uint32x4_t blocks[Streams][4] = {};  // NOLINT(misc-const-correctness): the asm may write it
  uint32x4_t states[Streams][2] = {};
  for (std::uint64_t i = 0; i < rounds; ++i) {
    asm volatile("" : "+m"(states), "+m"(blocks));  // The compiler may assume nothing about either.
    uint32x4_t w[Streams][4];
    uint32x4_t abcd[Streams];
    uint32x4_t efgh[Streams];
    HG_UNROLL
    for (std::size_t g = 0; g < 16; ++g) {
      HG_UNROLL
      for (unsigned s = 0; s < Streams; ++s) {
        const uint32x4_t before = g == 0 ? states[s][0] : abcd[s];
        if (g == 0) efgh[s] = states[s][1];
        w[s][g % 4] = g < 4 ? blocks[s][g]
                            : vsha256su1q_u32(vsha256su0q_u32(w[s][g % 4], w[s][(g + 1) % 4]),
                                              w[s][(g + 2) % 4], w[s][(g + 3) % 4]);
        const uint32x4_t wk = w[s][g % 4] + vld1q_u32(&kernels::sha256_round_constants[4 * g]);
        abcd[s] = vsha256hq_u32(before, efgh[s], wk);
        efgh[s] = vsha256h2q_u32(efgh[s], before, wk);
      }
    }
    HG_UNROLL
    for (unsigned s = 0; s < Streams; ++s) {
      states[s][0] += abcd[s];
      states[s][1] += efgh[s];
    }
  }
  return rounds * Streams;
}

}  // namespace

std::vector<BareLoop> all_bare_loops() {
  return {{"arm-sha2/2-streams", compress_streams<2>},
          {"arm-sha2/4-streams", compress_streams<4>},
          {"portable", bare_portable}};
}

}  // namespace hashgrove::bench
