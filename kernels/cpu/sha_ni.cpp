// Four interleaved streams on the SHA extensions. They help SHA-256 alone, so chains on any other hash get
// the portable kernels.
#include "kernels/cpu/instantiate.hpp"
#include "kernels/cpu/sha_ni_core.hpp"

namespace hashgrove::kernels {
namespace {

struct ShaNi : VectorTarget<ShaNi, 16> {
  using Sha256Core = ShaNiCore<ShaNi>;
};

}  // namespace

LaneKernels sha_ni_kernels(TreeKind kind) {
  const LaneKernels own = instantiate<ShaNi, true>(kind);
  return own.leaf != nullptr ? own : portable_kernels(kind);
}

}  // namespace hashgrove::kernels
