// How much work a server leases. It is arithmetic only.
//
// A server holds only a few launches of work, so that the rest is free for other servers, and little is lost
// with it. It holds that much for each tenant, so that FairQueue has every tenant to choose from, and twice:
// of the tenant's oldest jobs, and of its smallest.
#pragma once

#include "server/jobs/job_store.hpp"
#include "server/jobs/scheduler.hpp"

namespace hashgrove::server {

/// What a server has leased of one job, and not yet launched.
struct Holding {
  std::int64_t job;
  std::uint64_t job_work;
  double launches;
};

class Appetite {
 public:
  /// `depth` launches keep the device busy while more are leased. `workers` includes this one.
  Appetite(double depth, unsigned workers) : depth_(depth), workers_(workers) {}

  /// Whether to lease more of the job, given all that is held of its tenant's jobs. A job that is about as
  /// large as one that is held does not count as smaller, so tall keys that arrive together spread over
  /// servers.
  [[nodiscard]] bool wants(const Job& job, std::span<const Holding> held) const;

  [[nodiscard]] bool is_low(double launches) const { return launches < depth_; }

  /// How many keys to lease at once. Slices shrink towards a job's end, so that all servers finish together.
  [[nodiscard]] std::uint64_t portion(const Pace& pace, std::uint64_t free_keys) const;

  /// Whether one key would keep a server for long, so that an idle server should get the first try.
  [[nodiscard]] bool is_tall(const Pace& pace) const {
    return workers_ > 1 && pace.keys_per_launch * depth_ < 1;
  }

 private:
  double depth_;
  unsigned workers_;
};

}  // namespace hashgrove::server
