#include "kernels/lyra2/lyra2.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>

#include "hashgrove/errors.hpp"
#include "kernels/secret.hpp"

namespace hashgrove::kernels {
namespace {

using Input = std::span<const std::uint8_t>;

/// The password, the salt and six numbers, with the padding 10*1.
SecretBytes padded_input(const Lyra2Costs& costs, Input password, Input salt, std::size_t output_bytes) {
  constexpr std::size_t block_bytes = 64;
  const std::array numbers = {static_cast<std::uint32_t>(output_bytes),
                              static_cast<std::uint32_t>(password.size()),
                              static_cast<std::uint32_t>(salt.size()),
                              costs.time,
                              costs.rows,
                              Lyra2Costs::columns};
  const std::size_t length = password.size() + salt.size() + sizeof numbers;
  const std::size_t padded = (length / block_bytes + 1) * block_bytes;
  // The designers' code builds the input inside the matrix, so past that there is no answer to agree with.
  if (padded > costs.rows * Lyra2Costs::row_bytes || padded > UINT32_MAX)
    throw InputError("Lyra2's password and salt must be shorter than its matrix");
  SecretBytes input(padded);
  std::ranges::copy(salt, std::ranges::copy(password, input.begin()).out);
  std::memcpy(&input[length - sizeof numbers], numbers.data(), sizeof numbers);
  input[length] = 0x80;
  input.back() ^= 0x01;
  return input;
}

const Lyra2Path& time_the_paths() {
  using Clock = std::chrono::steady_clock;
  const Lyra2Costs costs{Lyra2Sponge::blamka, 4, 1};
  SecretBytes matrix(costs.rows * Lyra2Costs::row_bytes);
  std::array<std::uint8_t, 64> block{};
  const Lyra2Path* fastest = &lyra2_paths().front();
  auto least = Clock::duration::max();
  for (int turn = 0; turn < 3; ++turn) {
    for (const Lyra2Path& path : lyra2_paths()) {
      const auto start = Clock::now();
      path.kernel(costs, block, matrix.data(), block);
      if (const auto time = Clock::now() - start; time < least) {
        least = time;
        fastest = &path;
      }
    }
  }
  return *fastest;
}

}  // namespace

const Lyra2Path& fastest_lyra2_path() {
  static const Lyra2Path& fastest = time_the_paths();
  return fastest;
}

void lyra2(const Lyra2Costs& costs, Input password, Input salt, std::span<std::uint8_t> output,
           const Lyra2Path& path) {
  if (costs.rows < 3) throw InputError("Lyra2 needs at least 3 rows");
  if (costs.time < 1 || std::uint64_t{costs.time} * costs.rows > UINT32_MAX)
    throw InputError("Lyra2 needs a time cost of at least 1, whose product with the rows is below 2^32");
  if (output.empty() || output.size() > UINT32_MAX) throw InputError("Lyra2 gives from 1 to 2^32 - 1 bytes");
  const StackWiper wiper;
  const SecretBytes input = padded_input(costs, password, salt, output.size());
  SecretBytes matrix(costs.rows * Lyra2Costs::row_bytes);
  path.kernel(costs, input, matrix.data(), output);
}

}  // namespace hashgrove::kernels
