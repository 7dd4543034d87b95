#include "server/jobs/jobs.hpp"

#include <format>
#include <limits>

#include "host/base/database.hpp"

namespace hashgrove::server {
namespace {

/// A transient job is removed by its call. This is for one whose server has died.
constexpr std::chrono::minutes retention_of_transient_jobs{10};

std::string fate_of(const Tombstone& tombstone) {
  return std::format("{} at {:%FT%TZ}", tombstone.fate == Fate::expired ? "expired" : "was deleted",
                     std::chrono::floor<std::chrono::seconds>(tombstone.time));
}

Refusal refusal_of_request(const Tombstone& tombstone) {
  if (tombstone.fate == Fate::lost) {
    return {Code::request_lost,
            "its job was lost when the server's database was restored. Keys of it may have been sent, so the "
            "same "
            "request makes no new ones",
            "request_id"};
  }
  return {tombstone.fate == Fate::expired ? Code::request_expired : Code::request_deleted,
          "it made job " + tombstone.job_id + ", which " + fate_of(tombstone) +
              ". Its keys are gone from the server, and the same request makes no new ones",
          "request_id"};
}

Refusal in_doubt() {
  return {
      Code::data_in_doubt,
      "the server's database is damaged or out of date, so it makes no keys and changes nothing. The keys of "
      "the jobs that it lists can still be fetched"};
}

Code reason_of(const std::optional<Refusal>& refusal) { return refusal ? refusal->reason : Code::none; }

}  // namespace

Jobs::Jobs(JobStore& store, JobsSetup setup)
    : store_(store),
      setup_(std::move(setup)),
      worker_(setup_.engines.empty() ? nullptr : std::make_unique<Worker>(store, setup_)) {}

std::optional<Job> Jobs::repeated(const std::string& tenant, const std::string& request_id,
                                  const JobPlan& plan, const JobRequest& request) {
  if (request_id.empty()) return std::nullopt;
  // The job first: it goes only once its tombstone is there.
  if (std::optional<Job> found = store_.find_request(tenant, request_id)) {
    if (asks_for_the_same(plan, request, found->plan)) return found;
    throw Refusal(Code::request_id_reused,
                  "it made job " + found->id +
                      ", whose set, ids, recipients, shares, cache or check level are different",
                  "request_id");
  }
  require_trusted_store();
  if (const std::optional<Tombstone> tombstone = store_.tombstone_of_request(tenant, request_id))
    throw refusal_of_request(*tombstone);
  return std::nullopt;
}

Job Jobs::create(Job wanted, const JobRequest& request, const Quota& quota, bool dry_run) {
  // A shared store takes jobs while no server has a device, since they may be what starts one.
  if (const std::optional<Refusal> refusal = store_.is_shared() ? obstacle_of_store() : obstacle())
    throw Refusal(*refusal);
  const std::uint64_t work_of_calls = worker_ ? worker_->work_of_calls(wanted.tenant) : 0;
  const auto admit = [&](Usage usage) {
    usage.pending_work += work_of_calls;
    require_work_within(quota, usage, wanted.plan);
    require_storage_within(quota, usage, wanted.plan);
  };
  try {
    if (dry_run) {
      admit(store_.usage(wanted.tenant));
      if (store_.has_room_for(wanted.plan)) return wanted;
    } else {
      wanted.id = to_hex(public_random(16));
      wanted.create_time = setup_.clock();
      if (store_.is_shared()) wanted.retention = setup_.retention();
      std::optional<Job> job = store_.add(wanted, request, admit);
      if (!job) job = repeated(wanted.tenant, wanted.request_id, wanted.plan, request);
      if (!job) throw MachineError("the database both has and lacks a request id");
      return std::move(*job);
    }
  } catch (const DiskFull&) {  // NOLINT(bugprone-empty-catch): it is refused below
  }
  throw Refusal(Code::disk_full,
                std::format("the server's disk has no room for the {} bytes of these keys; ask for fewer, or "
                            "try again when jobs have been deleted",
                            wanted.stored_bytes()),
                wanted.plan.named_ids ? "ids" : "count");
}

std::vector<std::string> Jobs::generate(const std::string& tenant, const JobPlan& plan,
                                        const JobRequest& request, const Quota& quota,
                                        const KeepWaiting& keep_waiting) {
  if (const std::optional<Refusal> refusal = obstacle()) throw Refusal(*refusal);
  const auto keep_waiting_while_keys_are_made = [&] {
    if (const auto refusal = obstacle(); refusal && refusal->reason != Code::shutting_down)
      throw Refusal(*refusal);
    keep_waiting();
  };
  if (store_.is_shared())
    return generate_through_store({.tenant = tenant, .plan = plan}, request, quota,
                                  keep_waiting_while_keys_are_made);
  const auto admit = [&](std::uint64_t work_of_calls) {
    require_work_within(quota, {.pending_work = store_.usage(tenant).pending_work + work_of_calls}, plan);
  };
  return worker_->generate(tenant, plan, request, admit, keep_waiting_while_keys_are_made);
}

std::vector<std::string> Jobs::generate_through_store(Job job, const JobRequest& request, const Quota& quota,
                                                      const KeepWaiting& keep_waiting) {
  job.id = to_hex(public_random(16));
  job.create_time = setup_.clock();
  job.retention = retention_of_transient_jobs;
  job.is_transient = true;
  const auto admit = [&](const Usage& usage) { require_work_within(quota, usage, job.plan); };
  std::optional<Job> added = store_.add(job, request, admit);
  if (!added) throw std::logic_error("a job without a request id was taken for a repeated one");
  job = std::move(*added);
  const auto discard = [&] {
    try {
      store_.write_tombstone(job, Fate::deleted, setup_.clock());
      store_.erase(job.number, {});
    } catch (const MachineError&) {  // NOLINT(bugprone-empty-catch): it expires
    }
  };
  std::vector<std::string> keys;
  try {
    while (!job.ended()) {
      job = next_state(job, keep_waiting);
      // This server's device is stopping, and there is no other.
      if (draining_ && !job.ended() && store_.condition().other_workers == 0)
        throw Refusal(obstacle().value_or(in_doubt()));
    }
    if (job.state != JobState::succeeded || !job.warning.empty())
      throw Refusal(Code::internal, job.error + job.warning);
    keys = records(job, 0, std::numeric_limits<std::size_t>::max());
  } catch (...) {
    discard();
    throw;
  }
  discard();
  return keys;
}

std::optional<Job> Jobs::find(const Scope& scope, const std::string& id) {
  std::optional<Job> job = store_.find(id);
  if (job && (job->is_transient || (scope && job->tenant != *scope))) job.reset();
  return job;
}

Job Jobs::get(const Scope& scope, const std::string& id) {
  std::optional<Job> job = find(scope, id);
  if (!job) refuse_absent(scope, id);
  return std::move(*job);
}

Job Jobs::next_state(const Job& seen, const KeepWaiting& keep_waiting,
                     const std::optional<Refusal>& obstacle_seen) {
  require_trusted_store();
  keep_waiting();
  std::optional<Job> job = store_.await_change(seen, [&] {
    keep_waiting();
    return reason_of(obstacle()) == reason_of(obstacle_seen);
  });
  if (!job) refuse_absent(seen.tenant, seen.id);
  return std::move(*job);
}

std::vector<Job> Jobs::list(const Scope& scope, const std::string& after, std::size_t most) {
  std::int64_t below = std::numeric_limits<std::int64_t>::max();
  if (const std::optional<Job> job = after.empty() ? std::nullopt : find(scope, after)) {
    below = job->number;
  } else if (!after.empty()) {
    const std::optional<Tombstone> tombstone = tombstone_of(scope, after);
    if (!tombstone) throw Refusal(Code::invalid_field, "it is not one that ListJobs gave you", "page_token");
    below = tombstone->number;
  }
  return store_.newest(scope, below, most);
}

std::vector<std::string> Jobs::records(const Job& job, std::uint64_t first, std::size_t most_bytes) {
  const std::uint64_t keys = std::clamp<std::uint64_t>(most_bytes / job.plan.key_bytes, 1, job.made - first);
  std::vector<std::string> page = store_.records(job, first, first + keys);
  if (page.empty()) refuse_absent(job.tenant, job.id);
  return page;
}

Job Jobs::cancel(const std::string& tenant, const std::string& id) {
  Job job = get(tenant, id);
  if (job.ended()) return job;
  require_trusted_store();
  std::optional<Job> ended = store_.update(job.number, [&](Job& current) {
    if (!current.ended()) current.end(JobState::cancelled, setup_.clock(), setup_.retention());
  });
  if (!ended) refuse_absent(tenant, id);
  if (worker_) worker_->check_leases();
  return std::move(*ended);
}

void Jobs::remove(const std::string& tenant, const std::string& id) {
  require_trusted_store();
  const std::optional<Job> job = find(tenant, id);
  const bool is_removed = job && store_.write_tombstone(*job, Fate::deleted, setup_.clock());
  if (is_removed && !job->ended() && worker_) worker_->check_leases();
  // Also for a repeated call, so that whoever hears that a job is gone can count on its erasure.
  if (const std::optional<Tombstone> tombstone = tombstone_of(tenant, id)) {
    store_.erase(tombstone->number, [&] {
      if (draining_)
        throw Refusal(Code::shutting_down, "the server is stopping, and finishes the erasure when it starts");
    });
  }
  if (!is_removed) refuse_absent(tenant, id);
}

void Jobs::tidy(const KeepWaiting& keep_going) {
  if (const StoreCondition condition = store_.condition(); condition.doubt || !condition.outage.empty())
    return;
  for (const Job& job : store_.due_to_expire(setup_.clock())) {
    if (keep_going) keep_going();
    if (store_.write_tombstone(job, Fate::expired, setup_.clock()) && !job.is_transient &&
        setup_.events.job_expired)
      setup_.events.job_expired(job);
  }
  for (const std::int64_t number : store_.unerased()) store_.erase(number, keep_going);
}

void Jobs::drain() {
  draining_ = true;
  if (worker_) worker_->drain();
}

std::optional<Refusal> Jobs::obstacle_of_store() const {
  const StoreCondition condition = store_.condition();
  if (condition.doubt) return in_doubt();
  if (!condition.outage.empty() || (worker_ && !worker_->storage_works()))
    return Refusal(Code::storage_failed,
                   "the server cannot write to its database, and makes no keys until it can");
  if (draining_)
    return Refusal(Code::shutting_down, "the server is stopping; its jobs go on when it is back");
  return std::nullopt;
}

std::optional<Refusal> Jobs::obstacle() const {
  const StoreCondition condition = store_.condition();
  if (condition.doubt || !condition.outage.empty() || condition.other_workers > 0 ||
      (worker_ && worker_->device_in_service()))
    return obstacle_of_store();
  return Refusal(
      Code::device_out_of_service,
      store_.is_shared()
          ? "no server of this service has a device at work"
          : "the server's device has failed, and makes no keys until its operator puts it back in service");
}

Usage Jobs::usage(const std::string& tenant) {
  Usage usage = store_.usage(tenant);
  if (worker_) usage.pending_work += worker_->work_of_calls(tenant);
  return usage;
}

/// What the store lacks may be what it has lost.
void Jobs::require_trusted_store() const {
  const StoreCondition condition = store_.condition();
  if (condition.doubt) throw in_doubt();
  if (!condition.outage.empty())
    throw Refusal(Code::storage_failed, "the server cannot use its database for now");
}

std::optional<Tombstone> Jobs::tombstone_of(const Scope& scope, const std::string& id) {
  std::optional<Tombstone> tombstone = store_.tombstone_of_job(id);
  if (tombstone && scope && tombstone->tenant != *scope) tombstone.reset();
  return tombstone;
}

void Jobs::refuse_absent(const Scope& scope, const std::string& id) {
  require_trusted_store();
  const std::optional<Tombstone> tombstone = tombstone_of(scope, id);
  if (!tombstone) throw Refusal(Code::job_not_found, "you have no job " + in_quotes(id), "job_id");
  throw Refusal(tombstone->fate == Fate::expired ? Code::job_expired : Code::job_deleted,
                "job " + id + " " + fate_of(*tombstone), "job_id");
}

}  // namespace hashgrove::server
