// Calls to a service, through any of its addresses. Each throws a CallError if it fails. One that may succeed
// later goes on to the next address, until it has tried them all.
#pragma once

#include "hashgrove/service.hpp"
#include "hashgrove/v1/service.pb.h"
#include "server/client/call_error.hpp"

namespace hashgrove::server {

class Client {
 public:
  /// Reads the credentials, but does not connect yet. Once `should_stop`, calls throw Interrupted.
  explicit Client(const ServerAccess& access, const std::function<bool()>& should_stop = {});
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  [[nodiscard]] bool should_stop() const;
  [[nodiscard]] std::string address() const;
  /// At any address.
  [[nodiscard]] std::uint64_t calls_made() const { return calls_made_; }

  v1::Job create_job(const v1::CreateJobRequest& request);
  v1::Job get_job(const std::string& job_id);
  v1::CreateJobRequest get_order(const std::string& job_id);
  v1::Job cancel_job(const std::string& job_id);
  /// In DER.
  std::string get_statement(const std::string& job_id, const std::string& batch_id,
                            std::uint64_t batch_count);
  void delete_job(const std::string& job_id);
  /// Newest first, through all pages.
  void list_jobs(const std::function<void(const v1::Job&)>& visit);
  /// Until the job has ended and all its keys from `start_index` on are sent. It tries one address,
  /// and leaves the next for the next call.
  void fetch_keys(const std::string& job_id, std::uint64_t start_index,
                  const std::function<void(const v1::FetchKeysResponse&)>& receive);
  /// The standard health check, which needs no credentials.
  bool is_serving(const std::string& service);

 private:
  class Connection;

  template <class Call>
  auto through_any_address(const Call& call, std::size_t tries);
  template <class Response>
  Response ask(const std::string& method, const google::protobuf::MessageLite& request,
               std::optional<std::chrono::seconds> patience = std::chrono::seconds(60));

  std::string token_;
  std::vector<std::unique_ptr<Connection>> connections_;
  std::size_t current_ = 0;
  std::uint64_t calls_made_ = 0;
};

}  // namespace hashgrove::server
