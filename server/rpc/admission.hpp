// Bounds the threads, memory and CPU time that a tenant's calls can take from the others.
#pragma once

#include <atomic>
#include <semaphore>

#include "server/config/config.hpp"
#include "server/rpc/intake.hpp"

namespace hashgrove::server {

/// A place among the few that a semaphore has, held until it is destroyed.
class Turn {
 public:
  /// `keep_waiting` is called now and then, and throws to give up.
  Turn(std::counting_semaphore<>& places, const std::function<void()>& keep_waiting);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { places_.release(); }

 private:
  std::counting_semaphore<>& places_;
};

/// What one tenant's calls share.
struct TenantLoad {
  Intake intake;
  /// Checking recipients takes CPU time that no quota counts, so a tenant gets one core for it at most.
  std::counting_semaphore<> validating{1};
  /// Commits wait in one line, in which a tenant gets two places. Erasing is slow, and has one to itself.
  std::counting_semaphore<> changing{1};
  std::counting_semaphore<> erasing{1};
  /// The statement of a large job takes memory for each key.
  std::counting_semaphore<> stating{1};
  /// Its calls since the disk became so full that their audit lines come out of the spare.
  std::atomic<std::uint64_t> calls_on_the_spare = 0;

  std::mutex mutex;
  std::uint64_t open_calls = 0;
  double calls_in_credit = 0;
  std::chrono::steady_clock::time_point credited_until{};
};

/// One call's share of its tenant's limits. Throws a Refusal if they are used up.
class Ticket {
 public:
  Ticket(TenantLoad& load, const Tenant& tenant);
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;
  ~Ticket();

  /// A call that will hold a large answer counts as several.
  void allow_for_answer(std::uint64_t bytes);
  [[nodiscard]] TenantLoad& load() const { return load_; }

 private:
  void grow_to(std::uint64_t weight);

  TenantLoad& load_;
  std::uint64_t max_calls_;
  std::uint64_t weight_ = 0;
};

/// Thread-safe.
class Admission {
 public:
  TenantLoad& load_of(const std::string& tenant);

  /// A list of ids takes many times its size once it is parsed, so only one large request is at a time.
  std::counting_semaphore<> large_requests{1};

 private:
  std::mutex mutex_;
  std::map<std::string, TenantLoad> loads_;
};

}  // namespace hashgrove::server
