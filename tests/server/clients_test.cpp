// submit, jobs, the Python example and grpcurl, against a real server.
#include <csignal>

#include "tests/server/service.hpp"

namespace hashgrove::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::IsEmpty;

class Clients : public Service {
 protected:
  Clients() { start_server(); }

  [[nodiscard]] Words submit(unsigned count, const Words& more = {}) const {
    Words arguments = {"submit", small_set,      "--count", std::to_string(count),
                       "--to",   "identity.pub", "--out",   "keys"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return with_access(arguments);
  }

  void expect_complete(const std::string& keys) const {
    expect({"check", "keys", "--identity", "identity", "--sample", "20"}, 0, "OK: " + keys);
  }
};

TEST_F(Clients, SubmitWritesTheFolderThatKeygenWouldAndThenDeletesTheJob) {
  const Words order = {small_set, "--id", "Zürich 1", "--id", "007", "--check", "twice", "--json", "--out"};
  const auto command = [&](const std::string& verb, const std::string& out) {
    Words words = {verb};
    words.insert(words.end(), order.begin(), order.end());
    words.push_back(out);
    return words;
  };
  const Outcome submitted = run(with_access(command("submit", "keys")));
  ASSERT_EQ(submitted.status, 0) << submitted.err;
  expect(command("keygen", "local"), 0);
  shell("cd local; touch job-000001.json statement.cms statement.leaves");
  EXPECT_TRUE(std::ranges::equal(std::views::keys(files_in(scratch / "keys")),
                                 std::views::keys(files_in(scratch / "local"))));
  EXPECT_EQ(lines_of(submitted.out).size(), 2U);
  EXPECT_EQ(submitted.out, run({"list", "keys", "--json"}).out);
  EXPECT_EQ(status(scratch / "keys/007.key").permissions(), fs::perms::owner_read | fs::perms::owner_write);
  expect({"check", "keys"}, 0, "2 rebuilt");
  EXPECT_THAT(as("alice").list(), IsEmpty());

  expect(with_access(command("submit", "keys")), 0, "2 had been made already");
  expect(command("keygen", "keys"), 2, "belongs to the command 'submit'");
  expect(with_access(command("submit", "local")), 2, "belongs to the command 'keygen'");
  EXPECT_EQ(metric("keys_total"), 2);
}

TEST_F(Clients, AManifestTakesAJobForEachSet) {
  expect({"identity", "site"}, 0);
  const Words command =
      with_access({"submit", small_set, "--manifest", "m.csv", "--to", "identity.pub", "--out", "keys"});
  const std::string rows = "id;set;recipient\r\n007;;\r\n7;;site.pub\r\nc;5/8;site.pub\r\nd;;\r\n";
  write_text(scratch / "m.csv", rows + "D;;\r\n");
  expect(command, 2, "line 6: ");
  EXPECT_THAT(as("alice").list(), IsEmpty());

  write_text(scratch / "m.csv", rows);
  Words keeping = command;
  keeping.emplace_back("--keep-job");
  expect(keeping, 0, "The batch takes 2 jobs");
  const auto whole = published();
  for (const char* name : {"c.key", "c.pub", "d.key", "d.pub"}) remove(scratch / "keys" / name);
  expect(command, 0, "The server has erased its copy");
  EXPECT_TRUE(std::ranges::includes(published(), whole));
  EXPECT_EQ(published().size(), whole.size() + 2) << "each has a marker, since its first copy has gone";
  EXPECT_THAT(as("alice").list(), IsEmpty());
  expect_complete("4 keys");
  expect({"check", "keys", "--identity", "site"}, 0, "2 opened, 2 rebuilt");
}

TEST_F(Clients, TheRequestIdIsSavedBeforeTheFirstCall) {
  EXPECT_EQ(stop_server(SIGTERM).status, 0);
  expect(submit(2), 3, "No server is listening there");
  const std::string request_id =
      nlohmann::json::parse(read_text(scratch / "keys/batch.json")).at("request_id");
  start_server();
  expect(submit(2, {"--keep-job"}), 0);
  EXPECT_EQ(as("alice").list().at(0).request_id(), request_id);
  expect(submit(2, {"--check", "cross"}), 2, "begun with another check level");
}

TEST_F(Clients, AnInterruptedOrKilledSubmitGoesOnWithTheSameJob) {
  std::map<std::string, std::string> held;
  for (const int signal : {SIGINT, SIGKILL}) {
    const auto client = start(submit(900));
    ASSERT_TRUE(eventually([&] { return client->err_so_far().find("Job: ") != std::string::npos; }));
    await_a_key();
    if (signal == SIGINT) expect(submit(900), 2, "another submission");
    client->signal(signal);
    EXPECT_EQ(client->wait().status, signal == SIGINT ? 1 : 128 + SIGKILL);
    held = published();
    ASSERT_EQ(as("alice").list().size(), 1U);
  }
  expect(submit(900), 0, "had been made already");
  EXPECT_TRUE(std::ranges::includes(files_in(scratch / "keys"), held));
  EXPECT_EQ(files_in(scratch / "keys").size(), 1805U);
  expect_complete("900 keys");
  EXPECT_EQ(metric("keys_total"), 900);
}

TEST_F(Clients, SubmitRidesOutAServersDeathButNotForEver) {
  const auto client = start(submit(700));
  await_a_key();
  restart_server(SIGKILL);
  const Outcome outcome = client->wait();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("Trying again"));
  expect_complete("700 keys");

