// What SLH-DSA's hypertree and FORS share: addresses, and hashes keyed with PK.seed (FIPS 205, 4.2 and 11).
#pragma once

#include <cstdint>

#include "kernels/attributes.hpp"
#include "kernels/hash/hash.hpp"
#include "kernels/scheme/task_lanes.hpp"

namespace hashgrove::kernels {

enum class SlhDsaAddressType : std::uint8_t {
  wots_hash = 0,
  wots_pk = 1,
  tree = 2,
  fors_tree = 3,
  wots_prf = 5,
  fors_prf = 6,
};

/// For one tree in each lane.
template <class ChainFunction, unsigned N>
class SlhDsaHashing {
  using Word = ChainFunction::Word;
  using Tasks = TaskLanes<ChainFunction>;

  // With SHA-2, PK.seed is padded to a whole block, and the address is compressed.
  static constexpr bool sha2 = ChainFunction::id == HashId::sha256;
  template <class Function>
  static constexpr unsigned seed_words = sha2 ? Function::block_words : N / 4;

 public:
  static constexpr unsigned address_bytes = sha2 ? 22 : 32;
  using Address = Message<Word, address_bytes>;
  template <class Function>
  using Seeded = Hash<Function, seed_words<Function>>;

  /// The work of hashing that many nodes.
  template <class Function>
  static constexpr unsigned work_on(unsigned nodes) {
    return hash_work<Function>(4 * seed_words<Function> + address_bytes + nodes * N,
                               4 * seed_words<Function>);
  }

  template <class Function>
  HG_INLINE static Seeded<Function> seeded(Tasks tasks) {
    return Hash<Function>::start().absorb(
        concat(tasks.template public_seed<N / 4>(), Words<Word, seed_words<Function> - N / 4>{}));
  }

  HG_INLINE explicit SlhDsaHashing(Tasks tasks) : layer_(tasks.layer()), tree_(tasks.tree()) {}

  // FIPS 205, figures 2 and 18.
  [[nodiscard]] HG_INLINE Address address(SlhDsaAddressType type, const Word& key_pair,
                                          const Word& chain_or_height, const Word& step_or_index) const {
    const auto code = static_cast<std::uint32_t>(type);
    const auto within_tree = words(key_pair, chain_or_height, step_or_index);
    if constexpr (sha2) {
      Message<Word, 10> head{concat(Message<Word, 1>{words(layer_ << 24)}, tree_).words};
      head.words.at[2] |= code << 16;
      return concat(head, within_tree);
    } else {
      return {concat(words(layer_, Word{}, tree_.at[0], tree_.at[1], splat<Word>(code)), within_tree)};
    }
  }

 private:
  Word layer_;
  Words<Word, 2> tree_;
};

}  // namespace hashgrove::kernels
