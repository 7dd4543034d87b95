// What audit logs remember of the jobs that a restored database has forgotten.
#pragma once

#include "hashgrove/common.hpp"
#include "server/jobs/recovery.hpp"

namespace hashgrove::server {

/// The request ids that may have made a job. Other lines, and any text before a line's JSON, are passed over,
/// as in a container's log. A file without a line of an audit log is an InputError.
std::set<RequestName> requests_accepted_in(const std::vector<Path>& logs);

}  // namespace hashgrove::server
