// What audit logs remember of the jobs that a restored database has forgotten.
#pragma once

#include "hashgrove/common.hpp"
#include "server/jobs/recovery.hpp"

namespace hashgrove::server {

struct AuditTrail {
  std::set<RequestName> accepted{};  // the request ids that may have made a job
  std::set<std::string> servers{};   // the ids of those that wrote the logs, if they share a database
};

/// Other lines, and any text before a line's JSON, are passed over,
/// as in a container's log. A file without a line of an audit log is an InputError.
AuditTrail read_audit_logs(const std::vector<Path>& logs);

}  // namespace hashgrove::server
