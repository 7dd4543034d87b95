// Job stores of both kinds, and jobs put into them by hand.
#pragma once

#include "server/postgres/postgres_store.hpp"
#include "server/sqlite/sqlite_store.hpp"
#include "tests/server/postgres.hpp"

namespace hashgrove::testing {

inline constexpr std::uint64_t spare_bytes = 1 << 20;
inline constexpr std::chrono::hours long_term{1};

inline server::Job job_named(const std::string& id, std::uint64_t count, std::uint64_t key_bytes = 100,
                             const std::string& tenant = "alice") {
  return {.id = id,
          .tenant = tenant,
          .request_id = "request of " + id,
          .plan = {.set = std::make_shared<ParameterSet>(parameter_sets().front()),
                   .count = count,
                   .fingerprints = {"f1", "f2"},
                   .key_bytes = key_bytes}};
}

template <class T>
T present(std::optional<T> value) {
  if (!value) throw std::runtime_error("a value is absent");
  return std::move(*value);
}

inline server::Job add_to(server::JobStore& store, const server::Job& job,
                          const server::JobRequest& request = {}) {
  return present(store.add(job, request, [](const server::Usage& /*usage*/) {}));
}

inline void settle(server::Job& job) {
  job.state = server::JobState::running;
  if (job.made == job.plan.count) job.end(server::JobState::succeeded, server::current_time(), long_term);
}

/// Every part of such a record gives its job away.
inline std::vector<std::string> records_for(const server::Job& job, std::uint64_t first,
                                            std::uint64_t count) {
  std::vector<std::string> records(count);
  for (std::string& record : records) {
    for (record = std::to_string(first++); record.size() < job.plan.key_bytes;)
      record += "<key of " + job.id + ">";
    record.resize(job.plan.key_bytes);
  }
  return records;
}

/// Leases and commits the job's next keys.
inline void append(server::JobStore& store, server::Job& job, std::uint64_t count) {
  const server::Lease lease = present(store.lease(job.number, count, long_term));
  job = present(store.commit(lease, records_for(job, lease.next, count), 0, settle));
}

/// Its parameter is "Sqlite" or "Postgres".
class OnEitherStore : public ::testing::TestWithParam<std::string> {
 protected:
  OnEitherStore() {
    if (GetParam() == "Postgres") postgres = std::make_unique<Postgres>();
    reopen();
  }

  void reopen() {
    store.reset();
    if (postgres) {
      store = std::make_unique<server::PostgresStore>(
          server::DatabaseUrl(postgres->url()),
          server::MemberOptions{.folder = scratch.path(), .backend = "cpu", .term = std::chrono::seconds(2)});
    } else {
      store = std::make_unique<server::SqliteStore>(scratch.path(), spare_bytes);
    }
  }

  Scratch scratch;
  std::unique_ptr<Postgres> postgres;
  std::unique_ptr<server::JobStore> store;
};

#define ON_BOTH_STORES(suite)                                                  \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::Values("Sqlite", "Postgres"), \
                           [](const auto& test) { return test.param; })

}  // namespace hashgrove::testing
