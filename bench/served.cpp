#include "bench/served.hpp"

#include <fstream>
#include <thread>

#include "bench/timing.hpp"
#include "hashgrove/limits.hpp"
#include "host/base/text.hpp"
#include "server/config/setup.hpp"
#include "server/config/token.hpp"

namespace hashgrove::bench {
namespace {

std::string token_file(const Workspace& workspace, unsigned tenant) {
  return workspace / ("token" + std::to_string(tenant));
}

std::string text_of(const std::string& path) {
  return std::string(as_text(read_file(path, limits::key_file_bytes)));
}

}  // namespace

Served::Served(unsigned tenants, const std::vector<std::string>& options, const std::string& settings) {
  const std::string config = workspace / "state/config.toml";
  server::set_up(config, server::Address::parse("127.0.0.1:0"));
  for (unsigned tenant = 0; tenant < tenants; ++tenant) {
    std::ofstream(config, std::ios::app) << "[tenants.t" << tenant << "]\ntoken_sha256 = ['"
                                         << server::save_new_token(token_file(workspace, tenant)) << "']\n"
                                         << settings;
  }
  server = start("state", options);
  const std::string line = text_of(workspace / "listening");
  address = trimmed(line.substr(line.rfind(' ')));
}

void Served::add_replica(const std::vector<std::string>& options) {
  replicas_.push_back(start("replica" + std::to_string(replicas_.size()), options));
}

std::unique_ptr<Program> Served::start(const std::string& data, std::vector<std::string> options) const {
  const std::string out = workspace / "listening";
  std::ofstream(out).flush();
  options.insert(options.begin(),
                 {"serve", "--data", workspace / data, "--config", workspace / "state/config.toml"});
  auto started = std::make_unique<Program>(options, allowed_cpus(CPU_SETSIZE), out);
  while (!text_of(out).ends_with('\n')) {
    if (started->peak_megabytes() == 0) throw std::runtime_error("the server did not start");
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return started;
}

std::vector<std::string> Served::batch_command(const std::string& verb, const std::string& set,
                                               std::uint64_t count) {
  std::vector<std::string> words = {verb,      set,
                                    "--count", std::to_string(count),
                                    "--to",    workspace / "identity.pub",
                                    "--out",   workspace / ("batch" + std::to_string(++batches_))};
  words.insert(words.end(), {"--check", "sample"});
  if (verb == "submit") {
    words.insert(words.end(), {"--server", address, "--ca", workspace / "state/client/ca.pem", "--token-file",
                               token_file(workspace, 0)});
  }
  return words;
}

Caller::Caller(const Served& served, unsigned tenant)
    : token_(server::read_token(token_file(served.workspace, tenant))),
      recipient_(text_of(served.workspace / "identity.pub")) {
  grpc::SslCredentialsOptions tls;
  tls.pem_root_certs = text_of(served.workspace / "state/client/ca.pem");
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  stub_ = v1::KeyService::NewStub(
      grpc::CreateCustomChannel(served.address, grpc::SslCredentials(tls), arguments));
}

std::unique_ptr<grpc::ClientContext> Caller::context() const {
  auto made = std::make_unique<grpc::ClientContext>();
  made->AddMetadata("authorization", "Bearer " + token_);
  return made;
}

v1::CreateJobRequest Caller::order(const std::string& set, std::uint64_t count) const {
  v1::CreateJobRequest request;
  request.mutable_spec()->set_params(set);
  request.mutable_spec()->add_recipients(recipient_);
  request.mutable_spec()->set_check(v1::CHECK_LEVEL_SAMPLE);
  request.set_count(count);
  return request;
}

grpc::Status Caller::generate(const std::string& set, std::uint32_t count) {
  v1::GenerateKeysRequest request;
  *request.mutable_spec() = order(set, count).spec();
  request.set_count(count);
  v1::GenerateKeysResponse response;
  return stub_->GenerateKeys(context().get(), request, &response);
}

grpc::Status Caller::create(const v1::CreateJobRequest& request, v1::Job& job) {
  v1::CreateJobResponse response;
  grpc::Status status = stub_->CreateJob(context().get(), request, &response);
  job = response.job();
  return status;
}

grpc::Status Caller::fetch(const v1::Job& job,
                           const std::function<void(const v1::FetchKeysResponse&)>& received) {
  v1::FetchKeysRequest request;
  request.set_job_id(job.job_id());
  const auto call = context();
  const auto reader = stub_->FetchKeys(call.get(), request);
  std::uint64_t keys = 0;
  for (v1::FetchKeysResponse message; reader->Read(&message); keys += message.keys().size()) {
    if (received) received(message);
  }
  const grpc::Status status = reader->Finish();
  return status.ok() && keys != job.count() ? grpc::Status(grpc::DATA_LOSS, "keys are missing") : status;
}

grpc::Status Caller::remove(const v1::Job& job) {
  v1::DeleteJobRequest request;
  request.set_job_id(job.job_id());
  v1::DeleteJobResponse response;
  return stub_->DeleteJob(context().get(), request, &response);
}

grpc::Status Caller::get(const v1::Job& job) {
  v1::GetJobRequest request;
  request.set_job_id(job.job_id());
  v1::GetJobResponse response;
  return stub_->GetJob(context().get(), request, &response);
}

std::vector<v1::Job> Caller::list() {
  v1::ListJobsResponse response;
  require_ok(stub_->ListJobs(context().get(), {}, &response));
  return {response.jobs().begin(), response.jobs().end()};
}

void require_ok(const grpc::Status& status) {
  if (!status.ok()) throw std::runtime_error("a call failed: " + status.error_message());
}

}  // namespace hashgrove::bench
