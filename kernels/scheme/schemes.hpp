// The one list of schemes. Back ends reach a scheme only through with_scheme().
//
// A scheme has these static members. Those with `tasks` take one NodeTask for each of its `lanes`.
//
//   id, lanes, node_bytes
//   hash, node_hash                  that of the chains, and that of the nodes above them
//   makes(kind), leaf_work(kind)
//   leaf(kind, tasks)                writes leaf `index`; for FORS, node `index` of `level`, from the secrets
//   parent(tasks, level)             writes node `index` of `level` from the two nodes at `input`
//
// and, for signatures and for a back end that spreads one leaf over many threads, the same leaf in pieces:
//
//   chains(kind)
//   advance(kind, tasks)             takes chain `slot` of leaf `index` through its steps (TaskLanes::walk)
//   fold_rounds                      the chain ends become the leaf in this many rounds
//
// If that is 0, the end of the only chain is the leaf. Otherwise it also has:
//
//   chain_end(kind, tasks, chain)    writes the end of one chain of leaf `index`, as fast as leaf() does
//   fold_width(rounds)               how many nodes are left after one round or more; at last 1
//   fold(kind, tasks, round)         writes node `slot` of those; `input` holds all that enter the round
#pragma once

#include <type_traits>

#include "kernels/hash/sha256.hpp"
#include "kernels/hash/sha512.hpp"
#include "kernels/hash/shake.hpp"
#include "kernels/scheme/fors.hpp"
#include "kernels/scheme/lms.hpp"
#include "kernels/scheme/slh_dsa.hpp"
#include "kernels/scheme/xmss.hpp"
#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

template <class... Schemes>
struct SchemeList {
  template <class Visit>
  static void visit_maker(TreeKind kind, const Visit& visit) {
    ((Schemes::makes(kind) ? visit(std::type_identity<Schemes>{}) : void()), ...);
  }
};

/// Calls visit(std::type_identity<Scheme>{}) with the scheme that makes `kind`, if there is one.
template <class Target, class Visit>
void with_scheme(TreeKind kind, const Visit& visit) {
  using S256 = Sha256<Target>;
  using S512 = Sha512<Target>;
  using Shake128 = Shake<Target, 128>;
  using Shake256 = Shake<Target, 256>;
  // clang-format off
  SchemeList<
      Xmss<S256, 32>, Xmss<S256, 24>, Xmss<S512, 64>,
      Xmss<Shake128, 32>, Xmss<Shake256, 64>, Xmss<Shake256, 32>, Xmss<Shake256, 24>,
      Lms<S256, 32>, Lms<S256, 24>, Lms<Shake256, 32>, Lms<Shake256, 24>,
      SlhDsa<S256, 16>, SlhDsa<S256, 24, S512>, SlhDsa<S256, 32, S512>,
      SlhDsa<Shake256, 16>, SlhDsa<Shake256, 24>, SlhDsa<Shake256, 32>,
      Fors<S256, 16>, Fors<S256, 24, S512>, Fors<S256, 32, S512>,
      Fors<Shake256, 16>, Fors<Shake256, 24>, Fors<Shake256, 32>
  >::visit_maker(kind, visit);
  // clang-format on
}

}  // namespace hashgrove::kernels
