// Turns orders into sealed records, in the order in which their indices were given.
#pragma once

#include "server/jobs/key_sequence.hpp"
#include "server/jobs/scheduler.hpp"

namespace hashgrove::server {

/// What a launch did for one order.
struct Yield {
  OrderId order;
  std::uint64_t leaves;
  std::string error;  // why its keys could not be sealed; no more of them will come
};

/// Thread-safe.
class Producer {
 public:
  struct Hooks {
    /// Hears of each launch once its records can be taken. Launching waits while it blocks.
    std::function<void(std::span<const Yield>)> collect;
    std::function<void(const DeviceFault&)> fail;
  };

  Producer(std::vector<Engine> engines, Hooks hooks);

  [[nodiscard]] Scheduler& scheduler() { return scheduler_; }

  /// An order that has no keys yet.
  OrderId start(std::function<Sealer()> make_sealer);
  /// Orders the plan's keys from index `first` up to `end`, after those that the order has.
  void extend(OrderId order, const std::string& tenant, const JobPlan& plan, std::uint64_t first,
              std::uint64_t end);
  /// Appends the order's next records, if any are ready.
  void take(OrderId order, std::vector<std::string>& records);
  /// Drops it, with the records that were not taken. Every order must end so.
  void forget(OrderId order);

 private:
  std::shared_ptr<KeySequence> sequence_of(OrderId order);
  void note_sealing(OrderId order);
  void deliver(const Engine& engine, std::span<const Delivery> deliveries);

  const Hooks hooks_;
  std::mutex mutex_;
  OrderId orders_started_ = 0;
  std::map<OrderId, std::shared_ptr<KeySequence>> sequences_;
  std::deque<OrderId> with_sealers_;  // the one that sealed last comes last
  Scheduler scheduler_;
};

}  // namespace hashgrove::server
