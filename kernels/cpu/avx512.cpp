// Sixteen lanes of AVX-512F. The compiler finds the rotates and the three-input logic.
#include <cstdint>

#include "kernels/cpu/instantiate.hpp"
#include "kernels/hash/sha256_core.hpp"

namespace hashgrove::kernels {
namespace {

struct Avx512 {
  using Word = std::uint32_t __attribute__((vector_size(64)));
  using Sha256 = Sha256Core<Avx512>;
};

}  // namespace

LaneKernels avx512_kernels(TreeKind kind) { return instantiate<Avx512>(kind); }

}  // namespace hashgrove::kernels
