// Nearly all the time goes here. The loops over lanes are written for the compiler to vectorise.
#include "tests/simulator/steps.hpp"

namespace hashgrove::simulator {
namespace {

using Word = std::uint32_t;

[[gnu::always_inline]] inline Word choose(Word where, Word set, Word clear) {
  return (where & set) | (~where & clear);
}

[[gnu::always_inline]] inline Word look_up(unsigned table, Word a, Word b, Word c) {
  const auto entry = [table](unsigned number) { return Word{0} - (table >> number & 1); };
  return choose(a, choose(b, choose(c, entry(7), entry(6)), choose(c, entry(5), entry(4))),
                choose(b, choose(c, entry(3), entry(2)), choose(c, entry(1), entry(0))));
}

[[gnu::always_inline]] inline Word carries(Word a, Word b, Word c) {
  return static_cast<Word>(a + b < a) + static_cast<Word>(a + b + c < c);
}

/// `active` has all bits set in the lanes that take part.
[[gnu::always_inline]] inline void run_step(const Step& step, Registers& registers, const Row& active) {
  Row* const file = registers.data();
  const auto each_lane = [&](const auto& result) __attribute__((always_inline)) {
    Word* const to = file[step.to].data();
    const Word* const a = file[step.a].data();
    const Word* const b = file[step.b].data();
    const Word* const c = file[step.c].data();
#pragma omp simd
    for (unsigned lane = 0; lane < warp_size; ++lane)
      to[lane] = choose(active.data()[lane], result(a[lane], b[lane], c[lane]), to[lane]);
  };
  const unsigned parameter = step.parameter;
  file[rows::immediate].fill(Word{step.immediate});
  switch (step.operation) {
    case Operation::add:
      each_lane([](Word a, Word b, Word c) { return a + b + c; });
      break;
    case Operation::carries_once:
      each_lane([](Word a, Word b, Word c) { return (carries(a, b, c) + 1) / 2; });
      break;
    case Operation::carries_twice:
      each_lane([](Word a, Word b, Word c) { return carries(a, b, c) / 2; });
      break;
    case Operation::multiply_add:
      each_lane([](Word a, Word b, Word c) { return a * b + c; });
      break;
    case Operation::multiply_high:
      each_lane([](Word a, Word b, Word /*c*/) { return static_cast<Word>(std::uint64_t{a} * b >> 32); });
      break;
    case Operation::funnel:
      each_lane([=](Word a, Word b, Word /*c*/) { return a << parameter | b >> (32 - parameter); });
      break;
    case Operation::xor_of_three:
      each_lane([](Word a, Word b, Word c) { return a ^ b ^ c; });
      break;
    case Operation::logic:
      each_lane([=](Word a, Word b, Word c) { return look_up(parameter, a, b, c); });
      break;
    case Operation::function:
      each_lane([&](Word a, Word b, Word c) { return step.function(a, b, c, parameter); });
      break;
  }
}

#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
void run_on_widest_vectors(std::span<const Step> steps, Registers& registers, LaneMask lanes) {
  Row active;
  for (unsigned lane = 0; lane < warp_size; ++lane) active[lane] = Word{0} - (lanes >> lane & 1);
  for (const Step& step : steps) run_step(step, registers, active);
}

}  // namespace

void run_steps(std::span<const Step> steps, Registers& registers, LaneMask lanes) {
  run_on_widest_vectors(steps, registers, lanes);
}

}  // namespace hashgrove::simulator
