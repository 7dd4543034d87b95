// Vectors of 128 bits, in whatever the compiler's baseline instruction set offers.
#include "kernels/cpu/instantiate.hpp"

namespace hashgrove::kernels {
namespace {

struct Portable : VectorTarget<Portable, 16> {};

}  // namespace

LaneKernels portable_kernels(TreeKind kind) { return instantiate<Portable>(kind); }

}  // namespace hashgrove::kernels
