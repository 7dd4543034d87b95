// Who gets the next launch. It is arithmetic only: no threads, no clock, no keys.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace hashgrove::server {

/// Given in rising order.
using OrderId = std::uint64_t;

/// Equal pieces of work. Orders of one lane can share a launch, and have the same `pieces_per_launch`.
struct QueuedOrder {
  std::string tenant;
  std::size_t lane;
  std::uint64_t pieces;
  std::uint32_t pieces_per_launch;
  std::uint64_t piece_work;     // what the tenant is charged, sealing included
  std::uint64_t piece_sealing;  // what it takes of most_sealing_per_launch
  std::uint64_t job_work = 0;   // of the job that it is a part of, which counts towards its size
};

struct LaunchPlan {
  std::size_t lane;
  std::map<OrderId, std::uint32_t> pieces;
};

/// Start-time fair queueing among tenants, by work: the tenant that has had the
/// least goes next, and being idle earns nothing. A tenant's own turns go by turns to its oldest order, so
/// that none starves, and to its smallest, so that none waits behind a large one. Not thread-safe.
class FairQueue {
 public:
  /// Sealing runs beside the device, on few threads, and every later launch waits for it.
  static constexpr std::uint64_t most_sealing_per_launch = std::uint64_t{1} << 23;

  /// If the order is queued already, it gets that many more pieces.
  void add(OrderId id, const QueuedOrder& order);
  void remove(OrderId id, const std::string& tenant);
  [[nodiscard]] bool empty() const;
  /// Those that are not yet launched.
  [[nodiscard]] std::uint64_t pieces_of(OrderId id, const std::string& tenant) const;

  /// Counts the work that tenants have had from other servers since the last call, so that a tenant whose
  /// work cannot spread, such as one tall key, gets more of this device. A tenant is charged less than this
  /// device has done meanwhile, so it never stops here altogether.
  void charge_for_work_elsewhere(const std::map<std::string, double>& work);

  /// Takes the pieces off the queue, which must not be empty.
  LaunchPlan next_launch();

 private:
  struct Tenant {
    std::map<OrderId, QueuedOrder> orders;
    std::uint64_t lead = 0;  // the work that it has had beyond the tenant that last went first
    bool smallest_first = false;
  };

  static std::vector<OrderId> in_turn(const Tenant& tenant);

  std::map<std::string, Tenant> tenants_;
  std::uint64_t work_since_charging_ = 0;
};

}  // namespace hashgrove::server
