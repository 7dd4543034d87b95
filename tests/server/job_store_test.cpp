// What every JobStore must do.
#include <future>
#include <latch>

#include "server/jobs/recovery.hpp"
#include "tests/server/stores.hpp"

namespace hashgrove::testing {
namespace {

using namespace server;
using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

class AnyStore : public OnEitherStore {
 protected:
  std::optional<Job> commit(const Job& job, Lease& lease, std::uint64_t keys, std::uint64_t leaves = 0) {
    std::optional<Job> now = store->commit(lease, records_for(job, lease.next, keys), leaves, settle);
    if (now) lease.next += keys;
    return now;
  }

  Words offered(std::size_t most) {
    std::set<std::string> ids;
    for (const Offer& offer : store->offers(most))
      ids.insert(offer.job.id + " " + std::to_string(offer.free_keys));
    return {ids.begin(), ids.end()};
  }

  static void cancel(Job& job) { job.end(JobState::cancelled, current_time(), 1h); }
};

TEST_P(AnyStore, AJobComesBackWholeAndItsTextStaysText) {
  const std::string text = "'); DROP TABLE jobs; -- é $1 \\";
  const JobRequest request{"a\n" + text + "\n", {std::string("\0one", 4), "two"}};
  Job job = job_named(text, 5);
  job.plan.shares = {"s2", "s1"};
  job.plan.own_recipients_digest = "own";
  job.plan.cache_level = 0;
  job = add_to(*store, job, request);
  append(*store, job, 3);
  job = present(store->update(job.number, [&](Job& now) {
    cancel(now);
    now.warning = text;
  }));
  reopen();

  const Job found = present(store->find_request("alice", job.request_id));
  EXPECT_EQ(std::tie(found.id, found.state, found.made, found.warning, found.expire_time),
            std::tuple(text, JobState::cancelled, 3U, text, job.expire_time));
  EXPECT_EQ(
      std::tie(found.plan.fingerprints, found.plan.shares, found.plan.own_recipients_digest,
               found.plan.cache_level),
      std::tie(job.plan.fingerprints, job.plan.shares, job.plan.own_recipients_digest, job.plan.cache_level));
  EXPECT_EQ(store->request_of(found).ids, request.ids);
  EXPECT_EQ(store->request_of(found).recipients, request.recipients);
  EXPECT_EQ(store->records(found, 1, 3), records_for(job, 1, 2));
  EXPECT_FALSE(store->find_request("bob", job.request_id));
  EXPECT_FALSE(store->find(text + std::string(1, '\0')));
}

TEST_P(AnyStore, SlicesFinishInAnyOrderAndOnlyKeysWithoutAGapCountAsMade) {
  const Job job = add_to(*store, job_named("job", 10));
  const unsigned height = job.plan.set->tree_height();
  Lease first = present(store->lease(job.number, 4, long_term));
  Lease second = present(store->lease(job.number, 4, long_term));
  Lease third = present(store->lease(job.number, 4, long_term));
  EXPECT_EQ(std::tuple(first.end, second.next, third.next, third.end), std::tuple(4U, 4U, 8U, 10U));
  EXPECT_FALSE(store->lease(job.number, 1, long_term));

  EXPECT_EQ(present(commit(job, second, 4)).made, 0U);
  EXPECT_EQ(present(commit(job, first, 3, 7)).made, 3U);
  EXPECT_EQ(present(store->find("job")).leaves, (7U << height) + 7);
  EXPECT_FALSE(commit(job, first, 2)) << "that is past its end";
  EXPECT_EQ(present(commit(job, first, 1)).made, 8U);
  const Job done = present(commit(job, third, 2));
  EXPECT_EQ(done.state, JobState::succeeded);
  EXPECT_EQ(store->records(done, 0, 10), records_for(job, 0, 10));
}

TEST_P(AnyStore, AWorkerThatWasPausedCannotCommitOverItsSuccessor) {
  const Job job = add_to(*store, job_named("job", 4));
  Lease paused = present(store->lease(job.number, 4, 1ms));
  std::this_thread::sleep_for(5ms);
  EXPECT_TRUE(commit(job, paused, 1)) << "nobody has taken it yet";
  std::optional<Lease> taken;
  ASSERT_TRUE(eventually([&] { return (taken = store->lease(job.number, 9, long_term)).has_value(); }));
  Lease successor = present(taken);
  EXPECT_EQ(std::tuple(successor.next, successor.end), std::tuple(paused.next, paused.end));

  EXPECT_FALSE(store->commit(paused, std::array{std::string("late")}, 0, settle));
  store->release(std::array{paused});
  EXPECT_THAT(store->renew(std::array{paused, successor}, long_term), ElementsAre(successor.fence));
  EXPECT_THAT(offered(9), IsEmpty());
  const Lease repeated = successor;
  EXPECT_TRUE(commit(job, successor, 1));
  EXPECT_FALSE(store->commit(repeated, std::array{std::string("again")}, 0, settle));
  EXPECT_EQ(store->records(present(commit(job, successor, 2)), 0, 4), records_for(job, 0, 4));
}

TEST_P(AnyStore, KeysThatWereAheadOfAGapDoNotStopAJobAfterARestart) {
  Job job = add_to(*store, job_named("job", 6));
  const Lease first = present(store->lease(job.number, 2, long_term));
  Lease second = present(store->lease(job.number, 4, long_term));
  commit(job, second, 1);
  store->release(std::array{first, second});
  reopen();
  while (std::optional<Lease> lease = store->lease(job.number, 1, long_term))
    job = present(commit(job, *lease, 1));
  EXPECT_EQ(store->records(job, 0, 6), records_for(job, 0, 6));
}

TEST_P(AnyStore, EndingOrDeletingAJobEndsItsLeases) {
  const Job cancelled = add_to(*store, job_named("cancelled", 4));
  const Job deleted = add_to(*store, job_named("deleted", 4));
  std::array leases = {present(store->lease(cancelled.number, 2, long_term)),
                       present(store->lease(deleted.number, 2, long_term))};
  store->update(cancelled.number, cancel);
  EXPECT_TRUE(store->write_tombstone(deleted, Fate::deleted, current_time()));
  EXPECT_FALSE(store->write_tombstone(deleted, Fate::expired, current_time()));
  EXPECT_THAT(store->renew(leases, long_term), IsEmpty());
  EXPECT_FALSE(commit(cancelled, leases[0], 1));
  EXPECT_FALSE(commit(deleted, leases[1], 1));
  EXPECT_THAT(offered(9), IsEmpty());
  EXPECT_EQ(present(store->find("cancelled")).made, 0U);
}

TEST_P(AnyStore, EachTenantOffersItsOldestAndItsSmallestOpenJobs) {
  const Job leased = add_to(*store, job_named("leased", 1));
  store->lease(leased.number, 1, long_term);
  const Job old = add_to(*store, job_named("old", 50));
  add_to(*store, job_named("middle", 20));
  add_to(*store, job_named("small", 2));
  add_to(*store, job_named("other", 99, 100, "bob"));
  const Lease lease = present(store->lease(old.number, 10, long_term));
  EXPECT_THAT(offered(1), ElementsAre("old 40", "other 99", "small 2"));
  store->release(std::array{lease});
  EXPECT_THAT(offered(2), ElementsAre("middle 20", "old 50", "other 99", "small 2"));
}

TEST_P(AnyStore, UsageFollowsEveryChangeAndListsGoNewestFirst) {
  Job first = add_to(*store, job_named("first", 10));
  Job second = add_to(*store, job_named("second", 4));
  add_to(*store, job_named("third", 1, 100, "bob"));
  const auto usage = [&] {
    const Usage now = store->usage("alice");
    return std::array{now.jobs, now.unfinished_jobs, now.pending_work / first.plan.key_work(),
                      now.stored_bytes};
  };
  append(*store, first, 3);
  EXPECT_THAT(usage(), ElementsAre(2, 2, 11, 1400));
  append(*store, second, 4);
  first = present(store->update(first.number, cancel));
  EXPECT_THAT(usage(), ElementsAre(2, 0, 0, 700));
  EXPECT_THAT(store->due_to_expire(second.expire_time - 1ms), IsEmpty());
  EXPECT_EQ(store->due_to_expire(first.expire_time).size(), 2U);
  EXPECT_EQ(store->newest({}, INT64_MAX, 1).at(0).id, "third");
  EXPECT_EQ(store->newest("alice", INT64_MAX, 1).at(0).id, "second");
  EXPECT_EQ(store->newest("alice", second.number, 9).size(), 1U);
  store->write_tombstone(second, Fate::deleted, current_time());
  reopen();
  EXPECT_THAT(usage(), ElementsAre(1, 0, 0, 300));
}

TEST_P(AnyStore, AnErasureThatIsCutShortIsFinishedLaterAndItsTombstoneStays) {
  Job job = add_to(*store, job_named("doomed", 1500, 2000));
  append(*store, job, 1500);
  store->write_tombstone(job, Fate::expired, current_time());
  EXPECT_THAT(store->records(job, 0, 1), IsEmpty());
  EXPECT_THROW(store->erase(job.number, [] { throw MachineError("killed"); }), MachineError);
  reopen();
  ASSERT_THAT(store->unerased(), ElementsAre(job.number));
  store->erase(job.number, {});
  EXPECT_THAT(store->unerased(), IsEmpty());
  if (postgres) {
    EXPECT_EQ(postgres->sql("SELECT count(*) FROM records"), "0");
  } else {
    EXPECT_EQ(run_program({"grep", "-rqF", "<key of doomed>", scratch.path()}).status, 1);
  }

  EXPECT_GT(add_to(*store, job_named("next", 1)).number, job.number);
  EXPECT_EQ(present(store->tombstone_of_request("alice", job.request_id)).fate, Fate::expired);
  EXPECT_FALSE(store->tombstone_of_request("bob", job.request_id));
  EXPECT_FALSE(store->add(job_named("doomed", 1), {}, [](const Usage&) {}));
}

TEST_P(AnyStore, RacingCallsNeitherShareARequestIdNorPassAQuota) {
  std::latch ready(6);
  std::vector<std::future<bool>> calls(6);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    calls[i] = std::async(std::launch::async, [&, i] {
      Job job = job_named(std::to_string(i), 1, 100, i < 3 ? "alice" : "bob");
      if (i < 3) job.request_id = "once";
      ready.arrive_and_wait();
      try {
        return store
            ->add(job, {},
                  [](const Usage& usage) {
                    if (usage.jobs == 2) throw InputError("quota");
                  })
            .has_value();
      } catch (const InputError&) {
        return false;
      }
    });
  }
  EXPECT_EQ(std::ranges::count_if(calls, [](auto& call) { return call.get(); }), 3);
  EXPECT_EQ(std::pair(store->usage("alice").jobs, store->usage("bob").jobs), std::pair(1UL, 2UL));
}

TEST_P(AnyStore, WorkersLeaseAndCommitOneJobAtOnceWhileItIsWatched) {
  Job job = add_to(*store, job_named("job", 300));
  std::vector<std::jthread> workers(4);
  for (std::jthread& worker : workers) {
    worker = std::jthread([this, job] {
      while (!present(store->find("job")).ended()) {
        if (std::optional<Lease> lease = store->lease(job.number, 7, long_term)) {
          while (lease->next < lease->end)
            ASSERT_TRUE(commit(job, *lease, std::min(4UL, lease->end - lease->next)));
        }
      }
    });
  }
  for (std::uint64_t seen = 0; !job.ended(); seen = job.made) {
    job = present(store->await_change(job, [] { return true; }));
    ASSERT_GE(job.made, seen);
    ASSERT_TRUE(job.made == seen ||
                store->records(job, seen, job.made) == records_for(job, seen, job.made - seen));
  }
  EXPECT_EQ(job.made, 300U);
}

TEST_P(AnyStore, RecoveryEndsUnfinishedJobsAndWritesOffOnlyForgottenRequests) {
  Job done = add_to(*store, job_named("done", 1));
  append(*store, done, 1);
  Job running = add_to(*store, job_named("running", 5));
  append(*store, running, 2);
  const std::set<RequestName> accepted = {
      {"alice", done.request_id}, {"alice", "request of lost"}, {"carol", "lost too"}};
  const Recovered recovered = recover_after_loss(*store, accepted, 1h);
  EXPECT_EQ(std::pair(recovered.jobs_ended, recovered.requests_written_off), std::pair(1UL, 2UL));
  reopen();
  EXPECT_EQ(store->condition(), StoreCondition{});
  running = present(store->find("running"));
  EXPECT_EQ(running.state, JobState::failed);
  EXPECT_EQ(store->records(running, 0, 2), records_for(running, 0, 2));
  EXPECT_EQ(present(store->find("done")).state, JobState::succeeded);
  EXPECT_FALSE(store->add(job_named("lost", 1), {}, [](const Usage&) {}));
  EXPECT_EQ(present(store->tombstone_of_request("carol", "lost too")).fate, Fate::lost);
  add_to(*store, job_named("new", 1));
}

ON_BOTH_STORES(AnyStore);

}  // namespace
}  // namespace hashgrove::testing
