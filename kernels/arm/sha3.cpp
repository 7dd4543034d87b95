// ARMv8.2's instructions for SHA-3 and SHA-512, each on two hashes at a time. A scheme that uses only SHA-256
// gets sha2.cpp's kernels.
#include "kernels/arm/keccak.hpp"
#include "kernels/arm/lanes.hpp"
#include "kernels/arm/sha256_unit.hpp"
#include "kernels/cpu/instantiate.hpp"

namespace hashgrove::kernels {
namespace {

struct Sha3Steps {
  using Long = uint64x2_t;

  HG_INLINE static Long xor_of_three(Long x, Long y, Long z) { return veor3q_u64(x, y, z); }
  HG_INLINE static Long xor_with_rotated(Long x, Long y) { return vrax1q_u64(x, y); }
  template <unsigned Count>
  HG_INLINE static Long rotated_xor(Long x, Long y) {
    return vxarq_u64(x, y, 64 - Count);
  }
  HG_INLINE static Long chi(Long x, Long y, Long z) { return vbcaxq_u64(x, z, y); }
};

/// The instructions take two words of one hash in a register. So the two lanes become two streams, which run
/// interleaved.
struct Sha512Streams {
  using Long = VectorTarget<Sha512Streams, 16>::Long;

  HG_OUTLINE static void compress(Words<Long, 8>& state, const Words<Long, 16>& block) {
    Stream streams[2];
    HG_UNROLL
    for (unsigned i = 0; i < 8; ++i) {
      if (i < 4)
        transpose(state.at[2 * i], state.at[2 * i + 1], streams[0].working[i], streams[1].working[i]);
      transpose(block.at[2 * i], block.at[2 * i + 1], streams[0].schedule[i], streams[1].schedule[i]);
    }
    sixteen_rounds<false>(streams, 0);
    HG_KEEP_LOOP
    for (unsigned first = 16; first < 80; first += 16) sixteen_rounds<true>(streams, first);
    HG_UNROLL
    for (unsigned i = 0; i < 4; ++i) {
      state.at[2 * i] += vzip1q_u64(streams[0].working[i], streams[1].working[i]);
      state.at[2 * i + 1] += vzip2q_u64(streams[0].working[i], streams[1].working[i]);
    }
  }

 private:
  struct Stream {
    uint64x2_t working[4];  // (a, b), (c, d), (e, f) and (g, h)
    uint64x2_t schedule[8];
  };

  HG_INLINE static void transpose(Long x, Long y, uint64x2_t& lows, uint64x2_t& highs) {
    lows = vzip1q_u64(x, y);
    highs = vzip2q_u64(x, y);
  }

  /// x's last word, and then y's first.
  HG_INLINE static uint64x2_t inner(uint64x2_t x, uint64x2_t y) { return vextq_u64(x, y, 1); }

  template <bool Expands>
  HG_INLINE static void sixteen_rounds(Stream (&streams)[2], unsigned first) {
    HG_UNROLL
    for (unsigned i = 0; i < 8; ++i) {
      const uint64x2_t constants = vld1q_u64(&sha512_round_constants[first + 2 * i]);
      HG_UNROLL
      for (Stream& stream : streams) {
        auto& w = stream.schedule;
        if constexpr (Expands)
          w[i] = vsha512su1q_u64(vsha512su0q_u64(w[i], w[(i + 1) % 8]), w[(i + 7) % 8],
                                 inner(w[(i + 4) % 8], w[(i + 5) % 8]));
        two_rounds(stream.working, w[i] + constants);
      }
    }
  }

  HG_INLINE static void two_rounds(uint64x2_t (&working)[4], uint64x2_t wk) {
    auto& [ab, cd, ef, gh] = working;
    // T1 of the second round, and of the first.
    const uint64x2_t t1 = vsha512hq_u64(gh + inner(wk, wk), inner(ef, gh), inner(cd, ef));
    const uint64x2_t next_ab = vsha512h2q_u64(t1, cd, ab);
    gh = ef;
    ef = cd + t1;
    cd = ab;
    ab = next_ab;
  }
};

struct ArmSha3 : VectorTarget<ArmSha3, 16> {
  using Sha256Core = StreamCore<ArmSha3, ArmSha256Unit<ArmSha3>>;
  using Schedules = Sha256Core::Schedules;
  using Sha512Core = Sha512Streams;
  using Keccak = ArmKeccak<ArmSha3, Sha3Steps>;
};

}  // namespace

LaneKernels arm_sha3_kernels(TreeKind kind) {
  LaneKernels found{};
  with_scheme<ArmSha3>(kind, [&]<class Scheme>(std::type_identity<Scheme>) {
    if constexpr (Scheme::hash == HashId::sha256 && Scheme::node_hash == HashId::sha256) {
      found = arm_sha2_kernels(kind);
    } else {
      found = all_kernels<Scheme, ArmSha3>();
    }
  });
  return found;
}

}  // namespace hashgrove::kernels
