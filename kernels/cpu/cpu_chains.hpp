// Chains of unequal lengths, L-trees and paths across an instruction set's lanes, on the calling thread.
#pragma once

#include <memory>

#include "kernels/chain_backend.hpp"
#include "kernels/cpu/lane_kernels.hpp"

namespace hashgrove::kernels {

std::unique_ptr<ChainBackend> make_cpu_chains(KernelTable kernels);

/// The kernels that this CPU gets through one signature soonest with. Much of a signature is one hash after
/// another, so that is the SHA extensions where they apply, and otherwise the widest vector.
LaneKernels low_latency_kernels(TreeKind kind);

}  // namespace hashgrove::kernels
