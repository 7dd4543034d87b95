// The AVX-512 back end's templates, compiled for the baseline instruction set, so that machines without
// AVX-512 test sixteen lanes too.
#include "tests/kernels/sixteen_lanes.hpp"

#include "kernels/cpu/instantiate.hpp"
#include "kernels/hash/sha256_core.hpp"

namespace hashgrove::testing {
namespace {

struct SixteenLanes {
  using Word = std::uint32_t __attribute__((vector_size(64)));
  using Sha256 = kernels::Sha256Core<SixteenLanes>;
};

}  // namespace

kernels::LaneKernels sixteen_lane_kernels(TreeKind kind) { return kernels::instantiate<SixteenLanes>(kind); }

}  // namespace hashgrove::testing
