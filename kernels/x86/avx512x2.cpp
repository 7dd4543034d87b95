// AVX-512F with two vectors interleaved: 32 lanes for leaves on SHA-256. All else is avx512.cpp's.
#include "kernels/cpu/instantiate.hpp"
#include "kernels/cpu/vector_pair.hpp"
#include "kernels/x86/lanes.hpp"

namespace hashgrove::kernels {
namespace {

struct Avx512x2 : PairTarget<Avx512x2, 64> {};

}  // namespace

LaneKernels avx512x2_kernels(TreeKind kind) {
  return with_sha256_leaves<Avx512x2>(kind, avx512_kernels(kind));
}

}  // namespace hashgrove::kernels
