// A real server on loopback, with TLS, its default limits, and the back end that `auto` takes.
#pragma once

#include <grpcpp/grpcpp.h>

#include <memory>

#include "bench/program.hpp"
#include "hashgrove/v1/service.grpc.pb.h"

namespace hashgrove::bench {

class Served {
 public:
  /// `options` are more of `serve`, and `settings` more of each tenant.
  explicit Served(unsigned tenants, const std::vector<std::string>& options = {},
                  const std::string& settings = "");

  /// Another server with the same configuration and these options, for as long as this one lasts.
  void add_replica(const std::vector<std::string>& options);

  /// keygen or submit, sealing to the workspace's identity, into a new folder. Tenant 0 submits.
  std::vector<std::string> batch_command(const std::string& verb, const std::string& set,
                                         std::uint64_t count);

  Workspace workspace;
  std::unique_ptr<Program> server;
  std::string address;

 private:
  [[nodiscard]] std::unique_ptr<Program> start(const std::string& data,
                                               std::vector<std::string> options) const;

  unsigned batches_ = 0;
  std::vector<std::unique_ptr<Program>> replicas_;
};

/// One tenant's client, on a connection of its own.
class Caller {
 public:
  Caller(const Served& served, unsigned tenant);

  [[nodiscard]] v1::CreateJobRequest order(const std::string& set, std::uint64_t count) const;

  grpc::Status generate(const std::string& set, std::uint32_t count);
  grpc::Status create(const v1::CreateJobRequest& request, v1::Job& job);
  /// To the job's end. A stream that ends well without every key is DATA_LOSS.
  grpc::Status fetch(const v1::Job& job,
                     const std::function<void(const v1::FetchKeysResponse&)>& received = {});
  grpc::Status remove(const v1::Job& job);
  grpc::Status get(const v1::Job& job);
  [[nodiscard]] std::vector<v1::Job> list();

 private:
  [[nodiscard]] std::unique_ptr<grpc::ClientContext> context() const;

  std::string token_;
  std::string recipient_;
  std::unique_ptr<v1::KeyService::Stub> stub_;
};

void require_ok(const grpc::Status& status);

}  // namespace hashgrove::bench
