// AVX2: eight lanes of SHA-256, and four at a time of SHA-512 and Keccak.
#include "kernels/cpu/instantiate.hpp"
#include "kernels/x86/lanes.hpp"

namespace hashgrove::kernels {
namespace {

struct Avx2 : VectorTarget<Avx2, 32> {};

}  // namespace

LaneKernels avx2_kernels(TreeKind kind) { return instantiate<Avx2>(kind); }

}  // namespace hashgrove::kernels
