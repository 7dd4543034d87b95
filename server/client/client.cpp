#include "server/client/client.hpp"

#include <absl/log/globals.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/proto_utils.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/security/tls_credentials_options.h>
#include <grpcpp/support/sync_stream.h>

#include <condition_variable>
#include <cstdlib>
#include <thread>

#include "host/base/text.hpp"
#include "server/client/proxy.hpp"
#include "server/config/tls_files.hpp"
#include "server/config/token.hpp"
#include "server/rpc/health.pb.h"
#include "server/rpc/limits.hpp"
#include "server/rpc/status.hpp"

namespace hashgrove::server {
namespace {

using namespace std::chrono_literals;

std::shared_ptr<grpc::ChannelCredentials> credentials_for(const ServerAccess& access,
                                                          const Address& address) {
  if (access.insecure) {
    if (address.is_loopback()) return grpc::InsecureChannelCredentials();
    throw InputError("going without TLS is refused for " + address.text() +
                         ", which is not a loopback address: anyone on the way could swap the keys",
                     Code::option_not_applicable, {{"option", "insecure"}});
  }
  grpc::experimental::TlsChannelCredentialsOptions options;
  options.set_min_tls_version(TLS1_3);
  const auto files = std::make_shared<grpc::experimental::InMemoryCertificateProvider>();
  absl::Status status;
  if (access.ca) {
    status.Update(files->UpdateRoot(read_certificates(*access.ca)));
    options.set_root_certificate_provider(files);
  }
  if (access.certificate) {
    try {
      const TlsIdentity identity =
          read_tls_identity(*access.certificate, access.private_key.value_or(*access.certificate));
      status.Update(files->UpdateIdentityKeyCertPair(std::vector{
          grpc::experimental::IdentityKeyOrSignerCertPair{identity.key_pem, identity.chain_pem}}));
      options.set_identity_certificate_provider(files);
    } catch (const InputError& error) {
      if (access.private_key) throw;
      throw InputError(error.what(), Code::tls_mismatch, {{"private_key", "needed"}});
    }
  }
  if (!status.ok()) throw InputError("gRPC refuses the certificates: " + std::string(status.message()));
  return grpc::experimental::TlsCredentials(options);
}

std::shared_ptr<grpc::Channel> open_channel(const ServerAccess& access, const Address& address) {
  // Failures come back as statuses, and the library would print them a second time.
  if (secure_getenv("GRPC_VERBOSITY") == nullptr) absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  grpc::ChannelArguments arguments;
  if (address.is_loopback()) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // The answer of GetOrder is a little larger than its request was.
  arguments.SetMaxReceiveMessageSize(2 * limits::create_request_bytes);
  // Pings find a server that vanished while a stream was waiting for keys.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 20'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, limits::ping_timeout_ms);
  arguments.SetInt(limits::ping_timeout_argument, limits::ping_timeout_ms);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 200);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2'000);
  return grpc::CreateCustomChannel("dns:///" + address.text(), credentials_for(access, address), arguments);
}

CallError::Kind kind_of(grpc::StatusCode code, const std::string& reason) {
  switch (code) {
    case grpc::UNAVAILABLE:
    case grpc::CANCELLED:
    case grpc::DEADLINE_EXCEEDED:
      return CallError::Kind::passing;
    case grpc::RESOURCE_EXHAUSTED:
      if (reason.empty() || reason == name_of(Code::too_many_calls)) return CallError::Kind::passing;
      return reason == name_of(Code::disk_full) ? CallError::Kind::failed : CallError::Kind::refused;
    case grpc::INTERNAL:
    case grpc::UNKNOWN:
      // A proxy that resets the stream gives these too.
      return reason.empty() ? CallError::Kind::passing : CallError::Kind::failed;
    case grpc::DATA_LOSS:
      return CallError::Kind::failed;
    default:
      return CallError::Kind::refused;
  }
}

bool mentions(const std::string& cause, const char* upper_case_words) {
  return ascii_upper(cause).find(upper_case_words) != std::string::npos;
}

/// Why the caller's options do not fit the server, which trying again cannot mend.
std::optional<Note> tls_mismatch_in(const std::string& cause) {
  if (mentions(cause, "CERTIFICATE VERIFY") || mentions(cause, "CERTIFICATE_VERIFY"))
    return Note{"Its certificate is not trusted", Code::tls_mismatch, {{"authority", "needed"}}};
  if (mentions(cause, "PEER NAME") || mentions(cause, "HOSTNAME VERIFICATION"))
    return Note{"Its certificate is for another name", Code::tls_mismatch};
  if (mentions(cause, "WRONG VERSION") || mentions(cause, "WRONG_VERSION"))
    return Note{"It does not speak TLS", Code::tls_mismatch, {{"server_tls", "none"}}};
  if (mentions(cause, "PROTOCOL VERSION") || mentions(cause, "PROTOCOL_VERSION") ||
      mentions(cause, "UNSUPPORTED PROTOCOL"))
    return Note{"It does not speak TLS 1.3, which hashgrove needs", Code::tls_mismatch};
  return std::nullopt;
}

}  // namespace

