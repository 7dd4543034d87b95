// The methods of hashgrove.v1.KeyService.
#pragma once

#include <grpcpp/impl/service_type.h>

#include <deque>
#include <string>

#include "hashgrove/v1/service.pb.h"
#include "server/jobs/jobs.hpp"
#include "server/rpc/call.hpp"

namespace hashgrove::server {

inline constexpr const char* key_service_name = "hashgrove.v1.KeyService";

/// It does not derive from the generated class, whose methods would receive and parse a whole request before
/// the caller is even known. To gRPC each method is a stream of bytes, which is the same on the wire.
class KeyService final : public grpc::Service {
 public:
  KeyService(Reception& reception, Jobs& jobs, std::string backend);

 private:
  template <class Request>
  void add(const std::string& method, void (KeyService::*work)(Call&, const Request&),
           std::size_t most_request_bytes);

  void generate_keys(Call& call, const v1::GenerateKeysRequest& request);
  void create_job(Call& call, const v1::CreateJobRequest& request);
  void get_job(Call& call, const v1::GetJobRequest& request);
  void list_jobs(Call& call, const v1::ListJobsRequest& request);
  void watch_job(Call& call, const v1::WatchJobRequest& request);
  void cancel_job(Call& call, const v1::CancelJobRequest& request);
  void fetch_keys(Call& call, const v1::FetchKeysRequest& request);
  void delete_job(Call& call, const v1::DeleteJobRequest& request);
  void list_parameter_sets(Call& call, const v1::ListParameterSetsRequest& request);
  void get_server_info(Call& call, const v1::GetServerInfoRequest& request);

  template <class Response>
  void send_job(Call& call, const Job& job, Response response = {});

  Reception& reception_;
  Jobs& jobs_;
  std::string backend_;
  std::deque<std::string> paths_;  // gRPC keeps pointers into them
};

}  // namespace hashgrove::server
