// What only the SQLite store does: its reserve, its erasing, and its files.
#include "server/jobs/recovery.hpp"
#include "tests/server/stores.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

using namespace server;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class StoredJobs : public ::testing::Test {
 protected:
  void reopen() {
    store.reset();
    store = std::make_unique<SqliteStore>(scratch.path(), spare_bytes);
  }

  [[nodiscard]] bool disk_holds(const std::string& text) const {
    // By another process: closing the database's file here would drop the store's lock.
    return run_program({"grep", "-rqF", text, scratch.path()}).status == 0;
  }

  [[nodiscard]] std::uint64_t size_of(const std::string& name) const { return file_size(scratch / name); }

  Scratch scratch;
  std::unique_ptr<SqliteStore> store = std::make_unique<SqliteStore>(scratch.path(), spare_bytes);
};

TEST_F(StoredJobs, ErasingLeavesNoByteOfAJobAmongOthersThatGoOn) {
  Random random(7);
  std::vector<Job> jobs;
  // Of each size, one with a table of its own and, where the keys are small enough, one without.
  for (const std::uint64_t size : {60, 700, 2100, 4079, 4080, 9000}) {
    for (const std::uint64_t count : {100, 1000}) {
      const std::string id = "job" + std::to_string(size) + "x" + std::to_string(count);
      jobs.push_back(add_to(*store, job_named(id, count, size), {"id of " + id + ";\n", {}}));
    }
  }
  while (!jobs.empty()) {
    for (int round = 0; round < 2; ++round) {
      for (Job& job : jobs) append(*store, job, 1 + random.below(4));
    }
    const auto doomed = jobs.begin() + random.below(static_cast<std::uint32_t>(jobs.size()));
    store->write_tombstone(*doomed, Fate::deleted, current_time());
    ASSERT_TRUE(disk_holds("of " + doomed->id + ">"));
    store->erase(doomed->number, {});
    EXPECT_FALSE(disk_holds("of " + doomed->id + ">")) << doomed->id;
    EXPECT_FALSE(disk_holds("id of " + doomed->id + ";"));
    jobs.erase(doomed);
    for (const Job& job : jobs) EXPECT_EQ(store->records(job, 0, job.made), records_for(job, 0, job.made));
  }
  EXPECT_LT(size_of("jobs.db") + size_of("jobs.db-wal"), 100'000U);
}

TEST_F(StoredJobs, NoPageThatSmallJobsShareHoldsAByteOfTheirRecords) {
  for (const std::uint64_t size : {20, 49, 50, 3000, 4078, 4079, 4080, 8170, 8178, 20000}) {
    Job job = add_to(*store, job_named("job" + std::to_string(size), 3, size));
    append(*store, job, 3);
  }
  store.reset();
  const std::string file = read_text(scratch / "jobs.db");
  constexpr char leaf_of_a_table = 13;
  unsigned pages_with_keys = 0;
  for (std::size_t start = 0; start < file.size(); start += 4096) {
    if (file.substr(start, 4096).find("<key") == std::string::npos) continue;
    ++pages_with_keys;
    EXPECT_NE(file[start], leaf_of_a_table);
  }
  EXPECT_GE(pages_with_keys, 30U);
}

TEST_F(StoredJobs, WhatIsReservedCoversWhatTheKeysThenTake) {
  for (const std::uint64_t size : {300, 1400, 2050, 4030, 4062, 4500, 8200, 12000, 35000}) {
    for (const std::uint64_t count : {25, 300}) {
      Job job = add_to(*store, job_named(std::to_string(size * count), count, size));
      reopen();
      const std::uint64_t before = size_of("jobs.db");
      const std::uint64_t reserved = size_of("reserve") - spare_bytes;
      append(*store, job, count);
      EXPECT_EQ(size_of("reserve"), spare_bytes);
      reopen();
      EXPECT_LE(size_of("jobs.db") - before, reserved + 8192) << size;
      EXPECT_GE(size_of("jobs.db") - before, reserved / 3) << size;
    }
  }
}

TEST_F(StoredJobs, AJobThatTheDiskCannotHoldIsRefusedAndReservesNothing) {
  EXPECT_THROW(add_to(*store, job_named("huge", 10'000'000, std::uint64_t{1} << 36)), DiskFull);
  EXPECT_THAT(store->newest({}, INT64_MAX, 1), IsEmpty());
  EXPECT_EQ(size_of("reserve"), spare_bytes);
}

TEST_F(StoredJobs, AWholeFolderThatIsRestoredIsNoticedEvenInPlace) {
  const Scratch backup;
  const auto copy_files = [](const Scratch& from, const Scratch& to) {
    for (const auto& [name, bytes] : files_in(from.path())) write_text(to / name, bytes);
  };
  add_to(*store, job_named("kept", 1));
  store.reset();
  reopen();
  ASSERT_EQ(run_program({"cp", "-a", scratch / ".", backup.path()}).status, 0);
  add_to(*store, job_named("forgotten", 1));
  store.reset();
  copy_files(backup, scratch);
  for (int starts = 0; starts < 2; ++starts) {
    reopen();
    EXPECT_THAT(present(store->condition().doubt).cause, HasSubstr("its folder is a copy"));
    EXPECT_THROW(add_to(*store, job_named("forgotten", 1)), MachineError);
  }
  recover_without_loss(*store);
  reopen();
  Job kept = present(store->find("kept"));
  append(*store, kept, 1);
}

TEST_F(StoredJobs, AFileInUseOrOfAnotherKindOrFormatIsRefusedAndLeftAlone) {
  const auto open = [&] { const SqliteStore other(scratch.path(), spare_bytes); };
  EXPECT_THAT(open, throws<InputError>("perhaps a server, has it open"));
  store.reset();
  Database(scratch / "jobs.db").run("PRAGMA user_version = 4");
  const std::string newer = read_text(scratch / "jobs.db");
  EXPECT_THAT(open, throws<InputError>("use a newer hashgrove"));
  EXPECT_EQ(read_text(scratch / "jobs.db"), newer);
  Database(scratch / "jobs.db").run("PRAGMA application_id = 5");
  EXPECT_THAT(open, throws<InputError>("not a hashgrove server's database"));
  write_text(scratch / "jobs.db", std::string(5000, 'x'));
  EXPECT_THAT(open, throws<InputError>("not a database"));
}

}  // namespace
}  // namespace hashgrove::testing
