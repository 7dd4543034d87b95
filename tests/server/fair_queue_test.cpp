#include "server/jobs/fair_queue.hpp"

#include <gmock/gmock.h>

#include "server/jobs/appetite.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

using server::FairQueue;
using server::LaunchPlan;
using server::OrderId;
using server::QueuedOrder;
using ::testing::ElementsAre;
using ::testing::Pair;

constexpr std::uint64_t endless = 1'000'000'000;

/// A full launch is 1,000 of work in every lane.
QueuedOrder order(const std::string& tenant, std::size_t lane, std::uint64_t pieces,
                  std::uint32_t per_launch = 10) {
  return {tenant, lane, pieces, per_launch, 1000 / per_launch, 0};
}

std::map<OrderId, std::uint64_t> pieces_in(FairQueue& queue, int launches) {
  std::map<OrderId, std::uint64_t> served;
  for (int i = 0; i < launches; ++i) {
    for (const auto& [id, pieces] : queue.next_launch().pieces) served[id] += pieces;
  }
  return served;
}

TEST(FairQueue, SmallOrdersOfSeveralTenantsShareALaunch) {
  FairQueue queue;
  queue.add(1, order("a", 0, 2));
  queue.add(2, order("b", 0, 3));
  queue.add(3, order("a", 0, 1));
  queue.add(4, order("c", 1, 1));
  EXPECT_THAT(queue.next_launch().pieces, ElementsAre(Pair(1, 2), Pair(2, 3), Pair(3, 1)));
  EXPECT_THAT(queue.next_launch().pieces, ElementsAre(Pair(4, 1)));
  EXPECT_TRUE(queue.empty());
}

TEST(FairQueue, TenantsGetEqualWorkWhateverTheirNumberOfOrdersOrSizeOfPieces) {
  FairQueue queue;
  for (OrderId id = 0; id < 50; ++id) queue.add(id, order("many", 0, endless, 100));
  queue.add(50, order("one", 1, endless, 2));
  const auto served = pieces_in(queue, 200);
  EXPECT_EQ(served.at(50) * 500, 100'000U);
}

TEST(FairQueue, ANewcomerGoesNextButHasSavedNothingUp) {
  FairQueue queue;
  queue.add(1, order("a", 0, endless));
  pieces_in(queue, 100);
  queue.add(2, order("z", 1, endless));
  EXPECT_EQ(queue.next_launch().lane, 1U);
  EXPECT_THAT(pieces_in(queue, 10), ElementsAre(Pair(1, 50), Pair(2, 50)));
}

TEST(FairQueue, ATenantsSmallOrderPassesItsLargeOneWhichStillNeverStarves) {
  FairQueue queue;
  queue.add(0, order("a", 0, endless));
  for (OrderId id = 1; id < 20; ++id) {
    queue.add(id, order("a", 1, 1));
    EXPECT_THAT(pieces_in(queue, 2), ElementsAre(Pair(0, 10), Pair(id, 1)));
  }
}

TEST(FairQueue, NobodyGainsByRidingOnAnothersSmallLaunches) {
  FairQueue queue;
  queue.add(0, order("rider", 0, endless));
  queue.add(1, order("third", 1, endless));
  std::map<OrderId, std::uint64_t> served;
  for (OrderId id = 2; id < 300; ++id) {
    queue.add(id, order("small", 0, 1));
    for (const auto& [served_id, pieces] : pieces_in(queue, 1)) served[served_id] += pieces;
  }
  EXPECT_GT(served[1], 100U);
  EXPECT_LE(served[0], served[1] + 30);
}

TEST(FairQueue, ATenantThatHasOtherServersGivesWayHereButNeverStops) {
  FairQueue queue;
  queue.add(1, order("tall key", 0, endless));
  queue.add(2, order("everywhere", 1, endless));
  std::map<OrderId, std::uint64_t> served;
  for (int second = 0; second < 100; ++second) {
    for (const auto& [id, pieces] : pieces_in(queue, 16)) served[id] += pieces;
    queue.charge_for_work_elsewhere({{"everywhere", 1e9}, {"idle", 1e12}});
  }
  EXPECT_NEAR(static_cast<double>(served[2]) / static_cast<double>(served[1] + served[2]), 1.0 / 16, 0.01);

  pieces_in(queue, 16);
  queue.charge_for_work_elsewhere({{"everywhere", 1e9}, {"tall key", 1e9}});
  EXPECT_THAT(pieces_in(queue, 16), ElementsAre(Pair(1, 80), Pair(2, 80)));
}

TEST(Appetite, HoldsALittleOfTheOldestJobsAndOfMuchSmallerOnes) {
  const server::Appetite appetite(3, 2);
  const auto set = std::make_shared<ParameterSet>(parameter_sets().front());
  const auto job = [&](std::int64_t number, std::uint64_t count) {
    return server::Job{.number = number, .plan = {.set = set, .count = count}};
  };
  const std::array held = {server::Holding{5, job(5, 100).plan.work(), 3}};
  EXPECT_FALSE(appetite.wants(job(5, 100), held));
  EXPECT_FALSE(appetite.wants(job(6, 60), held));
  EXPECT_TRUE(appetite.wants(job(6, 40), held));
  EXPECT_TRUE(appetite.wants(job(4, 1000), held));
  EXPECT_TRUE(appetite.wants(job(5, 100), std::array{server::Holding{5, held[0].job_work, 2.5}}));
}

TEST(Appetite, TakesWholeGroupsAndLeavesTheOthersTheirPartOfTheEnd) {
  const server::Appetite appetite(3, 4);
  EXPECT_EQ(appetite.portion({20, 32}, 10'000), 256U);
  EXPECT_EQ(appetite.portion({20, 32}, 100), 25U);
  EXPECT_EQ(appetite.portion({20, 32}, 30), 20U);
  EXPECT_EQ(appetite.portion({0.001, 1}, 4), 1U);
}

TEST(FairQueue, SlowSealingShortensALaunch) {
  FairQueue queue;
  queue.add(0, {"a", 0, endless, 1000, 1, FairQueue::most_sealing_per_launch / 4});
  EXPECT_THAT(queue.next_launch().pieces, ElementsAre(Pair(0, 4)));
}

TEST(FairQueue, EveryPieceIsLaunchedOnceInItsOwnLaneUnlessItIsRemoved) {
  Random random(1);
  FairQueue queue;
  std::map<OrderId, QueuedOrder> left;
  for (OrderId id = 0; id < 2000 || !left.empty(); ++id) {
    if (id < 2000 && random.below(2) == 0) {
      const std::uint32_t lane = random.below(3);
      left[id] = order(std::to_string(random.below(4)), lane, 1 + random.below(40), 1 + 7 * lane);
      queue.add(id, left[id]);
    }
    if (const auto removed = left.extract(random.below(2000)))
      queue.remove(removed.key(), removed.mapped().tenant);
    ASSERT_EQ(queue.empty(), left.empty());
    if (left.empty()) continue;
    const LaunchPlan plan = queue.next_launch();
    std::uint32_t total = 0;
    for (const auto& [served, pieces] : plan.pieces) {
      ASSERT_EQ(left.at(served).lane, plan.lane);
      ASSERT_LE(pieces, left[served].pieces);
      total += pieces;
      left[served].pieces -= pieces;
      if (left[served].pieces == 0) left.erase(served);
    }
    ASSERT_GT(total, 0U);
    ASSERT_LE(total, 1 + 7 * plan.lane);
  }
}

}  // namespace
}  // namespace hashgrove::testing
