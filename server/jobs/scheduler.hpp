// Drives keygen's pipeline for many orders at once.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "host/engine/launch.hpp"
#include "server/jobs/fair_queue.hpp"
#include "server/jobs/job.hpp"

namespace hashgrove::server {

/// One order's part of a launch that has passed its checks.
struct Delivery {
  OrderId order;
  std::uint64_t leaves;
  std::vector<BuiltKey> keys;
};

struct DeviceFault {
  std::string message;
  bool gave_wrong_answer;  // if not, it only stopped working
};

/// How a plan's keys fill this device.
struct Pace {
  double keys_per_launch;  // below 1 for a tall key
  unsigned keys_abreast;   // so many are quicker together than one by one
};

/// Thread-safe. The first failure of a back end, a check or `deliver` ends all work for good.
class Scheduler {
 public:
  struct Hooks {
    /// Takes a whole launch, from several threads at once. Launching waits while it blocks.
    std::function<void(const Engine&, std::span<const Delivery>)> deliver;
    /// Called once at most.
    std::function<void(const DeviceFault&)> fail;
  };

  /// There must be an engine for every tree kind and check level that orders will name.
  Scheduler(std::vector<Engine> engines, Hooks hooks);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() { finish(); }

  /// Launches no more, and returns when those under way are delivered.
  void finish();

  [[nodiscard]] Pace pace_of(const JobPlan& plan);
  /// Orders `count` of the plan's keys, from fresh seeds. An order can be given more at any time.
  void submit(OrderId id, const std::string& tenant, const JobPlan& plan, std::uint64_t count);
  /// How many launches its keys would still fill.
  [[nodiscard]] double launches_queued(OrderId id);
  /// See FairQueue.
  void charge_for_work_elsewhere(const std::map<std::string, double>& work);
  /// No more of it is launched. What is under way is still delivered.
  void withdraw(OrderId id);

 private:
  struct Lane {
    Lane(const ParameterSet& set, const Engine& on, unsigned level)
        : engine(on), cache_level(level), runner(set, on, level) {}

    const Engine& engine;
    unsigned cache_level;
    LaunchRunner runner;
  };
  struct Order {
    std::string tenant;
    Planner planner;
    std::uint64_t pieces_per_launch;
  };

  std::size_t lane_for(const JobPlan& plan);
  QueuedOrder queued(const std::string& tenant, const JobPlan& plan, std::uint64_t count);
  std::optional<LaunchTask> next_task();
  LaunchTask task_for(Lane& lane, std::vector<Piece> pieces, const LaunchPlan& plan);
  void unless_failed(const std::function<void()>& stage);

  const std::vector<Engine> engines_;
  const Hooks hooks_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Lane> lanes_;
  std::map<OrderId, Order> orders_;
  FairQueue queue_;
  bool stopping_ = false;
  bool failed_ = false;
  std::jthread thread_;
};

}  // namespace hashgrove::server
