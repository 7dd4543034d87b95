// The AVX-512 back ends' templates, compiled for the baseline instruction set, so that machines without
// AVX-512 test sixteen lanes too.
#include "tests/kernels/sixteen_lanes.hpp"

#include "kernels/cpu/instantiate.hpp"
#include "kernels/cpu/vector_pair.hpp"

namespace hashgrove::testing {
namespace {

struct SixteenLanes : kernels::VectorTarget<SixteenLanes, 64> {};
struct TwiceSixteenLanes : kernels::PairTarget<TwiceSixteenLanes, 64> {};

}  // namespace

kernels::LaneKernels sixteen_lane_kernels(TreeKind kind) { return kernels::instantiate<SixteenLanes>(kind); }

kernels::LaneKernels twice_sixteen_lane_kernels(TreeKind kind) {
  return kernels::with_sha256_leaves<TwiceSixteenLanes>(kind, sixteen_lane_kernels(kind));
}

}  // namespace hashgrove::testing
