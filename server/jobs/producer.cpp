#include "server/jobs/producer.hpp"

namespace hashgrove::server {

Producer::Producer(std::vector<Engine> engines, Hooks hooks)
    : hooks_(std::move(hooks)),
      scheduler_(std::move(engines),
                 {.deliver = std::bind_front(&Producer::deliver, this), .fail = hooks_.fail}) {}

OrderId Producer::start(std::function<Sealer()> make_sealer) {
  const std::scoped_lock lock(mutex_);
  sequences_[orders_started_] = std::make_shared<KeySequence>(std::move(make_sealer));
  return orders_started_++;
}

void Producer::extend(OrderId order, const std::string& tenant, const JobPlan& plan, std::uint64_t first,
                      std::uint64_t end) {
  sequence_of(order)->extend(first, end);
  scheduler_.submit(order, tenant, plan, end - first);
}

void Producer::take(OrderId order, std::vector<std::string>& records) {
  if (const auto sequence = sequence_of(order)) sequence->take(records);
}

void Producer::forget(OrderId order) {
  scheduler_.withdraw(order);
  const std::scoped_lock lock(mutex_);
  sequences_.erase(order);
  std::erase(with_sealers_, order);
}

std::shared_ptr<KeySequence> Producer::sequence_of(OrderId order) {
  const std::scoped_lock lock(mutex_);
  const auto found = sequences_.find(order);
  return found == sequences_.end() ? nullptr : found->second;
}

// A sealer holds its job's ids, up to megabytes, and any number of jobs may have been begun.
void Producer::note_sealing(OrderId order) {
  constexpr std::size_t most_sealers = 16;
  const std::scoped_lock lock(mutex_);
  if (!sequences_.contains(order)) return;
  std::erase(with_sealers_, order);
  with_sealers_.push_back(order);
  if (with_sealers_.size() <= most_sealers) return;
  sequences_.at(with_sealers_.front())->rest();
  with_sealers_.pop_front();
}

void Producer::deliver(const Engine& engine, std::span<const Delivery> deliveries) {
  std::vector<Yield> yields;
  std::vector<std::pair<std::shared_ptr<KeySequence>, SealedRun>> runs;
  for (const Delivery& delivery : deliveries) {
    const auto sequence = sequence_of(delivery.order);
    if (!sequence) continue;
    yields.push_back({delivery.order, delivery.leaves, ""});
    try {
      runs.emplace_back(sequence, sequence->seal(delivery.keys, engine));
      if (!delivery.keys.empty()) note_sealing(delivery.order);
    } catch (const MismatchError&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      // One caller's recipient must not stop the work of the others.
      yields.back().error = error.what();
    }
  }
  // Only now, since sealing is the last check, and a launch that fails one releases nothing.
  for (auto& [sequence, run] : runs) sequence->add(std::move(run));
  hooks_.collect(yields);
}

}  // namespace hashgrove::server
