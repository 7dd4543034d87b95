// AVX-512F: sixteen lanes of SHA-256, and eight at a time of SHA-512 and Keccak. The compiler finds the
// rotates and the three-input logic.
#include "kernels/cpu/instantiate.hpp"
#include "kernels/x86/lanes.hpp"

namespace hashgrove::kernels {
namespace {

struct Avx512 : VectorTarget<Avx512, 64> {};

}  // namespace

LaneKernels avx512_kernels(TreeKind kind) { return instantiate<Avx512>(kind); }

}  // namespace hashgrove::kernels
