// Word types. A word is a std::uint32_t, or a vector that holds the same word of several
// independent hashes, one in each lane. Everything above this file is written once for all of them.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "kernels/attributes.hpp"

namespace hashgrove::kernels {

template <class Word>
inline constexpr unsigned lane_count = sizeof(Word) / 4;

template <class Word>
HG_INLINE Word splat(std::uint32_t value) {
  return Word{} + value;
}

/// The word whose lane i holds value_of(i).
template <class Word, class ValueOfLane>
HG_INLINE Word gather(const ValueOfLane& value_of) {
  if constexpr (lane_count<Word> == 1) {
    return value_of(0U);
  } else {
    Word word{};
    for (unsigned lane = 0; lane < lane_count<Word>; ++lane) word[lane] = value_of(lane);
    return word;
  }
}

template <class Word>
HG_INLINE std::uint32_t lane_of(const Word& word, [[maybe_unused]] unsigned lane) {
  if constexpr (lane_count<Word> == 1) {
    return word;
  } else {
    return word[lane];
  }
}

/// A run of words. Indexed only by constants, it lives in registers.
template <class Word, unsigned Count>
struct Words {
  Word at[Count > 0 ? Count : 1];
};

template <class Word, class... Rest>
HG_INLINE Words<Word, 1 + sizeof...(Rest)> words(const Word& first, const Rest&... rest) {
  return {{first, rest...}};
}

template <unsigned First, unsigned Count, class Word, unsigned Total>
HG_INLINE Words<Word, Count> slice(const Words<Word, Total>& whole) {
  static_assert(First + Count <= Total);
  Words<Word, Count> part{};
  if constexpr (Count > 0) {
    HG_UNROLL
    for (unsigned i = 0; i < Count; ++i) part.at[i] = whole.at[First + i];
  }
  return part;
}

template <class Word, unsigned Left, unsigned Right>
HG_INLINE Words<Word, Left + Right> concat(const Words<Word, Left>& left, const Words<Word, Right>& right) {
  Words<Word, Left + Right> whole{};
  if constexpr (Left > 0) {
    HG_UNROLL
    for (unsigned i = 0; i < Left; ++i) whole.at[i] = left.at[i];
  }
  if constexpr (Right > 0) {
    HG_UNROLL
    for (unsigned i = 0; i < Right; ++i) whole.at[Left + i] = right.at[i];
  }
  return whole;
}

template <class Word, unsigned Count>
HG_INLINE Words<Word, Count> operator^(const Words<Word, Count>& left, const Words<Word, Count>& right) {
  Words<Word, Count> result{};
  HG_UNROLL
  for (unsigned i = 0; i < Count; ++i) result.at[i] = left.at[i] ^ right.at[i];
  return result;
}

/// `chosen` in the lanes where the comparison `where` holds, and `other` in the rest.
template <class Comparison, class Word, unsigned Count>
HG_INLINE Words<Word, Count> select(const Comparison& where, const Words<Word, Count>& chosen,
                                    const Words<Word, Count>& other) {
  Words<Word, Count> result{};
  HG_UNROLL
  for (unsigned i = 0; i < Count; ++i) result.at[i] = where ? chosen.at[i] : other.at[i];
  return result;
}

/// A string of bytes that need not fill its last word, whose other bytes are then zero.
template <class Word, unsigned Size>
struct Message {
  Words<Word, (Size + 3) / 4> words;
};

template <class Word, unsigned Count>
HG_INLINE Message<Word, 4 * Count> as_message(const Words<Word, Count>& whole) {
  return {whole};
}

template <class Word, unsigned Size, unsigned Count>
HG_INLINE Message<Word, Size + 4 * Count> concat(const Message<Word, Size>& head,
                                                 const Words<Word, Count>& body) {
  Message<Word, Size + 4 * Count> whole{concat(head.words, body)};
  if constexpr (constexpr unsigned shift = 8 * (Size % 4); shift > 0) {
    HG_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      whole.words.at[Size / 4 + i] |= body.at[i] >> shift;
      whole.words.at[Size / 4 + i + 1] = body.at[i] << (32 - shift);
    }
  }
  return whole;
}

template <class Word>
HG_INLINE Word swap_bytes(const Word& word) {
  static_assert(std::endian::native == std::endian::little);
#if defined(__ARM_NEON) && !defined(__CUDACC__)
  // That is one instruction, which GCC does not find in the shifts.
  if constexpr (sizeof word == 16) {
    const auto bytes = __builtin_bit_cast(std::uint8_t __attribute__((vector_size(16))), word);
    return __builtin_bit_cast(
        Word, __builtin_shufflevector(bytes, bytes, 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12));
  }
#endif
  return (word >> 24) | ((word >> 8) & 0xff00U) | ((word << 8) & 0xff0000U) | (word << 24);
}

/// Reads big-endian words for lane i from bytes_of(i), which is aligned to four bytes.
template <class Word, unsigned Count, class BytesOfLane>
HG_INLINE Words<Word, Count> load_words(const BytesOfLane& bytes_of) {
  Words<Word, Count> loaded{};
  for (unsigned i = 0; i < Count; ++i) {
    loaded.at[i] = gather<Word>([&](unsigned lane) {
      std::uint32_t word = 0;
      std::memcpy(&word, __builtin_assume_aligned(bytes_of(lane) + i * sizeof word, 4), sizeof word);
      return swap_bytes(word);
    });
  }
  return loaded;
}

/// The inverse of load_words.
template <class Word, unsigned Count, class BytesOfLane>
HG_INLINE void store_words(const Words<Word, Count>& value, const BytesOfLane& bytes_of) {
  for (unsigned lane = 0; lane < lane_count<Word>; ++lane) {
    for (unsigned i = 0; i < Count; ++i) {
      const std::uint32_t word = swap_bytes(lane_of(value.at[i], lane));
      std::memcpy(__builtin_assume_aligned(bytes_of(lane) + i * sizeof word, 4), &word, sizeof word);
    }
  }
}

}  // namespace hashgrove::kernels
