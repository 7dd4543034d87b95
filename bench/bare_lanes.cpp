// Compiled once for each vector instruction set, with BARE_FUNCTION, BARE_TARGET and BARE_BYTES defined.
#include "bench/bare_hash.hpp"
#include "kernels/cpu/vector_pair.hpp"

namespace hashgrove::bench {
namespace {

struct Target : kernels::BARE_TARGET<Target, BARE_BYTES> {};

}  // namespace

std::uint64_t BARE_FUNCTION(std::uint64_t rounds) {
  using Core = Target::Sha256Core;
  Core::State state = Core::initial();
  Core::Block block{};  // NOLINT(misc-const-correctness): the asm may write it
  for (std::uint64_t i = 0; i < rounds; ++i) {
    asm volatile("" : "+m"(state), "+m"(block));  // The compiler may assume nothing about either.
    state = Core::add(state, Core::rounds<0, 64>(state, block));
  }
  return rounds * kernels::lane_count<Target::Word>;
}

}  // namespace hashgrove::bench
