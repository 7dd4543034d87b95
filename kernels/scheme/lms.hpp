// LMS trees (RFC 8554 and RFC 9858), with secrets derived as in appendix A of RFC 8554.
// The public members follow the contract in schemes.hpp.
#pragma once

#include <cstdint>

#include "kernels/attributes.hpp"
#include "kernels/hash/hash_stream.hpp"
#include "kernels/scheme/task_lanes.hpp"
#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

/// The Winternitz parameter w is the kind's digit_bits. It only counts loops, so all four share this code.
template <class Function, unsigned N>
class Lms {
  using Word = Function::Word;
  using Tasks = TaskLanes<Function>;
  static constexpr unsigned node_words = N / 4;
  using Node = Words<Word, node_words>;

 public:
  static constexpr SchemeId id = SchemeId::lms;
  static constexpr HashId hash = Function::id;
  static constexpr HashId node_hash = hash;
  static constexpr unsigned lanes = lane_count<Word>;
  static constexpr unsigned node_bytes = N;
  static constexpr unsigned fold_rounds = 1;

  static constexpr bool makes(TreeKind kind) {
    return kind == TreeKind{id, hash, N, kind.digit_bits} && kind.digit_bits > 0 && 8 % kind.digit_bits == 0;
  }

  // p of RFC 8554, appendix B: the digits of a hash, and those of the largest checksum.
  HG_INLINE static constexpr unsigned chains(TreeKind kind) {
    unsigned digits = 8 * N / kind.digit_bits;
    for (unsigned checksum = digits * ((1U << kind.digit_bits) - 1); checksum > 0;
         checksum >>= kind.digit_bits)
      ++digits;
    return digits;
  }

  HG_INLINE static constexpr unsigned fold_width(unsigned /*round*/) { return 1; }

  static constexpr unsigned leaf_work(TreeKind kind) {
    return (chains(kind) << kind.digit_bits) * hash_work<Function>(23 + N) +
           hash_work<Function>(22 + chains(kind) * N) + hash_work<Function>(22 + N);
  }

  HG_INLINE static void leaf(TreeKind kind, const NodeTask* lane_tasks) {
    const Tasks tasks{lane_tasks};
    const auto step = numbered(tasks, tasks.index()).hoisted();
    const Node seed = tasks.template secret_seed<node_words>();
    auto public_key = start_public_key(tasks);
    const unsigned count = chains(kind);
    HG_KEEP_LOOP
    for (unsigned i = 0; i < count; ++i) public_key.absorb(chain(kind, step, i, seed));
    store_node(tasks, 0, d_leaf, public_key.digest());
  }

  HG_INLINE static void parent(const NodeTask* lane_tasks, unsigned level) {
    const Tasks tasks{lane_tasks};
    store_node(tasks, level, d_intr, tasks.template input<2 * node_words>(0));
  }

  HG_INLINE static void chain_end(TreeKind kind, const NodeTask* lane_tasks, unsigned i) {
    const Tasks tasks{lane_tasks};
    tasks.store(
        chain(kind, numbered(tasks, tasks.index()).hoisted(), i, tasks.template secret_seed<node_words>()));
  }

  HG_INLINE static void advance(TreeKind /*kind*/, const NodeTask* lane_tasks) {
    const Tasks tasks{lane_tasks};
    const Numbered prefix = numbered(tasks, tasks.index());
    const Word i = tasks.slot();
    const auto step = [&](const Word& j, const Node& value) { return chain_step(prefix, i, j, value); };
    const Node first = tasks.from_secret() ? step(splat<Word>(0xff), tasks.template secret_seed<node_words>())
                                           : tasks.template input<node_words>(0);
    tasks.store(tasks.walk(first, step));
  }

  HG_INLINE static void fold(TreeKind kind, const NodeTask* lane_tasks, unsigned /*round*/) {
    const Tasks tasks{lane_tasks};
    auto public_key = start_public_key(tasks);
    const unsigned count = chains(kind);
    HG_KEEP_LOOP
    for (unsigned i = 0; i < count; ++i) public_key.absorb(tasks.template input<node_words>(i));
    store_node(tasks, 0, d_leaf, public_key.digest());
  }

 private:
  // RFC 8554, 7.1.
  static constexpr std::uint32_t d_pblc = 0x8080;
  static constexpr std::uint32_t d_leaf = 0x8282;
  static constexpr std::uint32_t d_intr = 0x8383;

  using Numbered = Hash<Function, 5>;

  /// I || u32str(number), which opens every message.
  HG_INLINE static Numbered numbered(Tasks tasks, const Word& number) {
    return Hash<Function>::start().absorb(concat(tasks.template public_seed<4>(), words(number)));
  }

  HG_INLINE static Message<Word, 2> u16str(std::uint32_t value) { return {words(splat<Word>(value << 16))}; }

  // RFC 8554, 4.3.
  template <class Prefix>
  HG_INLINE static Node chain_step(const Prefix& prefix, const Word& i, const Word& j, const Node& value) {
    return prefix.template digest<node_words>(concat(Message<Word, 3>{words(i << 16 | j << 8)}, value));
  }

  // From the seed to the end of chain i. The chain's secret is made like any step, from the
  // seed and with j = 0xff, so one loop does both.
  HG_INLINE static Node chain(TreeKind kind, const Numbered::Hoisted& step, unsigned i, const Node& seed) {
    const unsigned hashes = 1U << kind.digit_bits;
    Node value = seed;
    HG_KEEP_LOOP
    for (unsigned count = 0; count < hashes; ++count)
      value = chain_step(step, splat<Word>(i), splat<Word>((count - 1) & 0xff), value);
    return value;
  }

  // RFC 8554, 4.3: K is the hash of this and the chains' ends.
  HG_INLINE static auto start_public_key(Tasks tasks) {
    return start_stream<node_words>(numbered(tasks, tasks.index()), u16str(d_pblc));
  }

  // RFC 8554, 5.3. Nodes are numbered row by row, from 1 at the root.
  template <unsigned Count>
  HG_INLINE static void store_node(Tasks tasks, unsigned level, std::uint32_t domain,
                                   const Words<Word, Count>& below) {
    const Numbered node = numbered(tasks, tasks.row_size(level) + tasks.index());
    tasks.store(node.template digest<node_words>(concat(u16str(domain), below)));
  }
};

}  // namespace hashgrove::kernels
