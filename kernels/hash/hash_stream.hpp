// The hash of a header followed by any number of nodes.
#pragma once

#include <cstdint>

#include "kernels/attributes.hpp"
#include "kernels/hash/hash.hpp"
#include "kernels/hash/words.hpp"

namespace hashgrove::kernels {

/// Give it no secrets: on a GPU its buffer lies in local memory, which nothing wipes.
/// The header leaves `OddBytes` in its last word, and so does every node.
template <class Function, unsigned NodeWords, unsigned OddBytes>
class HashStream {
  using Word = Function::Word;
  using Node = Words<Word, NodeWords>;
  static constexpr unsigned block_words = Function::block_words;

 public:
  template <unsigned Length, unsigned Size>
  HG_INLINE HashStream(const Hash<Function, Length>& prefix, const Message<Word, Size>& header)
      : state_(prefix.state), filled_(Length % block_words + Size / 4), bytes_(4 * Length + Size) {
    constexpr unsigned used = Length % block_words + (Size + 3) / 4;
    static_assert(Size % 4 == OddBytes && used < block_words && NodeWords < block_words);
    buffer_ = concat(concat(prefix.pending, header.words), Words<Word, buffer_words - used>{});
  }

  HG_INLINE void absorb(const Node& node) {
    const auto shifted = concat(Message<Word, OddBytes>{{{buffer_.at[filled_]}}}, node);
    HG_UNROLL
    for (unsigned i = 0; i < NodeWords + (OddBytes + 3) / 4; ++i)
      buffer_.at[filled_ + i] = shifted.words.at[i];
    filled_ += NodeWords;
    bytes_ += 4 * NodeWords;
    if (filled_ >= block_words) {
      compress();
      filled_ -= block_words;
    }
  }

  /// Ends the stream.
  HG_INLINE Node digest() {
    buffer_.at[filled_] |= Function::padding_byte << (24 - 8 * OddBytes);
    if (padded_blocks<Function>(4 * filled_ + OddBytes) > 1) compress();
    buffer_.at[block_words - 1] |= Function::last_word(bytes_);
    compress();
    return Function::template output<NodeWords>(state_);
  }

 private:
  static constexpr unsigned buffer_words = block_words + NodeWords;

  HG_INLINE void compress() {
    state_ = compress_shared<Function>(state_, slice<0, block_words>(buffer_));
    buffer_ = concat(slice<block_words, NodeWords>(buffer_), Words<Word, block_words>{});
  }

  Function::State state_;
  Words<Word, buffer_words> buffer_{};  // zero past the message
  unsigned filled_;                     // whole words in the buffer
  std::uint32_t bytes_;
};

template <unsigned NodeWords, class Function, unsigned Length, class Word, unsigned Size>
HG_INLINE auto start_stream(const Hash<Function, Length>& prefix, const Message<Word, Size>& header) {
  return HashStream<Function, NodeWords, Size % 4>(prefix, header);
}

}  // namespace hashgrove::kernels
