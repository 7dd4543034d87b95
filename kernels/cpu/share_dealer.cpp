#include "kernels/cpu/share_dealer.hpp"

#include <sched.h>

#include <algorithm>
#include <map>

namespace hashgrove::kernels {

std::uint32_t current_core() {
  // Asking is slow, so it is done only when the thread has moved.
  thread_local int known_cpu = -1;
  thread_local std::uint32_t core = 0;
  for (int cpu = sched_getcpu(); cpu != known_cpu; cpu = sched_getcpu()) {
    core = core_of_own_cpu(cpu);
    known_cpu = cpu;
  }
  return core;
}

ShareDealer::ShareDealer(std::uint32_t shares, std::span<const std::uint32_t> earlier_cores) {
  std::map<std::uint32_t, std::vector<std::uint32_t>> by_core;
  for (std::uint32_t share = 0; share < shares; ++share)
    by_core[earlier_cores.empty() ? 0 : earlier_cores[share]].push_back(share);
  for (auto& [core, own] : by_core) piles_.emplace_back(core, std::move(own));
}

std::optional<std::uint32_t> ShareDealer::take(std::uint32_t core) {
  // Each core starts at the pile after its own, and comes round to its own last.
  const auto first =
      static_cast<std::size_t>(std::ranges::upper_bound(piles_, core, {}, &Pile::core) - piles_.begin());
  for (std::size_t turn = 0; turn < piles_.size(); ++turn) {
    Pile& pile = piles_[(first + turn) % piles_.size()];
    if (pile.taken >= pile.shares.size()) continue;
    if (const std::size_t place = pile.taken++; place < pile.shares.size()) return pile.shares[place];
  }
  return std::nullopt;
}

}  // namespace hashgrove::kernels
