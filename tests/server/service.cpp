#include "tests/server/service.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "host/base/text.hpp"
#include "host/engine/backends.hpp"
#include "host/keys/rebuild.hpp"
#include "host/keys/record.hpp"
#include "server/config/address.hpp"
#include "server/config/setup.hpp"
#include "server/rpc/error_details.pb.h"

namespace hashgrove::testing {
namespace {

// These tests are gRPC clients, so like the program they must keep OpenSSL from tearing itself down at exit.
// A thread that ended after that would leak its random generators.
[[gnu::constructor]] void set_up_as_a_program() { set_up_openssl(); }

std::string hash_of_token(const std::string& tenant) {
  return to_hex(sha256(as_bytes("token-of-" + tenant)));
}

std::string http_get_metrics(std::uint16_t port) {
  const Descriptor connection(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in peer{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  const std::string request = "GET /metrics HTTP/1.0\r\n\r\n";
  if (connection.get() < 0 ||
      connect(connection.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) != 0 ||
      write(connection.get(), request.data(), request.size()) < 0) {
    throw std::runtime_error("cannot ask for the metrics");
  }
  std::string response;
  std::array<char, 4096> part{};
  for (ssize_t count = 0; (count = read(connection.get(), part.data(), part.size())) > 0;)
    response.append(part.data(), static_cast<std::size_t>(count));
  return response;
}

}  // namespace

void PrintTo(const Answer& answer, std::ostream* out) {  // NOLINT(readability-identifier-naming)
  *out << "status " << answer.code << " " << answer.reason << ": " << answer.message;
}

::testing::Matcher<Answer> is_ok() { return ::testing::Field(&Answer::code, grpc::OK); }

::testing::Matcher<Answer> is_refusal(grpc::StatusCode code, const std::string& reason,
                                      const std::string& text) {
  return ::testing::AllOf(::testing::Field(&Answer::code, code), ::testing::Field(&Answer::reason, reason),
                          ::testing::Field(&Answer::message, HasSubstr(text)));
}

Answer answer_of(const grpc::Status& status, const grpc::ClientContext& context) {
  Answer answer{status.error_code(), "", status.error_message(), {}};
  google::rpc::Status details;
  google::rpc::ErrorInfo info;
  if (details.ParseFromString(status.error_details()) && !details.details().empty() &&
      details.details(0).UnpackTo(&info)) {
    answer.reason = info.reason();
    answer.metadata = {info.metadata().begin(), info.metadata().end()};
    const auto& trailers = context.GetServerTrailingMetadata();
    EXPECT_TRUE(trailers.contains("hashgrove-reason") &&
                trailers.find("hashgrove-reason")->second == info.reason());
  }
  return answer;
}

Words checksums_of(const std::vector<v1::KeyRecord>& keys) {
  Words checksums;
  for (const v1::KeyRecord& key : keys) checksums.push_back(checksum_of(key));
  return checksums;
}

bool Fetch::read() {
  v1::FetchKeysResponse message;
  if (!reader->Read(&message)) return false;
  last = message;
  keys.insert(keys.end(), last.keys().begin(), last.keys().end());
  return true;
}

void Fetch::read_until(std::size_t count) {
  while (keys.size() < count) {
    if (!read()) throw std::runtime_error("the stream ended early: " + reader->Finish().error_message());
  }
}

Answer Fetch::read_to_end() {
  while (read()) {
  }
  return answer_of(reader->Finish(), *context);
}

Caller::Caller(std::shared_ptr<grpc::Channel> connection, std::string authorization)
    : channel(std::move(connection)),
      stub(v1::KeyService::NewStub(channel)),
      authorization_(std::move(authorization)) {}

std::unique_ptr<grpc::ClientContext> Caller::new_context() const {
  auto context = std::make_unique<grpc::ClientContext>();
  context->set_deadline(std::chrono::system_clock::now() + std::chrono::minutes(3));
  if (!authorization_.empty()) context->AddMetadata("authorization", authorization_);
  return context;
}

Answer Caller::call_with_bytes(const std::string& method, const std::string& request,
                               google::protobuf::Message* response) const {
  const auto context = new_context();
  const std::string path = "/hashgrove.v1.KeyService/" + method;
  const grpc::Slice bytes(request);
  const std::unique_ptr<grpc::ClientReader<grpc::ByteBuffer>> reader(
      grpc::internal::ClientReaderFactory<grpc::ByteBuffer>::Create(
          channel.get(), {path.c_str(), grpc::internal::RpcMethod::SERVER_STREAMING}, context.get(),
          grpc::ByteBuffer(&bytes, 1)));
  for (grpc::ByteBuffer message; reader->Read(&message);) {
    grpc::Slice whole;
    EXPECT_TRUE(response == nullptr || (message.DumpToSingleSlice(&whole).ok() &&
                                        response->ParseFromString(as_text({whole.begin(), whole.size()}))));
  }
  return answer_of(reader->Finish(), *context);
}

void Caller::require_ok(const Answer& answer) {
  if (answer.code != grpc::OK) throw std::runtime_error(::testing::PrintToString(answer));
}

// Through the generated stub, as a user's program would.
v1::Job Caller::create(const v1::CreateJobRequest& request) const {
  const auto context = new_context();
  v1::CreateJobResponse response;
  require_ok(answer_of(stub->CreateJob(context.get(), request, &response), *context));
  return response.job();
}

v1::Job Caller::get(const v1::Job& job) const {
  return ask<v1::GetJobResponse>("GetJob", about<v1::GetJobRequest>(job)).job();
}

std::vector<v1::Job> Caller::list() const {
  const auto response = ask<v1::ListJobsResponse>("ListJobs", v1::ListJobsRequest());
  return {response.jobs().begin(), response.jobs().end()};
}

v1::Job Caller::finish(const v1::Job& job) const {
  return ask<v1::WatchJobResponse>("WatchJob", about<v1::WatchJobRequest>(job)).job();
}

Fetch Caller::start_fetch(const v1::Job& job, std::uint64_t start_index, bool available_only) const {
  auto request = about<v1::FetchKeysRequest>(job);
  request.set_start_index(start_index);
  request.set_available_only(available_only);
  auto context = new_context();
  auto reader = stub->FetchKeys(context.get(), request);
  return {std::move(context), std::move(reader)};
}

std::vector<v1::KeyRecord> Caller::fetch(const v1::Job& job) const {
  Fetch all = start_fetch(job);
  require_ok(all.read_to_end());
  return all.keys;
}

Service::Service() {
  if (secure_getenv("HASHGROVE_TEST_POSTGRES") != nullptr) postgres = std::make_unique<Postgres>();
  server::set_up(scratch / "state/config.toml", server::Address::parse(address));
  EXPECT_TRUE(Identity::generate().save(scratch / "identity"));
  write_text(scratch / "token", "token-of-alice\n");
  configure();
}

void Service::configure(const std::string& of_server, const std::string& of_alice,
                        const std::string& of_tls) const {
  write_text(
      scratch / "state/config.toml",
      joined({"[server]", of_server, "[tls]", "certificate = 'tls/server.pem'",
              "private_key = 'tls/server.key'", "client_ca = 'tls/ca.pem'", of_tls, "[tenants.alice]",
              "token_sha256 = ['" + hash_of_token("alice") + "']", of_alice, "[tenants.bob]",
              "token_sha256 = ['" + hash_of_token("bob") + "']", "certificate_names = ['default']", ""},
             "\n"));
}

void Service::start_server(const Words& more) {
  Words command = {
      server_program, "serve", "--json",    "--data",      data,        "--config", "state/config.toml",
      "--listen",     address, "--metrics", "127.0.0.1:0", "--threads", "1"};
  command.insert(command.end(), more.begin(), more.end());
  if (postgres) command.insert(command.end(), {"--database", postgres->url()});
  // Some tests act while a job is still running, which on a GPU it would not be.
  if (server_program == paths::program && std::ranges::count(more, "--backend") == 0)
    command.insert(command.end(), {"--backend", "cpu"});
  server = std::make_unique<Child>(command, scratch.path(), server_environment);
  if (!eventually([&] { return server->out_so_far().ends_with('\n') || server->has_ended(); }) ||
      server->has_ended())
    throw std::runtime_error("the server did not start: " + server->err_so_far());
  const nlohmann::json endpoints = nlohmann::json::parse(server->out_so_far());
  address = endpoints.at("address");
  metrics_address = endpoints.at("metrics");
}

Outcome Service::stop_server(int signal) {
  server->signal(signal);
  return std::exchange(server, nullptr)->wait();
}

void Service::TearDown() {
  if (!server) return;
  const Outcome outcome = stop_server(SIGTERM);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

void Service::restart_server(int signal) {
  const Outcome outcome = stop_server(signal);
  EXPECT_EQ(outcome.status, signal == SIGKILL ? 128 + SIGKILL : 0) << outcome.err;
  start_server();
}

void Service::await_log(const std::string& event) const {
  const auto logged = [&] {
    return server->err_so_far().find(R"("event":")" + event + '"') != std::string::npos;
  };
  if (!eventually(logged)) throw std::runtime_error("the log has no " + event + ":\n" + server->err_so_far());
}

std::shared_ptr<grpc::Channel> Service::connect(const std::string& ca, const std::string& credentials_folder,
                                                const grpc::ChannelArguments& arguments) const {
  return connect_to(address, ca, credentials_folder, arguments);
}

std::shared_ptr<grpc::Channel> Service::connect_to(const std::string& target, const std::string& ca,
                                                   const std::string& credentials_folder,
                                                   grpc::ChannelArguments arguments) const {
  grpc::SslCredentialsOptions tls;
  tls.pem_root_certs = read_text(scratch / ca);
  if (!credentials_folder.empty()) {
    tls.pem_private_key = read_text(scratch / credentials_folder / "client.key");
    tls.pem_cert_chain = read_text(scratch / credentials_folder / "client.pem");
  }
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // The window then stays small, and a client that stops reading holds the server up at once.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  return grpc::CreateCustomChannel(target, grpc::SslCredentials(tls), arguments);
}

Words Service::with_access(Words arguments) const {
  arguments.insert(arguments.end(),
                   {"--server", address, "--ca", "state/client/ca.pem", "--token-file", "token"});
  return arguments;
}

std::string Service::health(const Words& more) const {
  Words arguments = {"health", "--server", address, "--ca", "state/client/ca.pem"};
  arguments.insert(arguments.end(), more.begin(), more.end());
  const Outcome outcome = run(arguments);
  return std::string(trimmed(outcome.out)) + " " + std::to_string(outcome.status);
}

v1::CreateJobRequest Service::order(std::uint64_t count, const std::string& set,
                                    const std::string& request_id) const {
  v1::CreateJobRequest request;
  request.mutable_spec()->set_params(set);
  request.mutable_spec()->add_recipients(read_text(scratch / "identity.pub"));
  request.set_count(count);
  request.set_request_id(request_id);
  return request;
}

v1::CreateJobRequest Service::bulky_order(std::uint64_t count) const {
  v1::CreateJobRequest request = order(count);
  while (request.spec().recipients_size() < 16)
    request.mutable_spec()->add_recipients(as_text(Identity::generate().recipient().encoded()));
  return request;
}

v1::GenerateKeysRequest Service::small_order(std::uint32_t count, const std::string& set) const {
  v1::GenerateKeysRequest request;
  *request.mutable_spec() = order(0, set).spec();
  request.set_count(count);
  return request;
}

void Service::expect_usable(const std::vector<v1::KeyRecord>& keys) const {
  ASSERT_FALSE(keys.empty());
  const Identity identity = Identity::load(scratch / "identity");
  std::vector<OpenedKey> opened;
  for (const v1::KeyRecord& key : keys) {
    require_sound_record(key);
    opened.push_back(open_key(key, identity));
  }
  const ParameterSet set = find_parameter_set(keys[0].params());
  EXPECT_THAT(rebuild_keys(Engine(set.kind, open_backend("cpu", {.threads = 1})), set, opened),
              ::testing::Each(""));
}

double Service::metric(const std::string& prefix) const { return metric_at(metrics_address, prefix); }

double metric_at(const std::string& metrics_address, const std::string& prefix) {
  double sum = 0;
  bool found = false;
  for (const std::string& line : lines_of(http_get_metrics(server::Address::parse(metrics_address).port))) {
    if (!line.starts_with("hashgrove_" + prefix)) continue;
    sum += std::stod(line.substr(line.rfind(' ')));
    found = true;
  }
  return found ? sum : -1;
}

std::vector<nlohmann::json> Service::audit_lines() const {
  return json_lines(read_text(scratch / data / "audit.log"));
}

bool Service::data_holds(const std::string& bytes) const {
  if (postgres) postgres->sql("CHECKPOINT");
  const std::filesystem::recursive_directory_iterator files(postgres ? postgres->data() / "base"
                                                                     : scratch / data);
  return std::ranges::any_of(files, [&](const auto& entry) {
    return entry.is_regular_file() && read_text(entry.path()).find(bytes) != std::string::npos;
  });
}

}  // namespace hashgrove::testing
