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
  [[nodiscard]] HG_INLINE Word key_pair() const {
    return gather<Word>([&](unsigned lane) { return tasks[lane].job->key_pair; });
  }
  [[nodiscard]] HG_INLINE Word slot() const {
    return gather<Word>([&](unsigned lane) { return std::uint32_t{tasks[lane].slot}; });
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

  /// The node of the input that `slot_of` gives for each task's own slot.
  template <unsigned Count, class SlotOf>
  [[nodiscard]] HG_INLINE Words<Word, Count> input_at(const SlotOf& slot_of) const {
    return load_words<Word, Count>([&](unsigned lane) {
      return tasks[lane].input + std::size_t{slot_of(tasks[lane].slot)} * 4 * Count;
    });
  }

  /// Whether the chains start at their secrets, and not at the input. All lanes agree on that.
  [[nodiscard]] HG_INLINE bool from_secret() const { return tasks[0].input == nullptr; }

  /// Takes each lane through its own steps with value = step(number, value). It runs as long as the first
  /// lane's, which must be the longest. The counts are a signature's digits, and so no secret.
  template <unsigned Count, class Step>
  [[nodiscard]] HG_INLINE Words<Word, Count> walk(const Words<Word, Count>& start, const Step& step) const {
    const Word first = gather<Word>([&](unsigned lane) { return std::uint32_t{tasks[lane].first_step}; });
    const Word count = gather<Word>([&](unsigned lane) { return std::uint32_t{tasks[lane].step_count}; });
    Words<Word, Count> value = start;
    HG_KEEP_LOOP
    for (unsigned taken = 0; taken < tasks[0].step_count; ++taken)
      value = select(splat<Word>(taken) < count, step(first + taken, value), value);
    return value;
  }

  template <unsigned Count>
  HG_INLINE void store(const Words<Word, Count>& node) const {
    store_words(node, [&](unsigned lane) { return tasks[lane].output; });
  }
};

}  // namespace hashgrove::kernels