  fs::remove_all(scratch / "keys");
  const auto impatient = start(submit(100'000, {"--retry-for", "1"}));
  await_a_key();
  stop_server(SIGKILL);
  EXPECT_EQ(impatient->wait().status, 3);
}

TEST_F(Clients, SubmitStopsIfTheServerOffersAnotherKeyForAnIdThatItHolds) {
  // That takes a backup from before any key was made, and an operator who says that it has lost nothing.
  server_program = paths::faulty_program;
  restart_server(SIGTERM);
  const auto blocked = start(submit(4, {"--keep-job"}));
  ASSERT_TRUE(
      eventually([&] { return blocked->err_so_far().find("DEVICE_OUT_OF_SERVICE") != std::string::npos; }));
  EXPECT_EQ(stop_server(SIGTERM).status, 0);
  fs::copy(scratch / "state", scratch / "backup", fs::copy_options::recursive);
  server_program = paths::program;
  start_server({"--backend", "cpu"});
  ASSERT_EQ(blocked->wait().status, 0);
  EXPECT_EQ(stop_server(SIGTERM).status, 0);
  fs::remove_all(scratch / "state");
  fs::rename(scratch / "backup", scratch / "state");
  expect({"database", "--data", "state"}, 1, "its folder is a copy");
  expect({"database", "recover", "--data", "state", "--nothing-lost"}, 0, "is trusted");
  start_server({"--backend", "cpu"});

  fs::remove(scratch / "keys/key-000004.key");
  fs::remove(scratch / "keys/key-000004.pub");
  for (const char* held : {"key-000001.key", "key-000001.pub"}) {
    const auto before = files_in(scratch / "keys");
    expect(submit(4), 1, std::string("a different key for 'key-000001' than the one in 'keys/") + held);
    EXPECT_EQ(files_in(scratch / "keys"), before);
    fs::remove(scratch / "keys/key-000001.key");
  }
  EXPECT_EQ(as("alice").list().size(), 1U);
}

TEST_F(Clients, SubmitAsksForTwoBuildsButGoesOnWithAJobThatWasOnlySampled) {
  expect(submit(2), 0);
  EXPECT_THAT(read_text(scratch / "keys/key-000002.key"), HasSubstr("twice"));
  fs::remove_all(scratch / "keys");
  // That is what the command of format 1 asked for by default.
  expect(submit(2, {"--check", "sample", "--keep-job"}), 0);
  for (const char* file : {"keys/key-000002.key", "keys/key-000002.pub"}) fs::remove(scratch / file);
  expect(submit(2), 0, "begun with the check level sample");
  EXPECT_EQ(lines_of(run({"list", "keys"}).out).size(), 2U);
  EXPECT_TRUE(as("alice").list().empty());
}

TEST_F(Clients, SubmitDoesNotWaitForEverForADeviceThatIsOutOfService) {
  server_program = paths::faulty_program;
  restart_server(SIGTERM);
  expect(submit(4, {"--retry-for", "1"}), 3, "DEVICE_OUT_OF_SERVICE; run the same command again");
  expect({"check", "keys"}, 1, "submit command again");
}

TEST_F(Clients, TheJobIsDeletedOnlyOnceEveryKeyIsSoundAndDurableHere) {
  int failures = 0;
  for (; !HasFailure(); ++failures) {
    fs::remove_all(scratch / "keys");
    const Outcome outcome = run(submit(2), disk("full", std::to_string(1 + 2 * failures)));
    if (outcome.status == 0) break;
    EXPECT_EQ(outcome.status, 3) << outcome.err;
    expect(submit(2), 0, "has erased its copy");
  }
  EXPECT_GT(failures, 10);

  fs::remove_all(scratch / "keys");
  expect(submit(2, {"--keep-job"}), 0);
  const std::string sound = read_text(scratch / "keys/key-000002.key");
  write_text(scratch / "keys/key-000002.key", sound.substr(0, 100));
  expect(submit(2), 1, "The job stays on the server");
  fs::remove(scratch / "keys/key-000002.key");
  expect(submit(2), 1, "The job stays on the server");
  fs::remove(scratch / "keys/key-000002.pub");
  expect(submit(2), 0, "has erased its copy");
  EXPECT_EQ(read_text(scratch / "keys/key-000002.key"), sound);
}

TEST_F(Clients, AFolderThatHoldsKeysNeverGetsASecondJob) {
  expect(submit(3), 0);
  fs::remove(scratch / "keys/key-000003.key");
  fs::remove(scratch / "keys/key-000003.pub");
  expect(submit(3), 2, "was deleted at");
  write_text(scratch / "token", "token-of-bob");
  expect(submit(3), 2, "this server does not have for you");
  EXPECT_EQ(metric("keys_total"), 3);
}

TEST_F(Clients, ARefusedRequestLeavesTheFolderFreeForASmallerOne) {
  configure("", "max_stored_bytes = '20 kB'");
  await_log("config_reloaded");
  expect(submit(100), 2, "STORAGE_QUOTA_EXCEEDED");
  expect(submit(2), 0);
}

TEST_F(Clients, JobsListsShowsCancelsAndDeletes) {
  const auto client = start(submit(100'000));
  await_a_key();
  const nlohmann::json listed = json_lines(run(with_access({"jobs", "--json"})).out).at(0);
  const std::string id = listed.at("job_id");
  EXPECT_EQ(std::tuple(listed.at("state"), listed.at("count")), std::tuple("running", "100000"));
  expect(with_access({"jobs", "show", id}), 0, small_set);
  expect(with_access({"jobs", "cancel"}), 2, "needs a job's id");
  const nlohmann::json cancelled = json_lines(run(with_access({"jobs", "cancel", id, "--json"})).out).at(0);

  const Outcome outcome = client->wait();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("The job was cancelled"));
  EXPECT_EQ(std::to_string(lines_of(run({"list", "keys"}).out).size()), cancelled.value("keys_made", ""));
  const Environment access = {{"HASHGROVE_SERVER", address},
                              {"HASHGROVE_CA", "state/client/ca.pem"},
                              {"HASHGROVE_TOKEN_FILE", "token"}};
  expect({"jobs", "delete", id}, 0, "Deleted job", access);
  expect({"jobs", "show", id}, 2, "JOB_DELETED", access);
}

TEST_F(Clients, CredentialFilesWorkHoweverTheyWereSaved) {
  const Words tokens = as_people_save("token-of-alice\n");
  const Words authorities = as_people_save(read_text(scratch / "state/client/ca.pem"));
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    write_text(scratch / "token", tokens[i]);
    write_text(scratch / "state/client/ca.pem", authorities[i]);
    expect(with_access({"jobs"}), 0, "no jobs");
  }
  write_text(scratch / "token", "two words");
  expect(with_access({"jobs"}), 2, "cannot use 'token' as a token");
  expect({"jobs", "--server", address, "--token-file", "eyJ" + std::string(64, 'a') + ".b.c"}, 2,
         "'eyJ... (a token;");
  expect({"jobs", "--server", address, "--token-file", "hgt_" + std::string(64, 'a')}, 2,
         "'hgt_... (a token;");
}

TEST_F(Clients, TheManualsGrpcurlExamplesWork) {
  if (!fs::exists(paths::grpcurl)) GTEST_SKIP() << "there is no grpcurl";
  const std::string manual = read_text(in_checkout("docs/api.md"));
  std::string script = "set -euo pipefail\n";
  const std::size_t start = manual.find("## grpcurl");
  for (std::string line : lines_of(manual.substr(start, manual.find("\n## ", start) - start))) {
    if (const std::size_t at = line.find("localhost:50051"); at != std::string::npos)
      line.replace(at, 15, address);
    if (line.starts_with("    ")) script += line + "\n";
  }
  fs::copy(scratch / "token", scratch / "state/client/token", fs::copy_options::overwrite_existing);
  fs::copy(scratch / "identity.pub", scratch / "alice.pem.pub");
  const std::string path = fs::path(paths::grpcurl).parent_path().string() + ":/usr/bin:/bin";
  const Outcome outcome = Child({"bash", "-c", script}, scratch.path(), {{"PATH", path}}).wait();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  for (const char* text : {"hashgrove.v1.KeyService", "SERVING", "JOB_STATE_SUCCEEDED", "key-000002",
                           R"("reason": "JOB_DELETED")"})
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr(text));
}

}  // namespace
}  // namespace hashgrove::testing
