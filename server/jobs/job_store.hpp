// Where jobs and their sealed keys are kept: in SQLite for one server, or in PostgreSQL for several.
//
// The unmade keys of a job lie in *slices*, which are ranges of indices. A worker *leases* the front of a
// free slice, and gets a *fence*: a number that no other lease has. Only the latest fence of a slice can
// commit to it, so a worker that was paused past its lease cannot write over its successor. Slices finish in
// any order, and Job::made is the lowest index that any slice still lacks.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "server/jobs/job.hpp"

namespace hashgrove::server {

struct Lease {
  std::int64_t job;
  std::uint64_t fence;
  std::uint64_t next;  // the first index that is not committed
  std::uint64_t end;
};

/// A job that has keys to lease.
struct Offer {
  Job job;
  std::uint64_t free_keys;
};

/// Why a database may have forgotten a request id, or a key that was sent.
struct Doubt {
  std::string cause;
  bool loss_is_certain = false;

  bool operator==(const Doubt&) const = default;
};

struct StoreCondition {
  /// The store then takes no change, and still has the jobs that are sound.
  std::optional<Doubt> doubt{};
  /// If not empty, why it cannot be used for now.
  std::string outage{};
  /// The servers that make keys from it, apart from this one.
  unsigned other_workers = 0;

  bool operator==(const StoreCondition&) const = default;
};

using JobChange = std::function<void(Job&)>;

/// Thread-safe. A change is durable when its call returns. If the call throws a MachineError, the change was
/// made whole or not at all. Functions that are passed in must not call the store, except for now().
class JobStore {
 public:
  JobStore() = default;
  JobStore(const JobStore&) = delete;
  JobStore& operator=(const JobStore&) = delete;
  virtual ~JobStore() = default;

  // These four never wait for the database.

  /// Whether other servers may use it too.
  [[nodiscard]] virtual bool is_shared() const = 0;
  [[nodiscard]] virtual StoreCondition condition() const = 0;
  /// By the one clock that all its servers go by.
  [[nodiscard]] virtual Time now() const = 0;
  /// Of every tenant, as it was a moment ago.
  [[nodiscard]] virtual std::map<std::string, Usage> recent_usage() const = 0;

  // Reading.

  virtual std::optional<Job> find(const std::string& job_id) = 0;
  virtual std::optional<Job> find_request(const std::string& tenant, const std::string& request_id) = 0;
  /// As find(), once the job differs from `seen`, or `keep_waiting` returns false. That is asked several
  /// times a second.
  virtual std::optional<Job> await_change(const Job& seen, const std::function<bool()>& keep_waiting) = 0;
  /// Newest first, of those whose number is lower than `below`. Without a tenant, of all.
  virtual std::vector<Job> newest(const std::optional<std::string>& tenant, std::int64_t below,
                                  std::size_t most) = 0;
  /// Some of those that have ended and whose time is up.
  virtual std::vector<Job> due_to_expire(Time time) = 0;
  virtual Usage usage(const std::string& tenant) = 0;
  virtual std::optional<Tombstone> tombstone_of_job(const std::string& job_id) = 0;
  virtual std::optional<Tombstone> tombstone_of_request(const std::string& tenant,
                                                        const std::string& request_id) = 0;
  /// A request that is damaged or gone is a runtime_error, and no MachineError.
  virtual JobRequest request_of(const Job& job) = 0;
  /// The records from index `first` up to `end`, which is at most job.made. One that is damaged or lost is an
  /// empty string. Empty if the job is gone.
  virtual std::vector<std::string> records(const Job& job, std::uint64_t first, std::uint64_t end) = 0;

  // What callers change.

  /// Whether add() is likely not to throw DiskFull.
  virtual bool has_room_for(const JobPlan& plan) = 0;
  /// Returns the job with its number, or nothing if its request id has a job or a tombstone. `admit` sees the
  /// tenant's usage, which no other job is added to meanwhile, and throws to refuse.
  virtual std::optional<Job> add(Job job, const JobRequest& request,
                                 const std::function<void(const Usage&)>& admit) = 0;
  /// `change` may end the job, which ends its leases. Nothing if the job is gone.
  virtual std::optional<Job> update(std::int64_t number, const JobChange& change) = 0;
  /// Replaces a job by its tombstone, and returns whether this call did. Its keys stay until erase().
  virtual bool write_tombstone(const Job& job, Fate fate, Time time) = 0;
  /// The numbers of jobs that have a tombstone, and still have to be erased.
  virtual std::vector<std::int64_t> unerased() = 0;
  /// Removes the keys and the request of such a job. It works in short steps, between which others get their
  /// turn. If `between_steps` throws, a later call goes on.
  virtual void erase(std::int64_t number, const std::function<void()>& between_steps) = 0;

  // What a worker does.

  /// For each tenant, its oldest and its smallest jobs that have keys to lease, up to `most` of each kind.
  virtual std::vector<Offer> offers(std::size_t most) = 0;
  /// `hear` is called, on any thread, when there may be new offers. It must not block. An empty one ends
  /// that.
  virtual void announce_offers_to(std::function<void()> hear) = 0;
  /// Up to `keys` keys of the job's first slice that is free, or whose lease has run out.
  virtual std::optional<Lease> lease(std::int64_t job, std::uint64_t keys,
                                     std::chrono::milliseconds term) = 0;
  /// Returns the fences of those that still hold. One that has run out holds until its slice is leased again.
  virtual std::set<std::uint64_t> renew(std::span<const Lease> leases, std::chrono::milliseconds term) = 0;
  virtual void release(std::span<const Lease> leases) = 0;
  /// Stores `records` from the index lease.next on, and notes the `leaves` of the lease's unfinished keys.
  /// `settle` then sees the job with its new `made` and `leaves`, and sets its state. Nothing is stored or
  /// returned if the lease no longer holds.
  virtual std::optional<Job> commit(const Lease& lease, std::span<const std::string> records,
                                    std::uint64_t leaves, const JobChange& settle) = 0;
  /// The work that each tenant has had from all workers. Only its growth has a meaning.
  virtual std::map<std::string, double> work_had() = 0;
  /// Gives the warning to the jobs that have keys from this server's device, unless they were checked with
  /// `cross`.
  virtual void warn_of_own_keys(const std::string& warning) = 0;

  // What an operator does after a restore; see recovery.hpp.

  /// Takes changes while `repairs` runs, despite any doubt, and then trusts the database as it is.
  /// Without `repairs` the claim is that nothing was lost, which a server that was away can still disprove.
  virtual void recover(const std::function<void()>& repairs) = 0;
  /// Leaves the tombstone of a lost job, for a request id that has neither a job nor a tombstone.
  virtual void write_off(const std::string& tenant, const std::string& request_id, Time time) = 0;
};

/// Visits every job, newest first.
void for_each_job(JobStore& store, const std::function<void(const Job&)>& visit);

}  // namespace hashgrove::server
