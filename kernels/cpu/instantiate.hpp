// Compiles every scheme for one instruction set.
#pragma once

#include <type_traits>

#include "kernels/cpu/lane_kernels.hpp"
#include "kernels/scheme/schemes.hpp"

namespace hashgrove::kernels {

/// Declare `Target` in an unnamed namespace. All code built on it then has internal linkage, and the
/// linker cannot hand a copy with newer instructions to an older CPU.
template <class Target>
LaneKernels instantiate(TreeKind kind) {
  return with_scheme<Target>(kind, []<class Scheme>(std::type_identity<Scheme>) {
    static_assert(Scheme::lanes <= LaneKernels::max_lanes);
    return LaneKernels{Scheme::lanes, &Scheme::leaf, &Scheme::parent};
  });
}

}  // namespace hashgrove::kernels
