// Four lanes, in whatever the compiler's baseline instruction set offers.
#include <cstdint>

#include "kernels/cpu/instantiate.hpp"
#include "kernels/hash/sha256_core.hpp"

namespace hashgrove::kernels {
namespace {

struct Portable {
  using Word = std::uint32_t __attribute__((vector_size(16)));
  using Sha256 = Sha256Core<Portable>;
};

}  // namespace

LaneKernels portable_kernels(TreeKind kind) { return instantiate<Portable>(kind); }

}  // namespace hashgrove::kernels
