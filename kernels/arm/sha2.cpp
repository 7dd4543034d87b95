// Four streams on ARMv8's SHA-2 instructions. They help SHA-256 alone, so chains on any other hash get the
// portable kernels.
#include "kernels/arm/lanes.hpp"
#include "kernels/arm/neon.hpp"
#include "kernels/arm/sha256_unit.hpp"
#include "kernels/cpu/instantiate.hpp"

namespace hashgrove::kernels {
namespace {

struct ArmSha2 : VectorTarget<ArmSha2, 16> {
  using Sha256Core = StreamCore<ArmSha2, ArmSha256Unit<ArmSha2>>;
  using Schedules = Sha256Core::Schedules;
  using Sha512Core = kernels::Sha512Core<ArmSha2, NeonAdder>;
};

}  // namespace

LaneKernels arm_sha2_kernels(TreeKind kind) {
  const LaneKernels own = instantiate<ArmSha2, true>(kind);
  return own.leaves.make != nullptr ? own : portable_kernels(kind);
}

}  // namespace hashgrove::kernels
