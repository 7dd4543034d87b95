// Lyra2, the password hash of Simplicio, Almeida, Andrade, dos Santos and Barreto, in its final version (v3):
// one thread, 256 columns of 768 bits, and one round to a cell.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace hashgrove::kernels {

enum class Lyra2Sponge : std::uint8_t { blake2b, blamka };

struct Lyra2Costs {
  static constexpr std::uint32_t columns = 256;
  static constexpr std::size_t cell_bytes = 96;
  static constexpr std::size_t row_bytes = columns * cell_bytes;

  Lyra2Sponge sponge;
  std::uint32_t rows;
  std::uint32_t time;
};

/// `input` is padded to whole blocks. `matrix` has room for the rows, and is aligned to 32 bytes.
using Lyra2Kernel = void (*)(const Lyra2Costs& costs, std::span<const std::uint8_t> input, void* matrix,
                             std::span<std::uint8_t> output);

struct Lyra2Path {
  std::string_view name;
  Lyra2Kernel kernel;
};

/// `portable`, and those on vectors that this CPU can run. All give the same bytes.
const std::vector<Lyra2Path>& lyra2_paths();
/// By a timing of under a millisecond: the rounds wait for each other, so the widest path need not win.
const Lyra2Path& fastest_lyra2_path();

/// Fills `output`, and wipes all else. An InputError for arguments with which Lyra2 is not defined; the
/// caller limits the costs.
void lyra2(const Lyra2Costs& costs, std::span<const std::uint8_t> password,
           std::span<const std::uint8_t> salt, std::span<std::uint8_t> output,
           const Lyra2Path& path = fastest_lyra2_path());

Lyra2Kernel portable_lyra2();

}  // namespace hashgrove::kernels
