// The reference's spot checks of a launch.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "host/checking/compare.hpp"
#include "kernels/backend.hpp"

namespace hashgrove {

/// Spends about 1% of a back end's time on checking it. Thread-safe.
class Sampler {
 public:
  /// The random leaves whose paths `request` should ask for: at least one.
  std::vector<LeafRef> choose(const TreeRequest& request);

  /// Earns checks for later launches.
  void credit(std::chrono::nanoseconds backend_time) { budget_ns_ += backend_time.count() / 100; }

  /// Recomputes each requested leaf, and its way up through the back end's siblings, and compares
  /// them with every node that was handed back on that way.
  std::optional<NodeDifference> check(const TreeRequest& request, const TreeNodes& nodes);

 private:
  std::atomic<std::int64_t> budget_ns_ = 0;
  std::atomic<std::int64_t> path_cost_ns_ = 1'000'000;  // a guess until one is measured
};

}  // namespace hashgrove
