// The trees of SLH-DSA's hypertree (FIPS 205). The public members follow the contract in schemes.hpp.
#pragma once

#include <cstdint>

#include "kernels/attributes.hpp"
#include "kernels/hash/hash_stream.hpp"
#include "kernels/scheme/task_lanes.hpp"
#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

/// `ChainFunction` computes F and PRF, and `NodeFunction` H and T (FIPS 205, 11).
template <class ChainFunction, unsigned N, class NodeFunction = ChainFunction>
class SlhDsa {
  using Word = ChainFunction::Word;
  using Tasks = TaskLanes<ChainFunction>;
  static constexpr unsigned node_words = N / 4;
  using Node = Words<Word, node_words>;

  // FIPS 205, 5, with w = 16: two digits for each byte, and three for the checksum.
  static constexpr unsigned chain_steps = 15;
  static constexpr unsigned len = 2 * N + 3;

  // FIPS 205, 11.2: with SHA-2, PK.seed is padded to a whole block, and the address is compressed.
  static constexpr bool sha2 = ChainFunction::id == HashId::sha256;
  static constexpr unsigned address_bytes = sha2 ? 22 : 32;
  template <class Function>
  static constexpr unsigned seed_words = sha2 ? Function::block_words : node_words;

 public:
  static constexpr HashId hash = ChainFunction::id;
  static constexpr unsigned lanes = lane_count<Word>;
  static constexpr unsigned node_bytes = N;
  static constexpr unsigned fold_rounds = 1;

  static constexpr bool makes(TreeKind kind) { return kind == TreeKind{SchemeId::slh_dsa, hash, N}; }
  HG_INLINE static constexpr unsigned chains(TreeKind /*kind*/) { return len; }
  HG_INLINE static constexpr unsigned fold_width(unsigned /*round*/) { return 1; }

  static constexpr unsigned leaf_work(TreeKind /*kind*/) {
    return len * (1 + chain_steps) * work_on<ChainFunction>(1) + work_on<NodeFunction>(len);
  }

  // FIPS 205, algorithm 6.
  HG_INLINE static void leaf(TreeKind /*kind*/, const NodeTask* lane_tasks) {
    const Tasks tasks{lane_tasks};
    const SlhDsa tree(tasks);
    const auto f = seeded<ChainFunction>(tasks);
    const Node seed = tasks.template secret_seed<node_words>();
    auto public_key = tree.start_public_key(tasks);
    HG_KEEP_LOOP
    for (unsigned i = 0; i < len; ++i) public_key.absorb(tree.chain(f, i, seed));
    tasks.store(public_key.digest());
  }

  // FIPS 205, algorithm 9. The address holds the parent's level and index.
  HG_INLINE static void parent(const NodeTask* lane_tasks, unsigned level) {
    const Tasks tasks{lane_tasks};
    const SlhDsa tree(tasks);
    const Address address = tree.address(tree_type, Word{}, level, tree.index_);
    tasks.store(seeded<NodeFunction>(tasks).template digest<node_words>(
        concat(address, tasks.template input<2 * node_words>(0))));
  }

  HG_INLINE static void chain_end(TreeKind /*kind*/, const NodeTask* lane_tasks, unsigned i) {
    const Tasks tasks{lane_tasks};
    tasks.store(
        SlhDsa(tasks).chain(seeded<ChainFunction>(tasks), i, tasks.template secret_seed<node_words>()));
  }

  HG_INLINE static void fold(TreeKind /*kind*/, const NodeTask* lane_tasks, unsigned /*round*/,
                             unsigned /*slot*/) {
    const Tasks tasks{lane_tasks};
    auto public_key = SlhDsa(tasks).start_public_key(tasks);
    HG_KEEP_LOOP
    for (unsigned i = 0; i < len; ++i) public_key.absorb(tasks.template input<node_words>(i));
    tasks.store(public_key.digest());
  }

 private:
  // FIPS 205, 4.2.
  static constexpr std::uint32_t wots_hash_type = 0;
  static constexpr std::uint32_t wots_pk_type = 1;
  static constexpr std::uint32_t tree_type = 2;
  static constexpr std::uint32_t wots_prf_type = 5;

  using Address = Message<Word, address_bytes>;
  template <class Function>
  using Seeded = Hash<Function, seed_words<Function>>;

  template <class Function>
  static constexpr unsigned work_on(unsigned nodes) {
    return hash_work<Function>(4 * seed_words<Function> + address_bytes + nodes * N,
                               4 * seed_words<Function>);
  }

  template <class Function>
  HG_INLINE static Seeded<Function> seeded(Tasks tasks) {
    return Hash<Function>::start().absorb(
        concat(tasks.template public_seed<node_words>(), Words<Word, seed_words<Function> - node_words>{}));
  }

  HG_INLINE explicit SlhDsa(Tasks tasks)
      : layer_(tasks.layer()), tree_(tasks.tree()), index_(tasks.index()) {}

  // FIPS 205, figures 2 and 18.
  [[nodiscard]] HG_INLINE Address address(std::uint32_t type, const Word& key_pair,
                                          std::uint32_t chain_or_height, const Word& step_or_index) const {
    const auto within_tree = words(key_pair, splat<Word>(chain_or_height), step_or_index);
    if constexpr (sha2) {
      Message<Word, 10> head{concat(Message<Word, 1>{words(layer_ << 24)}, tree_).words};
      head.words.at[2] |= type << 16;
      return concat(head, within_tree);
    } else {
      return {concat(words(layer_, Word{}, tree_.at[0], tree_.at[1], splat<Word>(type)), within_tree)};
    }
  }

  // FIPS 205, algorithm 5, from SK.seed to the end of chain i. A step changes only the address's last byte.
  [[nodiscard]] HG_INLINE Node chain(const Seeded<ChainFunction>& f, unsigned i, const Node& seed) const {
    constexpr unsigned fixed_words = (address_bytes - 1) / 4;
    constexpr unsigned last_bytes = address_bytes - 4 * fixed_words;
    Node value = f.template digest<node_words>(concat(address(wots_prf_type, index_, i, Word{}), seed));
    const auto step =
        f.absorb(slice<0, fixed_words>(address(wots_hash_type, index_, i, Word{}).words)).hoisted();
    HG_KEEP_LOOP
    for (unsigned j = 0; j < chain_steps; ++j) {
      const Message<Word, last_bytes> end_of_address{words(splat<Word>(j << (32 - 8 * last_bytes)))};
      value = step.template digest<node_words>(concat(end_of_address, value));
    }
    return value;
  }

  [[nodiscard]] HG_INLINE auto start_public_key(Tasks tasks) const {
    return start_stream<node_words>(seeded<NodeFunction>(tasks), address(wots_pk_type, index_, 0, Word{}));
  }

  Word layer_;
  Words<Word, 2> tree_;
  Word index_;
};

}  // namespace hashgrove::kernels
