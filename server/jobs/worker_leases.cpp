// What the worker does with the store, in each turn of its steward.
#include "server/jobs/worker.hpp"

namespace hashgrove::server {
namespace {

/// SQLite's journal must fit the spare of a full disk.
constexpr std::uint64_t most_bytes_in_a_commit = std::uint64_t{4} << 20;
/// A commit costs about as much for one key as for a hundred.
constexpr std::chrono::milliseconds time_between_commits{400};
constexpr std::size_t offers_of_each_kind = 32;
/// A device that hangs must not keep its slices from other servers.
constexpr std::chrono::minutes longest_launch{5};
constexpr std::chrono::milliseconds head_start_of_idle_servers{300};

// Sampling may take several launches to notice a fault. Only `cross` would have caught it at once.
constexpr const char* fault_warning =
    "the server's device failed a check after it had made keys of this job, so some may be wrong; "
    "rebuild them with 'hashgrove check --identity' before you use them";

}  // namespace

void Worker::use_store(const Requests& requests) {
  const Clock::time_point now = Clock::now();
  const bool is_time = now >= next_renewal_;
  if (is_time)
    next_renewal_ = now + std::min<Clock::duration>(setup_.lease_term / 4, std::chrono::seconds(1));
  if (store_.condition().doubt) {
    while (!assignments_.empty()) drop(assignments_.begin()->first);
    return;
  }
  if (warning_is_due_) store_.warn_of_own_keys(fault_warning);
  warning_is_due_ = false;

  if (assignments_.empty()) last_progress_ = now;
  const bool hangs = now - last_progress_.load() > longest_launch;
  const std::size_t assigned = assignments_.size();
  if ((is_time || requests.renewal) && !hangs) renew();
  for (auto next = assignments_.begin(); next != assignments_.end();) {
    Assignment& assignment = (next++)->second;
    const bool holds = commit(assignment, is_time || draining_ || now >= assignment.next_commit ||
                                              !assignment.uncommitted.error.empty());
    if (!holds && setup_.events.lease_lost) setup_.events.lease_lost(assignment.job);
    if (holds && !assignment.uncommitted.error.empty()) fail(assignment);
    if (!holds || assignment.leases.empty() || !assignment.uncommitted.error.empty())
      drop(assignment.job.number);
  }
  if (!to_release_.empty()) store_.release(to_release_);
  to_release_.clear();

  if (draining_ || !device_in_service_ || hangs) return;
  if (is_time && store_.condition().other_workers > 0) share_fairly();
  const auto runs_low = [&](const auto& entry) {
    return appetite().is_low(producer_.scheduler().launches_queued(entry.second.order));
  };
  if (is_time || requests.offers || assignments_.size() < assigned ||
      std::ranges::any_of(assignments_, runs_low))
    lease_more();
}

void Worker::renew() {
  std::vector<Lease> leases;
  for (const auto& [number, assignment] : assignments_)
    leases.insert(leases.end(), assignment.leases.begin(), assignment.leases.end());
  if (leases.empty()) return;
  const std::set<std::uint64_t> held = store_.renew(leases, setup_.lease_term);
  for (const Lease& lease : leases) {
    if (held.contains(lease.fence) || !assignments_.contains(lease.job)) continue;
    if (setup_.events.lease_lost) setup_.events.lease_lost(assignments_.at(lease.job).job);
    drop(lease.job);
  }
}

/// Unless `everything` is due, only the leases that are complete. False if a lease was lost.
bool Worker::commit(Assignment& assignment, bool everything) {
  const JobEvents& events = setup_.events;
  const JobPlan& plan = assignment.job.plan;
  const unsigned height = plan.set->tree_height();
  Output& output = assignment.uncommitted;
  const auto settle = [&](Job& job) {
    job.state = JobState::running;
    if (job.made == job.plan.count) job.end(JobState::succeeded, setup_.clock(), setup_.retention());
  };
  while (!assignment.leases.empty() &&
         (!output.records.empty() || output.leaves != assignment.leaves_reported)) {
    Lease& lease = assignment.leases.front();
    if (!everything && output.records.size() < lease.end - lease.next) break;
    assignment.next_commit = Clock::now() + time_between_commits;
    const std::uint64_t keys =
        std::min({output.records.size(), lease.end - lease.next,
                  std::max<std::uint64_t>(most_bytes_in_a_commit / plan.key_bytes, 1)});
    const std::int64_t leaves = output.leaves - static_cast<std::int64_t>(keys << height);
    const std::uint64_t growing = std::min(static_cast<std::uint64_t>(std::max<std::int64_t>(leaves, 0)),
                                           (lease.end - lease.next - keys) << height);
    const std::optional<Job> job =
        store_.commit(lease, std::span(output.records).first(keys), growing, settle);
    if (!job) return false;
    output.records.erase(output.records.begin(), output.records.begin() + static_cast<std::ptrdiff_t>(keys));
    work_accounted_for_[job->tenant] += static_cast<double>(output.leaves - assignment.leaves_reported) *
                                        static_cast<double>(plan.key_work() >> height);
    assignment.leaves_reported = output.leaves = leaves;
    lease.next += keys;
    if (lease.next == lease.end) assignment.leases.pop_front();
    if (events.keys_made && keys > 0) events.keys_made(job->tenant, plan, keys);
    if (events.job_ended && job->ended() && !job->is_transient) events.job_ended(*job);
  }
  return true;
}

void Worker::fail(const Assignment& assignment) {
  bool has_failed = false;
  const std::optional<Job> job = store_.update(assignment.job.number, [&](Job& current) {
    if (has_failed = !current.ended(); !has_failed) return;
    current.error = "sealing failed: " + printable(assignment.uncommitted.error);
    current.end(JobState::failed, setup_.clock(), setup_.retention());
  });
  if (job && has_failed && setup_.events.job_ended) setup_.events.job_ended(*job);
}

void Worker::share_fairly() {
  std::map<std::string, double> elsewhere = store_.work_had();
  for (auto& [tenant, work] : elsewhere) work -= std::exchange(work_accounted_for_[tenant], work);
  producer_.scheduler().charge_for_work_elsewhere(elsewhere);
}

Appetite Worker::appetite() const {
  constexpr double launches_in_hand = 2;
  return {setup_.engines.at(0).backend().concurrency() + launches_in_hand,
          store_.condition().other_workers + 1};
}

void Worker::lease_more() {
  std::map<std::string, std::vector<Holding>> held;
  for (const auto& [number, assignment] : assignments_) {
    held[assignment.job.tenant].push_back(
        {number, assignment.job.plan.work(), producer_.scheduler().launches_queued(assignment.order)});
  }
  std::vector<Offer> offers = store_.offers(offers_of_each_kind);
  std::ranges::sort(offers, {}, [](const Offer& offer) { return offer.job.number; });
  std::erase_if(left_to_others_until_, [&](const auto& entry) {
    return std::ranges::none_of(offers, [&](const Offer& offer) { return offer.job.number == entry.first; });
  });
  bool may_want_more = false;
  for (const Offer& offer : offers) {
    std::vector<Holding>& of_tenant = held[offer.job.tenant];
    if (appetite().wants(offer.job, of_tenant)) may_want_more |= lease_slice(offer, of_tenant);
  }
  if (may_want_more) look_for_offers();
}

bool Worker::lease_slice(const Offer& offer, std::vector<Holding>& held) {
  const Job& job = offer.job;
  const auto try_again_at = [&](Clock::time_point time) {
    next_renewal_ = std::min(next_renewal_, time);
    return false;
  };
  const Pace pace = producer_.scheduler().pace_of(job.plan);
  if (appetite().is_tall(pace) && !assignments_.empty()) {
    const Clock::time_point until =
        left_to_others_until_.try_emplace(job.number, Clock::now() + head_start_of_idle_servers)
            .first->second;
    if (Clock::now() < until) return try_again_at(until);
  }
  const std::optional<Lease> lease =
      store_.lease(job.number, appetite().portion(pace, offer.free_keys), setup_.lease_term);
  // Another server was leasing from the same slice.
  if (!lease) return try_again_at(Clock::now() + std::chrono::milliseconds(50));

  if (!assignments_.contains(job.number)) {
    const auto lifeline = std::make_shared<const int>();
    const OrderId order = producer_.start([this, job, wanted = std::weak_ptr<const void>(lifeline)] {
      return setup_.make_sealer(job.plan, await_request(job, wanted));
    });
    assignments_.try_emplace(job.number, job, lifeline, order);
    const std::scoped_lock lock(mutex_);
    outputs_.try_emplace(order);
  }
  Assignment& assignment = assignments_.at(job.number);
  assignment.leases.push_back(*lease);
  producer_.extend(assignment.order, job.tenant, job.plan, lease->next, lease->end);
  held.push_back(
      {job.number, job.plan.work(), static_cast<double>(lease->end - lease->next) / pace.keys_per_launch});
  return true;
}

void Worker::drop(std::int64_t job) {
  const Assignment assignment = std::move(assignments_.extract(job).mapped());
  to_release_.insert(to_release_.end(), assignment.leases.begin(), assignment.leases.end());
  producer_.forget(assignment.order);
  const std::scoped_lock lock(mutex_);
  outputs_.erase(assignment.order);
}

}  // namespace hashgrove::server
