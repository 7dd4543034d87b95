// NEON: four lanes of SHA-256, and two at a time of SHA-512 and Keccak.
#include "kernels/arm/neon.hpp"

#include "kernels/arm/keccak.hpp"
#include "kernels/arm/lanes.hpp"
#include "kernels/cpu/instantiate.hpp"

namespace hashgrove::kernels {
namespace {

struct NeonSteps {
  using Long = uint64x2_t;

  HG_INLINE static Long xor_of_three(Long x, Long y, Long z) { return x ^ y ^ z; }
  HG_INLINE static Long xor_with_rotated(Long x, Long y) { return x ^ NeonAdder::rotate_right<63>(y); }
  template <unsigned Count>
  HG_INLINE static Long rotated_xor(Long x, Long y) {
    return NeonAdder::rotate_right<64 - Count>(x ^ y);
  }
  HG_INLINE static Long chi(Long x, Long y, Long z) { return x ^ (~y & z); }
};

struct Neon : VectorTarget<Neon, 16> {
  using Sha256Core = kernels::Sha256Core<Neon, NeonAdder>;
  using Sha512Core = kernels::Sha512Core<Neon, NeonAdder>;
  using Keccak = ArmKeccak<Neon, NeonSteps>;
};

}  // namespace

LaneKernels neon_kernels(TreeKind kind) { return instantiate<Neon>(kind); }

}  // namespace hashgrove::kernels
