// Shares a row's work among threads, so that a second build does not land on the cores of the first.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

namespace hashgrove::kernels {

/// A number for the core that the calling thread is on now. Its hardware threads have the same one.
std::uint32_t current_core();
/// How each kind of processor finds that out. `cpu` is the kernel's number for where the thread is.
std::uint32_t core_of_own_cpu(int cpu);

/// Deals each share once, to whichever thread asks next, since the threads that check and seal take turns on
/// the same cores. Thread-safe.
class ShareDealer {
 public:
  /// `earlier_cores` is empty, or has the core that made each share in the first build.
  ShareDealer(std::uint32_t shares, std::span<const std::uint32_t> earlier_cores);

  /// A core gets a share of its own again only when no other is left.
  std::optional<std::uint32_t> take(std::uint32_t core);

 private:
  /// The shares that one core made.
  struct Pile {
    std::uint32_t core;
    std::vector<std::uint32_t> shares{};
    std::atomic<std::size_t> taken = 0;
  };

  std::deque<Pile> piles_;  // in the order of their cores
};

}  // namespace hashgrove::kernels
