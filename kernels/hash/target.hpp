// A target says what hardware the hashes are compiled for:
//
//   Word         32 bits in each lane
//   Long         as wide as a Word, with 64 bits in each of half as many lanes; or one of them
//   Sha256Core   the rounds of SHA-256
//   Schedules    on a CPU, where that core keeps message schedules that its lanes share
//   Sha512Core   the compression function of SHA-512, on Longs
//   Keccak       its permutation, on Longs
//   inlines_sha256   whether inner loops have copies of them, which is less work and more code
//
// Each target is private to one translation unit, and every function that is not inlined depends on it.
// That keeps the linker from mixing up code that was compiled for different instruction sets.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/attributes.hpp"
#include "kernels/hash/sha256_core.hpp"
#include "kernels/hash/words.hpp"

namespace hashgrove::kernels {

template <class Target, class Adder = PlainAdder>
struct Sha512Core;
template <class Target>
struct Keccak;

/// One hash at a time, as a CUDA thread computes them. `Self` derives from it.
template <class Self>
struct ScalarTarget {  // NOLINT(bugprone-crtp-constructor-accessibility): it only names types
  using Word = std::uint32_t;
  using Long = std::uint64_t;
  using Sha256Core = kernels::Sha256Core<Self>;
  using Sha512Core = kernels::Sha512Core<Self>;
  using Keccak = kernels::Keccak<Self>;
  static constexpr bool inlines_sha256 = true;
};

/// Up to 32 message schedules. Each lane writes its own, and then every lane reads the same one.
template <class Target>
struct LaneSchedules {
  using Word = Target::Word;

  /// Takes what Sha256Core::schedule gives for the schedules from `first` on.
  HG_INLINE void put(unsigned first, unsigned round, const Word& word) {
    std::memcpy(&rounds[round][first], &word, sizeof word);
  }
  /// Gives what Sha256Core::scheduled_rounds takes.
  [[nodiscard]] HG_INLINE Word at(unsigned number, unsigned round) const {
    return splat<Word>(rounds[round][number]);
  }

  alignas(64) std::uint32_t rounds[64][32];
};

/// A vector of `Size` bytes. `Self` derives from it.
template <class Self, unsigned Size>
struct VectorTarget {  // NOLINT(bugprone-crtp-constructor-accessibility): it only names types
  // GCC drops a dependent attribute from a `using`.
  typedef std::uint32_t Word __attribute__((vector_size(Size)));  // NOLINT(modernize-use-using)
  typedef std::uint64_t Long __attribute__((vector_size(Size)));  // NOLINT(modernize-use-using)
  using Sha256Core = kernels::Sha256Core<Self, OrderedAdder>;
  using Schedules = LaneSchedules<Self>;
  using Sha512Core = kernels::Sha512Core<Self>;
  using Keccak = kernels::Keccak<Self>;
#ifdef HASHGROVE_COMPACT_LANES
  static constexpr bool inlines_sha256 = false;
#else
  static constexpr bool inlines_sha256 = true;
#endif
};

/// The border between Words and the hashes that work on 64 bits. A vector's lanes are hashed in two parts,
/// the even and the odd, which can be told apart without moving anything across a Long's lanes.
template <class Target>
struct LongLanes {
  using Word = Target::Word;
  using Long = Target::Long;
  static constexpr unsigned parts = lane_count<Word> == 1 ? 1 : 2;

  /// `Count` Longs of every lane.
  template <unsigned Count>
  struct Run {
    Words<Long, Count> part[parts];
  };

  HG_INLINE static Long join(const Word& high, const Word& low, [[maybe_unused]] unsigned part) {
    if constexpr (parts == 1) {
      return Long{high} << 32 | low;
    } else {
      const auto highs = __builtin_bit_cast(Long, high);
      const auto lows = __builtin_bit_cast(Long, low);
      return part == 0 ? highs << 32 | (lows & low_bits) : (highs & ~low_bits) | lows >> 32;
    }
  }

  /// The inverse of join, for Long number `i`: its high word, and then its low one.
  template <unsigned Count>
  HG_INLINE static Words<Word, 2> split(const Run<Count>& run, unsigned i) {
    const Long& even = run.part[0].at[i];
    if constexpr (parts == 1) {
      return words(static_cast<Word>(even >> 32), static_cast<Word>(even));
    } else {
      const Long& odd = run.part[1].at[i];
      return words(__builtin_bit_cast(Word, even >> 32 | (odd & ~low_bits)),
                   __builtin_bit_cast(Word, (even & low_bits) | odd << 32));
    }
  }

 private:
  static constexpr std::uint64_t low_bits = 0xffffffff;
};

}  // namespace hashgrove::kernels
