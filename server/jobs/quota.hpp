// What a tenant may have on the server at one time.
#pragma once

#include "server/jobs/job.hpp"

namespace hashgrove::server {

struct Quota {
  std::uint64_t max_pending_work = 20'000'000'000'000;
  std::uint64_t max_stored_bytes = std::uint64_t{10} << 30;
  std::uint64_t max_jobs = 1000;
};

/// Each throws a Refusal that names the field, the limit and what is in use.
void require_work_within(const Quota& quota, const Usage& usage, const JobPlan& plan);
void require_storage_within(const Quota& quota, const Usage& usage, const JobPlan& plan);

}  // namespace hashgrove::server
