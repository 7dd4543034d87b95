// Compiles the schemes for one instruction set.
#pragma once

#include <type_traits>

#include "kernels/cpu/lane_kernels.hpp"
#include "kernels/hash/target.hpp"
#include "kernels/scheme/schemes.hpp"

namespace hashgrove::kernels {

/// What Scheme::leaf_with needs.
template <class Scheme, class Target>
struct SharedSchedules {
  using Word = Target::Word;
  static constexpr bool has_leaf = true;

  Target::Schedules& table;
  unsigned mirror;

  template <class Expand>
  HG_INLINE void prepare(unsigned count, const Expand& expand) const {
    static_assert(Scheme::most_schedules <= 32 && 32 % Scheme::lanes == 0);
    HG_KEEP_LOOP
    for (unsigned first = 0; first < count; first += Scheme::lanes) {
      expand([&](unsigned lane) { return first + (lane ^ mirror); },
             [&](unsigned place, const Word& word) { table.put(first, place, word); });
    }
  }

  [[nodiscard]] HG_INLINE Word at(unsigned number, unsigned round) const {
    return table.at(number ^ mirror, round);
  }

  static void make_leaves(const NodeTask* tasks, bool mirrored) {
    typename Target::Schedules table;
    Scheme::leaf_with(tasks, SharedSchedules{table, mirrored ? Scheme::lanes - 1 : 0});
  }
};

template <class Scheme, class Target>
LeafKernels leaf_kernels() {
  static_assert(Scheme::lanes <= LaneKernels::max_lanes);
  LeafKernels found{Scheme::lanes, &Scheme::leaf, nullptr};
  if constexpr (requires { requires Scheme::shares_schedules && Target::inlines_sha256; })
    found.make_abreast = &SharedSchedules<Scheme, Target>::make_leaves;
  return found;
}

/// All but the leaves and the chains.
template <class Scheme>
LaneKernels node_kernels() {
  LaneKernels found{{}, Scheme::lanes, &Scheme::parent, nullptr, Scheme::fold_rounds, nullptr, nullptr};
  if constexpr (Scheme::fold_rounds > 0) {
    found.fold_width = &Scheme::fold_width;
    found.fold = &Scheme::fold;
  }
  return found;
}

template <class Scheme, class Target>
LaneKernels all_kernels() {
  LaneKernels found = node_kernels<Scheme>();
  found.leaves = leaf_kernels<Scheme, Target>();
  found.advance = &Scheme::advance;
  return found;
}

/// Declare `Target` in an unnamed namespace. All code built on it then has internal linkage, and the
/// linker cannot hand a copy with newer instructions to an older CPU.
/// With `OnlySha256`, the kernels of a kind whose chains use another hash are null.
template <class Target, bool OnlySha256 = false>
LaneKernels instantiate(TreeKind kind) {
  LaneKernels found{};
  with_scheme<Target>(kind, [&]<class Scheme>(std::type_identity<Scheme>) {
    if constexpr (!OnlySha256 || Scheme::hash == HashId::sha256) found = all_kernels<Scheme, Target>();
  });
  return found;
}

/// `others`, but with leaves from `Target` where the chains are on SHA-256.
template <class Target>
LaneKernels with_sha256_leaves(TreeKind kind, LaneKernels others) {
  with_scheme<Target>(kind, [&]<class Scheme>(std::type_identity<Scheme>) {
    if constexpr (Scheme::hash == HashId::sha256) others.leaves = leaf_kernels<Scheme, Target>();
  });
  return others;
}

}  // namespace hashgrove::kernels
