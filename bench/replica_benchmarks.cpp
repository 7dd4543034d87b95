// PostgreSQL beside SQLite. The database, the servers and their clients all share the same CPUs and disk.
#include <filesystem>
#include <thread>

#include "bench/benchmarks.hpp"
#include "bench/served.hpp"
#include "bench/timing.hpp"
#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "server/postgres/postgres_store.hpp"
#include "server/sqlite/sqlite_store.hpp"

namespace hashgrove::bench {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

/// A new database, dropped with all that it holds.
class ScratchDatabase {
 public:
  explicit ScratchDatabase(const std::string& cluster)
      : admin_(server::DatabaseUrl(cluster), 600s),
        name_("hashgrove_bench_" + to_hex(public_random(8))),
        url_(cluster + (cluster.find('?') == std::string::npos ? "?" : "&") + "dbname=" + name_) {
    admin_.script("CREATE DATABASE " + name_);
  }
  ScratchDatabase(const ScratchDatabase&) = delete;
  ScratchDatabase& operator=(const ScratchDatabase&) = delete;
  ~ScratchDatabase() {
    try {
      admin_.script("DROP DATABASE " + name_ + " WITH (FORCE)");
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the figures still hold
    }
  }

  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  server::Connection admin_;
  std::string name_;
  std::string url_;
};

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return seconds_since(start);
}

/// From ordering the job to holding its last key.
double keys_a_second(const Served& served, const std::string& set, double count) {
  Caller caller(served, 0);
  v1::Job job;
  const double seconds = seconds_of([&] {
    require_ok(caller.create(caller.order(set, static_cast<std::uint64_t>(count)), job));
    require_ok(caller.fetch(job));
  });
  require_ok(caller.remove(job));
  return static_cast<double>(job.count()) / seconds;
}

/// The three set-ups take turns at a job of about 15 seconds.
void rates(benchmark::State& state, const std::string& cluster, const std::string& set) {
  constexpr int rounds = 3;
  const ScratchDatabase of_one(cluster);
  const ScratchDatabase of_two(cluster);
  const Served on_sqlite(1, {"--threads", "2"});
  const Served one(1, {"--threads", "2", "--database", of_one.url()});
  Served two(1, {"--threads", "1", "--database", of_two.url()});
  two.add_replica({"--threads", "1", "--database", of_two.url()});
  while (state.KeepRunning()) {
    const double count = 15 * keys_a_second(on_sqlite, set, 2 * keys_a_second(on_sqlite, set, 100));
    std::array<std::vector<double>, 3> seen;
    for (int round = 0; round < rounds; ++round) {
      for (std::size_t i = 0; const Served* served : std::array<const Served*, 3>{&on_sqlite, &one, &two})
        seen.at(i++).push_back(keys_a_second(*served, set, count));
    }
    state.counters["sqlite_keys_per_s"] = median(seen[0]);
    state.counters["postgres_ratio"] = median(seen[1]) / median(seen[0]);
    state.counters["two_servers_ratio"] = median(seen[2]) / median(seen[1]);
  }
}

/// One writer leases and commits records of the size of a sealed XMSS key, so many at a time.
double records_a_second(server::JobStore& store, std::uint64_t at_a_time, std::uint64_t commits) {
  constexpr std::uint64_t record_bytes = 3000;
  constexpr std::uint64_t commits_of_a_lease = 4;
  Words records(at_a_time);
  for (std::string& record : records) record = as_text(public_random(record_bytes));
  const std::optional<server::Job> job =
      store.add({.id = to_hex(public_random(16)),
                 .tenant = "t",
                 .plan = {.set = std::make_shared<ParameterSet>(parameter_sets().front()),
                          .count = at_a_time * commits,
                          .key_bytes = record_bytes}},
                {}, [](const server::Usage& /*usage*/) {});
  if (!job) throw std::runtime_error("the store took no job");
  const double seconds = seconds_of([&] {
    while (std::optional<server::Lease> lease =
               store.lease(job->number, commits_of_a_lease * at_a_time, 1h)) {
      for (; lease->next < lease->end; lease->next += at_a_time) {
        if (!store.commit(*lease, records, 0, [](server::Job& /*job*/) {}))
          throw std::runtime_error("a lease was lost");
      }
    }
  });
  return static_cast<double>(job->plan.count) / seconds;
}

