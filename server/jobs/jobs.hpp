// The life of jobs, from acceptance to erasure, and of the small requests that keep nothing.
#pragma once

#include "server/jobs/quota.hpp"
#include "server/jobs/refusal.hpp"
#include "server/jobs/worker.hpp"

namespace hashgrove::server {

/// Whose jobs a caller may see: one tenant's or, without a tenant, those of all.
using Scope = std::optional<std::string>;

/// Thread-safe. What a caller may hear of is a Refusal, and any other exception is the store's. A job outside
/// the scope is refused exactly as one that never was.
class Jobs {
 public:
  /// If the setup has engines, it goes to work on the store's unfinished jobs.
  Jobs(JobStore& store, JobsSetup setup);

  /// The job that this request id made, if any. One that is gone, or had another digest, is a Refusal.
  std::optional<Job> repeated(const std::string& tenant, const std::string& request_id, const JobPlan& plan,
                              const JobRequest& request);
  /// `wanted` gives the tenant, request id and plan. A dry run passes the same checks, and gets no id.
  Job create(Job wanted, const JobRequest& request, const Quota& quota, bool dry_run);
  /// Makes keys that are not kept. With a shared store they pass through it, so that any server can make
  /// them.
  std::vector<std::string> generate(const std::string& tenant, const JobPlan& plan, const JobRequest& request,
                                    const Quota& quota, const KeepWaiting& keep_waiting);

  [[nodiscard]] std::optional<Job> find(const Scope& scope, const std::string& id);
  Job get(const Scope& scope, const std::string& id);
  /// As get(), once the job differs from `seen`, or the obstacle() from the one that went with it.
  Job next_state(const Job& seen, const KeepWaiting& keep_waiting,
                 const std::optional<Refusal>& obstacle_seen = {});
  /// Newest first, from the one after the job `after`, which may be gone by now. Empty means the start.
  std::vector<Job> list(const Scope& scope, const std::string& after, std::size_t most);
  JobRequest request_of(const Job& job) { return store_.request_of(job); }
  /// From index `first`, which must be below job.made: as many as fit `most_bytes`, and at least one.
  std::vector<std::string> records(const Job& job, std::uint64_t first, std::size_t most_bytes);

  Job cancel(const std::string& tenant, const std::string& id);
  /// Returns when its keys are erased.
  void remove(const std::string& tenant, const std::string& id);

  /// Expires the jobs that are due, and finishes erasures that were cut short.
  void tidy(const KeepWaiting& keep_going = {});
  /// Refuses new work and launches no more for stored jobs. What is under way is committed.
  void drain();

  /// Why no keys can be made now, by this server or any other, if that is so.
  [[nodiscard]] std::optional<Refusal> obstacle() const;
  Usage usage(const std::string& tenant);

 private:
  [[nodiscard]] std::optional<Refusal> obstacle_of_store() const;
  void require_trusted_store() const;
  std::optional<Tombstone> tombstone_of(const Scope& scope, const std::string& id);
  [[noreturn]] void refuse_absent(const Scope& scope, const std::string& id);
  std::vector<std::string> generate_through_store(Job job, const JobRequest& request, const Quota& quota,
                                                  const KeepWaiting& keep_waiting);

  JobStore& store_;
  const JobsSetup setup_;
  std::atomic<bool> draining_ = false;
  std::unique_ptr<Worker> worker_;
};

}  // namespace hashgrove::server
