// The AVX-512 back end's templates, compiled for the baseline instruction set, so that machines without
// AVX-512 test sixteen lanes too.
#include "tests/kernels/sixteen_lanes.hpp"

#include "kernels/cpu/instantiate.hpp"

namespace hashgrove::testing {
namespace {

struct SixteenLanes : kernels::VectorTarget<SixteenLanes, 64> {};

}  // namespace

kernels::LaneKernels sixteen_lane_kernels(TreeKind kind) { return kernels::instantiate<SixteenLanes>(kind); }

}  // namespace hashgrove::testing
