// The yardstick: SHA-256 compressions with nothing around them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hashgrove::bench {

/// Each runs `rounds` times through all its streams or lanes, and returns how many compressions that was.
std::uint64_t bare_avx512(std::uint64_t rounds);
std::uint64_t bare_avx512x2(std::uint64_t rounds);
std::uint64_t bare_avx2(std::uint64_t rounds);
std::uint64_t bare_portable(std::uint64_t rounds);

struct BareLoop {
  std::string name;
  std::uint64_t (*run)(std::uint64_t rounds);

  /// Compressions a second, with a thread pinned to each of `cpus`.
  [[nodiscard]] double rate(const std::vector<int>& cpus, double seconds) const;
};

/// Those of this kind of processor.
std::vector<BareLoop> all_bare_loops();
/// Those that this CPU can run.
std::vector<BareLoop> bare_loops();
/// Those that come near the fastest. Neighbours on a shared host slow them unequally, so each may win.
const std::vector<BareLoop>& fastest_bare_loops();
/// Compressions a second of the fastest loop, on all of `cpus` at once. It takes about `seconds`.
double best_bare_rate(const std::vector<int>& cpus, double seconds);

}  // namespace hashgrove::bench
