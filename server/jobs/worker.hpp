// A server's device at work: it leases slices of jobs from the store, makes their keys, and commits them.
#pragma once

#include "server/jobs/appetite.hpp"
#include "server/jobs/producer.hpp"

namespace hashgrove::server {

/// For the log, the metrics and the health checks. Any may be empty, and none may call back.
struct JobEvents {
  std::function<void(std::size_t orders)> launch_finished{};
  std::function<void(const std::string& tenant, const JobPlan&, std::uint64_t keys)> keys_made{};
  /// Not for one that a caller cancelled.
  std::function<void(const Job&)> job_ended{};
  std::function<void(const Job&)> job_expired{};
  /// The job has ended, or another server has taken the slice over. The uncommitted keys were dropped.
  std::function<void(const Job&)> lease_lost{};
  std::function<void(const DeviceFault&)> device_failed{};
  /// With the cause when keys can no longer be committed, and with none when they can again.
  std::function<void(const std::string& cause)> storage_changed{};
};

struct JobsSetup {
  std::vector<Engine> engines;  // none for a server that makes no keys
  std::function<Sealer(const JobPlan&, const JobRequest&)> make_sealer;
  /// How long a job that ends now is kept.
  std::function<std::chrono::milliseconds()> retention;
  std::function<Time()> clock = current_time;
  std::chrono::milliseconds lease_term = std::chrono::seconds(15);
  JobEvents events{};
  bool device_in_service = true;
};

/// Called again and again while a caller waits. It throws to give up.
using KeepWaiting = std::function<void()>;

/// Thread-safe. The store and the setup must outlive it.
class Worker {
 public:
  Worker(JobStore& store, const JobsSetup& setup);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Commits what is under way, and gives the leases back.
  ~Worker();

  [[nodiscard]] bool device_in_service() const { return device_in_service_; }
  [[nodiscard]] bool storage_works() const { return storage_works_; }

  /// Leases and launches no more for stored jobs.
  void drain();
  /// Has it find out at once which of its leases still hold.
  void check_leases();

  /// Makes keys that are stored nowhere. `admit` sees the work of the tenant's other such calls, and throws
  /// to refuse. A failure to seal is a Refusal.
  std::vector<std::string> generate(const std::string& tenant, const JobPlan& plan, const JobRequest& request,
                                    const std::function<void(std::uint64_t)>& admit,
                                    const KeepWaiting& keep_waiting);
  /// The work of the tenant's open calls of generate().
  std::uint64_t work_of_calls(const std::string& tenant);

 private:
  using Clock = std::chrono::steady_clock;

  /// What launches have given an order, and nobody has taken yet.
  struct Output {
    std::vector<std::string> records{};
    /// Below 0 while a launch that finished a key has reported, and one that had its earlier pieces has not.
    std::int64_t leaves = 0;
    std::string error{};
  };

  /// A job that this server has leases of. They share one order, whose keys fill them in turn.
  struct Assignment {
    Job job;
    std::shared_ptr<const void> lifeline;  // its sealer waits for the store only while this lasts
    OrderId order;
    std::deque<Lease> leases{};
    Output uncommitted{};
    std::int64_t leaves_reported = 0;
    Clock::time_point next_commit{};  // unless a lease is complete sooner
  };

  struct Requests {
    bool work = false;  // a launch has finished, or one of those below is asked for
    bool offers = false;
    bool renewal = false;
    std::optional<DeviceFault> fault{};
  };

  // On the producer's threads.
  void collect(std::span<const Yield> yields);
  void take_out_of_service(const DeviceFault& fault);
  JobRequest await_request(const Job& job, const std::weak_ptr<const void>& wanted);
  void request(const std::function<void(Requests&)>& change);
  void look_for_offers();

  // On the steward's thread, which alone calls the store and uses the members at the end.
  void keep_stewarding(const std::stop_token& stop);
  bool take_turn();
  void use_store(const Requests& requests);
  void renew();
  bool commit(Assignment& assignment, bool everything);
  void fail(const Assignment& assignment);
  void share_fairly();
  [[nodiscard]] Appetite appetite() const;
  void lease_more();
  bool lease_slice(const Offer& offer, std::vector<Holding>& held);
  void drop(std::int64_t job);
  void note_storage(const std::string& cause);

  JobStore& store_;
  const JobsSetup& setup_;
  std::atomic<bool> device_in_service_;
  std::atomic<bool> storage_works_ = true;
  std::atomic<bool> draining_ = false;
  std::atomic<Clock::time_point> last_progress_;

  std::mutex mutex_;  // guards the next three
  std::map<OrderId, Output> outputs_;
  std::map<std::string, std::uint64_t> work_of_calls_;
  Requests requests_;
  std::condition_variable_any changed_;

  std::map<std::int64_t, Assignment> assignments_;
  std::vector<Lease> to_release_;
  std::map<std::int64_t, Clock::time_point> left_to_others_until_;
  std::map<std::string, double> work_accounted_for_;
  Clock::time_point next_renewal_{};
  bool warning_is_due_;

  Producer producer_;  // These two come last, since their threads use all the rest.
  std::jthread steward_;
};

}  // namespace hashgrove::server
