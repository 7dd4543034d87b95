// Who is calling.
#pragma once

#include <grpcpp/server_context.h>

#include "server/config/live_config.hpp"
#include "server/rpc/issuer.hpp"

namespace hashgrove::server {

struct Caller {
  const Tenant* tenant;    // within the configuration
  std::string credential;  // which of the tenant's it showed, for the audit log; it is no secret
  Roles roles{};
  std::chrono::sys_seconds valid_until = std::chrono::sys_seconds::max();  // it is then authenticated again
};

/// From the bearer token and the client certificate, which must be valid now, and nothing else. Throws a
/// Refusal unless they name exactly one tenant. The caller has the roles of all that it shows.
Caller authenticate(const grpc::ServerContext& context, const LoadedConfig& config, Issuer& issuer);

}  // namespace hashgrove::server
