// The service's statements, and the chain through its audit log.
#include <csignal>
#include <fstream>

#include "host/base/text.hpp"
#include "host/statement/statement.hpp"
#include "tests/server/service.hpp"

namespace hashgrove::testing {
namespace {

class Statements : public Service {
 protected:
  [[nodiscard]] Words submit(const Words& more, const std::string& out = "keys") const {
    return with_access(Words{"submit", "--to", "identity.pub", "--out", out} + more);
  }

  void name_maker(const std::string& file) const {
    configure();
    std::ofstream(scratch / "state/config.toml", std::ios::app) << "\n[maker]\nkey = '" << file << "'\n";
  }
};

TEST_F(Statements, AreSignedByDefaultForEachJobAndSubmitStoresThem) {
  start_server();
  write_text(scratch / "list.csv", "id,set\na,5/4\nb,5/8\nc,5/8\n");
  const Words pinned = {"--maker", "state/maker.pem.crt"};
  expect(submit(Words{"--manifest", "list.csv", "--keep-job"} + pinned), 0, "Maker: 'CN=hashgrove service");
  expect(Words{"check", "keys"} + pinned, 0, "for the tenant 'alice': 2 keys");
  shell(
      "openssl cms -verify -inform PEM -in keys/statement-2.cms -CAfile state/maker.pem.crt | grep -F "
      "'\"id\": \"c\"'");
  expect(Words{"check", "keys/b.key"} + pinned, 0);

  // The same maker after a restart, and a lost statement can be fetched again.
  restart_server(SIGTERM);
  shell("rm keys/statement-2.*");
  expect(Words{"check", "keys"} + pinned, 1, "cover 1 key, and the batch has 3");
  expect(with_access(Words{"jobs", "fetch", as("alice").list().at(0).job_id(), "--pack", "--out", "fetched"} +
                     pinned),
         0);
  expect(Words{"check", "fetched"} + pinned, 0);
  expect(submit(Words{"--manifest", "list.csv"} + pinned), 0, "has erased its copy");
  expect(Words{"check", "keys"} + pinned, 0);

  expect({"maker", "other", "--name", "Other"}, 0);
  expect(submit(Words{"--manifest", "list.csv"} + pinned), 0);
  expect(submit({"--manifest", "list.csv", "--maker", "other.crt"}), 1, "signed by another maker");

  expect({"keygen", "5/8", "--id", "b", "--to", "identity.pub", "--out", "forged"}, 0);
  shell("cp forged/b.* keys");
  expect(Words{"check", "keys"} + pinned, 1, "1 not in statement");
  expect(submit(Words{"--manifest", "list.csv"} + pinned), 1, "not one that its maker signed for");

  shell("rm state/maker.pem");
  restart_server(SIGTERM);
  EXPECT_FALSE(exists(scratch / "state/maker.pem"));
}

TEST_F(Statements, OfAnotherMakerAreRefusedAndTheJobStays) {
  expect({"maker", "state/acme", "--name", "Acme"}, 0);
  start_server();
  const Words command = submit({"5/4", "--maker", "state/acme.crt"});
  expect(command, 1, "signed by another maker");
  EXPECT_FALSE(exists(scratch / "keys/statement.cms"));

  name_maker("acme");
  await_log("config_reloaded");
  shell("mv state/acme away");
  expect(command, 3, "STATEMENT_FAILED");
  expect({"serve", "--data", "new", "--config", "state/config.toml", "--check-config"}, 2, "acme");
  shell("mv away state/acme");
  expect(command, 0, "Maker: 'CN=Acme'");
}

TEST_F(Statements, AreOnlyForEndedJobsOfTheCallersTenant) {
  start_server();
  const Caller alice = as("alice");
  const v1::Job done = alice.finish(alice.create(order(3)));
  auto request = about<v1::GetStatementRequest>(done);
  const auto statement = SignedStatement::parse(
      as_bytes(alice.ask<v1::GetStatementResponse>("GetStatement", request).statement()));
  StatedKeys keys;
  for (const v1::KeyRecord& key : alice.fetch(done)) keys.add(key);
  EXPECT_TRUE(statement.has_leaves(keys.leaves));
  EXPECT_EQ(statement.says.batch_id(), done.job_id());
  EXPECT_THAT(as("bob").call("GetStatement", request), is_refusal(grpc::NOT_FOUND, "JOB_NOT_FOUND"));
  request.set_batch_count(2);
  EXPECT_THAT(alice.call("GetStatement", request), is_refusal(grpc::INVALID_ARGUMENT, "INVALID_FIELD"));

  const v1::Job tall = alice.create(order(1, tall_set));
  EXPECT_THAT(alice.call("GetStatement", about<v1::GetStatementRequest>(tall)),
              is_refusal(grpc::FAILED_PRECONDITION, "JOB_UNFINISHED"));
  EXPECT_THAT(alice.call("CancelJob", about<v1::CancelJobRequest>(tall)), is_ok());
  EXPECT_THAT(alice.call("GetStatement", about<v1::GetStatementRequest>(tall)),
              is_refusal(grpc::FAILED_PRECONDITION, "NO_STATEMENT"));
}

class AuditChain : public Service {
 protected:
  /// Three files: one is rotated under the running server, and one while it is down after a kill.
  AuditChain() {
    start_server();
    as("alice").create(order(1, small_set, R"(","chain":"x","link":"y"})"));
    shell("mv state/audit.log first");
    EXPECT_THAT(as("alice").greet(), is_ok());
    stop_server(SIGKILL);
    shell("mv state/audit.log second");
    start_server();
    EXPECT_THAT(as("bob").greet(), is_ok());
    last_words = stop_server(SIGTERM).err;
    shell("mv state/audit.log third");
  }

