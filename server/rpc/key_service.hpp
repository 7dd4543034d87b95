// The methods of hashgrove.v1.KeyService.
#pragma once

#include <grpcpp/impl/service_type.h>

#include "hashgrove/v1/service.pb.h"
#include "server/jobs/jobs.hpp"
#include "server/rpc/call.hpp"

namespace hashgrove::server {

inline constexpr const char* key_service_name = "hashgrove.v1.KeyService";

/// It does not derive from the generated class, whose methods would receive and parse a whole request before
/// the caller is even known. To gRPC each method is a stream of bytes, which is the same on the wire.
class KeyService final : public grpc::Service {
 public:
  KeyService(Reception& reception, Jobs& jobs, std::string backend, Path data);

 private:
  /// A method that streams sends its own messages, and returns void. The caller needs one of the `roles`.
  template <class Request, class Response>
  void add(const std::string& method, Response (KeyService::*work)(Call&, Request&),
           std::size_t most_request_bytes, const Roles& roles);

  v1::GenerateKeysResponse generate_keys(Call& call, const v1::GenerateKeysRequest& request);
  v1::CreateJobResponse create_job(Call& call, v1::CreateJobRequest& request);
  v1::GetJobResponse get_job(Call& call, const v1::GetJobRequest& request);
  v1::GetOrderResponse get_order(Call& call, const v1::GetOrderRequest& request);
  v1::ListJobsResponse list_jobs(Call& call, const v1::ListJobsRequest& request);
  void watch_job(Call& call, const v1::WatchJobRequest& request);
  v1::CancelJobResponse cancel_job(Call& call, const v1::CancelJobRequest& request);
  void fetch_keys(Call& call, const v1::FetchKeysRequest& request);
  v1::GetStatementResponse get_statement(Call& call, const v1::GetStatementRequest& request);
  v1::DeleteJobResponse delete_job(Call& call, const v1::DeleteJobRequest& request);
  v1::ListParameterSetsResponse list_parameter_sets(Call& call, const v1::ListParameterSetsRequest& request);
  v1::GetServerInfoResponse get_server_info(Call& call, const v1::GetServerInfoRequest& request);

  template <class Response>
  [[nodiscard]] Response with_job(const Job& job) const;

  Reception& reception_;
  Jobs& jobs_;
  std::string backend_;
  Path data_;
  std::deque<std::string> paths_;  // gRPC keeps pointers into them
};

}  // namespace hashgrove::server
