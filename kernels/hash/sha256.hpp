// SHA-256 of messages whose length is known at compile time.
//
// A hash in progress is a value, so a common prefix is absorbed once and finished many times:
//
//   const auto keyed = Sha256<Core>::start().absorb(key);
//   const auto node = keyed.digest<8>(address);
#pragma once

#include "kernels/attributes.hpp"
#include "kernels/hash/words.hpp"

namespace hashgrove::kernels {

/// The state after a message of `Length` words.
template <class Core, unsigned Length = 0>
struct Sha256 {
  using Word = Core::Word;
  using State = Core::State;
  using Block = Words<Word, 16>;
  static constexpr unsigned pending_words = Length % 16;

  State state;
  Words<Word, pending_words> pending;

  HG_INLINE static Sha256 start() {
    static_assert(Length == 0);
    return {Core::initial(), {}};
  }

  template <unsigned Count>
  [[nodiscard]] HG_INLINE Sha256<Core, Length + Count> absorb(const Words<Word, Count>& more) const {
    constexpr unsigned left_over = (Length + Count) % 16;
    const auto message = concat(pending, more);
    return {compress_blocks<false>(state, message),
            slice<pending_words + Count - left_over, left_over>(message)};
  }

  /// The first `Output` words of the hash of the message followed by `rest`.
  template <unsigned Output, unsigned Count>
  [[nodiscard]] HG_INLINE Words<Word, Output> digest(const Words<Word, Count>& rest) const {
    return slice<0, Output>(Core::digest(compress_blocks<false>(state, padded(rest))));
  }

  /// The same hash for an inner loop: the rounds over the pending words have already run, and the
  /// others are inlined, so that the compiler folds the padding into them. That costs code size.
  struct Hoisted {
    static constexpr unsigned rounds_done = pending_words - (pending_words % Core::round_step);

    Sha256 prefix;
    State working;

    template <unsigned Output, unsigned Count>
    [[nodiscard]] HG_INLINE Words<Word, Output> digest(const Words<Word, Count>& rest) const {
      const auto blocks = prefix.padded(rest);
      const State first =
          Core::add(prefix.state, Core::template rounds<rounds_done, 64>(working, slice<0, 16>(blocks)));
      return slice<0, Output>(Core::digest(compress_blocks<true, 1>(first, blocks)));
    }
  };

  [[nodiscard]] HG_INLINE Hoisted hoisted() const {
    const Block block = concat(pending, Words<Word, 16 - pending_words>{});
    return {*this, Core::template rounds<0, Hoisted::rounds_done>(state, block)};
  }

  /// One copy of the compression function serves all code outside the inner loops.
  /// By value, because CUDA passes values in registers and references through local memory.
  HG_OUTLINE static State compress(State before, Block block) {
    return Core::add(before, Core::template rounds<0, 64>(before, block));
  }

 private:
  // FIPS 180-4, 5.1.1.
  template <unsigned Count>
  [[nodiscard]] HG_INLINE auto padded(const Words<Word, Count>& rest) const {
    constexpr unsigned size = (Length + Count + 3 + 15) / 16 * 16 - (Length + Count);
    Words<Word, size> padding{};
    padding.at[0] = splat<Word>(0x80000000);
    padding.at[size - 1] = splat<Word>(32 * (Length + Count));
    return concat(concat(pending, rest), padding);
  }

  template <bool Inlined, unsigned First = 0, unsigned Count>
  HG_INLINE static State compress_blocks(const State& before,
                                         [[maybe_unused]] const Words<Word, Count>& message) {
    if constexpr (16 * (First + 1) > Count) {
      return before;
    } else if constexpr (Inlined) {
      const State working = Core::template rounds<0, 64>(before, slice<16 * First, 16>(message));
      return compress_blocks<Inlined, First + 1>(Core::add(before, working), message);
    } else {
      const State after = Sha256<Core>::compress(before, slice<16 * First, 16>(message));
      return compress_blocks<Inlined, First + 1>(after, message);
    }
  }
};

}  // namespace hashgrove::kernels
