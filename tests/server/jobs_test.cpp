// The scheduler and the job store together, on several launchers and finishers, without sealing.
#include "server/jobs/jobs.hpp"

#include <future>
#include <latch>
#include <semaphore>
#include <set>

#include "host/base/text.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "tests/server/stores.hpp"
#include "tests/support/faulty_backend.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

using namespace server;
using namespace std::chrono_literals;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Throws;

const char* const small = "XMSSMT-SHA2_20/4_256";
const char* const tall = "XMSS-SHA2_20_256";

auto refuses(Code reason) { return Throws<Refusal>(Field(&Refusal::reason, reason)); }

/// Lets a test keep the device busy.
class Gate {
 public:
  void close() { open_ = false; }
  void open() {
    open_ = true;
    open_.notify_all();
  }
  void pass() {
    if (open_) return;
    ++waiting;
    open_.wait(false);
  }

  std::atomic<unsigned> waiting = 0;

 private:
  std::atomic<bool> open_ = true;
};

class RunningJobs : public OnEitherStore {
 protected:
  RunningJobs() { restart(); }
  ~RunningJobs() override { gate.open(); }

  void restart() {
    jobs.reset();
    const Fault fault{.wrong_leaf = [this](unsigned, const TreeJob&, std::uint32_t) { return broken.load(); },
                      .tamper = [this](unsigned, bool, TreeNodes&) { gate.pass(); }};
    const auto device = [&](std::uint64_t launch_work) {
      const auto backend = std::make_shared<FaultyBackend>(cpu, fault, launch_work, launchers);
      backend->finishers = 3;
      return backend;
    };
    // The second engine's launches hold four small keys.
    const std::vector<Engine> engines = {
        Engine(xmss_sha2_192, device(3U << 26)),
        Engine(xmss_sha2_256, device(4 * find_parameter_set(small).key_work()))};
    jobs = std::make_unique<Jobs>(
        *store, JobsSetup{.engines = engines,
                          .make_sealer = std::bind_front(&RunningJobs::make_sealer, this),
                          .retention = [] { return 1h; },
                          .clock = [this] { return current_time() + std::chrono::minutes(minutes_ahead); },
                          .events = {.launch_finished = [this](std::size_t orders) {
                            shared_launches += orders > 1 ? 1 : 0;
                          }}});
  }

  /// A record is its owner, its index, its seed and its public key.
  Sealer make_sealer(const JobPlan& /*plan*/, const JobRequest& request) {
    return [this, alive = sealers_alive, owner = request.recipients.at(0)](
               const BuiltKey& key, std::uint64_t index, const Engine&) {
      if (owner == "unsealable") throw MachineError("no such algorithm");
      if (owner == "changed seed") throw MismatchError("the seed changed");
      // So that finishers overtake each other.
      std::this_thread::sleep_for(std::chrono::microseconds(key.public_key.back() * 4));
      ++sealed;
      return joined({owner, std::to_string(index), to_hex(key.seed.bytes()), to_hex(key.public_key)}, " ");
    };
  }

  static JobPlan plan(std::uint64_t count, const char* set = small) {
    return {.set = std::make_shared<ParameterSet>(find_parameter_set(set)),
            .check = CheckLevel::sample,
            .count = count,
            .key_bytes = 400,
            .digest = std::to_string(count)};
  }

  Job create(const std::string& tenant, const JobPlan& wanted, const std::string& request_id = "") {
    return jobs->create({.tenant = tenant, .request_id = request_id, .plan = wanted}, {"", {tenant}}, quota,
                        false);
  }

  Job wait_until(Job job, const std::function<bool(const Job&)>& reached) {
    job = jobs->get(job.tenant, job.id);
    while (!reached(job)) job = jobs->next_state(job, [] {});
    return job;
  }

  /// The worker queues each lease before it asks for the next, so one more job shows that all are queued.
  void await_leases() {
    for (const bool is_last : {false, true}) {
      ASSERT_TRUE(eventually([&] { return store->offers(1).empty(); }));
      if (!is_last) create("last", plan(1, "XMSSMT-SHA2_20/4_192"));
    }
  }

  Job finish(const Job& job) { return wait_until(job, &Job::ended); }

  std::vector<std::string> records_of(const Job& job) {
    const Job now = jobs->get(job.tenant, job.id);
    return now.made == 0 ? std::vector<std::string>() : jobs->records(now, 0, 1 << 30);
  }

  void expect_own_keys_in_order(const std::string& owner, const std::vector<std::string>& records) {
    for (std::size_t index = 0; index < records.size(); ++index) {
      std::istringstream fields(records[index]);
      std::string stated_owner;
      std::size_t stated_index = 0;
      std::string seed;
      std::string public_key;
      fields >> stated_owner >> stated_index >> seed >> public_key;
      EXPECT_EQ(std::tie(stated_owner, stated_index), std::tie(owner, index));
      if (index % 8 == 0) {
        EXPECT_EQ(
            to_hex(public_key_from(checker, find_parameter_set(small), from_hex(seed).value_or(Bytes{}))),
            public_key);
      }
      const std::scoped_lock lock(seeds_mutex);
      EXPECT_TRUE(seeds.insert(seed).second);
    }
  }

