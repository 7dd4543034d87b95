// Lyra2 in plain integers.
#include "kernels/lyra2/phases.hpp"

namespace hashgrove::kernels {
namespace {

struct PlainQuad {
  std::uint64_t at[4];

  HG_INLINE static PlainQuad of(const auto& word_at) {
    return {{word_at(0U), word_at(1U), word_at(2U), word_at(3U)}};
  }

  HG_INLINE PlainQuad operator+(const PlainQuad& y) const {
    return of([&](unsigned i) { return at[i] + y.at[i]; });
  }
  HG_INLINE PlainQuad operator^(const PlainQuad& y) const {
    return of([&](unsigned i) { return at[i] ^ y.at[i]; });
  }

  template <unsigned I>
  [[nodiscard]] HG_INLINE std::uint64_t word() const {
    return at[I];
  }

  template <unsigned Bits>
  [[nodiscard]] HG_INLINE PlainQuad rotated() const {
    return of([&](unsigned i) { return std::rotr(at[i], Bits); });
  }

  template <unsigned Count>
  [[nodiscard]] HG_INLINE PlainQuad turned() const {
    return of([&](unsigned i) { return at[(i + Count) % 4]; });
  }

  HG_INLINE static PlainQuad low_products(const PlainQuad& x, const PlainQuad& y) {
    return of([&](unsigned i) { return (x.at[i] & UINT32_MAX) * (y.at[i] & UINT32_MAX); });
  }

  HG_INLINE static PlainQuad straddling(const PlainQuad& x, const PlainQuad& y) {
    return {{x.at[2], x.at[3], y.at[0], y.at[1]}};
  }
};

}  // namespace

Lyra2Kernel portable_lyra2() { return lyra2_on<PlainQuad>; }

}  // namespace hashgrove::kernels
