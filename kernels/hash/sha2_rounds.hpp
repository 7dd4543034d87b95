// What SHA-256 and SHA-512 have in common (FIPS 180-4, 4.1.2, 4.1.3, 6.2.2 and 6.4.2).
#pragma once

#if defined(__AVX512F__) && !defined(__CUDACC__)
#include <immintrin.h>
#endif

#include "kernels/attributes.hpp"
#include "kernels/hash/words.hpp"

namespace hashgrove::kernels {

/// Leaves it to the compiler how to add.
struct PlainAdder {
  static constexpr bool is_opaque = false;

  template <class Word>
  HG_INLINE static Word add(const Word& left, const Word& right) {
    return left + right;
  }
};

/// Adds in the order written, which keeps the terms that arrive last at the end. GCC's own order makes a
/// round wait longer for the one before it.
struct OrderedAdder {
  static constexpr bool is_opaque = false;

  template <class Word>
  HG_INLINE static Word add(const Word& left, const Word& right) {
#if defined(__GNUC__) && __GNUC__ >= 12 && !defined(__CUDACC__)
    return __builtin_assoc_barrier(left + right);
#else
    return left + right;
#endif
  }
};

/// Each lane of a `Word` has `Bits` bits: 32 for SHA-256, or 64 for SHA-512.
template <class Word, unsigned Bits, class Adder = PlainAdder>
struct Sha2Rounds {
  /// Puts word T of the schedule in the place of word T - 16. Bit i of `Varying` says that word T - 16 + i
  /// changes in the caller's loop. An opaque adder gets only those, so that the compiler can still fold the
  /// others, or hoist them.
  template <unsigned T, unsigned Varying = 0xffff>
  HG_INLINE static void expand(Word (&w)[16]) {
    if constexpr (Adder::is_opaque) {
      constexpr unsigned offsets[4] = {0, 1, 9, 14};
      const Word terms[4] = {w[T % 16], sigma0<(Varying >> 1) % 2 == 1>(w[(T + 1) % 16]), w[(T + 9) % 16],
                             sigma1<(Varying >> 14) % 2 == 1>(w[(T + 14) % 16])};
      Word sum{};
      HG_UNROLL
      for (unsigned i = 0; i < 4; ++i) sum += (Varying >> offsets[i]) % 2 == 0 ? terms[i] : Word{};
      constexpr bool all_vary = (Varying & expanded_from) == expanded_from;
      HG_UNROLL
      for (unsigned i = 0; i < 4; ++i) {
        if ((Varying >> offsets[i]) % 2 == 1) sum = all_vary && i == 0 ? terms[i] : Adder::add(terms[i], sum);
      }
      w[T % 16] = sum;
    } else {
      w[T % 16] += sigma0(w[(T + 1) % 16]) + w[(T + 9) % 16] + sigma1(w[(T + 14) % 16]);
    }
  }

  /// Which of the 16 words before it go into a word of the schedule.
  static constexpr unsigned expanded_from = 1U | 1U << 1 | 1U << 9 | 1U << 14;

  /// The working variables stay in place and their names rotate, so after every 8 rounds they are in order.
  template <unsigned T>
  HG_INLINE static void round(Words<Word, 8>& working, const Word& word_plus_constant) {
    constexpr unsigned first = 8 - T % 8;
    const Word& a = working.at[first % 8];
    const Word& b = working.at[(first + 1) % 8];
    const Word& c = working.at[(first + 2) % 8];
    Word& d = working.at[(first + 3) % 8];
    const Word& e = working.at[(first + 4) % 8];
    const Word& f = working.at[(first + 5) % 8];
    const Word& g = working.at[(first + 6) % 8];
    Word& h = working.at[(first + 7) % 8];
    const Word t1 = Adder::add(Adder::add(Adder::add(h, word_plus_constant), ch(e, f, g)), big_sigma1(e));
    d = Adder::add(d, t1);
    h = Adder::add(Adder::add(t1, big_sigma0(a)), maj(a, b, c));
  }

  HG_INLINE static Words<Word, 8> add(const Words<Word, 8>& left, const Words<Word, 8>& right) {
    Words<Word, 8> sum{};
    HG_UNROLL
    for (unsigned i = 0; i < 8; ++i) sum.at[i] = Adder::add(left.at[i], right.at[i]);
    return sum;
  }

 private:
  template <unsigned In256, unsigned In512>
  static constexpr unsigned by = Bits == 32 ? In256 : In512;

  /// An adder may also choose how to rotate.
  template <unsigned Count>
  HG_INLINE static Word rotr(const Word& x) {
    if constexpr (requires { Adder::template rotate_right<Count>(x); }) {
      return Adder::template rotate_right<Count>(x);
    } else {
      return (x >> Count) | (x << (Bits - Count));
    }
  }
  HG_INLINE static Word ch(const Word& x, const Word& y, const Word& z) { return z ^ (x & (y ^ z)); }
  HG_INLINE static Word maj(const Word& x, const Word& y, const Word& z) {
#if defined(__AVX512F__) && !defined(__CUDACC__)
    // The compiler finds the other functions of three inputs, but makes two instructions of this one.
    if constexpr (sizeof(Word) == 64) {
      constexpr int majority = 0xe8;
      return __builtin_bit_cast(
          Word, _mm512_ternarylogic_epi32(__builtin_bit_cast(__m512i, x), __builtin_bit_cast(__m512i, y),
                                          __builtin_bit_cast(__m512i, z), majority));
    }
#endif
    return y ^ ((x ^ y) & (y ^ z));
  }
  HG_INLINE static Word big_sigma0(const Word& x) {
    return rotr<by<2, 28>>(x) ^ rotr<by<13, 34>>(x) ^ rotr<by<22, 39>>(x);
  }
  HG_INLINE static Word big_sigma1(const Word& x) {
    return rotr<by<6, 14>>(x) ^ rotr<by<11, 18>>(x) ^ rotr<by<25, 41>>(x);
  }
  template <bool ByAdder = false>
  HG_INLINE static Word sigma0(const Word& x) {
    return rotr<by<7, 1>>(x) ^ rotr<by<18, 8>>(x) ^ shr<by<3, 7>, ByAdder>(x);
  }
  template <bool ByAdder = false>
  HG_INLINE static Word sigma1(const Word& x) {
    return rotr<by<17, 19>>(x) ^ rotr<by<19, 61>>(x) ^ shr<by<10, 6>, ByAdder>(x);
  }
  /// An opaque adder also chooses how to shift.
  template <unsigned Count, bool ByAdder>
  HG_INLINE static Word shr(const Word& x) {
    if constexpr (ByAdder) {
      return Adder::template shift_right<Count>(x);
    } else {
      return x >> Count;
    }
  }
};

}  // namespace hashgrove::kernels