  // One thread, since ThreadSanitizer cannot see OpenMP's barriers.
  std::shared_ptr<Backend> cpu =
      kernels::make_cpu_backend(kernels::ranked_instruction_sets(xmss_sha2_256).front(), 1);
  Engine checker{xmss_sha2_256, cpu};
  unsigned launchers = 2;
  Gate gate;
  std::atomic<bool> broken = false;
  std::atomic<int> minutes_ahead = 0;
  std::atomic<unsigned> shared_launches = 0;
  std::atomic<unsigned> sealed = 0;
  std::shared_ptr<int> sealers_alive = std::make_shared<int>();
  std::mutex seeds_mutex;
  std::set<std::string> seeds;
  Quota quota;
  std::unique_ptr<Jobs> jobs;
};

TEST_P(RunningJobs, ManyTenantsAtOnceEachGetTheirOwnKeysInOrder) {
  std::vector<std::jthread> tenants(5);
  for (unsigned i = 0; i < tenants.size(); ++i) {
    tenants[i] = std::jthread([&, i] {
      Random random(i);
      const std::string tenant = "tenant" + std::to_string(i);
      for (int round = 0; round < 6; ++round) {
        const JobPlan wanted = plan(1 + random.below(25));
        if (round % 3 == 0) {
          const std::vector<std::string> records =
              jobs->generate(tenant, wanted, {"", {tenant}}, quota, [] {});
          EXPECT_EQ(records.size(), wanted.count);
          expect_own_keys_in_order(tenant, records);
          continue;
        }
        const Job job = wait_until(create(tenant, wanted), [](const Job& now) { return now.made > 0; });
        const Job ended = round % 3 == 1 ? finish(job) : jobs->cancel(tenant, job.id);
        EXPECT_EQ(ended.state, ended.made == wanted.count ? JobState::succeeded : JobState::cancelled);
        jobs->tidy();
        EXPECT_EQ(records_of(job).size(), ended.made);
        expect_own_keys_in_order(tenant, records_of(job));
        jobs->remove(tenant, job.id);
      }
      const Usage usage = jobs->usage(tenant);
      EXPECT_EQ(usage.jobs + usage.pending_work + usage.stored_bytes, 0U);
    });
  }
}

TEST_P(RunningJobs, SmallJobsOfDifferentTenantsShareOneLaunch) {
  launchers = 1;
  restart();
  gate.close();
  create("first", plan(1));
  ASSERT_TRUE(eventually([&] { return gate.waiting == 1; }));
  const std::vector<Job> waiting = {create("a", plan(1)), create("b", plan(2)), create("c", plan(1))};
  await_leases();
  gate.open();
  for (const Job& job : waiting) expect_own_keys_in_order(job.tenant, records_of(finish(job)));
  EXPECT_EQ(shared_launches, 1U);
  EXPECT_EQ(seeds.size(), 4U);
}

TEST_P(RunningJobs, ATallKeyHoldsUpNeitherAnotherTenantNorItsOwn) {
  const Job slow = wait_until(create("a", plan(1, tall)), [](const Job& now) { return now.leaves > 0; });
  EXPECT_EQ(finish(create("b", plan(3))).made, 3U);
  EXPECT_EQ(finish(create("a", plan(3))).made, 3U);
  EXPECT_EQ(wait_until(slow, [&](const Job& now) { return now.leaves > slow.leaves; }).state,
            JobState::running);
}

TEST_P(RunningJobs, FewOfTheJobsThatAreUnderWayKeepTheirRequestInMemory) {
  std::vector<Job> begun;
  begun.reserve(30);
  for (int i = 0; i < 30; ++i) begun.push_back(create(std::to_string(i), plan(1000)));
  for (const Job& job : begun) wait_until(job, [](const Job& now) { return now.made > 1; });
  // Each finisher may hold one more, and a copy.
  EXPECT_LE(sealers_alive.use_count(), 1 + 16 + 2 * 3);
  expect_own_keys_in_order("0", records_of(begun[0]));
}

TEST_P(RunningJobs, RestartsKeepWhatWasCommittedAndFinishTheRest) {
  const Job job = create("a", plan(80));
  std::vector<std::string> seen;
  while (seen.size() < 80) {
    wait_until(job, [&](const Job& now) { return now.made > seen.size(); });
    const std::vector<std::string> now = records_of(job);
    ASSERT_TRUE(std::equal(seen.begin(), seen.end(), now.begin()));
    seen = now;
    restart();
  }
  expect_own_keys_in_order("a", seen);
  EXPECT_EQ(sealed, 80U) << "stopping drops no finished key";
}

TEST_P(RunningJobs, RacingCallsWithOneRequestIdMakeOneJob) {
  std::latch ready(4);
  std::vector<std::future<Job>> calls(4);
  for (auto& call : calls) {
    call = std::async(std::launch::async, [&] {
      ready.arrive_and_wait();
      return create("a", plan(2), "once");
    });
  }
  std::set<std::string> ids;
  for (auto& call : calls) ids.insert(call.get().id);
  EXPECT_EQ(ids.size(), 1U);
  EXPECT_THAT([&] { create("a", plan(3), "once"); }, refuses(Code::request_id_reused));
}