  const Words verify = {"audit-log", "third", "first", "second", "--data", "state"};
  std::string last_words;
};

TEST_F(AuditChain, HoldsAcrossRotationAndRestartsAndShowsAnyLineThatWasRemovedOrEdited) {
  expect(verify, 0, "OK");
  for (const char* name : {"first", "second", "third"}) {
    const std::string original = read_text(scratch / name);
    const Words lines = lines_of(original);
    for (std::size_t number = 0; number < lines.size(); ++number) {
      SCOPED_TRACE(name + std::to_string(number));
      const auto expect_found = [&](const std::string& in_its_place, const std::string& message) {
        Words changed = lines;
        changed[number] = in_its_place;
        write_text(scratch / name, joined(changed, "\n") + "\n");
        expect(verify, 1, message);
      };
      expect_found(std::string(lines[number]).replace(10, 1, "9"), "was changed");
      expect_found(lines[number] + "\n" + lines[number], "is repeated");
      expect_found(lines[number] + "\n" + R"({"time":"x","event":"request"})", "was added");
      expect_found(lines[number] + "\n" + R"({"level":"info",})", "was added");
      expect_found("so they say: " + lines[number], "has text before it");
      if (lines.size() > 1) expect_found("", "missing");
    }
    write_text(scratch / name, original);
  }
  expect({"audit-log", "first", "third"}, 1, "missing");
}

TEST_F(AuditChain, ANotedHeadAllowsOldFilesToGoAndShowsACutEnd) {
  const auto head_of = [&](const Words& files) -> std::string {
    return json_lines(run(Words{"audit-log", "--json"} + files).out).back()["heads"][0];
  };
  expect({"audit-log", "second", "third"}, 1, "the chain does not begin");
  expect({"audit-log", "second", "third", "--head", head_of({"first"})}, 0, "OK");
  const std::string last = head_of({"first", "second", "third"});
  EXPECT_THAT(last_words, HasSubstr(last));
  expect({"audit-log", "first", "second", "--head", last}, 1, "no line has the head");

  for (const std::string& saved : as_people_save(read_text(scratch / "second"))) {
    write_text(scratch / "saved", saved);
    expect({"audit-log", "first", "saved", "third"}, 0, "OK");
  }
  shell(
      R"((echo '{"time":"x","event":"server_started"}'; cat first second third | sed 's/^/pod-1 | /') >collected)");
  shell(R"(line='{"event":"request","chain":"new","number":"1","previous":"0"'
    echo "$line,\"link\":\"$(printf %s "$line" | sha256sum | head -c 64)\"}" >forged)");
  expect({"audit-log", "first", "second", "third", "forged", "--head", last}, 1, "begins another chain");
  expect({"audit-log", "collected"}, 1, "give --mixed");
  expect({"audit-log", "collected", "--mixed"}, 0, "Not chained, and so not verified: 1 line");
  expect({"audit-log", "identity.pub"}, 2, "has no line of an audit log");
}

}  // namespace
}  // namespace hashgrove::testing
