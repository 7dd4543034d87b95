// Two vectors that act as one of twice the lanes. Where vector instructions take two cycles, as on Zen 5, the
// rounds of one vector wait for each other and leave half the units idle. A second vector fills them.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/attributes.hpp"
#include "kernels/hash/target.hpp"

namespace hashgrove::kernels {

/// `Target` only ties the code to a translation unit. An operand is a pair, or a number for every lane.
template <class Target, class Lane, unsigned Size>
struct VectorPair {
  typedef Lane Half __attribute__((vector_size(Size)));  // NOLINT(modernize-use-using): as in VectorTarget

  Half low;
  Half high;

  HG_INLINE Lane& operator[](unsigned lane) { return reinterpret_cast<Lane*>(this)[lane]; }
  HG_INLINE Lane operator[](unsigned lane) const { return reinterpret_cast<const Lane*>(this)[lane]; }

  HG_INLINE VectorPair operator+(const auto& y) const { return {low + low_of(y), high + high_of(y)}; }
  HG_INLINE VectorPair operator^(const auto& y) const { return {low ^ low_of(y), high ^ high_of(y)}; }
  HG_INLINE VectorPair operator&(const auto& y) const { return {low & low_of(y), high & high_of(y)}; }
  HG_INLINE VectorPair operator|(const auto& y) const { return {low | low_of(y), high | high_of(y)}; }
  HG_INLINE VectorPair operator<<(unsigned bits) const { return {low << bits, high << bits}; }
  HG_INLINE VectorPair operator>>(unsigned bits) const { return {low >> bits, high >> bits}; }
  HG_INLINE void operator+=(const auto& y) { *this = *this + y; }
  HG_INLINE void operator|=(const auto& y) { *this = *this | y; }

 private:
  HG_INLINE static Half low_of(const VectorPair& pair) { return pair.low; }
  HG_INLINE static Half high_of(const VectorPair& pair) { return pair.high; }
  HG_INLINE static Lane low_of(Lane number) { return number; }
  HG_INLINE static Lane high_of(Lane number) { return number; }
};

/// Sha256Core for a pair. Unrolled in full, two vectors' rounds would overflow the cache of decoded
/// instructions, so all blocks share one loop for the later rounds.
template <class Target>
struct PairCore : Sha256Core<Target> {
  using Word = Target::Word;
  using State = Words<Word, 8>;
  using Block = Words<Word, 16>;

  template <unsigned First, unsigned Last, unsigned /*VaryingEnd*/ = 16>
  HG_INLINE static State rounds(const State& before, const Block& block) {
    static_assert(Last <= 16 || Last == 64);
    Halves<8> working = split(before);
    Halves<16> schedule = split(block);  // NOLINT(misc-const-correctness): the later rounds change it
    opening_rounds<First, (Last < 16 ? Last : 16)>(working, schedule);
    if constexpr (Last == 64) later_rounds(working, schedule);
    return join(working);
  }

  template <unsigned First, class WordAt>
  HG_INLINE static State scheduled_rounds(const State& before, const WordAt& word_at) {
    static_assert(First <= 8);
    Halves<8> working = split(before);
    eight_scheduled_rounds<First>(working, 0, word_at);
    HG_KEEP_LOOP
    for (unsigned first = 8; first < 64; first += 8) eight_scheduled_rounds<0>(working, first, word_at);
    return join(working);
  }

 private:
  using Half = Word::Half;
  using Rounds = Sha2Rounds<Half, 32, OrderedAdder>;

  template <unsigned Count>
  struct Halves {
    Words<Half, Count> low;
    Words<Half, Count> high;
  };

  template <unsigned Count>
  HG_INLINE static Halves<Count> split(const Words<Word, Count>& pairs) {
    Halves<Count> halves;
    HG_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      halves.low.at[i] = pairs.at[i].low;
      halves.high.at[i] = pairs.at[i].high;
    }
    return halves;
  }

  HG_INLINE static State join(const Halves<8>& halves) {
    State pairs;
    HG_UNROLL
    for (unsigned i = 0; i < 8; ++i) pairs.at[i] = {halves.low.at[i], halves.high.at[i]};
    return pairs;
  }

  template <unsigned T, unsigned Last>
  HG_INLINE static void opening_rounds([[maybe_unused]] Halves<8>& working,
                                       [[maybe_unused]] const Halves<16>& w) {
    if constexpr (T < Last) {
      Rounds::template round<T>(working.low, w.low.at[T] + sha256_round_constants[T]);
      Rounds::template round<T>(working.high, w.high.at[T] + sha256_round_constants[T]);
      opening_rounds<T + 1, Last>(working, w);
    }
  }

  HG_OUTLINE static void later_rounds(Halves<8>& state, Halves<16>& w) {
    Halves<8> working = split(join(state));  // Copied vector by vector, it stays in registers.
    HG_KEEP_LOOP
    for (unsigned first = 16; first < 64; first += 16)
      sixteen_rounds<0>(working, w, sha256_round_constants + first);
    state = split(join(working));
  }

  template <unsigned T>
  HG_INLINE static void sixteen_rounds([[maybe_unused]] Halves<8>& working, [[maybe_unused]] Halves<16>& w,
                                       [[maybe_unused]] const std::uint32_t* constants) {
    if constexpr (T < 16) {
      Rounds::template expand<T>(w.low.at);
      Rounds::template round<T>(working.low, w.low.at[T] + constants[T]);
      Rounds::template expand<T>(w.high.at);
      Rounds::template round<T>(working.high, w.high.at[T] + constants[T]);
      asm("" : "+m"(w));  // The schedule stays where it is, and is not also spilled to a second place.
      sixteen_rounds<T + 1>(working, w, constants);
    }
  }

  template <unsigned T, class WordAt>
  HG_INLINE static void eight_scheduled_rounds([[maybe_unused]] Halves<8>& working,
                                               [[maybe_unused]] unsigned first,
                                               [[maybe_unused]] const WordAt& word_at) {
    if constexpr (T < 8) {
      const Half word = word_at(first + T).low;
      Rounds::template round<T>(working.low, word);
      Rounds::template round<T>(working.high, word);
      eight_scheduled_rounds<T + 1>(working, first, word_at);
    }
  }
};

/// Two vectors of `Size` bytes. It can make leaves, but has no comparisons. `Self` derives from it.
template <class Self, unsigned Size>
struct PairTarget {  // NOLINT(bugprone-crtp-constructor-accessibility): it only names types
  using Word = VectorPair<Self, std::uint32_t, Size>;
  using Long = VectorPair<Self, std::uint64_t, Size>;
  using Sha256Core = PairCore<Self>;
  using Schedules = LaneSchedules<Self>;
  using Sha512Core = kernels::Sha512Core<Self>;
  using Keccak = kernels::Keccak<Self>;
  static constexpr bool inlines_sha256 = VectorTarget<Self, Size>::inlines_sha256;
};

}  // namespace hashgrove::kernels