class Client::Connection {
 public:
  /// `token` is shared with the connections to the other addresses.
  Connection(const ServerAccess& access, std::string_view address, std::string& token,
             std::function<bool()> stop_wanted)
      : should_stop(std::move(stop_wanted)),
        address_(Address::parse(address)),
        insecure_(access.insecure),
        has_certificate_(access.certificate.has_value()),
        token_file_(access.token_file),
        token_(token),
        channel_(open_channel(access, address_)) {}

  /// Every method takes one message and answers with some, so one kind of call serves for all.
  template <class Response>
  void call(const std::string& path, const google::protobuf::MessageLite& request,
            std::optional<std::chrono::seconds> patience,
            const std::function<void(const Response&)>& receive) {
    grpc::ClientContext context;
    if (!token_.empty()) context.AddMetadata("authorization", "Bearer " + token_);
    if (patience) context.set_deadline(std::chrono::system_clock::now() + *patience);
    const std::jthread watcher([&](const std::stop_token& done) { cancel_on_request(context, done); });

    const grpc::internal::RpcMethod method(path.c_str(), grpc::internal::RpcMethod::SERVER_STREAMING);
    const std::unique_ptr<grpc::ClientReader<Response>> reader(
        grpc::internal::ClientReaderFactory<Response>::Create(channel_.get(), method, &context, request));
    try {
      for (Response response; reader->Read(&response);) {
        has_been_answered_ = true;
        receive(response);
      }
    } catch (...) {
      context.TryCancel();
      throw;
    }
    if (const grpc::Status status = reader->Finish(); !status.ok()) fail(status, context);
  }

  template <class Response>
  Response ask(const std::string& path, const google::protobuf::MessageLite& request,
               std::optional<std::chrono::seconds> patience) {
    Response answer;
    call<Response>(path, request, patience, [&](const Response& response) { answer = response; });
    return answer;
  }

  [[nodiscard]] const Address& address() const { return address_; }

  const std::function<bool()> should_stop;

 private:
  void cancel_on_request(grpc::ClientContext& context, const std::stop_token& done) const {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (should_stop && !never.wait_for(lock, done, 50ms, [&] { return done.stop_requested(); })) {
      if (should_stop()) context.TryCancel();
    }
  }

  [[noreturn]] void fail(const grpc::Status& status, const grpc::ClientContext& context) {
    if (should_stop && should_stop()) throw Interrupted();
    const auto& trailers = context.GetServerTrailingMetadata();
    const auto stated = trailers.find(reason_trailer);
    const std::string reason =
        stated == trailers.end() ? "" : printable({stated->second.data(), stated->second.size()});
    const std::string cause = printable(status.error_message());
    std::string message = address_.text() + " answers " +
                          (reason.empty() ? name_of(status.error_code()) : reason) + ": " + cause;
    Note advice;
    if (reason.empty() && status.error_code() == grpc::DEADLINE_EXCEEDED) {
      message = address_.text() + " did not answer in time";
    } else if (reason.empty() && status.error_code() == grpc::UNAVAILABLE && has_been_answered_) {
      message = "lost the connection to " + address_.text() + " (" + cause + ")";
    } else if (reason.empty() && status.error_code() == grpc::UNAVAILABLE) {
      advice = tls_mismatch_in(cause).value_or(advice_on(cause));
      message = "cannot reach " + address_.text() + ". " + advice.text + " (" + cause + ")";
    }
    if (const std::string proxy = proxy_notice(address_); reason.empty() && !proxy.empty())
      message += ". " + proxy;
    if (advice.code == Code::tls_mismatch) throw InputError(message, advice.code, advice.fields);
    if (reason == name_of(Code::unauthenticated) && renew_token())
      throw CallError(message, CallError::Kind::passing, reason);
    if (status.error_code() == grpc::UNIMPLEMENTED) advice.fields["method"] = "unknown";
    throw CallError(message, kind_of(status.error_code(), reason), reason, advice.fields);
  }

  /// A provider's tokens expire within a long job, and an agent keeps their file fresh.
  bool renew_token() {
    if (std::error_code unknown; !token_file_ || !is_regular_file(*token_file_, unknown)) return false;
    const std::string fresh = read_token(*token_file_);
    return std::exchange(token_, fresh) != fresh;
  }

