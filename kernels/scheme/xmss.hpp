// XMSS and XMSS^MT trees (RFC 8391), with secrets derived as in SP 800-208.
// The public members follow the contract in schemes.hpp.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/attributes.hpp"
#include "kernels/hash/hash.hpp"
#include "kernels/scheme/task_lanes.hpp"
#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

template <class Function, unsigned N>
class Xmss {
  using Word = Function::Word;
  using Tasks = TaskLanes<Function>;
  static constexpr unsigned node_words = N / 4;
  using Node = Words<Word, node_words>;

  // RFC 8391, 3.1.1, with w = 16: two digits for each byte, and three for the checksum.
  static constexpr unsigned chain_steps = 15;
  static constexpr unsigned len = 2 * N + 3;
  static_assert(2 * N * chain_steps >= 16 * 16 && 2 * N * chain_steps < 16 * 16 * 16);

 public:
  static constexpr SchemeId id = SchemeId::xmss;
  static constexpr HashId hash = Function::id;
  static constexpr HashId node_hash = hash;
  static constexpr unsigned lanes = lane_count<Word>;
  static constexpr unsigned node_bytes = N;
  static constexpr unsigned fold_rounds = std::bit_width(len - 1);

  static constexpr bool makes(TreeKind kind) { return kind == TreeKind{id, hash, N}; }
  HG_INLINE static constexpr unsigned chains(TreeKind /*kind*/) { return len; }
  HG_INLINE static constexpr unsigned fold_width(unsigned round) { return ((len - 1) >> round) + 1; }

  // The PRFs' input is the same for a whole tree, up to the last 20 bytes of the address.
  static constexpr unsigned leaf_work(TreeKind /*kind*/) {
    constexpr unsigned keyed = 4 * prefix_words + N;
    constexpr unsigned prf = hash_work<Function>(keyed + 32, keyed + 12);
    constexpr unsigned secret = hash_work<Function>(keyed + N + 32, keyed + N + 12);
    constexpr unsigned step = 2 * prf + hash_work<Function>(keyed + N);
    constexpr unsigned node = 3 * prf + hash_work<Function>(keyed + 2 * N);
    return len * (secret + chain_steps * step) + (len - 1) * node;
  }

  HG_INLINE static void leaf(TreeKind /*kind*/, const NodeTask* lane_tasks) {
    const Tasks tasks{lane_tasks};
    tasks.store(Xmss(tasks).l_tree(tasks));
  }

  // RFC 8391, 4.1.6. The address holds the children's level and the parent's index.
  HG_INLINE static void parent(const NodeTask* lane_tasks, unsigned level) {
    const Tasks tasks{lane_tasks};
    const Xmss tree(tasks);
    const auto address = words(splat<Word>(hash_tree_type), Word{}, splat<Word>(level - 1), tree.index_);
    tasks.store(tree.rand_hash(address, load(tasks, 0), load(tasks, 1)));
  }

  HG_INLINE static void chain_end(TreeKind /*kind*/, const NodeTask* lane_tasks, unsigned chain_index) {
    const Tasks tasks{lane_tasks};
    const Xmss tree(tasks);
    tasks.store(tree.chain(chain_index, tree.chain_start(secret_prf(tasks), splat<Word>(chain_index))));
  }

  HG_INLINE static void advance(TreeKind /*kind*/, const NodeTask* lane_tasks) {
    const Tasks tasks{lane_tasks};
    const Xmss tree(tasks);
    const Word chain_index = tasks.slot();
    const auto prf = tree.prf_.absorb(tree.chain_address(chain_index)).hoisted();
    const auto f = start(f_prefix).hoisted();
    const Node first =
        tasks.from_secret() ? tree.chain_start(secret_prf(tasks), chain_index) : load(tasks, 0);
    tasks.store(tasks.walk(
        first, [&](const Word& step, const Node& value) { return chain_step(prf, f, step, value); }));
  }

