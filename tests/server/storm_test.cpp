// Seeded faults in three servers and their database, while clients order and fetch keys through any of them.
#include <csignal>
#include <mutex>

#include "tests/server/replicas.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

using namespace std::chrono_literals;

class Storm : public Replicas, public ::testing::WithParamInterface<unsigned> {
 protected:
  struct Accepted {
    v1::CreateJobRequest request;
    v1::Job job;
    std::map<std::string, std::string> delivered{};  // checksums, by id
  };

  /// It orders one job after another. Each stream starts somewhere in what it has, so that keys come again.
  void act_as_client(const std::stop_token& stop, unsigned number) {
    Random random(number);
    const auto any_server = [&] {
      return Caller(connect_to(addresses.at(random.below(3))), "Bearer token-of-" + tenant_of(number));
    };
    std::vector<Accepted>& mine = accepted.at(number);
    while (!stop.stop_requested()) {
      const bool is_tall = random.below(6) == 0;
      const v1::CreateJobRequest request = order(is_tall ? 1 + random.below(8) : 1 + random.below(400),
                                                 is_tall ? "XMSS-SHA2_10_256" : small_set,
                                                 std::to_string(number) + "." + std::to_string(mine.size()));
      v1::CreateJobResponse response;
      while (!is_settled(any_server().call("CreateJob", request, &response)))
        std::this_thread::sleep_for(50ms);
      Accepted& order = mine.emplace_back(request, response.job());
      for (bool is_whole = false; !is_whole && !stop.stop_requested(); std::this_thread::sleep_for(50ms)) {
        Fetch fetch = any_server().start_fetch(
            order.job, random.below(static_cast<std::uint32_t>(order.delivered.size() + 1)));
        is_whole = is_settled(fetch.read_to_end());
        note(order, fetch.keys);
      }
    }
  }

  static std::string tenant_of(std::size_t client) { return client == 0 ? "bob" : "alice"; }

  static bool is_settled(const Answer& answer) {
    const bool may_pass =
        answer.code == grpc::UNAVAILABLE || (answer.code == grpc::CANCELLED && answer.reason.empty());
    EXPECT_TRUE(answer.code == grpc::OK || may_pass) << ::testing::PrintToString(answer);
    return !may_pass;
  }

  static void note(Accepted& order, const std::vector<v1::KeyRecord>& keys) {
    for (const v1::KeyRecord& key : keys)
      EXPECT_EQ(order.delivered.emplace(key.id(), key.checksum()).first->second, key.checksum()) << key.id();
  }

  void strike(Random& random) {
    Replica& replica = replicas.at(random.below(3));
    const unsigned kind = random.below(10);
    if (kind < 3) {
      leases_lost += std::max(metric_at(replica.metrics, "lost_leases_total"), 0.0);
      replica.process.reset();
      ASSERT_TRUE(eventually([&] { return try_to_start(replica); }));
    } else if (kind < 5) {
      replica.process->signal(SIGSTOP);
      std::this_thread::sleep_for(std::chrono::milliseconds(1300 + random.below(700)));
      replica.process->signal(SIGCONT);
    } else if (kind < 9) {
      // What a server has sent may arrive while its answer is lost.
      replica.relay->freeze(kind == 8);
      std::this_thread::sleep_for(std::chrono::milliseconds(random.below(100)));
      replica.relay->cut();
      replica.relay->freeze(false);
    } else {
      database.crash();
      database.start();
    }
  }

  Words addresses;
  std::array<std::vector<Accepted>, 3> accepted;
  double leases_lost = 0;
};

TEST_P(Storm, EveryAcceptedJobEndsEachIdHasOneKeyAndNoDeliveredKeyChanges) {
  for (int i = 0; i < 3; ++i) addresses.push_back(add().address);
  {
    std::vector<std::jthread> clients(accepted.size());
    for (unsigned number = 0; number < accepted.size(); ++number)
      clients[number] =
          std::jthread([this, number](const std::stop_token& stop) { act_as_client(stop, number); });
    Random random(GetParam());
    for (unsigned fault = 0; fault < GetParam(); ++fault) {
      std::this_thread::sleep_for(std::chrono::milliseconds(random.below(700)));
      strike(random);
    }
  }

  std::set<std::string> public_keys;
  std::uint64_t ordered = 0;
  std::size_t jobs = 0;
  for (std::size_t client = 0; client < accepted.size(); ++client) {
    for (Accepted& order : accepted.at(client)) {
      std::vector<v1::KeyRecord> keys;
      v1::CreateJobResponse again;
      ASSERT_TRUE(eventually([&] {
        const Caller caller = at(replicas[jobs % 3], tenant_of(client));
        Fetch fetch = caller.start_fetch(order.job);
        const bool is_whole = is_settled(fetch.read_to_end());
        keys = fetch.keys;
        return is_whole && is_settled(caller.call("CreateJob", order.request, &again));
      }));
      EXPECT_EQ(std::pair(again.job().job_id(), again.job().state()),
                std::pair(order.job.job_id(), v1::JOB_STATE_SUCCEEDED));
      note(order, keys);
      ASSERT_EQ(order.delivered.size(), order.request.count());
      for (const v1::KeyRecord& key : keys) public_keys.insert(key.public_key());
      expect_usable({keys.back()});
      ordered += order.request.count();
      ++jobs;
    }
  }
  EXPECT_EQ(public_keys.size(), ordered);
  EXPECT_EQ(database.sql("SELECT count(*) FROM records WHERE position >= 0"), std::to_string(ordered));
  EXPECT_EQ(database.sql("SELECT sum(jobs) || ' ' || sum(pending_work) || ' ' || (SELECT count(*) FROM "
                         "slices) FROM tenants"),
            std::to_string(jobs) + " 0 0");
  for (const Replica& replica : replicas) leases_lost += metric_at(replica.metrics, "lost_leases_total");
  EXPECT_TRUE(leases_lost > 0 || GetParam() < 100) << "no server was ever fenced off";
  std::cout << jobs << " jobs, " << ordered << " keys, and " << leases_lost << " leases lost\n";
}

INSTANTIATE_TEST_SUITE_P(Slow, Storm, ::testing::Values(20U));
INSTANTIATE_TEST_SUITE_P(Exhaustive, Storm, ::testing::Values(300U));

}  // namespace
}  // namespace hashgrove::testing
