#include "kernels/cuda/variants.hpp"

#include <algorithm>
#include <limits>

namespace hashgrove::kernels {

CudaVariant VariantChooser::choose(const TreeRequest& request, const Trial& trial) {
  if (request.forest().row_size(0) < filling_leaves_ &&
      is_compiled_for(CudaVariant::thread_per_chain, request.kind))
    return CudaVariant::thread_per_chain;
  Costs costs = costs_for(request, trial);
  if (const auto shared = costs.find(CudaVariant::shared_schedules); shared != costs.end()) {
    // A warp takes as long however few of its lanes have a key.
    shared->second *=
        static_cast<double>(group_by_address(request.jobs, warp_threads).size() * warp_threads) /
        static_cast<double>(request.jobs.size());
  }
  return std::ranges::min_element(costs, {}, &Costs::value_type::second)->first;
}

VariantChooser::Costs VariantChooser::costs_for(const TreeRequest& request, const Trial& trial) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = timed_.find(request.kind); known != timed_.end()) return known->second;

  // ALU instructions in a chain step of XMSS. The other schemes' stand in the same order.
  Costs costs = {{CudaVariant::thread_per_leaf, 4400},
                 {CudaVariant::imad, 3600},
                 {CudaVariant::compact, 4100},
                 {CudaVariant::shared_schedules, 3100}};
  std::erase_if(costs, [&](const auto& entry) { return !is_compiled_for(entry.first, request.kind); });
  if (costs.size() == 1) return costs;
  std::uint64_t& work = untimed_work_[request.kind];
  work += request.forest().row_size(0) * leaf_work(request.kind);
  if (work < trial_work_) return costs;

  // The first turn also loads the kernels and raises the card's clock.
  constexpr unsigned turns = 2;
  for (auto& [variant, cost] : costs) cost = std::numeric_limits<double>::infinity();
  for (unsigned turn = 0; turn < turns; ++turn) {
    for (auto& [variant, cost] : costs) cost = std::min(cost, trial(variant));
  }
  return timed_[request.kind] = costs;
}

}  // namespace hashgrove::kernels
