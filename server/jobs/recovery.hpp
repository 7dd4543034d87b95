// Putting a database that has gone back into service again, so that no id gets a second key.
#pragma once

#include "server/jobs/job_store.hpp"

namespace hashgrove::server {

struct RequestName {
  std::string tenant;
  std::string request_id;

  auto operator<=>(const RequestName&) const = default;
};

struct Recovered {
  std::uint64_t jobs_ended = 0;
  std::uint64_t requests_written_off = 0;
};

/// Ends every unfinished job, since more of its keys may have been sent than the database has, and writes off
/// each of the `accepted` requests that it has forgotten. If it is cut short, it can be run again.
Recovered recover_after_loss(JobStore& store, const std::set<RequestName>& accepted,
                             std::chrono::milliseconds retention);

/// For a database that was only moved, or whose standby had everything. An InputError if that is known not to
/// be so.
void recover_without_loss(JobStore& store);

}  // namespace hashgrove::server
