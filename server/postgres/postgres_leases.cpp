// What workers do with the store. Leasing, renewing and releasing are one statement each, so a server that
// stalls holds no lock for them. They do not wait for the disk either: a lease that a crash undoes only
// wastes work.
#include <format>

#include "host/base/text.hpp"
#include "server/postgres/postgres_store.hpp"
#include "server/postgres/tables.hpp"

namespace hashgrove::server {
namespace {

constexpr const char* without_waiting = "(SELECT set_config('synchronous_commit', 'off', true)) AS quick";

/// The leases, as a table `held(job, end_index, fence)` from the parameters $1 to $3.
constexpr const char* held_leases =
    "unnest($1::bigint[], $2::bigint[], $3::bigint[]) AS held(job, end_index, fence)";
constexpr const char* is_held =
    "(slices.job, slices.end_index, slices.fence) = (held.job, held.end_index, held.fence)";

std::vector<Parameter> parameters_for(std::span<const Lease> leases) {
  const auto array_of = [&](auto field) {
    std::vector<std::string> numbers;
    for (const Lease& lease : leases) numbers.push_back(std::to_string(lease.*field));
    return Parameter("{" + joined(numbers, ",") + "}");
  };
  return {array_of(&Lease::job), array_of(&Lease::end), array_of(&Lease::fence)};
}

}  // namespace

std::vector<Offer> PostgresStore::offers(std::size_t most) {
  const std::string open_jobs = std::format(
      "SELECT jobs.*, free_keys FROM jobs, LATERAL (SELECT sum(end_index - next_index) AS free_keys FROM "
      "slices "
      "WHERE job = number AND (fence IS NULL OR ({} AND expires < now()))) AS free "
      "WHERE tenant = tenants.name AND state < 2 AND format <= {} AND free_keys > 0",
      member_.may_take_over(), member_.format());
  // With many tenants the planner would find this worth compiling, which takes far longer than running it.
  const std::string query = std::format(
      "SET LOCAL jit = off; SELECT DISTINCT ON (number) {0}, free_keys "
      "FROM (SELECT name FROM tenants WHERE unfinished_jobs > 0) AS tenants, "
      "LATERAL (({1} ORDER BY number LIMIT {2}) UNION ALL ({1} ORDER BY work, number LIMIT {2})) AS chosen",
      job_fields, open_jobs, most);
  std::vector<Offer> offers;
  for (const Row& row : member_.borrow()->script(query))
    offers.push_back({job_of(row), row.count(job_field_count)});
  return offers;
}

std::optional<Lease> PostgresStore::lease(std::int64_t job, std::uint64_t keys,
                                          std::chrono::milliseconds term) {
  // A slice is known by its end. So the rest of it keeps its row, unless the lease takes it whole.
  const Result rows = member_.borrow()->query(
      std::format(
          "WITH free AS (SELECT next_index AS first, least(next_index + $2, end_index) AS cut, end_index AS "
          "last, "
          "  nextval('fences') AS new_fence, now() + $3 * interval '1 ms' AS until FROM {}, (SELECT * FROM "
          "slices "
          "  WHERE job = $1 AND (fence IS NULL OR ($4 AND expires < now())) ORDER BY end_index LIMIT 1 "
          "  FOR UPDATE SKIP LOCKED) AS locked), "
          "rest AS (UPDATE slices SET next_index = CASE WHEN cut < last THEN cut ELSE first END, leaves = 0, "
          "  fence = CASE WHEN cut = last THEN new_fence END, expires = until FROM free WHERE job = $1 AND "
          "end_index = last), "
          "front AS (INSERT INTO slices(job, next_index, end_index, fence, expires) "
          "  SELECT $1, first, cut, new_fence, until FROM free WHERE cut < last) "
          "SELECT new_fence, first, cut FROM free",
          without_waiting),
      {job, keys, term.count(), member_.may_take_over()});
  if (rows.empty()) return std::nullopt;
  return Lease{job, rows.first().count(0), rows.first().count(1), rows.first().count(2)};
}

std::set<std::uint64_t> PostgresStore::renew(std::span<const Lease> leases, std::chrono::milliseconds term) {
  std::vector<Parameter> parameters = parameters_for(leases);
  parameters.emplace_back(term.count());
  std::set<std::uint64_t> fences;
  for (const Row& row : member_.borrow()->query(
           std::format("UPDATE slices SET expires = now() + $4 * interval '1 ms' FROM {}, {}, jobs "
                       "WHERE {} AND number = held.job AND state < 2 RETURNING held.fence",
                       without_waiting, held_leases, is_held),
           parameters))
    fences.insert(row.count(0));
  return fences;
}

void PostgresStore::release(std::span<const Lease> leases) {
  const Pool::Loan connection = member_.borrow();
  const Result released = connection->query(
      std::format("UPDATE slices SET fence = NULL, leaves = 0 FROM {}, {} WHERE {} RETURNING 1",
                  without_waiting, held_leases, is_held),
      parameters_for(leases));
  if (!released.empty()) notices_.send(*connection, 0);
}

std::optional<Job> PostgresStore::commit(const Lease& lease, std::span<const std::string> records,
                                         std::uint64_t leaves, const JobChange& settle) {
  const Pool::Loan connection = member_.begin();
  std::optional<Job> before = select_job(*connection, "WHERE number = $1", {lease.job});
  if (!before) return std::nullopt;
  // The fence. The job is locked only afterwards, so that servers write their keys side by side.
  const Result advanced = connection->query(
      "WITH advanced AS (UPDATE slices SET next_index = next_index + cardinality($6::bytea[]), leaves = $5 "
      "  WHERE job = $1 AND end_index = $2 AND fence = $3 AND next_index = $4 "
      "  AND next_index + cardinality($6::bytea[]) <= end_index RETURNING job), "
      "stored AS (INSERT INTO records(job, position, record) SELECT job, $4 + place - 1, record "
      "  FROM advanced, unnest($6::bytea[]) WITH ORDINALITY AS given(record, place)) "
      "SELECT FROM advanced",
      {lease.job, lease.end, lease.fence, lease.next, leaves,
       stored_records(*before, static_cast<std::int64_t>(lease.next), 1, records)});
  if (advanced.empty()) return std::nullopt;
  before = select_job(*connection, "WHERE number = $1 AND state < 2 FOR UPDATE", {lease.job});
  if (!before) return std::nullopt;

  const Result unmade = connection->query(
      "WITH finished AS (DELETE FROM slices WHERE job = $1 AND end_index = $2 AND next_index = end_index) "
      "SELECT min(next_index), sum(end_index - next_index), sum(leaves) FROM slices WHERE job = $1 AND "
      "next_index < end_index",
      {lease.job, lease.end});
  const Row& sums = unmade.first();
  Job job = *before;
  job.made = sums.is_null(0) ? job.plan.count : sums.count(0);
  job.leaves = ((job.plan.count - sums.count(1)) << job.plan.set->tree_height()) + sums.count(2);
  settle(job);
  save_job(*connection, *before, job, records.empty() ? "" : member_.maker());
  member_.commit(*connection, History::Raising::lazily);
  notices_.send(*connection, lease.job);
  return job;
}

std::map<std::string, double> PostgresStore::work_had() {
  std::map<std::string, double> work;
  for (const Row& row : member_.borrow()->query("SELECT name, work_had FROM tenants"))
    work[row.text(0)] = std::stod(row.text(1));
  return work;
}

void PostgresStore::warn_of_own_keys(const std::string& warning) {
  const Pool::Loan connection = member_.begin();
  connection->query(
      "UPDATE jobs SET warning = $1, revision = revision + 1 WHERE $2 = ANY(makers) AND check_level <> "
      "'cross' AND warning = ''",
      {warning, member_.maker()});
  member_.commit(*connection, History::Raising::lazily);
}

}  // namespace hashgrove::server
