// Moves values between the tasks' memory and the lanes of words.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/attributes.hpp"
#include "kernels/hash/words.hpp"
#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

/// `Function` gives the word type, and ties the code to a target.
template <class Function>
struct TaskLanes {
  using Word = Function::Word;

  const NodeTask* tasks;

  [[nodiscard]] HG_INLINE Word index() const {
    return gather<Word>([&](unsigned lane) { return tasks[lane].index; });
  }
  [[nodiscard]] HG_INLINE Word layer() const {
    return gather<Word>([&](unsigned lane) { return tasks[lane].job->layer; });
  }
  /// The high word, then the low.
  [[nodiscard]] HG_INLINE Words<Word, 2> tree() const {
    return words(
        gather<Word>([&](unsigned lane) { return static_cast<std::uint32_t>(tasks[lane].job->tree >> 32); }),
        gather<Word>([&](unsigned lane) { return static_cast<std::uint32_t>(tasks[lane].job->tree); }));
  }
  /// How many nodes the whole tree has at `level`.
  [[nodiscard]] HG_INLINE Word row_size(unsigned level) const {
    return gather<Word>([&](unsigned lane) { return 1U << (tasks[lane].job->tree_height - level); });
  }

  template <unsigned Count>
  [[nodiscard]] HG_INLINE Words<Word, Count> public_seed() const {
    return load_words<Word, Count>([&](unsigned lane) { return tasks[lane].job->public_seed; });
  }
  template <unsigned Count>
  [[nodiscard]] HG_INLINE Words<Word, Count> secret_seed() const {
    return load_words<Word, Count>([&](unsigned lane) { return tasks[lane].job->secret_seed; });
  }
  /// Node number `slot` of the input.
  template <unsigned Count>
  [[nodiscard]] HG_INLINE Words<Word, Count> input(unsigned slot) const {
    return load_words<Word, Count>(
        [&](unsigned lane) { return tasks[lane].input + std::size_t{slot} * 4 * Count; });
  }

  template <unsigned Count>
  HG_INLINE void store(const Words<Word, Count>& node) const {
    store_words(node, [&](unsigned lane) { return tasks[lane].output; });
  }
};

}  // namespace hashgrove::kernels
