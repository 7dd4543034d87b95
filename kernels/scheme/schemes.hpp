// The one list of schemes. Back ends reach a scheme only through with_scheme().
//
// A scheme has these static members. Each function takes one NodeTask for each of its `lanes`.
//
//   lanes, node_bytes
//   leaf(tasks)                writes leaf `index`
//   parent(tasks, level)       writes node `index` of `level` from the two nodes at `input`
//
// and, for a back end that spreads one leaf over many threads, the same leaf in pieces:
//
//   chains
//   chain_end(tasks, chain)    writes the end of one chain of leaf `index`
//   fold_rounds                the chain ends become the leaf in this many rounds
//   fold_width(round)          how many nodes enter a round: `chains` at first, and at last 1
//   fold(tasks, round, slot)   writes one node of the next round; `input` holds all of this one's
#pragma once

#include <type_traits>

#include "kernels/hash/sha256.hpp"
#include "kernels/scheme/xmss.hpp"
#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

/// Calls visit(std::type_identity<Scheme>{}) with the scheme for `kind`, built on Target's hash cores.
template <class Target, class Visit>
auto with_scheme(TreeKind kind, const Visit& visit) {
  using Sha2 = Sha256<typename Target::Sha256>;
  switch (kind) {
    case TreeKind::xmss_sha2_256:
      return visit(std::type_identity<Xmss<Sha2, 32>>{});
    case TreeKind::xmss_sha2_192:
      return visit(std::type_identity<Xmss<Sha2, 24>>{});
  }
  __builtin_trap();
}

}  // namespace hashgrove::kernels
