// Goes just past each of the service's limits in the manual, while the server has little memory to spare.
#include <sys/resource.h>

#include <csignal>
#include <format>

#include "tests/server/service.hpp"

namespace hashgrove::testing {
namespace {

class SlowServiceLimits : public Service {
 protected:
  static constexpr rlim_t spare_bytes = rlim_t{128} << 20;

  void SetUp() override {
    configure("", "max_jobs = 2000\nmax_calls_per_second = 10000");
    start_server();
    const std::string status = read_text(std::format("/proc/{}/status", server->pid()));
    const rlim_t bytes = std::stoull(status.substr(status.find("VmData:") + 7)) * 1024 + spare_bytes;
    const rlimit cap{bytes, bytes};
    ASSERT_EQ(prlimit(server->pid(), RLIMIT_DATA, &cap, nullptr), 0);
  }

  void TearDown() override {
    EXPECT_THAT(as("bob").call("GenerateKeys", small_order(1)), is_ok());
    EXPECT_EQ(stop_server(SIGTERM).status, 0);
  }

  static ::testing::Matcher<Answer> is_past(const std::string& limit) {
    return is_refusal(grpc::INVALID_ARGUMENT, "LIMIT_EXCEEDED", limit);
  }

  /// Its issuer's name takes a little over 64 KiB.
  std::string long_winded_certificate() {
    std::string name;
    for (int part = 0; part < 925; ++part) name += "/OU=" + std::string(60, 'x');
    return run_program({paths::openssl, "req", "-x509", "-newkey", "ec", "-pkeyopt", "group:P-256", "-noenc",
                        "-subj", name, "-keyout", "ec.key"},
                       scratch.path())
        .out;
  }
};

TEST_F(SlowServiceLimits, ARequestPastItsSizeIsRefusedWithoutBeingHeld) {
  const Caller alice = as("alice");
  for (const auto& [method, limit] : std::map<std::string, std::size_t>{
           {"CreateJob", 4 << 20}, {"GenerateKeys", 256 << 10}, {"GetJob", 64 << 10}}) {
    EXPECT_EQ(alice.call_with_bytes(method, std::string(limit, '\xff')).reason, "MALFORMED_REQUEST")
        << method;
    const Answer answer = alice.call_with_bytes(method, std::string(limit + 1, '\xff'));
    EXPECT_EQ(answer.code, grpc::RESOURCE_EXHAUSTED) << method;
    EXPECT_THAT(answer.message, HasSubstr(std::to_string(limit)));
  }
  EXPECT_EQ(alice.call_with_bytes("CreateJob", std::string(2 * spare_bytes, 'x')).code,
            grpc::RESOURCE_EXHAUSTED);
}

TEST_F(SlowServiceLimits, AnOrderPastALimitIsRefused) {
  const Caller alice = as("alice");
  EXPECT_THAT(alice.call("CreateJob", order(10'000'001)), is_past("10000000"));
  EXPECT_THAT(alice.call("CreateJob", order(1, small_set, std::string(129, 'x'))), is_past("128"));
  v1::CreateJobRequest request = order(1);
  request.mutable_spec()->clear_recipients();
  for (int i = 0; i < 2; ++i) request.mutable_spec()->add_recipients(long_winded_certificate());
  EXPECT_THAT(alice.call("CreateJob", request), is_past("131072"));

  request = order(0);
  request.add_ids("a");
  request.add_own_recipient_numbers(1);
  for (int i = 0; i <= 4096; ++i) request.add_own_recipients();
  EXPECT_THAT(alice.call("CreateJob", request), is_past("4096"));
  write_text(scratch / "token", std::string(7001, 'x'));
  expect(with_access({"jobs"}), 2, "7000");

  request = order(10'000'000, "LMS_SHAKE_M32_H25/LMOTS_SHAKE_N32_W8");
  const std::uint64_t most_keys = std::stoull(alice.call("CreateJob", request).metadata.at("limit"));
  request.set_count(most_keys + 1);
  EXPECT_THAT(alice.call("CreateJob", request), is_past("1e18 of work"));
  request.set_count(most_keys);
  EXPECT_EQ(alice.call("CreateJob", request).reason, "WORK_QUOTA_EXCEEDED");

  EXPECT_THAT(alice.call("GenerateKeys", small_order(101)), is_past("100"));
  EXPECT_THAT(alice.call("GenerateKeys", small_order(4, "XMSS-SHA2_16_256")), is_past("2147483648"));
  v1::GenerateKeysRequest bulky = small_order(37);
  *bulky.mutable_spec() = bulky_order(1).spec();
  EXPECT_THAT(alice.call("GenerateKeys", bulky), is_past("1048576"));
  EXPECT_THAT(alice.list(), ::testing::IsEmpty());
}

TEST_F(SlowServiceLimits, AnAnswerPastItsSizeComesInParts) {
  const Caller alice = as("alice");
  Fetch fetch = alice.start_fetch(alice.finish(alice.create(bulky_order(5))));
  fetch.read_until(1);
  EXPECT_EQ(fetch.keys.size(), 4U);
  EXPECT_THAT(fetch.read_to_end(), is_ok());
  EXPECT_EQ(fetch.keys.size(), 5U);

  for (int job = 0; job < 1000; ++job) alice.create(order(1));
  v1::ListJobsRequest request;
  request.set_page_size(1001);
  const auto page = alice.ask<v1::ListJobsResponse>("ListJobs", request);
  EXPECT_EQ(page.jobs_size(), 1000);
  request.set_page_token(page.next_page_token());
  EXPECT_EQ(alice.ask<v1::ListJobsResponse>("ListJobs", request).jobs_size(), 1);
}

}  // namespace
}  // namespace hashgrove::testing
