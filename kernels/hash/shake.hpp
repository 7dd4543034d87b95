// SHAKE128 and SHAKE256 (FIPS 202) as hash functions for hash.hpp, for outputs of at most one block.
#pragma once

#include <cstdint>

#include "kernels/attributes.hpp"
#include "kernels/hash/target.hpp"
#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

// FIPS 202, 3.2.5.
HG_TABLE std::uint64_t keccak_round_constants[24] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000, 0x000000000000808b,
    0x0000000080000001, 0x8000000080008081, 0x8000000000008009, 0x000000000000008a, 0x0000000000000088,
    0x0000000080008009, 0x000000008000000a, 0x000000008000808b, 0x800000000000008b, 0x8000000000008089,
    0x8000000000008003, 0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008};

/// FIPS 202, table 2.
HG_INLINE constexpr unsigned keccak_rotation(unsigned lane) {
  constexpr unsigned rho[25] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};
  return rho[lane];
}

/// Keccak-p[1600, 24] (FIPS 202, 3.3). What the standard calls lane (x, y) is Long number x + 5y.
template <class Target>
struct Keccak {
  using Long = Target::Long;
  using State = Words<Long, 25>;

  // Two rounds at a time take turns with two sets of variables, so nothing is copied.
  HG_OUTLINE_ON_CPU static void permute(State& state) {
    HG_KEEP_LOOP
    for (unsigned i = 0; i < 24; i += 2) {
      State between;
      round(state, between, keccak_round_constants[i]);
      round(between, state, keccak_round_constants[i + 1]);
    }
  }

 private:
  HG_INLINE static Long rotl(const Long& x, unsigned bits) { return (x << bits) | (x >> ((64 - bits) % 64)); }

  /// One instruction for each half on a GPU. Left to itself, nvcc first joins the two operands that five
  /// calls share, which is ten more instructions a round.
  HG_INLINE static Long xor_of_three(const Long& x, const Long& y, const Long& z) {
#ifdef __CUDA_ARCH__
    Long result;
    asm("{ .reg .b32 xl, xh, yl, yh, zl, zh;"
        "  mov.b64 {xl, xh}, %1; mov.b64 {yl, yh}, %2; mov.b64 {zl, zh}, %3;"
        "  lop3.b32 xl, xl, yl, zl, 0x96; lop3.b32 xh, xh, yh, zh, 0x96;"
        "  mov.b64 %0, {xl, xh}; }"
        : "=l"(result)
        : "l"(x), "l"(y), "l"(z));
    return result;
#else
    return x ^ (y ^ z);
#endif
  }

  HG_INLINE static void round(const State& in, State& out, std::uint64_t constant) {
    Long parity[5];
    HG_UNROLL
    for (unsigned x = 0; x < 5; ++x)
      parity[x] = in.at[x] ^ in.at[x + 5] ^ in.at[x + 10] ^ in.at[x + 15] ^ in.at[x + 20];
    Long rotated[5];
    HG_UNROLL
    for (unsigned x = 0; x < 5; ++x) rotated[x] = rotl(parity[x], 1);

    HG_UNROLL
    for (unsigned y = 0; y < 5; ++y) {
      Long row[5];  // after theta, rho and pi
      HG_UNROLL
      for (unsigned x = 0; x < 5; ++x) {
        const unsigned from = (x + 3 * y) % 5 + 5 * x;
        row[x] = rotl(xor_of_three(in.at[from], parity[(from + 4) % 5], rotated[(from + 1) % 5]),
                      keccak_rotation(from));
      }
      HG_UNROLL
      for (unsigned x = 0; x < 5; ++x) out.at[x + 5 * y] = row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]);
    }
    out.at[0] ^= constant;
  }
};

/// Keccak is little-endian, so bytes are swapped on the way in and out.
template <class Target, unsigned Strength>
struct Shake {
  using Word = Target::Word;
  using Lanes = LongLanes<Target>;
  using State = Lanes::template Run<25>;
  static constexpr HashId id = Strength == 128 ? HashId::shake128 : HashId::shake256;
  static constexpr unsigned work = 4;
  static constexpr unsigned block_words = (1600 - 2 * Strength) / 32;
  static constexpr bool hoists = false;
  using Block = Words<Word, block_words>;

  // FIPS 202, B.2.
  static constexpr std::uint32_t padding_byte = 0x1f;
  static constexpr unsigned length_bytes = 0;
  HG_INLINE static constexpr std::uint32_t last_word(std::uint32_t /*message_bytes*/) { return 0x80; }

  HG_INLINE static State initial() { return {}; }

  HG_INLINE static State compress(const State& before, const Block& block) {
    State after = before;
    HG_UNROLL
    for (unsigned i = 0; i < block_words / 2; ++i) {
      const Word low = swap_bytes(block.at[2 * i]);
      const Word high = swap_bytes(block.at[2 * i + 1]);
      HG_UNROLL
      for (unsigned part = 0; part < Lanes::parts; ++part)
        after.part[part].at[i] ^= Lanes::join(high, low, part);
    }
    HG_UNROLL
    for (auto& part : after.part) Target::Keccak::permute(part);
    return after;
  }

  template <unsigned Count>
  HG_INLINE static Words<Word, Count> output(const State& state) {
    static_assert(Count <= block_words);
    Words<Word, Count> digest{};
    HG_UNROLL
    for (unsigned i = 0; i < Count; ++i) digest.at[i] = swap_bytes(Lanes::split(state, i / 2).at[1 - i % 2]);
    return digest;
  }
};

}  // namespace hashgrove::kernels
