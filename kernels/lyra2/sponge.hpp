// Lyra2's sponge: BLAKE2b's round without a message, over any vector of four 64-bit words. A `Quad` has:
//
//   + and ^                  word by word
//   word<I>()
//   rotated<Bits>()          each word, to the right
//   turned<Count>()          word i is the old word (i + Count) % 4
//   low_products(x, y)       of the words' low halves, 64 bits wide
//   straddling(x, y)         x's last two words, and then y's first two
//
// Each Quad is private to one translation unit, and so is all code that is built on it.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "kernels/attributes.hpp"
#include "kernels/lyra2/lyra2.hpp"

namespace hashgrove::kernels {

static_assert(std::endian::native == std::endian::little);

/// Twelve words: one entry of the matrix, or the part of the state that meets it.
template <class Quad>
struct Cell {
  Quad first;
  Quad second;
  Quad third;

  HG_INLINE Cell operator+(const Cell& y) const {
    return {first + y.first, second + y.second, third + y.third};
  }
  HG_INLINE Cell operator^(const Cell& y) const {
    return {first ^ y.first, second ^ y.second, third ^ y.third};
  }
  HG_INLINE void operator^=(const Cell& y) { *this = *this ^ y; }

  /// By 128 bits, whatever the width of the vectors: a turn by that width would make the paths disagree.
  [[nodiscard]] HG_INLINE Cell turned() const {
    return {Quad::straddling(first, second), Quad::straddling(second, third), Quad::straddling(third, first)};
  }
};

template <class Quad, Lyra2Sponge Kind>
class Sponge {
 public:
  static constexpr std::size_t block_bytes = 2 * sizeof(Quad);

  [[nodiscard]] HG_INLINE Cell<Quad> front() const { return {a_, b_, c_}; }

  /// Word `I` of the state, below 8.
  template <unsigned I>
  [[nodiscard]] HG_INLINE std::uint64_t word() const {
    return (I < 4 ? a_ : b_).template word<I % 4>();
  }

  /// Takes in a cell with a single round, and returns the new front.
  HG_INLINE Cell<Quad> feed(const Cell<Quad>& cell) {
    add_to_front(cell);
    round();
    return front();
  }

  HG_INLINE void absorb(const Cell<Quad>& cell) {
    add_to_front(cell);
    permute();
  }

  HG_INLINE void absorb_block(const std::uint8_t* block) {
    Cell<Quad> cell{};
    std::memcpy(&cell, block, block_bytes);
    absorb(cell);
  }

  HG_INLINE void permute() {
    HG_KEEP_LOOP
    for (int count = 0; count < 12; ++count) round();
  }

  // The diagonals are lined up around b, which is ready last, so that no turn delays the next step.
  HG_INLINE void round() {
    mix();
    a_ = a_.template turned<3>();
    c_ = c_.template turned<1>();
    d_ = d_.template turned<2>();
    mix();
    a_ = a_.template turned<1>();
    c_ = c_.template turned<3>();
    d_ = d_.template turned<2>();
  }

 private:
  HG_INLINE static Quad quad(std::uint64_t w0, std::uint64_t w1, std::uint64_t w2, std::uint64_t w3) {
    return __builtin_bit_cast(Quad, std::array{w0, w1, w2, w3});
  }

  HG_INLINE static Quad combine(const Quad& x, const Quad& y) {
    if constexpr (Kind == Lyra2Sponge::blamka) {
      const Quad products = Quad::low_products(x, y);
      return (x + y) + (products + products);
    } else {
      return x + y;
    }
  }

  // RFC 7693, 3.1, on all four columns at once.
  HG_INLINE void mix() {
    a_ = combine(a_, b_);
    d_ = (d_ ^ a_).template rotated<32>();
    c_ = combine(c_, d_);
    b_ = (b_ ^ c_).template rotated<24>();
    a_ = combine(a_, b_);
    d_ = (d_ ^ a_).template rotated<16>();
    c_ = combine(c_, d_);
    b_ = (b_ ^ c_).template rotated<63>();
  }

  HG_INLINE void add_to_front(const Cell<Quad>& cell) {
    a_ = a_ ^ cell.first;
    b_ = b_ ^ cell.second;
    c_ = c_ ^ cell.third;
  }

  // Zeros, and BLAKE2b's IV (RFC 7693, 2.6).
  Quad a_{};
  Quad b_{};
  Quad c_ = quad(0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1);
  Quad d_ = quad(0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179);
};

}  // namespace hashgrove::kernels
