#include "server/rpc/call.hpp"

#include <absl/strings/str_replace.h>
#include <malloc.h>

#include <format>

#include "host/base/database.hpp"
#include "server/rpc/limits.hpp"
#include "server/rpc/parsing.hpp"
#include "server/rpc/status.hpp"

namespace hashgrove::server {
namespace {

/// The cause may name the server's files, so the caller hears only what kind it is.
Refusal refusal_for(const std::exception& error) {
  if (dynamic_cast<const DiskFull*>(&error) != nullptr) return {Code::disk_full, "the server's disk is full"};
  if (dynamic_cast<const MachineError*>(&error) != nullptr)
    return {Code::storage_failed, "the server cannot use its database; its log has the cause"};
  return {Code::internal, "the server failed; its log has the cause"};
}

Refusal abandoned() {
  return {Code::call_abandoned, "the client has gone, or has stopped sending or reading"};
}

Refusal audit_failure() {
  return {Code::audit_failed, "the server cannot write its audit log, and does nothing until it can"};
}

void require_role(const Roles& held, const Roles& needed, const std::string& method) {
  std::vector<std::string> names;
  for (const Role role : needed) {
    if (held.contains(role)) return;
    names.push_back(name_of(role));
  }
  throw Refusal(Code::role_needed, "this call of " + method + " needs the role " + joined(names, " or "));
}

}  // namespace

Call::Call(Reception& reception, std::string method, grpc::ServerContext& context, RawStream& stream)
    : reception_(reception),
      method_(std::move(method)),
      context_(context),
      stream_(stream),
      id_(to_hex(public_random(8))),
      peer_(absl::StrReplaceAll(context.peer(), {{"%5B", "["}, {"%5D", "]"}})),
      config_(reception.config.current()),
      config_last_checked_(config_) {}

grpc::Status Call::serve(Reception& reception, const std::string& method, grpc::ServerContext& context,
                         RawStream& stream, const std::function<void(Call&)>& work) {
  const auto start = std::chrono::steady_clock::now();
  Call call(reception, method, context, stream);
  std::optional<Refusal> refusal;
  ++reception.open_calls;
  try {
    call.admit();
    work(call);
  } catch (const Refusal& refused) {
    refusal = refused;
  } catch (const std::exception& error) {
    log(Level::error, "call_failed",
        {{"call", call.id_}, {"method", method}, {"message", std::string(error.what())}});
    refusal = refusal_for(error);
  }
  call.end_turns();
  --reception.open_calls;

  grpc::Status status = refusal ? status_of(*refusal) : grpc::Status::OK;
  const std::string reason = refusal ? name_of(refusal->reason) : "";
  if (refusal) context.AddTrailingMetadata(reason_trailer, reason);
  if (refusal && !refusal->field.empty()) call.report("field", refusal->field);
  // No other message: it may quote what the caller sent, which may be a secret in the wrong field.
  if (refusal && refusal->reason == Code::unauthenticated) call.report("cause", refusal->what());
  call.record_outcome(status, reason);
  reception.metrics.count_call(method, call.caller_.tenant != nullptr ? call.tenant().name : "",
                               name_of(status.error_code()), reason,
                               std::chrono::steady_clock::now() - start);
  return status;
}

void Call::admit() {
  caller_ = authenticate(context_, *config_, reception_.issuer);
  require_open();
  ticket_ = std::make_unique<Ticket>(reception_.admission.load_of(tenant().name), tenant());
  ration();
}

// Half of the spare is for audit lines, in equal shares, so that no tenant's calls can stop another's. Half
// of a share is kept for the calls with which a client gets its keys.
void Call::ration() {
  constexpr std::uint64_t most_audit_bytes_of_a_call = 2560;
  std::atomic<std::uint64_t>& calls = ticket_->load().calls_on_the_spare;
  const std::uint64_t spare = reception_.spare_in_use();
  if (spare == 0) {
    calls = 0;
    return;
  }
  const std::uint64_t share = spare / 2 / config_->tenants.size() / most_audit_bytes_of_a_call;
  over_ration_ = calls >= (method_ == "FetchKeys" || method_ == "CreateJob" ? share : share / 2);
  if (!over_ration_) ++calls;
}

void Call::receive(google::protobuf::Message& request, std::size_t most_bytes) {
  const auto keep_waiting = [this] { require_open(); };
  Intake::Place& place = receiving_.emplace(ticket_->load().intake, context_, keep_waiting);
  grpc::ByteBuffer received;
  if (const Watchdog::Waiting waiting(reception_.watchdog, context_); !stream_.Read(&received)) {
    require_wanted();
    throw Refusal(Code::malformed_request, "the call has no message that can be read", "request");
  }
  place.has_received();
  if (received.Length() > most_bytes) {
    throw Refusal(
        Code::request_too_large,
        std::format("it has {} bytes, and the limit of {} is {}", received.Length(), method_, most_bytes),
        "request", most_bytes);
  }
  if (received.Length() > limits::small_request_bytes && most_bytes == limits::create_request_bytes) {
    parsing_large_request_.emplace(reception_.admission.large_requests, keep_waiting);
  } else {
    receiving_.reset();
  }
  parse_request(received, request);
}

void Call::end_parsing() {
  // The allocator would keep a large request's memory for this thread, and the next comes on another.
  if (parsing_large_request_) malloc_trim(0);
  parsing_large_request_.reset();
}

void Call::end_turns() {
  end_parsing();
  receiving_.reset();
}

JsonFields Call::heading() const {
  JsonFields fields = {{"call", id_}, {"method", method_}, {"peer", peer_}};
  if (caller_.tenant != nullptr)
    fields.insert(fields.end(), {{"tenant", tenant().name}, {"credential", caller_.credential}});
  return fields;
}

void Call::audit(const JsonFields& request) {
  if (over_ration_) {
    throw Refusal(Code::disk_full,
                  "the server's disk is full, and you have used your share of what is left for "
                  "its audit log; deleting a job still works, and makes room");
  }
  JsonFields fields = heading();
  fields.insert(fields.end(), request.begin(), request.end());
  try {
    reception_.audit.record("request", fields);
  } catch (const std::runtime_error&) {
    throw audit_failure();
  }
  audited_ = true;
}

void Call::require_one_of(const Roles& roles) {
  require_role(caller_.roles, roles, method_);
  roles_needed_.push_back(roles);
}

void Call::audit_keys(const JsonFields& source, std::uint64_t first_index,
                      const google::protobuf::RepeatedPtrField<v1::KeyRecord>& keys) {
  for (auto next = keys.begin(); next != keys.end();) {
    // The lists of a large job would use up the spare of a full disk, and keys must stay within reach then.
    if (reception_.spare_in_use() > 0) {
      report("keys_not_listed",
             std::to_string(keys_not_audited_ += static_cast<std::uint64_t>(keys.end() - next)));
      return;
    }
    const std::vector<std::string> recipients(next->recipients().begin(), next->recipients().end());
    JsonFields fields = heading();
    fields.insert(fields.end(), source.begin(), source.end());
    fields.insert(
        fields.end(),
        {{"params", next->params()},
         {"recipients", recipients},
         {"first_index", std::to_string(first_index + static_cast<std::uint64_t>(next - keys.begin()))}});
    std::vector<std::string> public_keys;
    for (; next != keys.end() && std::ranges::equal(next->recipients(), recipients); ++next)
      public_keys.push_back(to_hex(as_bytes(next->public_key())));
    fields.emplace_back("public_keys", std::move(public_keys));
    if (!reception_.audit.note("keys_sent", fields)) throw audit_failure();
  }
}

void Call::report(const std::string& name, const std::string& value) { outcome_[name] = value; }

void Call::record_outcome(const grpc::Status& status, const std::string& reason) {
  if (over_ration_ || (!ticket_ && reception_.spare_in_use() > 0)) return;
  JsonFields fields = heading();
  fields.emplace_back("code", name_of(status.error_code()));
  if (!reason.empty()) fields.emplace_back("reason", reason);
  fields.insert(fields.end(), outcome_.begin(), outcome_.end());
  if (!ticket_) {
    Throttle& throttle =
        caller_.tenant == nullptr ? reception_.strangers_in_audit_log : reception_.floods_in_audit_log;
    const std::optional<std::uint64_t> left_out = throttle.pass();
    if (!left_out) return;
    if (*left_out > 0) fields.emplace_back("lines_left_out", std::to_string(*left_out));
  }
  reception_.audit.note("outcome", fields);
}

Turn Call::turn_at(std::counting_semaphore<> TenantLoad::* places) {
  return {ticket_->load().*places, [this] { require_wanted(); }};
}

void Call::send(const google::protobuf::Message& message) {
  if (!audited_) throw std::logic_error(method_ + " was not audited");
  end_turns();
  const grpc::Slice bytes(message.SerializeAsString());
  const Watchdog::Waiting waiting(reception_.watchdog, context_);
  if (!stream_.Write(grpc::ByteBuffer(&bytes, 1))) throw abandoned();
}

void Call::require_wanted() {
  if (context_.IsCancelled()) throw abandoned();
  std::shared_ptr<const LoadedConfig> current = reception_.config.current();
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  if (current == config_last_checked_ && now < caller_.valid_until) return;
  const Caller again = authenticate(context_, *current, reception_.issuer);
  if (again.tenant->name != tenant().name)
    throw Refusal(Code::unauthenticated, "the call's credentials now belong to another tenant");
  for (const Roles& needed : roles_needed_) require_role(again.roles, needed, method_);
  caller_.valid_until = again.valid_until;
  config_last_checked_ = std::move(current);
}

void Call::require_open() {
  require_wanted();
  if (reception_.draining)
    throw Refusal(Code::shutting_down, "the server is stopping; its jobs go on when it is back");
}

}  // namespace hashgrove::server
