// Eight lanes of AVX2.
#include <cstdint>

#include "kernels/cpu/instantiate.hpp"
#include "kernels/hash/sha256_core.hpp"

namespace hashgrove::kernels {
namespace {

struct Avx2 {
  using Word = std::uint32_t __attribute__((vector_size(32)));
  using Sha256 = Sha256Core<Avx2>;
};

}  // namespace

LaneKernels avx2_kernels(TreeKind kind) { return instantiate<Avx2>(kind); }

}  // namespace hashgrove::kernels
