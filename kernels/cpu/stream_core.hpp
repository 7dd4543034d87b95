// The SHA-256 compression function on a CPU's own instructions for it, with Sha256Core's interface.
//
// One hash cannot fill the unit, because each instruction waits for the one before it. So several streams run
// interleaved. To the schemes they are four lanes of a word, and they are transposed at this border.
//
// A `Unit` gives the instructions:
//
//   round_step                   the rounds in one call of advance: 2 or 4
//   interleaved                  how many streams fit in the registers at once
//   variables                    which of a to h, as 0 to 7, the two registers of a stream's state hold
//   advance(first, second, wk)   those rounds, on the lowest words of `wk`, which have their constants added
//   expand(w0, w1, w2, w3)       the four words of a schedule that follow these sixteen
//   load(words)                  round_step words, as advance takes them
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/attributes.hpp"
#include "kernels/hash/sha256_core.hpp"
#include "kernels/hash/words.hpp"

namespace hashgrove::kernels {

template <class Target, class Unit>
struct StreamCore {
  using Word = Target::Word;
  using Block = Words<Word, 16>;
  static constexpr unsigned streams = 4;
  static constexpr unsigned round_step = Unit::round_step;
  static_assert(lane_count<Word> == streams && 2 * Unit::interleaved >= streams);

  /// One register for each stream.
  using Registers = Words<Word, streams>;

  struct State {
    Registers first;
    Registers second;
  };

  HG_INLINE static State initial() {
    const Words<Word, 8> value = sha256_initial_value<Word>();
    Words<Word, 8> placed{};
    HG_UNROLL
    for (unsigned i = 0; i < 8; ++i) placed.at[i] = value.at[Unit::variables[i]];
    return {transpose(slice<0, 4>(placed)), transpose(slice<4, 4>(placed))};
  }

  HG_INLINE static Words<Word, 8> digest(const State& state) {
    const Words<Word, 8> placed = concat(transpose(state.first), transpose(state.second));
    Words<Word, 8> value{};
    HG_UNROLL
    for (unsigned i = 0; i < 8; ++i) value.at[Unit::variables[i]] = placed.at[i];
    return value;
  }

  template <unsigned First, unsigned Last, unsigned /*VaryingEnd*/ = 16>
  HG_INLINE static State rounds(const State& before, const Block& block) {
    State working = before;
    Registers schedule[4] = {transpose(slice<0, 4>(block)), transpose(slice<4, 4>(block)),
                             transpose(slice<8, 4>(block)), transpose(slice<12, 4>(block))};
    run<First, Last, 0, First / 4>(working, schedule);
    if constexpr (Unit::interleaved < streams)
      run<First, Last, Unit::interleaved, First / 4>(working, schedule);
    return working;
  }

  /// Calls take(4 G + stream, word) with the schedule's words 4 G to 4 G + 3, with their constants added.
  template <unsigned First, unsigned /*VaryingEnd*/, class Take>
  HG_INLINE static void schedule(const Block& block, const Take& take) {
    Registers w[4] = {transpose(slice<0, 4>(block)), transpose(slice<4, 4>(block)),
                      transpose(slice<8, 4>(block)), transpose(slice<12, 4>(block))};
    expand_all<First / 4>(w, take);
  }

  /// The rounds that rounds<0, First> could not finish. word_at(T) holds round_step words for every stream.
  template <unsigned First, class WordAt>
  HG_INLINE static State scheduled_rounds(const State& before, const WordAt& word_at) {
    State working = before;
    HG_UNROLL
    for (unsigned round = First - First % round_step; round < 64; round += round_step) {
      const Word wk = word_at(round);
      HG_UNROLL
      for (unsigned s = 0; s < streams; ++s) advance(working, s, wk);
    }
    return working;
  }

  /// As LaneSchedules.
  struct Schedules {
    HG_INLINE void put(unsigned first, unsigned place, const Word& word) {
      std::memcpy(&words[first + place % streams][place - place % streams], &word, sizeof word);
    }
    [[nodiscard]] HG_INLINE Word at(unsigned number, unsigned round) const {
      return Unit::load(&words[number][round]);
    }

    alignas(64) std::uint32_t words[32][64];
  };

  HG_INLINE static State add(const State& left, const State& right) {
    State sum{};
    HG_UNROLL
    for (unsigned s = 0; s < streams; ++s) {
      sum.first.at[s] = left.first.at[s] + right.first.at[s];
      sum.second.at[s] = left.second.at[s] + right.second.at[s];
    }
    return sum;
  }

 private:
  HG_INLINE static Registers transpose(const Registers& rows) {
    const Word low01 = __builtin_shufflevector(rows.at[0], rows.at[1], 0, 4, 1, 5);
    const Word high01 = __builtin_shufflevector(rows.at[0], rows.at[1], 2, 6, 3, 7);
    const Word low23 = __builtin_shufflevector(rows.at[2], rows.at[3], 0, 4, 1, 5);
    const Word high23 = __builtin_shufflevector(rows.at[2], rows.at[3], 2, 6, 3, 7);
    return words(__builtin_shufflevector(low01, low23, 0, 1, 4, 5),
                 __builtin_shufflevector(low01, low23, 2, 3, 6, 7),
                 __builtin_shufflevector(high01, high23, 0, 1, 4, 5),
                 __builtin_shufflevector(high01, high23, 2, 3, 6, 7));
  }

  HG_INLINE static void advance(State& working, unsigned s, Word wk) {
    Unit::advance(working.first.at[s], working.second.at[s], wk);
  }

  /// Group G is rounds 4G to 4G + 3. Returns its words of one stream's schedule, with their constants added.
  template <unsigned G>
  HG_INLINE static Word expand(Registers (&w)[4], unsigned s) {
    if constexpr (G >= 4)
      w[G % 4].at[s] =
          Unit::expand(w[G % 4].at[s], w[(G + 1) % 4].at[s], w[(G + 2) % 4].at[s], w[(G + 3) % 4].at[s]);
    constexpr const std::uint32_t* k = sha256_round_constants + 4 * G;
    constexpr Word constants = {k[0], k[1], k[2], k[3]};
    return w[G % 4].at[s] + constants;
  }

  template <unsigned G, class Take>
  HG_INLINE static void expand_all([[maybe_unused]] Registers (&w)[4], [[maybe_unused]] const Take& take) {
    if constexpr (G < 16) {
      HG_UNROLL
      for (unsigned s = 0; s < streams; ++s) take(4 * G + s, expand<G>(w, s));
      expand_all<G + 1>(w, take);
    }
  }

  /// For the interleaved streams from `Lowest` on.
  template <unsigned First, unsigned Last, unsigned Lowest, unsigned G>
  HG_INLINE static void run([[maybe_unused]] State& working, [[maybe_unused]] Registers (&w)[4]) {
    if constexpr (4 * G < Last) {
      HG_UNROLL
      for (unsigned s = Lowest; s < Lowest + Unit::interleaved; ++s) {
        const Word wk = expand<G>(w, s);
        if constexpr (4 * G >= First) advance(working, s, wk);
        if constexpr (round_step == 2 && 4 * G + 2 < Last)
          advance(working, s, __builtin_shufflevector(wk, wk, 2, 3, 2, 3));
      }
      run<First, Last, Lowest, G + 1>(working, w);
    }
  }
};

}  // namespace hashgrove::kernels
