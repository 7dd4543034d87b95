// SLH-DSA's FORS trees (FIPS 205, 8). The public members follow the contract in schemes.hpp.
#pragma once

#include <type_traits>

#include "kernels/attributes.hpp"
#include "kernels/scheme/slh_dsa_hashing.hpp"
#include "kernels/scheme/task_lanes.hpp"
#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

/// A leaf is the end of one chain of one step, whose secret a signature reveals.
template <class ChainFunction, unsigned N, class NodeFunction = ChainFunction>
class Fors {
  using Word = ChainFunction::Word;
  using Tasks = TaskLanes<ChainFunction>;
  using Hashing = SlhDsaHashing<ChainFunction, N>;
  using Type = SlhDsaAddressType;
  static constexpr unsigned node_words = N / 4;
  using Node = Words<Word, node_words>;

 public:
  static constexpr SchemeId id = SchemeId::fors;
  static constexpr HashId hash = ChainFunction::id;
  static constexpr HashId node_hash = NodeFunction::id;
  static constexpr unsigned lanes = lane_count<Word>;
  static constexpr unsigned node_bytes = N;
  static constexpr unsigned fold_rounds = 0;

  static constexpr bool makes(TreeKind kind) { return kind == TreeKind{id, hash, N, 1}; }
  HG_INLINE static constexpr unsigned chains(TreeKind /*kind*/) { return 1; }
  static constexpr unsigned leaf_work(TreeKind /*kind*/) {
    return 2 * Hashing::template work_on<ChainFunction>(1) + Hashing::template work_on<NodeFunction>(2);
  }

  // FIPS 205, algorithms 14 and 15, from left to right. A left child waits until its sibling is made.
  HG_INLINE static void leaf(TreeKind /*kind*/, const NodeTask* lane_tasks) {
    const Tasks tasks{lane_tasks};
    const Fors tree(tasks);
    const auto prf = tree.prefix(tree.f_, Type::fors_prf);
    const auto f = tree.prefix(tree.f_, Type::fors_tree);
    const auto h = tree.node_prefix(tasks, f);
    const Node seed = tasks.template secret_seed<node_words>();
    const unsigned top = lane_tasks[0].level;

    Node
        waiting[NodeTask::most_fused_levels + 1];  // NOLINT(*-member-init): each is written before it is read
    HG_KEEP_LOOP
    for (unsigned leaf = 0; leaf >> top == 0; ++leaf) {
      Word index = (tree.index_ << top) + leaf;
      Node node = hash_at(f, 0, index, hash_at(prf, 0, index, seed));
      unsigned level = 0;
      HG_KEEP_LOOP
      for (; (leaf >> level) % 2 == 1; ++level) {
        index = index >> 1;
        node = hash_at(h, level + 1, index, concat(waiting[level], node));
      }
      waiting[level] = node;
    }
    tasks.store(waiting[top]);
  }

  HG_INLINE static void parent(const NodeTask* lane_tasks, unsigned level) {
    const Tasks tasks{lane_tasks};
    const auto address =
        Hashing(tasks).address(Type::fors_tree, tasks.key_pair(), splat<Word>(level), tasks.index());
    tasks.store(Hashing::template seeded<NodeFunction>(tasks).template digest<node_words>(
        concat(address, tasks.template input<2 * node_words>(0))));
  }

  HG_INLINE static void advance(TreeKind /*kind*/, const NodeTask* lane_tasks) {
    const Tasks tasks{lane_tasks};
    const Fors leaves(tasks);
    const Node first = tasks.from_secret() ? leaves.secret(tasks) : tasks.template input<node_words>(0);
    tasks.store(tasks.walk(first, [&](const Word& /*step*/, const Node& value) {
      return leaves.keyed(Type::fors_tree, value);
    }));
  }

 private:
  // Within a subtree, only the address's last bytes change: the low ones of the height, and the index.
  static constexpr unsigned fixed_words = (Hashing::address_bytes - 5) / 4;
  static constexpr unsigned height_bytes = Hashing::address_bytes - 4 * fixed_words - 4;

  HG_INLINE explicit Fors(Tasks tasks)
      : f_(Hashing::template seeded<ChainFunction>(tasks)),
        hashing_(tasks),
        key_pair_(tasks.key_pair()),
        index_(tasks.index()) {}

  template <class Seeded>
  [[nodiscard]] HG_INLINE auto prefix(const Seeded& seeded, Type type) const {
    return seeded.absorb(slice<0, fixed_words>(hashing_.address(type, key_pair_, Word{}, Word{}).words))
        .hoisted();
  }

  template <class Prefix>
  [[nodiscard]] HG_INLINE auto node_prefix([[maybe_unused]] Tasks tasks,
                                           [[maybe_unused]] const Prefix& of_f) const {
    if constexpr (std::is_same_v<NodeFunction, ChainFunction>) {
      return of_f;
    } else {
      return prefix(Hashing::template seeded<NodeFunction>(tasks), Type::fors_tree);
    }
  }

  template <class Prefix, unsigned Count>
  HG_INLINE static Node hash_at(const Prefix& prefix, unsigned height, const Word& index,
                                const Words<Word, Count>& value) {
    const Message<Word, height_bytes> end_of_height{words(splat<Word>(height << (32 - 8 * height_bytes)))};
    return prefix.template digest<node_words>(concat(end_of_height, concat(words(index), value)));
  }

  /// PRF or F, at this leaf.
  [[nodiscard]] HG_INLINE Node keyed(Type type, const Node& value) const {
    return f_.template digest<node_words>(concat(hashing_.address(type, key_pair_, Word{}, index_), value));
  }

  [[nodiscard]] HG_INLINE Node secret(Tasks tasks) const {
    return keyed(Type::fors_prf, tasks.template secret_seed<node_words>());
  }

  Hashing::template Seeded<ChainFunction> f_;
  Hashing hashing_;
  Word key_pair_;
  Word index_;
};

}  // namespace hashgrove::kernels
