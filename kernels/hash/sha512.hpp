// SHA-512 (FIPS 180-4) as a hash function for hash.hpp.
#pragma once

#include <cstdint>

#include "kernels/attributes.hpp"
#include "kernels/hash/sha2_rounds.hpp"
#include "kernels/hash/target.hpp"
#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

// FIPS 180-4, 4.2.3.
HG_TABLE std::uint64_t sha512_round_constants[80] = {
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc, 0x3956c25bf348b538,
    0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118, 0xd807aa98a3030242, 0x12835b0145706fbe,
    0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2, 0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235,
    0xc19bf174cf692694, 0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5, 0x983e5152ee66dfab,
    0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4, 0xc6e00bf33da88fc2, 0xd5a79147930aa725,
    0x06ca6351e003826f, 0x142929670a0e6e70, 0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed,
    0x53380d139d95b3df, 0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30, 0xd192e819d6ef5218,
    0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8, 0x19a4c116b8d2d0c8, 0x1e376c085141ab53,
    0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8, 0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373,
    0x682e6ff3d6b2b8a3, 0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b, 0xca273eceea26619c,
    0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178, 0x06f067aa72176fba, 0x0a637dc5a2c898a6,
    0x113f9804bef90dae, 0x1b710b35131c471b, 0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc,
    0x431d67c49c100d4c, 0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817};

template <class Target, class Adder>
struct Sha512Core {
  using Long = Target::Long;

  // FIPS 180-4, 6.4.2. Unrolled in full, a chain step would outgrow the instruction cache.
  HG_OUTLINE_ON_CPU static void compress(Words<Long, 8>& state, const Words<Long, 16>& block) {
    Words<Long, 8> working = state;
    Words<Long, 16> schedule = block;
    sixteen_rounds<false>(working, schedule.at, 0);
    HG_KEEP_LOOP
    for (unsigned first = 16; first < 80; first += 16) sixteen_rounds<true>(working, schedule.at, first);
    state = Rounds::add(state, working);
  }

 private:
  using Rounds = Sha2Rounds<Long, 64, Adder>;

  template <bool Expands, unsigned T = 0>
  HG_INLINE static void sixteen_rounds([[maybe_unused]] Words<Long, 8>& working,
                                       [[maybe_unused]] Long (&w)[16], [[maybe_unused]] unsigned first) {
    if constexpr (T < 16) {
      if constexpr (Expands) Rounds::template expand<T>(w);
      Rounds::template round<T>(working, w[T] + sha512_round_constants[first + T]);
      sixteen_rounds<Expands, T + 1>(working, w, first);
    }
  }
};

template <class Target>
struct Sha512 {
  using Word = Target::Word;
  using Long = Target::Long;
  using Lanes = LongLanes<Target>;
  using State = Lanes::template Run<8>;
  static constexpr HashId id = HashId::sha512;
  static constexpr unsigned work = 4;
  static constexpr unsigned block_words = 32;
  static constexpr bool hoists = false;
  using Block = Words<Word, block_words>;

  // FIPS 180-4, 5.1.2.
  static constexpr std::uint32_t padding_byte = 0x80;
  static constexpr unsigned length_bytes = 16;
  HG_INLINE static constexpr std::uint32_t last_word(std::uint32_t message_bytes) {
    return 8 * message_bytes;
  }

  // FIPS 180-4, 5.3.5.
  HG_INLINE static State initial() {
    constexpr std::uint64_t value[8] = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                                        0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                                        0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};
    State state{};
    HG_UNROLL
    for (unsigned i = 0; i < 8 * Lanes::parts; ++i) state.part[i / 8].at[i % 8] = Long{} + value[i % 8];
    return state;
  }

  HG_INLINE static State compress(const State& before, const Block& block) {
    State after = before;
    HG_UNROLL
    for (unsigned part = 0; part < Lanes::parts; ++part) {
      Words<Long, 16> schedule{};
      HG_UNROLL
      for (unsigned i = 0; i < 16; ++i)
        schedule.at[i] = Lanes::join(block.at[2 * i], block.at[2 * i + 1], part);
      Target::Sha512Core::compress(after.part[part], schedule);
    }
    return after;
  }

  template <unsigned Count>
  HG_INLINE static Words<Word, Count> output(const State& state) {
    Words<Word, Count> digest{};
    HG_UNROLL
    for (unsigned i = 0; i < Count; ++i) digest.at[i] = Lanes::split(state, i / 2).at[i % 2];
    return digest;
  }
};

}  // namespace hashgrove::kernels
