// SHA-256 (FIPS 180-4) as a hash function for hash.hpp, on whichever core the target has.
#pragma once

#include <cstdint>

#include "kernels/attributes.hpp"
#include "kernels/hash/words.hpp"
#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

template <class Target>
struct Sha256 {
  using Core = Target::Sha256Core;
  using Word = Core::Word;
  using State = Core::State;
  static constexpr HashId id = HashId::sha256;
  static constexpr unsigned work = 1;
  static constexpr unsigned block_words = 16;
  static constexpr bool hoists = Target::inlines_sha256;
  using Block = Words<Word, block_words>;

  // FIPS 180-4, 5.1.1.
  static constexpr std::uint32_t padding_byte = 0x80;
  static constexpr unsigned length_bytes = 8;
  HG_INLINE static constexpr std::uint32_t last_word(std::uint32_t message_bytes) {
    return 8 * message_bytes;
  }

  HG_INLINE static State initial() { return Core::initial(); }

  HG_INLINE static State compress(const State& before, const Block& block) {
    return resume<0>(before, before, block);
  }

  template <unsigned Count>
  HG_INLINE static Words<Word, Count> output(const State& state) {
    return slice<0, Count>(Core::digest(state));
  }

  template <unsigned Known>
  HG_INLINE static State begin(const State& before, const Block& block) {
    return Core::template rounds<0, Known - Known % Core::round_step>(before, block);
  }

  template <unsigned Known, unsigned VaryingEnd = block_words>
  HG_INLINE static State resume(const State& before, const State& begun, const Block& block) {
    return Core::add(before,
                     Core::template rounds<Known - Known % Core::round_step, 64, VaryingEnd>(begun, block));
  }
};

}  // namespace hashgrove::kernels