  // One level of the L-tree (RFC 8391, 4.1.5): a node without a sibling is lifted as it is.
  HG_INLINE static void fold(TreeKind /*kind*/, const NodeTask* lane_tasks, unsigned round) {
    const Tasks tasks{lane_tasks};
    const unsigned last = fold_width(round) - 1;
    const Node left = tasks.template input_at<node_words>([](unsigned slot) { return 2 * slot; });
    const Node right = tasks.template input_at<node_words>(
        [&](unsigned slot) { return 2 * slot < last ? 2 * slot + 1 : last; });
    const Word slot = tasks.slot();
    tasks.store(select(2 * slot < last, Xmss(tasks).l_tree_node(round, slot, left, right), left));
  }

  /// With SHA-256 and n = 32 the PRF's last block holds only an address, so keys at one address can share its
  /// message schedule. A chain has one for the key and one for the mask of each step, and a node of the
  /// L-tree has three.
  static constexpr bool shares_schedules = hash == HashId::sha256 && N == 32;
  static constexpr unsigned most_schedules = 2 * chain_steps;

  /// As leaf(), for lanes that are all at one address. `schedules` has these members:
  ///
  ///   prepare(count, expand)   has the lanes work out schedules 0 to count - 1, by expand(number_of, take).
  ///                            That calls take(round, word) with schedule number_of(lane) in each lane
  ///   at(number, round)        gives every lane that word of one of those
  ///   has_leaf                 false for a GPU thread that only helps with the schedules
  template <class Schedules>
  HG_INLINE static void leaf_with(const NodeTask* lane_tasks, const Schedules& schedules) {
    static_assert(shares_schedules && schedules_per_node * fold_rounds <= most_schedules);
    const Tasks tasks{lane_tasks};
    const Xmss tree(tasks);
    const SecretPrf secret = secret_prf(tasks);
    Node waiting[fold_rounds];
    HG_KEEP_LOOP
    for (unsigned chain_index = 0; chain_index < len; ++chain_index) {
      share_schedules(tasks, schedules, 2 * chain_steps, [&](unsigned number) {
        return Words<std::uint32_t, 4>{{ots_type, chain_index, number / 2, number % 2}};
      });
      Node node{};
      if (schedules.has_leaf)
        node =
            tree.scheduled_chain(chain_index, tree.chain_start(secret, splat<Word>(chain_index)), schedules);

      if (const unsigned levels = levels_climbed(chain_index); levels > 0) {
        share_schedules(tasks, schedules, schedules_per_node * levels, [&](unsigned number) {
          const unsigned level = number / schedules_per_node;
          return Words<std::uint32_t, 4>{
              {l_tree_type, level, chain_index >> (level + 1), number % schedules_per_node}};
        });
      }
      if (!schedules.has_leaf) continue;
      node = climb(chain_index, node, waiting, [&](unsigned level, const Node& left, const Node& right) {
        return tree.scheduled_l_tree_node(level, left, right, schedules);
      });
      if (chain_index + 1 == len) tasks.store(node);
    }
  }

 private:
  // RFC 8391, 2.5.
  static constexpr std::uint32_t ots_type = 0;
  static constexpr std::uint32_t l_tree_type = 1;
  static constexpr std::uint32_t hash_tree_type = 2;

  // RFC 8391, 5.1 and SP 800-208, 5: each function has a prefix, of n bytes or of four when n is 24.
  static constexpr std::uint32_t f_prefix = 0;
  static constexpr std::uint32_t h_prefix = 1;
  static constexpr std::uint32_t prf_prefix = 3;
  static constexpr std::uint32_t prf_keygen_prefix = 4;
  static constexpr unsigned prefix_words = N == 24 ? 1 : node_words;

  HG_INLINE static auto start(std::uint32_t prefix) {
    return Hash<Function>::start().absorb(
        concat(Words<Word, prefix_words - 1>{}, words(splat<Word>(prefix))));
  }

  using Prf = Hash<Function, prefix_words + node_words + 3>;
  using SecretPrf = Hash<Function, prefix_words + 2 * node_words + 3>;