TEST_P(RunningJobs, OnlyEndedJobsExpireAndOnlyWhenTheirTimeHasCome) {
  const Job running = create("a", plan(1, tall));
  const Job done = finish(create("a", plan(1), "done"));
  EXPECT_EQ(done.expire_time - done.end_time, 1h);
  minutes_ahead = 50;
  jobs->tidy();
  EXPECT_EQ(records_of(done).size(), 1U);
  minutes_ahead = 61;
  jobs->tidy();
  EXPECT_THAT([&] { jobs->get("a", done.id); }, refuses(Code::job_expired));
  EXPECT_THAT([&] { create("a", plan(1), "done"); }, refuses(Code::request_expired));
  EXPECT_FALSE(jobs->get("a", running.id).ended());
}

TEST_P(RunningJobs, QuotasCountWhatIsPendingAndComeBack) {
  gate.close();
  quota = {.max_pending_work = plan(10).work(), .max_stored_bytes = 12 * 400, .max_jobs = 3};
  const Job first = create("a", plan(8));
  EXPECT_THAT([&] { create("a", plan(3)); }, refuses(Code::work_quota));
  EXPECT_THAT([&] { jobs->generate("a", plan(3), {}, quota, [] {}); }, refuses(Code::work_quota));
  create("b", plan(10));
  gate.open();
  finish(first);
  EXPECT_THAT([&] { create("a", plan(5)); }, refuses(Code::storage_quota));
  create("a", plan(1));
  create("a", plan(1));
  EXPECT_THAT([&] { create("a", plan(1)); }, refuses(Code::job_quota));
  jobs->remove("a", first.id);
  EXPECT_EQ(finish(create("a", plan(8))).made, 8U);
}

TEST_P(RunningJobs, ACallerThatGivesUpTakesItsWorkWithIt) {
  int questions = 0;
  const auto impatient = [&] {
    if (++questions == 2) throw Refusal(Code::call_abandoned, "");
  };
  EXPECT_THAT([&] { jobs->generate("a", plan(1, tall), {"", {"a"}}, quota, impatient); },
              refuses(Code::call_abandoned));
  EXPECT_EQ(jobs->usage("a").pending_work, 0U);
}

TEST_P(RunningJobs, ARecipientThatCannotBeSealedToFailsOnlyItsOwnJob) {
  const Job bad = create("unsealable", plan(6));
  const Job good = create("b", plan(6));
  EXPECT_EQ(finish(bad).state, JobState::failed);
  EXPECT_THAT(finish(bad).error, HasSubstr("no such algorithm"));
  EXPECT_EQ(finish(good).state, JobState::succeeded);
  EXPECT_THAT([&] { jobs->generate("a", plan(1), {"", {"unsealable"}}, quota, [] {}); },
              refuses(Code::internal));
}

TEST_P(RunningJobs, AFailedCheckReleasesNothingMoreAndWarnsOfEarlierKeys) {
  const Job earlier = finish(create("a", plan(2)));
  broken = true;
  const Job later = create("b", plan(20));
  EXPECT_THAT([&] { jobs->generate("c", plan(1), {"", {"c"}}, quota, [] {}); },
              refuses(Code::device_out_of_service));
  if (!store->is_shared()) {
    EXPECT_THAT([&] { create("a", plan(1)); }, refuses(Code::device_out_of_service));
  }
  EXPECT_EQ(sealed, 2U);
  EXPECT_EQ(records_of(earlier).size(), 2U);

  broken = false;
  restart();
  EXPECT_THAT(jobs->get("a", earlier.id).warning, HasSubstr("some may be wrong"));
  EXPECT_EQ(finish(later).warning, "");
  EXPECT_EQ(records_of(later).size(), later.plan.count);
  expect_own_keys_in_order("b", records_of(later));
}

TEST_P(RunningJobs, ASeedThatChangedWithholdsTheOtherKeysOfItsLaunch) {
  launchers = 1;
  restart();
  gate.close();
  create("first", plan(1));
  ASSERT_TRUE(eventually([&] { return gate.waiting == 1; }));
  const Job neighbour = create("a", plan(1));
  create("changed seed", plan(1));
  await_leases();
  gate.open();
  ASSERT_TRUE(eventually([&] { return jobs->obstacle().has_value(); }));
  jobs.reset();
  EXPECT_EQ(present(store->find(neighbour.id)).made, 0U);
}

TEST_P(RunningJobs, AFailedCheckWarnsOfNoKeyThatWasCheckedAcrossBackEnds) {
  Job crossed = job_named("crossed", 1);
  crossed.plan.check = CheckLevel::cross;
  jobs.reset();
  crossed = add_to(*store, crossed);
  append(*store, crossed, 1);
  store->warn_of_own_keys("wrong");
  EXPECT_EQ(present(store->find("crossed")).warning, "");
}

ON_BOTH_STORES(RunningJobs);

}  // namespace
}  // namespace hashgrove::testing
