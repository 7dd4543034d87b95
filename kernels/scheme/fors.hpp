// SLH-DSA's FORS trees (FIPS 205, 8). The public members follow the contract in schemes.hpp.
#pragma once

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
  static constexpr unsigned lanes = lane_count<Word>;
  static constexpr unsigned node_bytes = N;
  static constexpr unsigned fold_rounds = 0;

  static constexpr bool makes(TreeKind kind) { return kind == TreeKind{id, hash, N, 1}; }
  HG_INLINE static constexpr unsigned chains(TreeKind /*kind*/) { return 1; }
  static constexpr unsigned leaf_work(TreeKind /*kind*/) {
    return 2 * Hashing::template work_on<ChainFunction>(1);
  }

  // FIPS 205, algorithms 14 and 15.
  HG_INLINE static void leaf(TreeKind /*kind*/, const NodeTask* lane_tasks) {
    const Tasks tasks{lane_tasks};
    const Fors leaves(tasks);
    tasks.store(leaves.keyed(Type::fors_tree, leaves.secret(tasks)));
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
  HG_INLINE explicit Fors(Tasks tasks)
      : f_(Hashing::template seeded<ChainFunction>(tasks)),
        hashing_(tasks),
        key_pair_(tasks.key_pair()),
        index_(tasks.index()) {}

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
