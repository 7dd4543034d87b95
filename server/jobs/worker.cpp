// The worker's threads and callers. worker_leases.cpp has what it does with the store.
#include "server/jobs/worker.hpp"

#include "server/jobs/refusal.hpp"

namespace hashgrove::server {
namespace {

constexpr std::chrono::milliseconds time_between_tries{250};

}  // namespace

Worker::Worker(JobStore& store, const JobsSetup& setup)
    : store_(store),
      setup_(setup),
      device_in_service_(setup.device_in_service),
      last_progress_(Clock::now()),
      // The database may have been away when the device failed.
      warning_is_due_(!setup.device_in_service && store.is_shared()),
      producer_(setup.engines, {.collect = std::bind_front(&Worker::collect, this),
                                .fail = std::bind_front(&Worker::take_out_of_service, this)}),
      steward_(std::bind_front(&Worker::keep_stewarding, this)) {
  store.announce_offers_to([this] { look_for_offers(); });
}

Worker::~Worker() {
  store_.announce_offers_to({});
  drain();
  producer_.scheduler().finish();
  steward_.request_stop();
  steward_.join();
  take_turn();
  while (!assignments_.empty()) drop(assignments_.begin()->first);
  take_turn();
}

void Worker::drain() {
  draining_ = true;
  check_leases();
}

void Worker::check_leases() {
  request([](Requests& requests) { requests.renewal = true; });
}

void Worker::look_for_offers() {
  request([](Requests& requests) { requests.offers = true; });
}

void Worker::request(const std::function<void(Requests&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(requests_);
  requests_.work = true;
  changed_.notify_all();
}

std::vector<std::string> Worker::generate(const std::string& tenant, const JobPlan& plan,
                                          const JobRequest& request,
                                          const std::function<void(std::uint64_t)>& admit,
                                          const KeepWaiting& keep_waiting) {
  std::unique_lock lock(mutex_);
  admit(work_of_calls_[tenant]);
  const OrderId order = producer_.start(std::bind_front(setup_.make_sealer, plan, request));
  const Output& output = outputs_[order];
  work_of_calls_[tenant] += plan.work();
  const auto finish = [&] {
    producer_.forget(order);
    work_of_calls_[tenant] -= plan.work();
    if (setup_.events.keys_made) setup_.events.keys_made(tenant, plan, output.records.size());
    return std::move(outputs_.extract(order).mapped().records);
  };
  try {
    producer_.extend(order, tenant, plan, 0, plan.count);
    while (output.records.size() < plan.count) {
      if (!output.error.empty()) throw Refusal(Code::internal, "sealing failed: " + output.error);
      lock.unlock();
      keep_waiting();
      lock.lock();
      changed_.wait_for(lock, time_between_tries, [&] { return output.records.size() == plan.count; });
    }
  } catch (...) {
    if (!lock.owns_lock()) lock.lock();
    finish();
    throw;
  }
  return finish();
}

std::uint64_t Worker::work_of_calls(const std::string& tenant) {
  const std::scoped_lock lock(mutex_);
  return work_of_calls_[tenant];
}

void Worker::collect(std::span<const Yield> yields) {
  last_progress_ = Clock::now();
  if (setup_.events.launch_finished) setup_.events.launch_finished(yields.size());
  request([&](Requests& /*requests*/) {
    for (const Yield& yield : yields) {
      const auto found = outputs_.find(yield.order);
      if (found == outputs_.end() || !device_in_service_) continue;
      Output& output = found->second;
      output.leaves += static_cast<std::int64_t>(yield.leaves);
      if (!yield.error.empty()) output.error = yield.error;
      producer_.take(yield.order, output.records);
    }
  });
}

void Worker::take_out_of_service(const DeviceFault& fault) {
  request([&](Requests& requests) {
    device_in_service_ = false;
    requests.fault = fault;
  });
}

/// A store that fails for a while must not fail the job.
JobRequest Worker::await_request(const Job& job, const std::weak_ptr<const void>& wanted) {
  while (true) {
    try {
      return store_.request_of(job);
    } catch (const MachineError& error) {
      if (wanted.expired() || draining_) throw;
      note_storage(error.what());
    }
    std::this_thread::sleep_for(time_between_tries);
  }
}

void Worker::keep_stewarding(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const bool worked = take_turn();
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, stop, worked ? next_renewal_ : Clock::now() + time_between_tries,
                        [&] { return worked && requests_.work; });
  }
}

/// False if the store failed. What was to be stored is then kept for the next turn.
bool Worker::take_turn() {
  Requests requests;
  {
    const std::scoped_lock lock(mutex_);
    requests = std::exchange(requests_, {});
    for (auto& [number, assignment] : assignments_) {
      Output output = std::exchange(outputs_.at(assignment.order), {});
      Output& uncommitted = assignment.uncommitted;
      std::ranges::move(output.records, std::back_inserter(uncommitted.records));
      uncommitted.leaves += output.leaves;
      if (!output.error.empty() && !draining_) uncommitted.error = output.error;
    }
  }
  if (draining_) {
    for (const auto& [number, assignment] : assignments_) producer_.scheduler().withdraw(assignment.order);
  }
  if (requests.fault) {
    warning_is_due_ = requests.fault->gave_wrong_answer;
    while (!assignments_.empty()) drop(assignments_.begin()->first);
  }

  std::string failure;
  try {
    use_store(requests);
  } catch (const std::exception& error) {
    failure = error.what();
    next_renewal_ = {};
  }
  note_storage(failure);
  // After the warnings are stored, so that whoever acts on this cannot lose them.
  if (requests.fault && setup_.events.device_failed) setup_.events.device_failed(*requests.fault);
  return failure.empty();
}

void Worker::note_storage(const std::string& cause) {
  if (storage_works_.exchange(cause.empty()) != cause.empty() && setup_.events.storage_changed)
    setup_.events.storage_changed(cause);
}

}  // namespace hashgrove::server
