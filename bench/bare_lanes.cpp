// Compiled once for each vector instruction set, with BARE_FUNCTION and BARE_LANES defined.
#include "bench/bare_hash.hpp"
#include "kernels/hash/sha256_core.hpp"

namespace hashgrove::bench {
namespace {

struct Target {
  using Word = std::uint32_t __attribute__((vector_size(4 * BARE_LANES)));
};

}  // namespace

std::uint64_t BARE_FUNCTION(std::uint64_t rounds) {
  using Core = kernels::Sha256Core<Target>;
  Core::State state = Core::initial();
  Core::Block block{};  // NOLINT(misc-const-correctness): the asm may write it
  for (std::uint64_t i = 0; i < rounds; ++i) {
    asm volatile("" : "+m"(state), "+m"(block));  // The compiler may assume nothing about either.
    state = Core::add(state, Core::rounds<0, 64>(state, block));
  }
  return rounds * BARE_LANES;
}

}  // namespace hashgrove::bench