void store_alone(benchmark::State& state, const std::string& cluster) {
  const Workspace workspace;
  std::optional<ScratchDatabase> database;
  std::unique_ptr<server::JobStore> store;
  if (cluster.empty()) {
    store = std::make_unique<server::SqliteStore>(workspace / "", std::uint64_t{32} << 20);
  } else {
    store = std::make_unique<server::PostgresStore>(server::DatabaseUrl(database.emplace(cluster).url()),
                                                    server::MemberOptions{.folder = workspace / ""});
  }
  while (state.KeepRunning()) {
    state.counters["keys_per_s"] = records_a_second(*store, 250, 800);
    state.counters["commits_per_s"] = records_a_second(*store, 1, 2000);
  }
}

constexpr const char* quickest_set = "LMS_SHA256_M32_H5/LMOTS_SHA256_N32_W2";

v1::CreateJobRequest one_key(const Caller& caller, const std::string& request_id) {
  v1::CreateJobRequest request = caller.order(quickest_set, 1);
  request.set_request_id(request_id);
  return request;
}

void fill_with_jobs(const Served& served, unsigned jobs) {
  Caller caller(served, 0);
  v1::Job job;
  for (unsigned number = 0; number < jobs; ++number)
    require_ok(caller.create(one_key(caller, std::to_string(number)), job));
  require_ok(caller.fetch(job));
}

/// A server with 200 jobs and one with 20,000 take turns at each kind of call.
void calls(benchmark::State& state, const std::string& cluster) {
  constexpr std::array<unsigned, 2> stored = {200, 20'000};
  constexpr unsigned rounds = 200;
  std::array<std::optional<ScratchDatabase>, 2> databases;
  std::vector<std::unique_ptr<Served>> servers;
  std::vector<Caller> callers;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const Words options =
        cluster.empty() ? Words{} : Words{"--database", databases.at(i).emplace(cluster).url()};
    servers.push_back(std::make_unique<Served>(1, options, "max_jobs = 1e6\nmax_calls_per_second = 1e6\n"));
    fill_with_jobs(*servers.back(), stored.at(i));
    callers.emplace_back(*servers.back(), 0);
  }
  std::map<std::string, std::array<std::vector<double>, 2>> seen;
  while (state.KeepRunning()) {
    for (unsigned turn = 0; turn < 2 * rounds; ++turn) {
      const unsigned side = turn % 2;
      Caller& caller = callers[side];
      v1::Job job;
      const auto time = [&](const std::string& kind, const std::function<grpc::Status()>& call) {
        seen[kind].at(side).push_back(seconds_of([&] { require_ok(call()); }));
      };
      time("repeat", [&] {
        return caller.create(one_key(caller, std::to_string(random_below(stored.at(side)))), job);
      });
      time("get", [&] { return caller.get(job); });
      time("fetch", [&] { return caller.fetch(job); });
      time("list", [&] { return caller.list().empty() ? grpc::Status::CANCELLED : grpc::Status::OK; });
      time("create", [&] { return caller.create(one_key(caller, "new " + std::to_string(turn)), job); });
      require_ok(caller.fetch(job));
      time("delete", [&] { return caller.remove(job); });
    }
  }
  for (const auto& [kind, seconds] : seen)
    state.counters[kind + "_ratio"] = median(seconds[1]) / median(seconds[0]);
  state.counters["create_ms"] = 1e3 * median(seen["create"][1]);
}

}  // namespace

void register_replica_benchmarks(const Settings& settings) {
  const std::string& cluster = settings.postgres;
  if (cluster.empty()) return;
  for (const std::string set : {"XMSS-SHA2_10_256", "XMSSMT-SHA2_20/4_256"})
    register_once("service/replicas/rates/" + set, rates, cluster, set)->UseRealTime();
  for (const auto& [name, url] :
       {std::pair<std::string, std::string>("SQLite", ""), {"PostgreSQL", cluster}}) {
    register_once("service/replicas/store/" + name, store_alone, url)->UseRealTime();
    register_once("service/replicas/calls/" + name, calls, url)->UseRealTime();
  }
}

}  // namespace hashgrove::bench
