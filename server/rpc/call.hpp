// What every call goes through, in this order: authentication, admission, receiving, auditing, its work.
#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/sync_stream.h>

#include "hashgrove/v1/key.pb.h"
#include "server/observe/audit.hpp"
#include "server/observe/log.hpp"
#include "server/observe/metrics.hpp"
#include "server/rpc/admission.hpp"
#include "server/rpc/authentication.hpp"
#include "server/rpc/watchdog.hpp"

namespace hashgrove::server {

using RawStream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

/// What all calls share.
struct Reception {
  const LiveConfig& config;
  AuditLog& audit;
  Metrics& metrics;
  /// The size of the reserve's spare while the audit log is living on it, and otherwise 0.
  std::function<std::uint64_t()> spare_in_use;
  Issuer issuer{};
  Admission admission{};
  Watchdog watchdog{};
  Throttle strangers_in_audit_log{10};
  Throttle floods_in_audit_log{10};
  std::atomic<bool> draining = false;
  std::atomic<unsigned> open_calls = 0;
};

/// Its members throw a Refusal to end the call.
class Call {
 public:
  /// Runs `work` for an admitted caller, turns any exception into a status, and records the outcome.
  static grpc::Status serve(Reception& reception, const std::string& method, grpc::ServerContext& context,
                            RawStream& stream, const std::function<void(Call&)>& work);

  [[nodiscard]] const LoadedConfig& config() const { return *config_; }
  [[nodiscard]] const Tenant& tenant() const { return *caller_.tenant; }
  [[nodiscard]] const Roles& roles() const { return caller_.roles; }
  /// Refuses a caller who has none of these roles. The call also ends if it loses the last of them.
  void require_one_of(const Roles& roles);

  /// Reads the request. The turns that a large one needs are held until the first send().
  void receive(google::protobuf::Message& request, std::size_t most_bytes);
  /// Makes the request durable in the audit log. It comes before anything is done or sent.
  void audit(const JsonFields& request);
  /// Writes which public keys are about to be sent, and who can open them. `source` says where they are from.
  void audit_keys(const JsonFields& source, std::uint64_t first_index,
                  const google::protobuf::RepeatedPtrField<v1::KeyRecord>& keys);
  /// For the audit log's line about the outcome.
  void report(const std::string& name, const std::string& value);

  void allow_for_answer(std::uint64_t bytes) { ticket_->allow_for_answer(bytes); }
  [[nodiscard]] Turn turn_at(std::counting_semaphore<> TenantLoad::* places);
  /// Lets the next large request be parsed. Call it when this one's memory has been freed.
  void end_parsing();
  /// For a call that will make room, which a tenant may do even when its share of a full disk is used up.
  void waive_ration() { over_ration_ = false; }
  void send(const google::protobuf::Message& message);

  /// Refuses if the client is gone, or its credentials have been withdrawn meanwhile.
  void require_wanted();
  /// For streams: also refuses while the server is stopping.
  void require_open();

 private:
  Call(Reception& reception, std::string method, grpc::ServerContext& context, RawStream& stream);

  void admit();
  void end_turns();
  void ration();
  [[nodiscard]] JsonFields heading() const;
  void record_outcome(const grpc::Status& status, const std::string& reason);

  Reception& reception_;
  std::string method_;
  grpc::ServerContext& context_;
  RawStream& stream_;
  std::string id_;
  std::string peer_;
  std::shared_ptr<const LoadedConfig> config_;
  std::shared_ptr<const LoadedConfig> config_last_checked_;
  Caller caller_{};
  std::vector<Roles> roles_needed_;
  std::uint64_t keys_not_audited_ = 0;
  std::unique_ptr<Ticket> ticket_;
  std::optional<Intake::Place> receiving_;
  std::optional<Turn> parsing_large_request_;
  bool audited_ = false;
  bool over_ration_ = false;
  std::map<std::string, std::string> outcome_;
};

}  // namespace hashgrove::server
