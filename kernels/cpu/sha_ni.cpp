// Four interleaved streams on the SHA extensions.
#include <cstdint>

#include "kernels/cpu/instantiate.hpp"
#include "kernels/cpu/sha_ni_core.hpp"

namespace hashgrove::kernels {
namespace {

struct ShaNi {
  using Word = std::uint32_t __attribute__((vector_size(16)));
  using Sha256 = ShaNiCore<ShaNi>;
};

}  // namespace

LaneKernels sha_ni_kernels(TreeKind kind) { return instantiate<ShaNi>(kind); }

}  // namespace hashgrove::kernels
