// The slices of one unfinished job; see job_store.hpp. They are kept in memory alone, since all their leases
// end with the one process that has the database.
#pragma once

#include "server/jobs/job_store.hpp"

namespace hashgrove::server {

/// Not thread-safe.
class Slices {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Slices(const Job& job) : slices_{{{job.number, 0, job.made, job.plan.count}}} {}

  [[nodiscard]] std::uint64_t free_keys() const;
  std::optional<Lease> lease(std::uint64_t keys, std::uint64_t fence, Clock::time_point until);
  /// These two return whether the lease holds.
  bool renew(const Lease& lease, Clock::time_point until);
  bool advance(const Lease& lease, std::uint64_t keys, std::uint64_t leaves);
  void release(const Lease& lease);

  /// Sets the job's `made` and `leaves`.
  void sum_up(Job& job) const;

 private:
  struct Slice {
    Lease range;  // its fence is 0 unless it is leased
    Clock::time_point until{};
    std::uint64_t leaves = 0;
  };

  std::vector<Slice>::iterator find(const Lease& lease);

  std::vector<Slice> slices_;  // in order
};

}  // namespace hashgrove::server
