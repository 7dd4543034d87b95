// From a caller's request to a plan. Each function throws a Refusal that names the field, and the limit if
// one is passed.
#pragma once

#include "hashgrove/v1/service.pb.h"
#include "host/base/text.hpp"
#include "server/config/config.hpp"

namespace hashgrove::server {

struct ValidRequest {
  JobPlan plan{};
  JobRequest request{};
  std::size_t longest_id_bytes = 0;
  std::string ids_sha256{};                  // as in batch.json, if the ids are named
  std::vector<std::uint32_t> own_numbers{};  // the request's, in the order of the indices
  std::vector<std::string> own_fingerprints{};
};

ValidRequest validate(const v1::GenerateKeysRequest& request);
/// In two steps, because the first takes much memory and the second may take much time. The first empties the
/// request's ids.
ValidRequest validate_all_but_spec(v1::CreateJobRequest& request);
void validate_spec(const v1::KeySpec& spec,
                   const google::protobuf::RepeatedPtrField<std::string>& own_recipients,
                   ValidRequest& valid);
void validate_job_id(const std::string& job_id);
std::size_t validate_page_size(std::int32_t page_size, std::size_t by_default);

/// Refuses a set or a recipient that is not on the tenant's lists.
void require_allowed(const Tenant& tenant, const ValidRequest& valid);

JsonFields audit_fields(const ValidRequest& valid);

}  // namespace hashgrove::server
