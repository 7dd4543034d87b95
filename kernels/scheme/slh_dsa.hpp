// The trees of SLH-DSA's hypertree (FIPS 205). The public members follow the contract in schemes.hpp.
#pragma once

#include <cstdint>

#include "kernels/attributes.hpp"
#include "kernels/hash/hash_stream.hpp"
#include "kernels/scheme/slh_dsa_hashing.hpp"
#include "kernels/scheme/task_lanes.hpp"
#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

/// `ChainFunction` computes F and PRF, and `NodeFunction` H and T (FIPS 205, 11).
template <class ChainFunction, unsigned N, class NodeFunction = ChainFunction>
class SlhDsa {
  using Word = ChainFunction::Word;
  using Tasks = TaskLanes<ChainFunction>;
  using Hashing = SlhDsaHashing<ChainFunction, N>;
  using Type = SlhDsaAddressType;
  static constexpr unsigned node_words = N / 4;
  using Node = Words<Word, node_words>;

  // lg w is 4 in FIPS 205, and this in SP 800-230. It only counts loops, so both share this code.
  static constexpr unsigned short_digit_bits = N == 24 ? 3 : 2;

  // FIPS 205, 5: the digits of a node, and those of the largest checksum.
  HG_INLINE static constexpr unsigned len(unsigned digit_bits) {
    unsigned digits = 8 * N / digit_bits;
    for (unsigned checksum = digits * ((1U << digit_bits) - 1); checksum > 0; checksum >>= digit_bits)
      ++digits;
    return digits;
  }

 public:
  static constexpr SchemeId id = SchemeId::slh_dsa;
  static constexpr HashId hash = ChainFunction::id;
  static constexpr HashId node_hash = NodeFunction::id;
  static constexpr unsigned lanes = lane_count<Word>;
  static constexpr unsigned node_bytes = N;
  static constexpr unsigned fold_rounds = 1;

  static constexpr bool makes(TreeKind kind) {
    return kind == TreeKind{id, hash, N} || kind == TreeKind{id, hash, N, short_digit_bits};
  }
  HG_INLINE static constexpr unsigned chains(TreeKind kind) {
    constexpr unsigned of_long_digits = len(4);
    constexpr unsigned of_short_digits = len(short_digit_bits);
    return kind.digit_bits == 4 ? of_long_digits : of_short_digits;
  }
  HG_INLINE static constexpr unsigned fold_width(unsigned /*round*/) { return 1; }

  static constexpr unsigned leaf_work(TreeKind kind) {
    return (chains(kind) << kind.digit_bits) * Hashing::template work_on<ChainFunction>(1) +
           Hashing::template work_on<NodeFunction>(chains(kind));
  }

  // FIPS 205, algorithm 6.
  HG_INLINE static void leaf(TreeKind kind, const NodeTask* lane_tasks) {
    const Tasks tasks{lane_tasks};
    const SlhDsa tree(tasks);
    const F f = seeded_f(tasks);
    const Node seed = tasks.template secret_seed<node_words>();
    auto public_key = tree.start_public_key(tasks);
    const unsigned count = chains(kind);
    HG_KEEP_LOOP
    for (unsigned i = 0; i < count; ++i) public_key.absorb(tree.chain(kind, f, splat<Word>(i), seed));
    tasks.store(public_key.digest());
  }

  // FIPS 205, algorithm 9. The address holds the parent's level and index.
  HG_INLINE static void parent(const NodeTask* lane_tasks, unsigned level) {
    const Tasks tasks{lane_tasks};
    const auto address = Hashing(tasks).address(Type::tree, Word{}, splat<Word>(level), tasks.index());
    tasks.store(Hashing::template seeded<NodeFunction>(tasks).template digest<node_words>(
        concat(address, tasks.template input<2 * node_words>(0))));
  }

  HG_INLINE static void chain_end(TreeKind kind, const NodeTask* lane_tasks, unsigned i) {
    const Tasks tasks{lane_tasks};
    tasks.store(
        SlhDsa(tasks).chain(kind, seeded_f(tasks), splat<Word>(i), tasks.template secret_seed<node_words>()));
  }

  HG_INLINE static void advance(TreeKind /*kind*/, const NodeTask* lane_tasks) {
    const Tasks tasks{lane_tasks};
    const SlhDsa tree(tasks);
    const F f = seeded_f(tasks);
    const Word i = tasks.slot();
    const auto prefix = tree.chain_prefix(f, i);
    const Node first = tasks.from_secret() ? tree.chain_start(f, i, tasks.template secret_seed<node_words>())
                                           : tasks.template input<node_words>(0);
    tasks.store(
        tasks.walk(first, [&](const Word& j, const Node& value) { return chain_step(prefix, j, value); }));
  }

  HG_INLINE static void fold(TreeKind kind, const NodeTask* lane_tasks, unsigned /*round*/) {
    const Tasks tasks{lane_tasks};
    auto public_key = SlhDsa(tasks).start_public_key(tasks);
    const unsigned count = chains(kind);
    HG_KEEP_LOOP
    for (unsigned i = 0; i < count; ++i) public_key.absorb(tasks.template input<node_words>(i));
    tasks.store(public_key.digest());
  }

 private:
  using F = Hashing::template Seeded<ChainFunction>;

  // A step changes only the address's last byte.
  static constexpr unsigned fixed_words = (Hashing::address_bytes - 1) / 4;
  static constexpr unsigned last_bytes = Hashing::address_bytes - 4 * fixed_words;

  HG_INLINE explicit SlhDsa(Tasks tasks) : hashing_(tasks), index_(tasks.index()) {}

  HG_INLINE static F seeded_f(Tasks tasks) { return Hashing::template seeded<ChainFunction>(tasks); }

  [[nodiscard]] HG_INLINE Node chain_start(const F& f, const Word& i, const Node& seed) const {
    return f.template digest<node_words>(concat(hashing_.address(Type::wots_prf, index_, i, Word{}), seed));
  }

  [[nodiscard]] HG_INLINE auto chain_prefix(const F& f, const Word& i) const {
    return f.absorb(slice<0, fixed_words>(hashing_.address(Type::wots_hash, index_, i, Word{}).words));
  }

  template <class Prefix>
  HG_INLINE static Node chain_step(const Prefix& prefix, const Word& j, const Node& value) {
    const Message<Word, last_bytes> end_of_address{words(j << (32 - 8 * last_bytes))};
    return prefix.template digest<node_words>(concat(end_of_address, value));
  }

  // FIPS 205, algorithm 5, from SK.seed to the end of chain i.
  [[nodiscard]] HG_INLINE Node chain(TreeKind kind, const F& f, const Word& i, const Node& seed) const {
    Node value = chain_start(f, i, seed);
    const auto prefix = chain_prefix(f, i).hoisted();
    const unsigned steps = (1U << kind.digit_bits) - 1;
    HG_KEEP_LOOP
    for (unsigned j = 0; j < steps; ++j) value = chain_step(prefix, splat<Word>(j), value);
    return value;
  }

  [[nodiscard]] HG_INLINE auto start_public_key(Tasks tasks) const {
    return start_stream<node_words>(Hashing::template seeded<NodeFunction>(tasks),
                                    hashing_.address(Type::wots_pk, index_, Word{}, Word{}));
  }

  Hashing hashing_;
  Word index_;
};

}  // namespace hashgrove::kernels
