// The server's own types as the API's messages.
#pragma once

#include "hashgrove/v1/service.pb.h"
#include "server/config/config.hpp"
#include "server/jobs/refusal.hpp"

namespace hashgrove::server {

v1::CheckLevel to_message(CheckLevel level);
CheckLevel from_message(v1::CheckLevel level);

/// `obstacle` is why the server makes no keys now, if that is so.
v1::Job to_message(const Job& job, const std::optional<Refusal>& obstacle);

/// A request that asks for the same as the job.
v1::CreateJobRequest order_of(const Job& job, const JobRequest& request);

v1::TenantInfo to_message(const Tenant& tenant, const Usage& usage);

v1::RequestLimits request_limits();

}  // namespace hashgrove::server
