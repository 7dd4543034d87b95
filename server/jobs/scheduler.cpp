#include "server/jobs/scheduler.hpp"

#include <utility>

#include "hashgrove/limits.hpp"

namespace hashgrove::server {
namespace {

// A key's number starts with its order's id, so that it finds its way back out of a shared launch.
constexpr unsigned key_number_bits = 24;
static_assert(limits::keys_in_batch <= std::uint64_t{1} << key_number_bits);

/// A second build on a slower back end holds the device up for longer than its hash work says.
std::uint64_t builds_charged(const Engine& engine) {
  if (engine.second() == nullptr) return 1;
  return 1 + std::max<std::uint64_t>(engine.backend().launch_work() / engine.second()->launch_work(), 1);
}

std::uint64_t pieces_that_fit_a_launch(const QueuedOrder& order) {
  return std::clamp<std::uint64_t>(
      FairQueue::most_sealing_per_launch / std::max<std::uint64_t>(order.piece_sealing, 1), 1,
      order.pieces_per_launch);
}

}  // namespace

Scheduler::Scheduler(std::vector<Engine> engines, Hooks hooks)
    : engines_(std::move(engines)), hooks_(std::move(hooks)), thread_([this] {
        unless_failed([this] { run_launches(engines_.at(0).backend(), [this] { return next_task(); }); });
      }) {}

void Scheduler::finish() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
  }
  if (thread_.joinable()) thread_.join();
}

QueuedOrder Scheduler::queued(const std::string& tenant, const JobPlan& plan, std::uint64_t count) {
  const std::size_t lane = lane_for(plan);
  const Tiling& tiling = lanes_[lane].runner.tiling();
  const std::uint64_t hashing = plan.set->key_work() * builds_charged(lanes_[lane].engine);
  // Where keys grow abreast, every piece of a launch may finish one.
  const bool abreast = tiling.keys_abreast > 1 && plan.count >= tiling.keys_abreast;
  return {.tenant = tenant,
          .lane = lane,
          .pieces = count * tiling.pieces_per_key,
          .pieces_per_launch = tiling.pieces_per_launch,
          .piece_work = (hashing + plan.sealing_work) / tiling.pieces_per_key,
          // This also holds a launch's records to 4 MiB.
          .piece_sealing =
              std::max(plan.sealing_work, 2 * plan.key_bytes) / (abreast ? 1 : tiling.pieces_per_key),
          .job_work = plan.work()};
}

Pace Scheduler::pace_of(const JobPlan& plan) {
  const std::scoped_lock lock(mutex_);
  const QueuedOrder one_key = queued("", plan, 1);
  return {static_cast<double>(pieces_that_fit_a_launch(one_key)) / static_cast<double>(one_key.pieces),
          lanes_[one_key.lane].runner.tiling().keys_abreast};
}

void Scheduler::submit(OrderId id, const std::string& tenant, const JobPlan& plan, std::uint64_t count) {
  const std::scoped_lock lock(mutex_);
  const QueuedOrder more = queued(tenant, plan, count);
  const Planner empty(*plan.set, lanes_[more.lane].runner.tiling(), 0, fresh_seed, id << key_number_bits);
  orders_.try_emplace(id, tenant, empty, pieces_that_fit_a_launch(more))
      .first->second.planner.add_keys(count);
  queue_.add(id, more);
  changed_.notify_all();
}

double Scheduler::launches_queued(OrderId id) {
  const std::scoped_lock lock(mutex_);
  const auto order = orders_.find(id);
  if (order == orders_.end()) return 0;
  return static_cast<double>(queue_.pieces_of(id, order->second.tenant)) /
         static_cast<double>(order->second.pieces_per_launch);
}

void Scheduler::charge_for_work_elsewhere(const std::map<std::string, double>& work) {
  const std::scoped_lock lock(mutex_);
  queue_.charge_for_work_elsewhere(work);
}

void Scheduler::withdraw(OrderId id) {
  const std::scoped_lock lock(mutex_);
  if (const auto order = orders_.extract(id)) queue_.remove(id, order.mapped().tenant);
}

std::size_t Scheduler::lane_for(const JobPlan& plan) {
  const auto engine = std::ranges::find_if(
      engines_, [&](const Engine& one) { return one.kind() == plan.set->kind && one.level() == plan.check; });
  if (engine == engines_.end()) throw std::invalid_argument("there is no engine for " + plan.set->name);
  const unsigned cache_level = plan.cache_level.value_or(plan.set->default_cache_level());
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
    // Not by name: callers can compose billions of HSS sets, and a lane is kept for ever.
    if (&lanes_[lane].engine == &*engine && lanes_[lane].cache_level == cache_level &&
        lanes_[lane].runner.set().makes_the_keys_of(*plan.set))
      return lane;
  }
  lanes_.emplace_back(*plan.set, *engine, cache_level);
  return lanes_.size() - 1;
}

std::optional<LaunchTask> Scheduler::next_task() {
  std::optional<LaunchTask> task;
  unless_failed([&] {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopping_ || failed_ || !queue_.empty(); });
    if (stopping_ || failed_) return;

    const LaunchPlan plan = queue_.next_launch();
    std::vector<Piece> pieces;
    for (const auto& [id, count] : plan.pieces)
      std::ranges::move(orders_.at(id).planner.take(count), std::back_inserter(pieces));
    task = task_for(lanes_[plan.lane], std::move(pieces), plan);
  });
  return task;
}

LaunchTask Scheduler::task_for(Lane& lane, std::vector<Piece> pieces, const LaunchPlan& plan) {
  std::vector<Delivery> deliveries;
  deliveries.reserve(plan.pieces.size());
  for (const auto& [id, count] : plan.pieces)
    deliveries.push_back({id, std::uint64_t{count} << lane.runner.tiling().piece_height, {}});

  const LaunchTask task =
      lane.runner.task(std::move(pieces),
                       [this, &lane, deliveries = std::move(deliveries)](std::vector<BuiltKey> keys) mutable {
                         for (BuiltKey& key : keys) {
                           const auto owner = std::ranges::lower_bound(
                               deliveries, key.number >> key_number_bits, {}, &Delivery::order);
                           owner->keys.push_back(std::move(key));
                         }
                         hooks_.deliver(lane.engine, deliveries);
                       });
  const auto guarded = [this](const std::function<void()>& stage) {
    return [this, stage] { unless_failed(stage); };
  };
  return {guarded(task.compute), guarded(task.check), guarded(task.deliver)};
}

void Scheduler::unless_failed(const std::function<void()>& stage) {
  if (const std::scoped_lock lock(mutex_); failed_) return;
  try {
    stage();
  } catch (const std::exception& error) {
    {
      const std::scoped_lock lock(mutex_);
      if (std::exchange(failed_, true)) return;
      changed_.notify_all();
    }
    hooks_.fail({error.what(), dynamic_cast<const MismatchError*>(&error) != nullptr});
  }
}

}  // namespace hashgrove::server