  HG_INLINE static Node load(Tasks tasks, unsigned slot) { return tasks.template input<node_words>(slot); }

  // The layer and the tree open every address.
  HG_INLINE static auto public_seed_and_address(Tasks tasks) {
    return concat(tasks.template public_seed<node_words>(), concat(words(tasks.layer()), tasks.tree()));
  }

  HG_INLINE explicit Xmss(Tasks tasks)
      : prf_(start(prf_prefix).absorb(public_seed_and_address(tasks))), index_(tasks.index()) {}

  HG_INLINE static SecretPrf secret_prf(Tasks tasks) {
    return start(prf_keygen_prefix)
        .absorb(concat(tasks.template secret_seed<node_words>(), public_seed_and_address(tasks)));
  }

  [[nodiscard]] HG_INLINE Words<Word, 3> chain_address(const Word& chain_index) const {
    return words(splat<Word>(ots_type), index_, chain_index);
  }

  // SP 800-208, 7.2.1.
  [[nodiscard]] HG_INLINE Node chain_start(const SecretPrf& secret, const Word& chain_index) const {
    return secret.template digest<node_words>(concat(chain_address(chain_index), Words<Word, 2>{}));
  }

  // RFC 8391, 3.1.2. `prf` has absorbed the address up to the chain.
  template <class KeyedPrf, class F>
  HG_INLINE static Node chain_step(const KeyedPrf& prf, const F& f, const Word& step, const Node& value) {
    const Node key = prf.template digest<node_words>(words(step, splat<Word>(0)));
    const Node mask = prf.template digest<node_words>(words(step, splat<Word>(1)));
    return f.template digest<node_words>(concat(key, value ^ mask));
  }

  // From the secret to the chain's end. Nine tenths of the work is in this loop.
  [[nodiscard]] HG_INLINE Node chain(unsigned chain_index, const Node& secret) const {
    const auto prf = prf_.absorb(chain_address(splat<Word>(chain_index))).hoisted();
    const auto f = start(f_prefix).hoisted();
    Node value = secret;
    HG_KEEP_LOOP
    for (unsigned step = 0; step < chain_steps; ++step) value = chain_step(prf, f, splat<Word>(step), value);
    return value;
  }

  // Three are used. A fourth saves a division.
  static constexpr unsigned schedules_per_node = 4;

  /// address_of(number) gives the type of a schedule's address, and the three words after the leaf's index.
  template <class Schedules, class AddressOf>
  HG_INLINE static void share_schedules(Tasks tasks, const Schedules& schedules, unsigned count,
                                        const AddressOf& address_of) {
    using Addressed = Hash<Function, prefix_words + node_words + 6>;
    schedules.prepare(count, [&](const auto& number_of, const auto& take) {
      const auto word = [&](unsigned i) {
        return gather<Word>([&](unsigned lane) { return address_of(number_of(lane)).at[i]; });
      };
      const Addressed unkeyed{
          {}, concat(concat(words(tasks.layer()), tasks.tree()), words(word(0), tasks.index(), word(1)))};
      Function::Core::template schedule<Addressed::pending_words, 8>(
          unkeyed.last_block(words(word(2), word(3))), take);
    });
  }

  template <class Schedules>
  [[nodiscard]] HG_INLINE Node scheduled_chain(unsigned chain_index, const Node& secret,
                                               const Schedules& schedules) const {
    const auto prf = prf_.absorb(chain_address(splat<Word>(chain_index))).hoisted();
    const auto f = start(f_prefix).hoisted();
    Node value = secret;
    HG_KEEP_LOOP
    for (unsigned step = 0; step < chain_steps; ++step) {
      const Node key = prf.template scheduled_digest<node_words>(
          [&](unsigned round) { return schedules.at(2 * step, round); });
      const Node mask = prf.template scheduled_digest<node_words>(
          [&](unsigned round) { return schedules.at(2 * step + 1, round); });
      value = f.template digest<node_words>(concat(key, value ^ mask));
    }
    return value;
  }

