// Lyra2 on NEON, with two vectors to a row of the state.
#include "kernels/arm/lanes.hpp"
#include "kernels/arm/neon.hpp"
#include "kernels/lyra2/phases.hpp"

namespace hashgrove::kernels {
namespace {

struct NeonQuad {
  uint64x2_t low;
  uint64x2_t high;

  HG_INLINE NeonQuad operator+(const NeonQuad& y) const { return {low + y.low, high + y.high}; }
  HG_INLINE NeonQuad operator^(const NeonQuad& y) const { return {low ^ y.low, high ^ y.high}; }

  template <unsigned I>
  [[nodiscard]] HG_INLINE std::uint64_t word() const {
    return (I < 2 ? low : high)[I % 2];
  }

  template <unsigned Bits>
  [[nodiscard]] HG_INLINE NeonQuad rotated() const {
    return {NeonAdder::rotate_right<Bits>(low), NeonAdder::rotate_right<Bits>(high)};
  }

  template <unsigned Count>
  [[nodiscard]] HG_INLINE NeonQuad turned() const {
    const NeonQuad even = Count >= 2 ? NeonQuad{high, low} : *this;
    return Count % 2 == 0 ? even
                          : NeonQuad{vextq_u64(even.low, even.high, 1), vextq_u64(even.high, even.low, 1)};
  }

  HG_INLINE static NeonQuad low_products(const NeonQuad& x, const NeonQuad& y) {
    return {vmull_u32(vmovn_u64(x.low), vmovn_u64(y.low)), vmull_u32(vmovn_u64(x.high), vmovn_u64(y.high))};
  }

  HG_INLINE static NeonQuad straddling(const NeonQuad& x, const NeonQuad& y) { return {x.high, y.low}; }
};

}  // namespace

Lyra2Kernel neon_lyra2() { return lyra2_on<NeonQuad>; }

}  // namespace hashgrove::kernels
