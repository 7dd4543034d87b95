// Restarts, failovers, restores and upgrades of a PostgreSQL database that two servers share.
#include "server/jobs/recovery.hpp"
#include "tests/server/stores.hpp"

namespace hashgrove::testing {
namespace {

using namespace server;
using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::Not;

class SharedDatabase : public ::testing::Test {
 protected:
  std::unique_ptr<PostgresStore> join(const std::string& name,
                                      const std::vector<LayoutStep>& layout = layout_steps()) {
    create_directory(scratch / name);
    std::vector<std::uint16_t> ports = {primary.port()};
    if (standby) ports.push_back(standby->port());
    return std::make_unique<PostgresStore>(
        DatabaseUrl(Postgres::url_of(ports)),
        MemberOptions{.folder = scratch / name, .name = name, .layout = layout});
  }

  void add_standby() {
    standby = std::make_unique<Postgres>(&primary);
    ASSERT_TRUE(
        eventually([&] { return primary.sql("SELECT state FROM pg_stat_replication") == "streaming"; }));
  }

  /// The standby has everything so far, and gets nothing more.
  void make_standby_lag() {
    const std::string position = primary.sql("SELECT pg_current_wal_flush_lsn()");
    ASSERT_TRUE(eventually(
        [&] { return standby->sql("SELECT pg_last_wal_replay_lsn() >= '" + position + "'") == "t"; }));
    standby->sql("ALTER SYSTEM SET primary_conninfo = ''");
    standby->sql("SELECT pg_reload_conf()");
    ASSERT_TRUE(eventually([&] { return primary.sql("SELECT count(*) FROM pg_stat_replication") == "0"; }));
  }

  void fail_over() {
    primary.crash();
    standby->promote();
  }

  static bool takes_a_job(JobStore& store, const std::string& id) {
    try {
      return store.add(job_named(id, 1), {}, [](const Usage&) {}).has_value();
    } catch (const MachineError&) {
      return false;
    }
  }

  static void expect_doubt(JobStore& store, const std::string& cause) {
    ASSERT_TRUE(eventually([&] { return store.condition().doubt && store.condition().outage.empty(); }));
    EXPECT_THAT(present(store.condition().doubt).cause, HasSubstr(cause));
    // Keys are read only from the PostgreSQL that the heartbeat has reached.
    EXPECT_TRUE(eventually([&] {
      try {
        return !store.find_request("alice", "none");
      } catch (const MachineError&) {
        return false;
      }
    }));
    EXPECT_FALSE(takes_a_job(store, "forgotten"));
  }

