#pragma once

#include "kernels/cpu/lane_kernels.hpp"

namespace hashgrove::testing {

kernels::LaneKernels sixteen_lane_kernels(TreeKind kind);
kernels::LaneKernels twice_sixteen_lane_kernels(TreeKind kind);

}  // namespace hashgrove::testing
