// Compiles the schemes for one instruction set.
#pragma once

#include <type_traits>

#include "kernels/cpu/lane_kernels.hpp"
#include "kernels/hash/target.hpp"
#include "kernels/scheme/schemes.hpp"

namespace hashgrove::kernels {

/// Declare `Target` in an unnamed namespace. All code built on it then has internal linkage, and the
/// linker cannot hand a copy with newer instructions to an older CPU.
/// With `OnlySha256`, the kernels of a kind whose chains use another hash are null.
template <class Target, bool OnlySha256 = false>
LaneKernels instantiate(TreeKind kind) {
  LaneKernels found{};
  with_scheme<Target>(kind, [&]<class Scheme>(std::type_identity<Scheme>) {
    static_assert(Scheme::lanes <= LaneKernels::max_lanes);
    if constexpr (!OnlySha256 || Scheme::hash == HashId::sha256) {
      found = {Scheme::lanes,       &Scheme::leaf, &Scheme::parent, &Scheme::advance,
               Scheme::fold_rounds, nullptr,       nullptr};
      if constexpr (Scheme::fold_rounds > 0) {
        found.fold_width = &Scheme::fold_width;
        found.fold = &Scheme::fold;
      }
    }
  });
  return found;
}

}  // namespace hashgrove::kernels
