// Keccak-p[1600, 24] in the four steps that ARM's SHA-3 instructions take, with Keccak's interface.
//
// `Steps` gives them, for two states at once:
//
//   xor_of_three(x, y, z)
//   xor_with_rotated(x, y)     x ^ rotl(y, 1)
//   rotated_xor<Count>(x, y)   rotl(x ^ y, Count), where Count is not 0
//   chi(x, y, z)               x ^ (~y & z)
#pragma once

#include <utility>

#include "kernels/hash/shake.hpp"

namespace hashgrove::kernels {

template <class Target, class Steps>
struct ArmKeccak {
  using Long = Target::Long;
  using State = Words<Long, 25>;

  HG_OUTLINE static void permute(State& state) {
    State working = state;  // Its own copy can stay in the 32 registers.
    HG_KEEP_LOOP
    for (const std::uint64_t constant : keccak_round_constants) {
      working = round(working, std::make_integer_sequence<unsigned, 25>());
      working.at[0] ^= constant;
    }
    state = working;
  }

 private:
  template <unsigned... Lane>
  HG_INLINE static State round(const State& in, std::integer_sequence<unsigned, Lane...> /*lanes*/) {
    Long parity[5];
    HG_UNROLL
    for (unsigned x = 0; x < 5; ++x)
      parity[x] = Steps::xor_of_three(Steps::xor_of_three(in.at[x], in.at[x + 5], in.at[x + 10]),
                                      in.at[x + 15], in.at[x + 20]);
    Long theta[5];
    HG_UNROLL
    for (unsigned x = 0; x < 5; ++x)
      theta[x] = Steps::xor_with_rotated(parity[(x + 4) % 5], parity[(x + 1) % 5]);
    const Long moved[25] = {before_chi<Lane % 5, Lane / 5>(in, theta)...};
    return {{Steps::chi(moved[Lane], moved[Lane - Lane % 5 + (Lane + 1) % 5],
                        moved[Lane - Lane % 5 + (Lane + 2) % 5])...}};
  }

  /// Lane (X, Y) after theta, rho and pi.
  template <unsigned X, unsigned Y>
  HG_INLINE static Long before_chi(const State& in, const Long (&theta)[5]) {
    constexpr unsigned from = (X + 3 * Y) % 5 + 5 * X;
    if constexpr (from == 0) {
      return in.at[0] ^ theta[0];
    } else {
      return Steps::template rotated_xor<keccak_rotation(from)>(in.at[from], theta[from % 5]);
    }
  }
};

}  // namespace hashgrove::kernels