  // RFC 8391, 4.1.4. `address` runs from the type to the tree index.
  [[nodiscard]] HG_INLINE Node rand_hash(const Words<Word, 4>& address, const Node& left,
                                         const Node& right) const {
    const auto prf = prf_.absorb(address);
    const Node key = prf.template digest<node_words>(words(splat<Word>(0)));
    const Node masked_left = left ^ prf.template digest<node_words>(words(splat<Word>(1)));
    const Node masked_right = right ^ prf.template digest<node_words>(words(splat<Word>(2)));
    return h(key, masked_left, masked_right);
  }

  HG_INLINE static Node h(const Node& key, const Node& masked_left, const Node& masked_right) {
    return start(h_prefix).template digest<node_words>(concat(key, concat(masked_left, masked_right)));
  }

  [[nodiscard]] HG_INLINE Node l_tree_node(unsigned child_level, const Word& slot, const Node& left,
                                           const Node& right) const {
    return rand_hash(words(splat<Word>(l_tree_type), index_, splat<Word>(child_level), slot), left, right);
  }

  // The three PRFs take turns with one copy of the rounds, and their results move down through three names.
  template <class Schedules>
  [[nodiscard]] HG_INLINE Node scheduled_l_tree_node(unsigned child_level, const Node& left,
                                                     const Node& right, const Schedules& schedules) const {
    const auto prf = prf_.absorb(words(splat<Word>(l_tree_type), index_, splat<Word>(child_level))).hoisted();
    Node key{};
    Node left_mask{};
    Node right_mask{};
    HG_KEEP_LOOP
    for (unsigned i = 0; i < 3; ++i) {
      key = left_mask;
      left_mask = right_mask;
      right_mask = prf.template scheduled_digest<node_words>(
          [&](unsigned round) { return schedules.at(schedules_per_node * child_level + i, round); });
    }
    return h(key, left ^ left_mask, right ^ right_mask);
  }

  /// How far climb() takes that chain's end.
  HG_INLINE static unsigned levels_climbed(unsigned chain_index) {
    if (chain_index + 1 == len) return fold_rounds;
    unsigned levels = 0;
    while ((chain_index >> levels) % 2 == 1) ++levels;
    return levels;
  }

  // RFC 8391, 4.1.5, depth first: each chain's end climbs as far as it can, so that only one node a
  // level waits for its sibling. The last end climbs to the top.
  template <class ParentOf>
  HG_INLINE static Node climb(unsigned chain_index, const Node& end, Node (&waiting)[fold_rounds],
                              const ParentOf& parent_of) {
    Node node = end;
    HG_KEEP_LOOP
    for (unsigned level = 0; level < fold_rounds; ++level) {
      if ((chain_index >> level) % 2 == 1) {
        node = parent_of(level, waiting[level], node);
      } else if (chain_index + 1 < len) {
        waiting[level] = node;
        break;
      }
    }
    return node;
  }

  [[nodiscard]] HG_INLINE Node l_tree(Tasks tasks) const {
    // With n = 64 a GPU thread has no registers to spare for the keyed state, so each chain keys it anew.
    constexpr bool keeps_secret_prf = N < 64;
    // NOLINTNEXTLINE(misc-const-correctness): it changes for n = 64
    SecretPrf secret = keeps_secret_prf ? secret_prf(tasks) : SecretPrf{};
    Node waiting[fold_rounds];
    Node node{};
    HG_KEEP_LOOP
    for (unsigned chain_index = 0; chain_index < len; ++chain_index) {
      if constexpr (!keeps_secret_prf) secret = secret_prf(tasks);
      const Node end = chain(chain_index, chain_start(secret, splat<Word>(chain_index)));
      node = climb(chain_index, end, waiting, [&](unsigned level, const Node& left, const Node& right) {
        return l_tree_node(level, splat<Word>(chain_index >> (level + 1)), left, right);
      });
    }
    return node;
  }

  Prf prf_;  // keyed with the public seed, up to the end of the tree address
  Word index_;
};

}  // namespace hashgrove::kernels
