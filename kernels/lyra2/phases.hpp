// Lyra2's phases, over any Quad (see sponge.hpp).
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "kernels/lyra2/sponge.hpp"

namespace hashgrove::kernels {

template <class Quad, Lyra2Sponge Kind>
class Lyra2Phases {
 public:
  HG_OUTLINE static void run(const Lyra2Costs& costs, std::span<const std::uint8_t> input, void* matrix,
                             std::span<std::uint8_t> output) {
    Lyra2Phases phases(static_cast<Row*>(matrix), costs.rows);
    for (std::size_t at = 0; at < input.size(); at += Sponge<Quad, Kind>::block_bytes)
      phases.sponge_.absorb_block(input.data() + at);
    phases.set_up();
    phases.wrap_up(phases.wander(costs.time), output);
  }

 private:
  static constexpr std::uint32_t columns = Lyra2Costs::columns;
  using Row = Cell<Quad>[columns];
  static_assert(sizeof(Row) == Lyra2Costs::row_bytes);

  HG_INLINE Lyra2Phases(Row* matrix, std::uint32_t rows) : matrix_(matrix), rows_(rows) {}

  /// The older row that the setup of `row` comes back to. Each window of 2^k rows goes once through all
  /// before it, in steps of about the root of that.
  static constexpr std::uint32_t revisited(std::uint32_t row) {
    if (row < 4) return row - 2;
    const auto k = static_cast<unsigned>(31 - __builtin_clz(row));
    const std::uint32_t step = k % 2 == 0 ? (1U << k / 2) + 1 : (1U << (k + 1) / 2) - 1;
    return row * step % (1U << k);
  }

  // A new row is written from its last column to its first. No address here depends on the password.
  HG_INLINE void set_up() {
    for (std::uint32_t column = 0; column < columns; ++column) {
      matrix_[0][columns - 1 - column] = sponge_.front();
      sponge_.round();
    }
    for (std::uint32_t row = 1; row < 3; ++row) {
      for (std::uint32_t column = 0; column < columns; ++column) {
        const Cell<Quad>& above = matrix_[row - 1][column];
        matrix_[row][columns - 1 - column] = above ^ sponge_.feed(above);
      }
    }
    for (std::uint32_t row = 3; row < rows_; ++row) {
      Row& older = matrix_[revisited(row)];
      const Row& older_before = matrix_[revisited(row - 1)];
      for (std::uint32_t column = 0; column < columns; ++column) {
        const Cell<Quad>& above = matrix_[row - 1][column];
        const Cell<Quad> fresh = sponge_.feed(older[column] + above + older_before[column]);
        matrix_[row][columns - 1 - column] = above ^ fresh;
        older[column] ^= fresh.turned();
      }
    }
  }

  /// Returns the first row of the last visit. Any of a visit's four rows may be the same, so each read must
  /// see the writes before it.
  HG_INLINE const Row& wander(std::uint32_t time) {
    const Row* first_before = &matrix_[rows_ - 1];
    const Row* second_before = &matrix_[revisited(rows_ - 1)];
    for (std::uint32_t visit = 0; visit < time * rows_; ++visit) {
      Row& first = matrix_[sponge_.template word<0>() % rows_];
      Row& second = matrix_[sponge_.template word<2>() % rows_];
      for (std::uint32_t column = 0; column < columns; ++column) {
        const Cell<Quad> fresh = sponge_.feed(first[column] + second[column] +
                                              (*first_before)[sponge_.template word<4>() % columns] +
                                              (*second_before)[sponge_.template word<6>() % columns]);
        first[column] ^= fresh;
        second[column] ^= fresh.turned();
      }
      first_before = &first;
      second_before = &second;
    }
    return *first_before;
  }

  HG_INLINE void wrap_up(const Row& last, std::span<std::uint8_t> output) {
    sponge_.absorb(last[0]);
    for (std::size_t at = 0; at < output.size(); at += sizeof(Cell<Quad>)) {
      const Cell<Quad> front = sponge_.front();
      const std::size_t left = output.size() - at;
      std::memcpy(output.data() + at, &front, left < sizeof front ? left : sizeof front);
      sponge_.permute();
    }
  }

  Sponge<Quad, Kind> sponge_;
  Row* matrix_;
  std::uint32_t rows_;
};

/// A Lyra2Kernel.
template <class Quad>
void lyra2_on(const Lyra2Costs& costs, std::span<const std::uint8_t> input, void* matrix,
              std::span<std::uint8_t> output) {
  if (costs.sponge == Lyra2Sponge::blamka) {
    Lyra2Phases<Quad, Lyra2Sponge::blamka>::run(costs, input, matrix, output);
  } else {
    Lyra2Phases<Quad, Lyra2Sponge::blake2b>::run(costs, input, matrix, output);
  }
}

}  // namespace hashgrove::kernels
