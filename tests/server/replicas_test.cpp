// Several servers on one database, and an operator's commands for it.
#include "tests/server/replicas.hpp"

#include <grpcpp/impl/client_unary_call.h>

#include <csignal>

#include "server/rpc/health.pb.h"

namespace hashgrove::testing {
namespace {

using ::testing::IsEmpty;
using ::testing::Not;

/// Asked of the listener without TLS.
bool is_serving(const Replica& replica, const std::string& service) {
  grpc::health::v1::HealthCheckRequest request;
  request.set_service(service);
  grpc::health::v1::HealthCheckResponse response;
  grpc::ClientContext context;
  grpc::ChannelArguments direct;
  direct.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto channel = grpc::CreateCustomChannel(replica.health, grpc::InsecureChannelCredentials(), direct);
  EXPECT_TRUE((grpc::internal::BlockingUnaryCall<grpc::health::v1::HealthCheckRequest,
                                                 grpc::health::v1::HealthCheckResponse,
                                                 grpc::protobuf::MessageLite, grpc::protobuf::MessageLite>(
                   channel.get(), {"/grpc.health.v1.Health/Check", grpc::internal::RpcMethod::NORMAL_RPC},
                   &context, request, &response)
                   .ok()));
  return response.status() == grpc::health::v1::HealthCheckResponse::SERVING;
}

TEST_F(Replicas, AllWorkOnOneJobAndAnyAnswersAnyCallAndResumesAnyStream) {
  const Replica& one = add();
  const Replica& two = add();
  const v1::Job job = at(one).create(order(1500, small_set, "first"));
  EXPECT_EQ(at(two).create(order(1500, small_set, "first")).job_id(), job.job_id());
  Fetch begun = at(one).start_fetch(job);
  begun.read_until(1);
  Fetch resumed = at(two).start_fetch(job, begun.keys.size());
  EXPECT_THAT(resumed.read_to_end(), is_ok());
  EXPECT_EQ(checksums_of(begun.keys) + checksums_of(resumed.keys), checksums_of(at(one).fetch(job)));
  expect_usable({resumed.keys.end() - 20, resumed.keys.end()});
  EXPECT_GT(std::min(keys_made_by(one), keys_made_by(two)), 0);

  EXPECT_THAT(at(two).call("DeleteJob", about<v1::DeleteJobRequest>(job)), is_ok());
  EXPECT_THAT(at(one).call("CreateJob", order(1500, small_set, "first")),
              is_refusal(grpc::FAILED_PRECONDITION, "JOB_DELETED"));
  EXPECT_EQ(database.sql("SELECT count(*) FROM records"), "0");
}

TEST_F(Replicas, AFrontHasNoDeviceAndAWorkerTakesNoCalls) {
  const Replica& front = add({"--role", "front"});
  const v1::Job job = at(front).create(order(3));
  EXPECT_EQ(job.blocked_reason(), "DEVICE_OUT_OF_SERVICE");
  EXPECT_THAT(at(front).call("GenerateKeys", small_order(1)),
              is_refusal(grpc::UNAVAILABLE, "DEVICE_OUT_OF_SERVICE"));
  EXPECT_EQ(std::pair(is_serving(front, ""), is_serving(front, "readiness")), std::pair(false, true));

  const Replica& worker = add({"--role", "worker"});
  EXPECT_EQ(worker.address, "");
  expect_usable(at(front).fetch(job));
  ASSERT_TRUE(eventually([&] { return is_serving(front, "") && is_serving(worker, ""); }));
  v1::GenerateKeysResponse generated;
  ASSERT_TRUE(eventually(
      [&] { return at(front).call("GenerateKeys", small_order(2), &generated).code == grpc::OK; }));
  expect_usable({generated.keys().begin(), generated.keys().end()});
  EXPECT_EQ(keys_made_by(front), 0);
  EXPECT_EQ(database.sql("SELECT count(DISTINCT job) + (SELECT count(*) FROM tombstones) FROM records"), "1");
  expect({"database", "--database", database.url()}, 0, "replica1, hashgrove");
  expect({"serve", "--data", "alone", "--insecure", "--role", "front"}, 2, "needs a --database");
}

TEST_F(Replicas, AQuotaCountsWhatWasOrderedThroughAnyServer) {
  configure("", "max_jobs = 2");
  const Replica& one = add({"--role", "front"});
  const Replica& two = add({"--role", "front"});
  at(one).create(order(1));
  at(two).create(order(1));
  EXPECT_THAT(at(one).call("CreateJob", order(1)),
              is_refusal(grpc::RESOURCE_EXHAUSTED, "JOB_QUOTA_EXCEEDED"));
  EXPECT_THAT(at(one, "bob").call("CreateJob", order(1)), is_ok());
}

TEST_F(Replicas, TallKeysSpreadAndASmallJobPassesThem) {
  configure();
  const Replica& one = add();
  add();
  ASSERT_TRUE(eventually([&] { return metric_at(one.metrics, "workers") == 2; }));
  for (int i = 0; i < 3; ++i) at(one).create(order(1, tall_set));
  for (const Replica& replica : replicas)
    EXPECT_TRUE(eventually([&] { return metric_at(replica.metrics, "launches_total") > 0; }));
  for (const char* tenant : {"alice", "bob"})
    EXPECT_EQ(at(one, tenant).fetch(at(one, tenant).create(order(2))).size(), 2U);
  EXPECT_EQ(at(one).list().at(1).state(), v1::JOB_STATE_QUEUED) << "each server has one of the other two";
}

TEST_F(Replicas, SubmitFinishesThroughAnotherAddressWhenItsServerIsLostForGood) {
  Replica& lost = add();
  add();
  const auto client =
      start(through_all({"submit", small_set, "--count", "1500", "--to", "identity.pub", "--out", "keys"}));
  await_a_key();
  lost.process.reset();
  remove_all(scratch / lost.folder);
  const Outcome outcome = client->wait();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("lost the connection to " + lost.address));
  expect({"check", "keys", "--identity", "identity", "--sample", "20"}, 0, "OK: 1500 keys");
  expect(through_all({"jobs"}), 0, "no jobs");
}

TEST_F(Replicas, WhileTheDatabaseIsAwayCallsAreRefusedWithoutWaitingAndNothingIsLost) {
  const Replica& replica = add();
  const Caller alice = at(replica);
  const v1::Job job = alice.create(order(1200));
  Fetch before = alice.start_fetch(job);
  before.read_until(1);
  const auto is_away = is_refusal(grpc::UNAVAILABLE, "STORAGE_FAILED");

  // The relay is not let go until the calls have ended, so they cannot have waited for the database.
  replica.relay->freeze(true);
  EXPECT_THAT(before.read_to_end(), is_away);
  ASSERT_TRUE(eventually([&] { return !is_serving(replica, "readiness"); }));
  EXPECT_THAT(alice.call("GetJob", about<v1::GetJobRequest>(job)), is_away);
  EXPECT_TRUE(is_serving(replica, "liveness"));
  database.crash();
  replica.relay->freeze(false);
  for (const char* method : {"CreateJob", "GenerateKeys"})
    EXPECT_THAT(alice.call(method, small_order(1)), is_away);

  database.start();
  ASSERT_TRUE(eventually([&] { return is_serving(replica, ""); }));
  const Words all = checksums_of(alice.fetch(job));
  ASSERT_EQ(all.size(), 1200U);
  EXPECT_TRUE(std::ranges::equal(checksums_of(before.keys), all | std::views::take(before.keys.size())));
  EXPECT_THAT(replica.process->err_so_far(), HasSubstr("database_back"));
}

TEST_F(Replicas, AFailedDeviceLeavesItsWorkToOthersAndWarnsOnlyOfItsOwnKeys) {
  Replica& sound = add();
  const v1::Job earlier = at(sound).finish(at(sound).create(order(2)));
  sound.process->signal(SIGTERM);
  EXPECT_EQ(sound.process->wait().status, 0);
  program_of_next = paths::faulty_program;
  const Replica& faulty = add();
  const v1::Job job = at(faulty).create(order(5));
  ASSERT_TRUE(eventually([&] { return metric_at(faulty.metrics, "failed_checks_total") == 1; }));
  program_of_next = paths::program;
  ASSERT_TRUE(try_to_start(sound));
  expect_usable(at(faulty).fetch(job));
  EXPECT_EQ(at(faulty).get(earlier).warning() + at(faulty).get(job).warning(), "");
}

TEST_F(Replicas, AfterARestoreNoOldRequestIdGetsNewKeys) {
  Replica& replica = add();
  const v1::Job kept = at(replica).create(order(2, small_set, "kept"));
  const Words keys = checksums_of(at(replica).fetch(kept));
  const v1::Job running = at(replica).create(order(1, tall_set));
  database.run_client("pg_dump", {"--format=custom", "--file", scratch / "dump"});
  at(replica).create(order(1, small_set, "forgotten"));
  replica.process.reset();
  database.run_client("pg_restore", {"--clean", scratch / "dump"});
  ASSERT_TRUE(try_to_start(replica));

  const Caller alice = at(replica);
  EXPECT_THAT(alice.call("CreateJob", order(1, small_set, "forgotten")),
              is_refusal(grpc::DATA_LOSS, "DATA_IN_DOUBT"));
  EXPECT_THAT(alice.call("CreateJob", order(1, small_set, "refused")),
              is_refusal(grpc::DATA_LOSS, "DATA_IN_DOUBT"));
  EXPECT_EQ(checksums_of(alice.fetch(kept)), keys);
  const Words recover = {"database", "recover", "--database", database.url()};
  expect({"database", "--database", database.url()}, 1, "cannot be trusted");
  expect(recover, 2, "needs --audit-log");
  write_text(scratch / "other.log", R"({"time":"now","event":"server_started","server":"another"})");
  expect(recover + Words{"--audit-log", "other.log"}, 2, "no audit log was given of these servers");
  expect(recover + Words{"--nothing-lost"}, 2, "something was lost");
  expect(recover + Words{"--audit-log", "dump"}, 2, "has no line of an audit log");
  expect(recover + Words{"--audit-log", replica.folder + "/audit.log"}, 0, "it had forgotten 1,");

  ASSERT_TRUE(
      eventually([&] { return alice.call("CreateJob", order(1, small_set, "refused")).code == grpc::OK; }));
  EXPECT_THAT(alice.call("CreateJob", order(1, small_set, "forgotten")),
              is_refusal(grpc::FAILED_PRECONDITION, "JOB_LOST"));
  EXPECT_THAT(alice.get(running).error(), HasSubstr("was restored"));
  expect(recover + Words{"--without-audit-logs"}, 2, "has gone back, and recovering would end");
}

TEST_F(Replicas, ImportMovesAFolderWholeAndOnlyOnce) {
  configure("retention = '90d'");
  start_server();
  const v1::Job done = as("alice").create(order(300, small_set, "done"));
  const Words keys = checksums_of(as("alice").fetch(done));
  const v1::Job deleted = as("bob").create(order(1, small_set, "deleted"));
  EXPECT_THAT(as("bob").call("DeleteJob", about<v1::DeleteJobRequest>(deleted)), is_ok());
  const v1::Job running = as("alice").create(order(1000));
  Fetch begun = as("alice").start_fetch(running);
  begun.read_until(1);
  const Words import = {"database", "import", "--data", "state", "--database", database.url()};
  expect(import, 2, "has it open");
  stop_server(SIGKILL);
  expect({"serve", "--data", "state", "--database", database.url()}, 2, "hashgrove database import");
  shell("cp -a state/jobs.db* .; ln state/commits.mark .");
  expect({"database", "recover", "--data", "state", "--without-audit-logs", "--force"}, 2,
         "name only the one", {{"HASHGROVE_DATABASE", database.url()}});
  expect(import, 0, "Moved 2 jobs");
  expect(import, 2, "in PostgreSQL already");
  expect({"serve", "--data", "state"}, 2, "jobs are in PostgreSQL");
  // As if it had been killed just after its commit.
  shell("mv jobs.db* state; rm commits.mark state/database.mark");
  expect({"database", "recover", "--data", "state", "--nothing-lost"}, 0);
  expect(import, 0, "Moved 2 jobs");

  EXPECT_EQ(database.sql("SELECT min(retention) FROM jobs"), "7776000000");
  database.sql("CREATE DATABASE other");
  start_server({"--database", database.url() + "?dbname=other"});
  await_log("data_in_doubt");
  stop_server(SIGTERM);
  start_server({"--database", database.url()});
  EXPECT_EQ(as("alice").list().size(), 2U);
  EXPECT_EQ(checksums_of(as("alice").fetch(as("alice").create(order(300, small_set, "done")))), keys);
  EXPECT_THAT(as("bob").call("CreateJob", order(1, small_set, "deleted")),
              is_refusal(grpc::FAILED_PRECONDITION, "JOB_DELETED"));
  const Words all = checksums_of(as("alice").fetch(running));
  EXPECT_EQ(all.size(), 1000U);
  EXPECT_TRUE(std::ranges::equal(checksums_of(begun.keys), all | std::views::take(begun.keys.size())));
}

TEST_F(Replicas, AReleasedDataFolderIsImportedAndItsUnfinishedJobGoesOn) {
  shell("mkdir old; cp '" + in_checkout("tests/data/format-1/server/jobs.db") + "' old; chmod u+w old/*");
  expect({"database", "import", "--data", "old", "--database", database.url()}, 0, "Moved");
  EXPECT_NE(database.sql("SELECT count(*) FROM jobs WHERE state < 2"), "0");
  add();
  EXPECT_TRUE(eventually([&] { return database.sql("SELECT count(*) FROM jobs WHERE state < 2") == "0"; }));
  EXPECT_EQ(database.sql("SELECT count(*) FROM jobs WHERE error <> ''"), "0");
}

TEST_F(Replicas, NoPasswordReachesALogOrAnError) {
  const std::string port = std::to_string(database.port());
  const std::string rest = "@127.0.0.1:" + port + "/postgres";
  const Words bad_urls = {"postgresql://nobody:sesame" + rest,
                          "postgresql://hashgrove:open@sesame" + rest,
                          "postgresql://hashgrove:sesame/sesame" + rest,
                          "postgresql://hashgrove:12/sesame" + rest,
                          "postgresql://hashgrove:%sesame" + rest,
                          "postgresql://hashgrove:open sesame" + rest,
                          "postgresql://hashgrove:sesame",
                          "postgresql://hashgrove" + rest + "?pasword=sesame",
                          "postgresql://nobody" + rest + "?password=sesame",
                          "postgresql://127.0.0.1?user=me@localhost&password=sesame&sslmode=unknown",
                          "postgresql://hashgrove" + rest + "&password=sesame",
                          "mysql://hashgrove:sesame" + rest};
  const auto expect_refused_quietly = [&](const Words& arguments) {
    const Outcome outcome = run(arguments);
    EXPECT_GE(outcome.status, 2) << arguments.back();
    EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("sesame")));
  };
  for (const std::string& url : bad_urls) {
    expect_refused_quietly({"serve", "--data", "d", "--insecure", "--role", "worker", "--database", url});
    if (!url.starts_with("mysql"))
      expect_refused_quietly({"serve", "--json", "--data", "d", "--databse", url});
    for (const std::string& line : {"database = '" + url + "'", "database = " + url, url}) {
      write_text(scratch / "bad.toml", "[server]\n" + line + "\n");
      expect_refused_quietly({"database", "--config", "bad.toml"});
    }
  }
  EXPECT_THAT(files_in(scratch / "d"), IsEmpty());

  start_server({"--database", "postgresql://hashgrove:sesame" + rest});
  database.crash();
  await_log("database_away");
  const Answer answer = as("alice").greet();
  EXPECT_THAT(stop_server(SIGTERM).err + read_text(scratch / "state/audit.log") + answer.message,
              Not(HasSubstr("sesame")));
}

}  // namespace
}  // namespace hashgrove::testing
