// Copying another store into PostgreSQL.
#include <format>

#include "host/base/text.hpp"
#include "server/postgres/postgres_store.hpp"
#include "server/postgres/tables.hpp"

namespace hashgrove::server {
namespace {

/// False if the database has it already, as a job or as a tombstone.
bool needs_copying(Connection& connection, const std::string& id, const std::string& tenant,
                   const std::string& request_id) {
  lock_tenant(connection, tenant);
  if (!connection.query("SELECT FROM jobs WHERE id = $1 UNION ALL SELECT FROM tombstones WHERE id = $1", {id})
           .empty())
    return false;
  if (!request_id_is_taken(connection, tenant, request_id)) return true;
  throw InputError(
      std::format("the request id {} of the tenant {} has one job in the folder, and another in the database",
                  in_quotes(request_id), printable(tenant)));
}

std::optional<JobRequest> sound_request_of(JobStore& source, const Job& job) {
  try {
    return source.request_of(job);
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

/// A record that is damaged stays so: it is left out, and reported to whoever fetches it.
void copy_job(Connection& connection, JobStore& source, const Job& original) {
  constexpr std::uint64_t bytes_at_a_time = std::uint64_t{4} << 20;
  Job job = original;
  job.number = next_job_number(connection);
  job.has_key_checksums = true;
  if (const std::optional<JobRequest> request = sound_request_of(source, original))
    insert_request(connection, job, *request);
  const std::uint64_t step = std::max<std::uint64_t>(bytes_at_a_time / job.plan.key_bytes, 1);
  for (std::uint64_t first = 0; first < job.made; first += step) {
    const std::vector<std::string> records =
        source.records(original, first, std::min(first + step, job.made));
    connection.query(
        "INSERT INTO records(job, position, record) SELECT $1, $2 + place - 1, record "
        "FROM unnest($3::bytea[]) WITH ORDINALITY AS given(record, place) WHERE length(record) > $4",
        {job.number, first, stored_records(job, static_cast<std::int64_t>(first), 1, records),
         key_checksum_bytes});
  }
  insert_job(connection, job);
}

}  // namespace

void PostgresStore::take_over(JobStore& source, std::span<const Tombstone> tombstones,
                              std::chrono::milliseconds retention,
                              const std::function<void()>& before_commit) {
  std::vector<Job> jobs;
  for_each_job(source, [&](const Job& job) { jobs.push_back(job); });
  std::ranges::reverse(jobs);
  for (Job& job : jobs) job.retention = retention;

  const Pool::Loan connection = member_.begin();
  connection->script("SET LOCAL idle_in_transaction_session_timeout = '1min'");
  for (Tombstone tombstone : tombstones) {
    if (!needs_copying(*connection, tombstone.job_id, tombstone.tenant, tombstone.request_id)) continue;
    tombstone.number = next_job_number(*connection);
    insert_tombstone(*connection, tombstone, /*is_erased=*/true);
  }
  for (const Job& job : jobs) {
    if (needs_copying(*connection, job.id, job.tenant, job.request_id)) copy_job(*connection, source, job);
  }
  before_commit();
  member_.commit(*connection, History::Raising::lazily);
  notices_.send(*connection, 0);
}

}  // namespace hashgrove::server
