// Seeded changes of single bytes in a job database.
#include "tests/server/stores.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

class DamagedStore : public ::testing::TestWithParam<unsigned> {
 protected:
  struct Remembered {
    server::Job job;
    std::vector<std::string> records;
  };

  void make_jobs() {
    server::SqliteStore store(scratch.path(), little_spare);
    for (unsigned number = 0; number < 6; ++number) {
      server::Job job = job_named("job " + std::to_string(number), number < 4 ? 4 : 1000, 40);
      if (number == 0) job.request_id = "deleted";
      job = add_to(store, job, {"", {"a recipient"}});
      append(store, job, 2 + number % 3);
      if (number == 0) store.write_tombstone(job, server::Fate::deleted, server::current_time());
    }
  }

  static std::vector<server::Job> jobs_in(server::JobStore& store) {
    return store.newest({}, INT64_MAX, 100);
  }

  void change_bytes() {
    const std::map<std::string, std::string> sound = files_in(scratch.path());
    {
      server::SqliteStore store(scratch.path(), little_spare);
      for (const server::Job& job : jobs_in(store)) remembered.push_back({job, records_of(store, job)});
      ASSERT_TRUE(!store.condition().doubt && store.tombstone_of_request("alice", "deleted"));
    }
    // Most of a page is zeros that mean nothing.
    const std::string& database = sound.at("jobs.db");
    std::vector<std::size_t> places;
    for (std::size_t place = 1; place + 1 < database.size(); ++place) {
      if (database[place - 1] != 0 || database[place] != 0 || database[place + 1] != 0)
        places.push_back(place);
    }
    Random random(GetParam());
    for (unsigned change = 0; change < GetParam() && !HasFailure(); ++change) {
      // A mark that is written anew would show as a copy.
      for (const auto& [name, bytes] : files_in(scratch.path())) {
        if (name != "commits.mark" || !sound.contains(name)) remove(scratch / name);
      }
      std::map<std::string, std::string> files = sound;
      files.erase("commits.mark");
      const std::size_t place = places[random.below(static_cast<std::uint32_t>(places.size()))];
      const unsigned mask = random.below(2) == 0 ? 1U << random.below(8) : 1 + random.below(255);
      files["jobs.db"][place] = static_cast<char>(static_cast<unsigned char>(database[place]) ^ mask);
      for (const auto& [name, bytes] : files) write_text(scratch / name, bytes);
      SCOPED_TRACE("byte " + std::to_string(place) + " ^ " + std::to_string(mask));
      try {
        expect_no_other_keys();
      } catch (const InputError&) {
        ++refused;
      } catch (const MachineError&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 0U);
    EXPECT_GT(served, 0U);
  }

  static std::vector<std::string> records_of(server::JobStore& store, const server::Job& job) {
    return store.records(job, 0, job.made);
  }

  /// In format 1 a record has only its own checksum, which the service tests. That cannot show a record in
  /// another's place.
  void expect_same_or_damaged(const server::Job& job, const std::string& record,
                              const std::string& sent) const {
    if (record == sent || record.empty()) return;
    EXPECT_FALSE(job.has_key_checksums);
    for (const Remembered& other : remembered)
      EXPECT_THAT(other.records, ::testing::Not(::testing::Contains(record)));
  }

  void expect_no_other_keys() {
    server::SqliteStore store(scratch.path(), little_spare);
    const std::vector<server::Job> jobs = jobs_in(store);
    ++(store.condition().doubt ? refused : served);
    for (const auto& [before, sent] : remembered) {
      const auto job = std::ranges::find(jobs, before.request_id, &server::Job::request_id);
      if (job == jobs.end() && store.condition().doubt) continue;
      ASSERT_NE(job, jobs.end());
      ASSERT_EQ(std::tie(job->id, job->tenant, job->made), std::tie(before.id, before.tenant, before.made));
      const std::vector<std::string> records = records_of(store, *job);
      for (std::size_t index = 0; index < sent.size(); ++index)
        expect_same_or_damaged(*job, records[index], sent[index]);
    }
    EXPECT_TRUE(store.condition().doubt || store.tombstone_of_request("alice", "deleted"));
  }

  static constexpr std::uint64_t little_spare = 4096;
  Scratch scratch;
  std::vector<Remembered> remembered;
  unsigned refused = 0;
  unsigned served = 0;
};

TEST_P(DamagedStore, NeverCrashesOrGivesARequestIdOtherKeys) {
  make_jobs();
  change_bytes();
}

TEST_P(DamagedStore, OfFormatOneIsNotMigratedIntoOtherKeys) {
  copy(in_checkout("tests/data/format-1/server/jobs.db"), scratch / "jobs.db");
  change_bytes();
}

INSTANTIATE_TEST_SUITE_P(Few, DamagedStore, ::testing::Values(100U));
INSTANTIATE_TEST_SUITE_P(Exhaustive, DamagedStore, ::testing::Values(2000U));

}  // namespace
}  // namespace hashgrove::testing
