// Between a batch and the requests for the jobs that make it.
#pragma once

#include "hashgrove/v1/service.pb.h"
#include "host/batch/request.hpp"

namespace hashgrove::server {

/// So many keys to a part leave room in a request for a recipient of each.
inline constexpr std::uint32_t part_size_with_own_recipients = 512;

/// Marks the request as one of `submit`, with a new request id.
BatchRequest as_submitted(BatchRequest request);

/// The indices of each job's ids. A job has one set, its request a limited size, and no part is in two.
std::vector<std::vector<std::uint32_t>> divide_into_jobs(const BatchDescription& description);

/// The request for the job of that number, which has those indices.
v1::CreateJobRequest order_for(const BatchRequest& request, std::size_t number,
                               const std::vector<std::uint32_t>& indices, CheckLevel check);

/// The batch of `jobs fetch` that holds just the keys of this job.
BatchRequest batch_of_job(const std::string& job_id, const v1::CreateJobRequest& order, Packing packing);

}  // namespace hashgrove::server