  Scratch scratch;
  Postgres primary;
  std::unique_ptr<Postgres> standby;
};

TEST_F(SharedDatabase, ThatCrashesLosesNothingAndIsTrustedAgain) {
  primary.sql("ALTER DATABASE postgres SET synchronous_commit = off");
  const auto one = join("one");
  Job job = add_to(*one, job_named("job", 5));
  append(*one, job, 3);
  primary.crash();
  EXPECT_THROW(one->find("job"), MachineError);
  primary.start();
  ASSERT_TRUE(eventually([&] { return takes_a_job(*one, "next"); }));
  EXPECT_EQ(one->records(present(one->find("job")), 0, 3), records_for(job, 0, 3));
}

TEST_F(SharedDatabase, WhoseSynchronousStandbyIsPromotedLosesNothing) {
  add_standby();
  primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'");
  primary.sql("SELECT pg_reload_conf()");
  ASSERT_TRUE(
      eventually([&] { return primary.sql("SELECT sync_state FROM pg_stat_replication") == "sync"; }));
  const auto one = join("one");
  const auto two = join("two");
  Job job = add_to(*one, job_named("job", 1'000'000));
  std::atomic<std::uint64_t> committed = 0;
  std::jthread worker([&, job]() mutable {
    try {
      for (; committed < job.plan.count; committed = job.made) append(*two, job, 1);
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the primary has gone
    }
  });
  ASSERT_TRUE(eventually([&] { return committed > 50; }));
  primary.crash();
  worker.join();
  standby->promote();

  ASSERT_TRUE(eventually([&] { return takes_a_job(*one, "next"); }));
  job = present(one->find("job"));
  ASSERT_GE(job.made, committed);
  EXPECT_EQ(one->records(job, 0, job.made), records_for(job, 0, job.made));
  EXPECT_FALSE(two->condition().doubt);
}

TEST_F(SharedDatabase, WhoseStandbyLaggedIsNoticedByAllAndCanBeRecovered) {
  add_standby();
  const auto one = join("one");
  const auto two = join("two");
  Job job = add_to(*one, job_named("job", 9));
  append(*one, job, 2);
  make_standby_lag();
  append(*one, job, 2);
  add_to(*two, job_named("forgotten", 1));
  fail_over();

  expect_doubt(*one, "a standby that lagged");
  expect_doubt(*join("newcomer"), "a standby that lagged");
  EXPECT_THROW(one->records(job, 0, 4), MachineError);
  EXPECT_EQ(one->records(present(one->find("job")), 0, 2), records_for(job, 0, 2));

  PostgresStore tool(DatabaseUrl(standby->url()), {});
  EXPECT_THAT([&] { recover_without_loss(tool); }, throws<InputError>("something was lost"));
  recover_after_loss(tool, {{"alice", "request of forgotten"}}, 1h);
  ASSERT_TRUE(eventually([&] { return takes_a_job(*two, "new"); }));
  EXPECT_FALSE(takes_a_job(*two, "forgotten"));
  EXPECT_EQ(present(one->find("job")).state, JobState::failed);
}

TEST_F(SharedDatabase, AfterAFailoverWaitsForTheOnlyServerThatKnowsOfTheLoss) {
  add_standby();
  auto witness = join("witness");
  make_standby_lag();
  add_to(*witness, job_named("forgotten", 1));
  primary.crash();
  witness.reset();
  standby->promote();

  const auto other = join("other");
  EXPECT_THAT(other->condition().outage, HasSubstr("confirm that it lost nothing: witness"));
  EXPECT_FALSE(takes_a_job(*other, "forgotten"));
  witness = join("witness");
  expect_doubt(*other, "a standby that lagged");
}

TEST_F(SharedDatabase, WhoseFilesAreRestoredWaitsForAMarkAndWarnsOfWhatAStaleOneLetThrough) {
  Job untouched = add_to(*join("stale"), job_named("untouched", 1));
  append(*join("stale"), untouched, 1);
  const Job job = add_to(*join("stale"), job_named("job", 2));
  primary.crash();
  ASSERT_EQ(run_program({"cp", "-a", primary.data(), scratch / "backup"}).status, 0);
  primary.start();
  ASSERT_EQ(run_program({"cp", "-a", scratch / "stale", scratch / "witness"}).status, 0);
  Job copy = job;
  append(*join("witness"), copy, 2);
  primary.crash();
  remove_all(primary.data());
  std::filesystem::rename(scratch / "backup", primary.data());
  primary.start();

  for (int starts = 0; starts < 2; ++starts) {
    const auto newcomer = join("newcomer");
    EXPECT_THAT(newcomer->condition().outage,
                HasSubstr("waits for any server that used the database before"));
    EXPECT_FALSE(takes_a_job(*newcomer, "forgotten"));
  }
  const auto stale = join("stale");
  append(*stale, copy, 2);
  for (const char* id : {"a", "b", "c"}) EXPECT_TRUE(takes_a_job(*stale, id));
  const auto witness = join("witness");
  expect_doubt(*stale, "older than the last start");
  EXPECT_THAT(present(stale->find("job")).warning, HasSubstr("may have had other keys"));
  EXPECT_EQ(present(stale->find("untouched")).warning, "");
}

TEST_F(SharedDatabase, TellsAServerFromOneOnACloneOfItsFolder) {
  const auto original = join("original");
  ASSERT_EQ(run_program({"cp", "-a", scratch / "original", scratch / "clone"}).status, 0);
  const auto clone = join("clone");
  ASSERT_TRUE(eventually([&] { return clone->servers().size() == 2; }));
  EXPECT_TRUE(eventually([&] {
    return read_text(scratch / "original/database.mark").find(clone->server_id()) == std::string::npos;
  }));
}

TEST_F(SharedDatabase, ThatIsSaidToHaveLostNothingIsStillHeldAgainstTheMarks) {
  join("witness").reset();
  primary.run_client("pg_dump", {"--format=custom", "--file", scratch / "dump"});
  EXPECT_TRUE(takes_a_job(*join("witness"), "forgotten"));
  primary.run_client("pg_restore", {"--clean", scratch / "dump"});
  recover_without_loss(*join("tool"));
  expect_doubt(*join("witness"), "0 of the 1 change");
}

TEST_F(SharedDatabase, WithoutItsSynchronousStandbyIsAwayAndKeepsNoSessionsWaiting) {
  const auto one = join("one");
  primary.sql("ALTER SYSTEM SET synchronous_standby_names = 'gone'");
  primary.sql("SELECT pg_reload_conf()");
  ASSERT_TRUE(eventually([&] { return one->condition().outage.find("lock timeout") != std::string::npos; }));
  EXPECT_FALSE(takes_a_job(*one, "job"));
  primary.sql("ALTER SYSTEM RESET synchronous_standby_names");
  primary.sql("SELECT pg_reload_conf()");
  EXPECT_TRUE(eventually([&] { return takes_a_job(*one, "job"); }));
}

TEST_F(SharedDatabase, ThatComesFromADumpIsInDoubtEvenForNewServers) {
  EXPECT_TRUE(takes_a_job(*join("old"), "kept"));
  primary.run_client("pg_dump", {"--format=custom", "--file", scratch / "dump"});
  primary.run_client("pg_restore", {"--clean", scratch / "dump"});
  const auto fresh = join("fresh");
  expect_doubt(*fresh, "restored from a dump");
  recover_without_loss(*fresh);
  EXPECT_TRUE(takes_a_job(*join("old"), "new"));
  EXPECT_TRUE(fresh->find("kept"));
}

TEST_F(SharedDatabase, ThatWasEmptiedIsNotTakenForNew) {
  EXPECT_TRUE(takes_a_job(*join("old"), "forgotten"));
  primary.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
  expect_doubt(*join("old"), "not the one that this server used before");
  expect_doubt(*join("fresh"), "it is empty");
}

TEST_F(SharedDatabase, ServesTwoNeighbouringVersionsButNoOlderOne) {
  const auto old = join("old");
  Job job = add_to(*old, job_named("job", 4));
  append(*old, job, 1);
  std::vector<LayoutStep> later = layout_steps();
  const auto format = static_cast<int>(later.size());
  later.push_back(
      {"ALTER TABLE jobs ADD COLUMN colour text NOT NULL DEFAULT 'red'; CREATE TABLE more(x int)", format});
  const auto next = join("next", later);
  append(*next, job, 1);
  append(*old, job, 2);
  EXPECT_EQ(next->records(job, 0, 4), records_for(job, 0, 4));

  EXPECT_TRUE(takes_a_job(*join("restarted"), "of the next version"));
  primary.sql("UPDATE jobs SET format = format + 1 WHERE state = 0");
  EXPECT_EQ(std::pair(old->offers(9).size(), next->offers(9).size()), std::pair(0UL, 1UL));

  later.push_back({"ALTER TABLE jobs ALTER COLUMN colour DROP DEFAULT", format + 1});
  join("third", later);
  EXPECT_FALSE(takes_a_job(*old, "too late"));
  EXPECT_THAT(old->condition().outage, HasSubstr("needs a newer hashgrove"));
  EXPECT_THAT([&] { join("restarted"); }, throws<InputError>("use a newer hashgrove"));
}

TEST_F(SharedDatabase, ThatCouldLoseCommitsIsRefused) {
  primary.sql("ALTER SYSTEM SET fsync = off");
  primary.crash();
  primary.start();
  EXPECT_THAT([&] { join("one"); }, throws<InputError>("fsync = off"));
}

TEST(DatabaseUrls, CheckTheCertificateOfAnyOtherMachineUnlessToldNotTo) {
  const auto mode = [](const std::string& url) {
    const std::map<std::string, std::string> settings = DatabaseUrl(url).settings();
    return settings.contains("sslmode") ? settings.at("sslmode") : "";
  };
  EXPECT_EQ(mode("postgresql://localhost,db.example/jobs"), "verify-full");
  EXPECT_EQ(mode("postgresql://localhost/jobs?hostaddr=192.0.2.1"), "verify-full");
  EXPECT_EQ(mode("postgresql://db.example/jobs?sslmode=disable"), "disable");
  EXPECT_EQ(mode("postgresql://127.0.0.1:5433/jobs"), "");
  EXPECT_EQ(mode("postgresql:///jobs?host=/run/postgresql"), "");
  EXPECT_THAT(DatabaseUrl("postgresql://me:secret@db/jobs?password=secret").name(), Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace hashgrove::testing
