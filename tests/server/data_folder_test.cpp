// A request id never gets other keys, whatever an operator does to the server's files or a batch's.
#include <csignal>
#include <regex>

#include "tests/server/service.hpp"

namespace hashgrove::testing {
namespace {

class DataFolder : public Service {
 protected:
  void expect_no_start(const std::string& cause, const Environment& added = {}) const {
    const auto refused = start({"serve", "--data", "state", "--listen", "127.0.0.1:0"}, added);
    ASSERT_TRUE(eventually([&] { return refused->has_ended() || !refused->out_so_far().empty(); }));
    ASSERT_TRUE(refused->has_ended());
    const Outcome outcome = refused->wait();
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }

  static auto is_in_doubt() { return is_refusal(grpc::DATA_LOSS, "DATA_IN_DOUBT"); }
};

TEST_F(DataFolder, ThatWasUsedIsNeverTakenForNew) {
  start_server();
  const v1::Job job = as("alice").finish(as("alice").create(order(1, small_set, "first")));
  stop_server(SIGTERM);
  shell("mv state/jobs.db kept.db");
  expect_no_start("is missing or empty");
  EXPECT_FALSE(exists(scratch / "state/jobs.db"));
  shell(": > state/jobs.db; mv state/commits.mark kept.mark");
  expect_no_start("is missing or empty");
  shell("rm state/reserve");
  expect_no_start("is missing or empty");
  shell("mv kept.db state/jobs.db; mv kept.mark state/commits.mark");
  start_server();
  EXPECT_EQ(as("alice").create(order(1, small_set, "first")).job_id(), job.job_id());
}

TEST_F(DataFolder, ThatHasGoneBackGivesOutWhatItHasAndMakesNothing) {
  for (const char* harm : {"cp backup.db state/jobs.db; rm state/jobs.db-wal", "rm state/jobs.db-wal",
                           "rm state/commits.mark"}) {
    SCOPED_TRACE(harm);
    shell("rm -f state/jobs.* state/commits.mark state/reserve state/audit.log");
    start_server();
    const v1::Job first = as("alice").create(order(2, small_set, "first"));
    const Words keys = checksums_of(as("alice").fetch(first));
    stop_server(SIGTERM);
    shell("cp state/jobs.db backup.db");
    start_server();
    as("alice").finish(as("alice").create(order(1, small_set, "second")));
    stop_server(SIGKILL);
    shell(harm);

    start_server();
    const Caller alice = as("alice");
    ASSERT_THAT(alice.call("CreateJob", order(1, small_set, "third")), is_in_doubt());
    EXPECT_THAT(alice.call("DeleteJob", about<v1::DeleteJobRequest>(first)), is_in_doubt());
    EXPECT_EQ(checksums_of(alice.fetch(first)), keys);
    EXPECT_EQ(std::pair(health(), health({"--liveness"})),
              std::pair(std::string("NOT_SERVING 1"), std::string("SERVING 0")));
    await_log("data_in_doubt");
    stop_server(SIGTERM);
  }
}

TEST_F(DataFolder, ThatIsRestoredServesAgainOnceItsAuditLogHasNamedWhatItForgot) {
  start_server();
  const v1::Job kept = as("alice").create(order(2, small_set, "kept"));
  const Words keys = checksums_of(as("alice").fetch(kept));
  stop_server(SIGTERM);
  shell("cp -a state backup");
  start_server();
  as("alice").create(order(1, small_set, "forgötten"));
  stop_server(SIGKILL);
  const std::string log = read_text(scratch / "state/audit.log");

  Words saved_logs = as_people_save(log);
  saved_logs.push_back("{\"torn\n2026-01-01T00:00:00Z stdout F " +
                       std::regex_replace(log, std::regex("\n"), "\nstdout F "));
  for (const std::string& saved : saved_logs) {
    shell("rm -r state; cp -a backup state");
    write_text(scratch / "saved.log", saved);
    expect({"database", "recover", "--data", "state", "--audit-log", "state/audit.log"}, 2,
           "was restored with the folder");
    expect({"database", "recover", "--data", "state", "--audit-log", "saved.log"}, 0, "it had forgotten 1,");
  }
  start_server();
  EXPECT_THAT(as("alice").call("CreateJob", order(1, small_set, "forgötten")),
              is_refusal(grpc::FAILED_PRECONDITION, "JOB_LOST"));
  EXPECT_EQ(checksums_of(as("alice").fetch(kept)), keys);
  EXPECT_EQ(as("alice").fetch(as("alice").create(order(1, small_set, "new"))).size(), 1U);
}

TEST_F(DataFolder, OnASharedFileSystemIsRefused) {
  expect_no_start("is on NFS", on_file_system("6969"));
  EXPECT_FALSE(exists(scratch / "state/jobs.db"));
}

TEST_F(DataFolder, OfFormatTwoOpens) {
  shell("cp -r '" + in_checkout("tests/data/format-2") + "'/. fixtures; cp fixtures/server/* state");
  start_server();
  shell("rm fixtures/submitted/k.*");
  expect(with_access({"submit", "5/4", "--id", "k", "--to", "fixtures/test-identity.pub", "--out",
                      "fixtures/submitted"}),
         0, "The server has erased its copy");
  expect({"check", "fixtures/submitted", "--identity", "fixtures/test-identity"}, 0, "1 rebuilt");
}

TEST_F(DataFolder, OfFormatThreeOpensAndSoDoesADumpOfPostgres) {
  shell("cp -r '" + in_checkout("tests/data/format-3") +
        "'/. fixtures; cp fixtures/server/jobs.db fixtures/server/commits.mark state");
  const auto expect_whole = [&](const Words& place, const std::string& out) {
    expect(Words{"database", "recover", "--nothing-lost"} + place, 0);
    start_server(place[0] == "--data" ? Words{} : place);
    expect(with_access({"jobs", "fetch", as("alice").list().at(0).job_id(), "--out", out}), 0);
    expect({"check", out, "--identity", "fixtures/test-identity"}, 0, "2 rebuilt");
    stop_server(SIGTERM);
  };
  expect_whole({"--data", "state"}, "from-sqlite");

  const Postgres database;
  database.run_client("psql", {"--set=ON_ERROR_STOP=1", "--file", scratch / "fixtures/server/postgres.sql"});
  data = "replica";
  expect_whole({"--database", database.url()}, "from-postgres");
  EXPECT_EQ(read_text(scratch / "from-postgres/a.key"), read_text(scratch / "from-sqlite/a.key"));
}

TEST_F(DataFolder, OfAnotherServerNeverFillsABatchWhoseKeysWereHandedOut) {
  start_server();
  const Words command = {"submit", "5/4", "--id", "k", "--to", "identity.pub", "--keep-job", "--out", "keys"};
  expect(with_access(command), 0);
  shell("mkdir away; mv keys/k.* away");
  expect(with_access(command), 0, "Made 1");
  EXPECT_EQ(read_text(scratch / "keys/k.key"), read_text(scratch / "away/k.key"));
  expect({"activate", "keys/k.key", "--unused", "--identity", "identity"}, 2, "fetched again");

  const std::string job_id = as("alice").list().at(0).job_id();
  stop_server(SIGTERM);
  data = "another";
  start_server();
  shell("rm -f keys/k.* keys/complete.json");
  expect(with_access(command), 2, "job " + job_id);
  EXPECT_THAT(as("alice").list(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace hashgrove::testing
