// What callers ask of the store. postgres_leases.cpp has what workers do, and take_over.cpp the import.
#include "server/postgres/postgres_store.hpp"

#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "server/postgres/tables.hpp"

namespace hashgrove::server {

std::vector<ServerEntry> PostgresStore::servers() {
  std::vector<ServerEntry> entries;
  for (const Row& row : member_.borrow()->query(
           "SELECT name, version, makes_keys, expires > now(), takes_calls, id FROM servers ORDER BY name"))
    entries.push_back({row.text(0), row.text(1), row.flag(2), row.flag(3), row.flag(4), row.text(5)});
  return entries;
}

// PostgreSQL's text cannot hold every string that a caller may send for an id.
std::optional<Job> PostgresStore::find(const std::string& job_id) {
  return is_printable(job_id) ? select_job(*member_.borrow(), "WHERE id = $1", {job_id}) : std::nullopt;
}

std::optional<Tombstone> PostgresStore::tombstone_of_job(const std::string& job_id) {
  return is_printable(job_id) ? select_tombstone(*member_.borrow(), "id = $1", {job_id}) : std::nullopt;
}

std::optional<Job> PostgresStore::find_request(const std::string& tenant, const std::string& request_id) {
  const Pool::Loan connection = member_.borrow();
  std::optional<Job> job = select_job(
      *connection, "WHERE tenant = $1 AND request_id = $2 AND request_id <> ''", {tenant, request_id});
  member_.witness(*connection);
  return job;
}

std::optional<Tombstone> PostgresStore::tombstone_of_request(const std::string& tenant,
                                                             const std::string& request_id) {
  return select_tombstone(*member_.borrow(), "tenant = $1 AND request_id = $2 AND request_id <> ''",
                          {tenant, request_id});
}

std::optional<Job> PostgresStore::await_change(const Job& seen, const std::function<bool()>& keep_waiting) {
  constexpr int pauses_between_looks = 5;
  Notices::Watch watch(notices_, seen.number);
  while (true) {
    std::optional<Job> job = find(seen.id);
    if (!job || job->revision != seen.revision) return job;
    for (int pause = 0; pause < pauses_between_looks && !watch.hears_within(std::chrono::milliseconds(200));
         ++pause) {
      if (!keep_waiting()) return job;
    }
  }
}

std::vector<Job> PostgresStore::newest(const std::optional<std::string>& tenant, std::int64_t below,
                                       std::size_t most) {
  return select_jobs(*member_.borrow(),
                     "WHERE ($1::text IS NULL OR tenant = $1) AND number < $2 AND NOT is_transient ORDER BY "
                     "number DESC LIMIT $3",
                     {tenant, below, most});
}

std::vector<Job> PostgresStore::due_to_expire(Time time) {
  return select_jobs(
      *member_.borrow(),
      "WHERE state >= 2 AND expire_time <= $1 AND format <= $2 ORDER BY expire_time LIMIT 1000",
      {time.time_since_epoch().count(), member_.format()});
}

Usage PostgresStore::usage(const std::string& tenant) {
  const Result rows = member_.borrow()->query(
      "SELECT jobs, unfinished_jobs, pending_work, stored_bytes FROM tenants WHERE name = $1", {tenant});
  if (rows.empty()) return {};
  const Row& row = rows.first();
  return {row.count(0), row.count(1), row.count(2), row.count(3)};
}

JobRequest PostgresStore::request_of(const Job& job) {
  JobRequest request;
  std::int64_t position = ids_position;
  for (const Row& row : member_.borrow()->query_bytes(
           "SELECT record FROM records WHERE job = $1 AND position < 0 ORDER BY position DESC",
           {job.number})) {
    std::optional<std::string> record = without_checksum(job, position, row.text(0));
    if (!record) throw std::runtime_error("the job's stored request is damaged");
    (position-- == ids_position ? request.ids : request.recipients.emplace_back()) = std::move(*record);
  }
  if (position == ids_position) throw std::runtime_error("the job's stored request is gone");
  return request;
}

std::vector<std::string> PostgresStore::records(const Job& job, std::uint64_t first, std::uint64_t end) {
  const Pool::Loan connection = member_.borrow();
  // If the database has gone back since the job was read, it may have keys that are yet to be made again.
  const Result rows = connection->query_bytes(
      "SELECT position::text, record, (made >= $3)::text FROM jobs LEFT JOIN records "
      "ON job = $4 AND position >= $2::integer AND position < $3::integer WHERE id = $1",
      {job.id, first, end, job.number});
  member_.witness(*connection);
  if (rows.empty()) return {};
  if (rows.first().text(2) != "true")
    throw MachineError("the database has lost keys of a job that was being fetched");
  std::vector<std::string> page(end - first);
  for (const Row& row : rows) {
    if (!row.is_null(0))
      page.at(row.count(0) - first) = without_checksum(job, row.integer(0), row.text(1)).value_or("");
  }
  return page;
}

std::optional<Job> PostgresStore::add(Job job, const JobRequest& request,
                                      const std::function<void(const Usage&)>& admit) {
  const Pool::Loan connection = member_.begin();
  job.number = next_job_number(*connection);
  insert_request(*connection, job, request);
  // Deleting a job takes this lock too, so a request id is never between its job and its tombstone here.
  const Usage usage = lock_tenant(*connection, job.tenant);
  if (request_id_is_taken(*connection, job.tenant, job.request_id)) return std::nullopt;
  admit(usage);
  insert_job(*connection, job);
  member_.commit(*connection, History::Raising::durably);
  notices_.send(*connection, 0);
  return job;
}

std::optional<Job> PostgresStore::update(std::int64_t number, const JobChange& change) {
  const Pool::Loan connection = member_.begin();
  const std::optional<Job> before = select_job(*connection, "WHERE number = $1 FOR UPDATE", {number});
  if (!before) return std::nullopt;
  Job job = *before;
  change(job);
  save_job(*connection, *before, job);
  member_.commit(*connection, History::Raising::durably);
  notices_.send(*connection, number);
  return job;
}

bool PostgresStore::write_tombstone(const Job& job, Fate fate, Time time) {
  const Pool::Loan connection = member_.begin();
  const std::optional<Job> current = select_job(*connection, "WHERE id = $1 FOR UPDATE", {job.id});
  if (!current) return false;
  if (current->is_transient) {
    connection->query("DELETE FROM records WHERE job = $1", {current->number});
  } else {
    insert_tombstone(*connection, {current->number, job.id, job.tenant, job.request_id, fate, time},
                     /*is_erased=*/false);
  }
  delete_job(*connection, *current);
  member_.commit(*connection, History::Raising::durably);
  notices_.send(*connection, current->number);
  return true;
}

std::vector<std::int64_t> PostgresStore::unerased() {
  std::vector<std::int64_t> numbers;
  for (const Row& row : member_.borrow()->query("SELECT number FROM tombstones WHERE NOT erased"))
    numbers.push_back(row.integer(0));
  return numbers;
}

void PostgresStore::erase(std::int64_t number, const std::function<void()>& between_steps) {
  constexpr std::int64_t records_in_a_step = 1000;
  const Result bounds = member_.borrow()->query(
      "SELECT (SELECT min(position) FROM records WHERE job = $1), (SELECT max(position) FROM records WHERE "
      "job = $1) "
      "FROM tombstones WHERE number = $1 AND NOT erased",
      {number});
  if (bounds.empty()) return;
  for (std::int64_t first = bounds.first().integer(0);; first += records_in_a_step) {
    const bool is_last = first + records_in_a_step > bounds.first().integer(1);
    {
      const Pool::Loan connection = member_.begin();
      // The lock makes two servers take turns, and is not there if the database has gone back.
      if (connection->query("SELECT FROM tombstones WHERE number = $1 AND NOT erased FOR UPDATE", {number})
              .empty())
        return;
      connection->query("DELETE FROM records WHERE job = $1 AND position >= $2 AND position < $3",
                        {number, first, first + records_in_a_step});
      if (is_last) {
        connection->query(
            "WITH gone AS (DELETE FROM slices WHERE job = $1) UPDATE tombstones SET erased = true WHERE "
            "number = $1",
            {number});
      }
      member_.commit(*connection, History::Raising::lazily);
    }
    if (is_last) return;
    if (between_steps) between_steps();
  }
}

void PostgresStore::write_off(const std::string& tenant, const std::string& request_id, Time time) {
  const Pool::Loan connection = member_.begin();
  lock_tenant(*connection, tenant);
  if (request_id_is_taken(*connection, tenant, request_id)) return;
  insert_tombstone(
      *connection,
      {next_job_number(*connection), to_hex(public_random(16)), tenant, request_id, Fate::lost, time},
      /*is_erased=*/true);
  member_.commit(*connection, History::Raising::lazily);
}

}  // namespace hashgrove::server
