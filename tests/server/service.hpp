// A real server process on loopback, with TLS and the tenants alice and bob, and clients of it.
#pragma once

#include <grpcpp/grpcpp.h>

#include "hashgrove/v1/service.grpc.pb.h"
#include "tests/cli/program.hpp"
#include "tests/server/postgres.hpp"

namespace hashgrove::testing {

inline constexpr const char* tall_set = "XMSS-SHA2_20_256";

struct Answer {
  grpc::StatusCode code;
  std::string reason;
  std::string message;
  std::map<std::string, std::string> metadata;  // of its ErrorInfo
};

void PrintTo(const Answer& answer, std::ostream* out);  // NOLINT(readability-identifier-naming): GoogleTest's

::testing::Matcher<Answer> is_ok();
::testing::Matcher<Answer> is_refusal(grpc::StatusCode code, const std::string& reason,
                                      const std::string& text = "");

/// One FetchKeys call.
struct Fetch {
  /// Reads one message into `last` and `keys`. False at the end.
  bool read();
  void read_until(std::size_t count);
  Answer read_to_end();

  std::unique_ptr<grpc::ClientContext> context;
  std::unique_ptr<grpc::ClientReader<v1::FetchKeysResponse>> reader;
  v1::FetchKeysResponse last{};
  std::vector<v1::KeyRecord> keys{};
};

template <class Request>
Request about(const v1::Job& job) {
  Request request;
  request.set_job_id(job.job_id());
  return request;
}

/// A connection of its own, with gRPC's default limits. The calls that return no Answer throw unless they
/// succeed.
class Caller {
 public:
  Caller(std::shared_ptr<grpc::Channel> connection, std::string authorization);

  [[nodiscard]] std::unique_ptr<grpc::ClientContext> new_context() const;

  /// Sends any bytes to any method, and takes its last message.
  Answer call_with_bytes(const std::string& method, const std::string& request,
                         google::protobuf::Message* response = nullptr) const;
  Answer call(const std::string& method, const google::protobuf::Message& request,
              google::protobuf::Message* response = nullptr) const {
    return call_with_bytes(method, request.SerializeAsString(), response);
  }
  template <class Response>
  [[nodiscard]] Response ask(const std::string& method, const google::protobuf::Message& request) const {
    Response response;
    require_ok(call(method, request, &response));
    return response;
  }

  v1::Job create(const v1::CreateJobRequest& request) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] v1::Job get(const v1::Job& job) const;
  [[nodiscard]] std::vector<v1::Job> list() const;
  v1::Job finish(const v1::Job& job) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] Fetch start_fetch(const v1::Job& job, std::uint64_t start_index = 0,
                                  bool available_only = false) const;
  [[nodiscard]] std::vector<v1::KeyRecord> fetch(const v1::Job& job) const;
  [[nodiscard]] Answer greet() const { return call("GetServerInfo", v1::GetServerInfoRequest()); }

  std::shared_ptr<grpc::Channel> channel;
  std::unique_ptr<v1::KeyService::Stub> stub;

 private:
  static void require_ok(const Answer& answer);

  std::string authorization_;
};

Answer answer_of(const grpc::Status& status, const grpc::ClientContext& context);
Words checksums_of(const std::vector<v1::KeyRecord>& keys);
/// The sum of the series whose lines start with `prefix`, or -1 if there is none.
double metric_at(const std::string& metrics_address, const std::string& prefix);

class Service : public Program {
 protected:
  Service();
  /// A server that still runs must stop in good order.
  void TearDown() override;

  /// Writes state/config.toml. The settings go under [server], [tenants.alice] and [tls].
  void configure(const std::string& of_server = "", const std::string& of_alice = "",
                 const std::string& of_tls = "") const;
  /// On the same port as last time, if there was one.
  void start_server(const Words& more = {});
  Outcome stop_server(int signal);
  void restart_server(int signal);
  /// Waits until the server has logged `event`.
  void await_log(const std::string& event) const;

  [[nodiscard]] std::shared_ptr<grpc::Channel> connect(const std::string& ca = "state/client/ca.pem",
                                                       const std::string& credentials_folder = "",
                                                       const grpc::ChannelArguments& arguments = {}) const;
  [[nodiscard]] std::shared_ptr<grpc::Channel> connect_to(const std::string& target,
                                                          const std::string& ca = "state/client/ca.pem",
                                                          const std::string& credentials_folder = "",
                                                          grpc::ChannelArguments arguments = {}) const;
  [[nodiscard]] Caller as(const std::string& tenant) const {
    return {connect(), "Bearer token-of-" + tenant};
  }
  /// The options with which the command line calls as alice.
  [[nodiscard]] Words with_access(Words arguments) const;
  [[nodiscard]] std::string health(const Words& more = {}) const;

  /// Sealed to identity.pub.
  [[nodiscard]] v1::CreateJobRequest order(std::uint64_t count, const std::string& set = small_set,
                                           const std::string& request_id = "") const;
  /// Sealed to sixteen, so that each key takes about 29 kB.
  [[nodiscard]] v1::CreateJobRequest bulky_order(std::uint64_t count) const;
  [[nodiscard]] v1::GenerateKeysRequest small_order(std::uint32_t count,
                                                    const std::string& set = small_set) const;

  /// Each must open with the identity, and its seed must give its public key.
  void expect_usable(const std::vector<v1::KeyRecord>& keys) const;
  [[nodiscard]] double metric(const std::string& prefix) const;
  [[nodiscard]] std::vector<nlohmann::json> audit_lines() const;
  [[nodiscard]] bool data_holds(const std::string& bytes) const;

  /// If the variable HASHGROVE_TEST_POSTGRES is set, the server keeps its jobs there.
  std::unique_ptr<Postgres> postgres;
  std::string data = "state";
  std::string server_program = paths::program;
  Environment server_environment;
  std::unique_ptr<Child> server;
  std::string address = "127.0.0.1:0";
  std::string metrics_address;
};

}  // namespace hashgrove::testing