  [[nodiscard]] Note advice_on(const std::string& cause) const {
    if (!proxy_notice(address_).empty()) return {"It or the proxy may be down, or the proxy may refuse it"};
    if (mentions(cause, "CONNECTION REFUSED")) return {"No server is listening there"};
    if (mentions(cause, "RESOLV")) return {"Its name is not known"};
    if (insecure_) return {.text = "It may be down, or may want TLS", .fields = {{"client_tls", "none"}}};
    if (!has_certificate_) return {"It may be down, or may not speak TLS 1.3"};
    return {.text = "It may have refused your certificate; its log would say why",
            .fields = {{"certificate", "in doubt"}}};
  }

  Address address_;
  bool insecure_;
  bool has_certificate_;
  bool has_been_answered_ = false;
  std::optional<Path> token_file_;
  std::string& token_;
  std::shared_ptr<grpc::Channel> channel_;
};

namespace {

std::string path_of(const std::string& method) { return "/hashgrove.v1.KeyService/" + method; }

template <class Request>
Request about(const std::string& job_id) {
  if (!is_printable(job_id)) throw InputError(in_quotes(job_id) + " is not a job's id");
  Request request;
  request.set_job_id(job_id);
  return request;
}

}  // namespace

Client::Client(const ServerAccess& access, const std::function<bool()>& should_stop)
    : token_(access.token_file ? read_token(*access.token_file) : "") {
  for (const std::string& address :
       access.address.empty() ? std::vector{access.address} : split(access.address, ','))
    connections_.push_back(std::make_unique<Connection>(access, trimmed(address), token_, should_stop));
}

Client::~Client() = default;

bool Client::should_stop() const { return connections_[0]->should_stop && connections_[0]->should_stop(); }

std::string Client::address() const { return connections_[current_]->address().text(); }

template <class Call>
auto Client::through_any_address(const Call& call, std::size_t tries) {
  while (true) {
    try {
      ++calls_made_;
      return call(*connections_[current_]);
    } catch (const CallError& error) {
      if (error.kind != CallError::Kind::passing) throw;
      current_ = (current_ + 1) % connections_.size();
      if (--tries == 0) throw;
    }
  }
}

template <class Response>
Response Client::ask(const std::string& method, const google::protobuf::MessageLite& request,
                     std::optional<std::chrono::seconds> patience) {
  return through_any_address(
      [&](Connection& connection) { return connection.ask<Response>(path_of(method), request, patience); },
      connections_.size());
}

// The server tests each recipient, which for large RSA keys takes a while.
v1::Job Client::create_job(const v1::CreateJobRequest& request) {
  return ask<v1::CreateJobResponse>("CreateJob", request, 60s + request.own_recipients_size() / 4 * 1s).job();
}

v1::Job Client::get_job(const std::string& job_id) {
  return ask<v1::GetJobResponse>("GetJob", about<v1::GetJobRequest>(job_id)).job();
}

v1::CreateJobRequest Client::get_order(const std::string& job_id) {
  return ask<v1::GetOrderResponse>("GetOrder", about<v1::GetOrderRequest>(job_id)).order();
}

v1::Job Client::cancel_job(const std::string& job_id) {
  return ask<v1::CancelJobResponse>("CancelJob", about<v1::CancelJobRequest>(job_id)).job();
}

// Without a deadline, since the server reads every key.
std::string Client::get_statement(const std::string& job_id, const std::string& batch_id,
                                  std::uint64_t batch_count) {
  auto request = about<v1::GetStatementRequest>(job_id);
  request.set_batch_id(batch_id);
  request.set_batch_count(batch_count);
  return ask<v1::GetStatementResponse>("GetStatement", request, std::nullopt).statement();
}

// Without a deadline, since erasing takes as long as the job is large.
void Client::delete_job(const std::string& job_id) {
  ask<v1::DeleteJobResponse>("DeleteJob", about<v1::DeleteJobRequest>(job_id), std::nullopt);
}

void Client::list_jobs(const std::function<void(const v1::Job&)>& visit) {
  v1::ListJobsRequest request;
  do {
    const auto page = ask<v1::ListJobsResponse>("ListJobs", request);
    for (const v1::Job& job : page.jobs()) visit(job);
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
}

void Client::fetch_keys(const std::string& job_id, std::uint64_t start_index,
                        const std::function<void(const v1::FetchKeysResponse&)>& receive) {
  auto request = about<v1::FetchKeysRequest>(job_id);
  request.set_start_index(start_index);
  through_any_address(
      [&](Connection& connection) { connection.call(path_of("FetchKeys"), request, std::nullopt, receive); },
      1);
}

bool Client::is_serving(const std::string& service) {
  using grpc::health::v1::HealthCheckResponse;
  grpc::health::v1::HealthCheckRequest request;
  request.set_service(service);
  const auto check = [&](Connection& connection) {
    return connection.ask<HealthCheckResponse>("/grpc.health.v1.Health/Check", request, 5s);
  };
  return through_any_address(check, connections_.size()).status() == HealthCheckResponse::SERVING;
}

}  // namespace hashgrove::server
