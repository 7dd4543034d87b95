// XMSS and XMSS^MT trees (RFC 8391), with secrets derived as in SP 800-208.
// The public members follow the contract in schemes.hpp.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/attributes.hpp"
#include "kernels/hash/words.hpp"
#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

template <class Hash, unsigned N>
class Xmss {
  using Word = Hash::Word;
  static constexpr unsigned node_words = N / 4;
  using Node = Words<Word, node_words>;

  // RFC 8391, 3.1.1, with w = 16: two digits for each byte, and three for the checksum.
  static constexpr unsigned chain_steps = 15;
  static_assert(2 * N * chain_steps >= 16 * 16 && 2 * N * chain_steps < 16 * 16 * 16);

 public:
  static constexpr unsigned lanes = lane_count<Word>;
  static constexpr unsigned node_bytes = N;
  static constexpr unsigned chains = 2 * N + 3;
  static constexpr unsigned fold_rounds = std::bit_width(chains - 1);

  HG_INLINE static constexpr unsigned fold_width(unsigned round) { return ((chains - 1) >> round) + 1; }

  HG_INLINE static void leaf(const NodeTask* tasks) {
    const Xmss tree(tasks);
    store(tasks, tree.l_tree(secret_prf(tasks)));
  }

  // RFC 8391, 4.1.6. The address holds the children's level and the parent's index.
  HG_INLINE static void parent(const NodeTask* tasks, unsigned level) {
    const Xmss tree(tasks);
    const auto address = words(splat<Word>(hash_tree_type), Word{}, splat<Word>(level - 1), tree.index_);
    store(tasks, tree.rand_hash(address, load(tasks, 0), load(tasks, 1)));
  }

  HG_INLINE static void chain_end(const NodeTask* tasks, unsigned chain_index) {
    const Xmss tree(tasks);
    store(tasks, tree.chain(chain_index, tree.chain_start(secret_prf(tasks), chain_index)));
  }

  // One level of the L-tree (RFC 8391, 4.1.5): a node without a sibling is lifted as it is.
  HG_INLINE static void fold(const NodeTask* tasks, unsigned round, unsigned slot) {
    Node node = load(tasks, 2 * slot);
    if (2 * slot + 1 < fold_width(round)) {
      node = Xmss(tasks).l_tree_node(round, slot, node, load(tasks, 2 * slot + 1));
    }
    store(tasks, node);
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
    return Hash::start().absorb(concat(Words<Word, prefix_words - 1>{}, words(splat<Word>(prefix))));
  }

  using TreeAddress = Words<Word, 3>;  // layer and tree: the words that open every address
  using Prf = decltype(Hash::start().absorb(Words<Word, prefix_words + node_words + 3>{}));
  using SecretPrf = decltype(Prf{}.absorb(Node{}));

  HG_INLINE static Node load(const NodeTask* tasks, unsigned slot) {
    return load_words<Word, node_words>(
        [&](unsigned lane) { return tasks[lane].input + std::size_t{slot} * N; });
  }

  HG_INLINE static void store(const NodeTask* tasks, const Node& node) {
    store_words(node, [&](unsigned lane) { return tasks[lane].output; });
  }

  HG_INLINE static auto public_seed_and_address(const NodeTask* tasks) {
    const TreeAddress address = words(
        gather<Word>([&](unsigned lane) { return tasks[lane].job->layer; }),
        gather<Word>([&](unsigned lane) { return static_cast<std::uint32_t>(tasks[lane].job->tree >> 32); }),
        gather<Word>([&](unsigned lane) { return static_cast<std::uint32_t>(tasks[lane].job->tree); }));
    return concat(load_words<Word, node_words>([&](unsigned lane) { return tasks[lane].job->public_seed; }),
                  address);
  }

  HG_INLINE explicit Xmss(const NodeTask* tasks)
      : prf_(start(prf_prefix).absorb(public_seed_and_address(tasks))),
        index_(gather<Word>([&](unsigned lane) { return tasks[lane].index; })) {}

  HG_INLINE static SecretPrf secret_prf(const NodeTask* tasks) {
    const Node seed =
        load_words<Word, node_words>([&](unsigned lane) { return tasks[lane].job->secret_seed; });
    return start(prf_keygen_prefix).absorb(seed).absorb(public_seed_and_address(tasks));
  }

  [[nodiscard]] HG_INLINE Words<Word, 3> chain_address(unsigned chain_index) const {
    return words(splat<Word>(ots_type), index_, splat<Word>(chain_index));
  }

  // SP 800-208, 7.2.1.
  [[nodiscard]] HG_INLINE Node chain_start(const SecretPrf& secret, unsigned chain_index) const {
    return secret.template digest<node_words>(concat(chain_address(chain_index), Words<Word, 2>{}));
  }

  // RFC 8391, 3.1.2, from the secret to the chain's end. Nine tenths of the work is in this loop.
  [[nodiscard]] HG_INLINE Node chain(unsigned chain_index, const Node& secret) const {
    const auto prf = prf_.absorb(chain_address(chain_index)).hoisted();
    const auto f = start(f_prefix).hoisted();
    Node value = secret;
    HG_KEEP_LOOP
    for (unsigned step = 0; step < chain_steps; ++step) {
      const Node key = prf.template digest<node_words>(words(splat<Word>(step), splat<Word>(0)));
      const Node mask = prf.template digest<node_words>(words(splat<Word>(step), splat<Word>(1)));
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
    return start(h_prefix).template digest<node_words>(concat(key, concat(masked_left, masked_right)));
  }

  [[nodiscard]] HG_INLINE Node l_tree_node(unsigned child_level, unsigned slot, const Node& left,
                                           const Node& right) const {
    return rand_hash(words(splat<Word>(l_tree_type), index_, splat<Word>(child_level), splat<Word>(slot)),
                     left, right);
  }

  // RFC 8391, 4.1.5, depth first: each chain's end climbs as far as it can, so that only one node a
  // level waits for its sibling. The last end climbs to the top.
  [[nodiscard]] HG_INLINE Node l_tree(const SecretPrf& secret) const {
    Node waiting[fold_rounds];
    Node node{};
    HG_KEEP_LOOP
    for (unsigned chain_index = 0; chain_index < chains; ++chain_index) {
      node = chain(chain_index, chain_start(secret, chain_index));
      HG_KEEP_LOOP
      for (unsigned level = 0; level < fold_rounds; ++level) {
        const unsigned slot = chain_index >> level;
        if (slot % 2 == 1) {
          node = l_tree_node(level, slot / 2, waiting[level], node);
        } else if (chain_index + 1 < chains) {
          waiting[level] = node;
          break;
        }
      }
    }
    return node;
  }

  Prf prf_;  // keyed with the public seed, up to the end of the tree address
  Word index_;
};

}  // namespace hashgrove::kernels
