#include "server/postgres/tables.hpp"

#include <format>

#include "hashgrove/errors.hpp"
#include "host/base/text.hpp"

namespace hashgrove::server {
namespace {

std::int64_t milliseconds_of(Time time) { return time.time_since_epoch().count(); }

Time time_of(const Row& row, int column) { return Time(std::chrono::milliseconds(row.integer(column))); }

std::shared_ptr<const ParameterSet> set_named(const std::string& name) {
  try {
    return std::make_shared<ParameterSet>(find_parameter_set(name));
  } catch (const InputError&) {
    throw MachineError("a job has the set " + in_quotes(name) + ", which only a newer hashgrove knows");
  }
}

Usage usage_of(const Job& job) {
  if (job.is_transient) return {0, job.ended() ? 0U : 1U, job.pending_work(), 0};
  return {1, job.ended() ? 0U : 1U, job.pending_work(), job.stored_bytes()};
}

/// A change is counted unless its loss would do no harm.
void account(Connection& connection, const std::string& tenant, const Usage& before, const Usage& after,
             std::uint64_t work_done, bool is_counted) {
  const auto growth = [&](std::uint64_t Usage::* field) {
    return static_cast<std::int64_t>(after.*field - before.*field);
  };
  connection.query(
      "UPDATE tenants SET jobs = jobs + $2, unfinished_jobs = unfinished_jobs + $3, pending_work = "
      "pending_work + $4, "
      "stored_bytes = stored_bytes + $5, work_had = work_had + $6, changes = changes + $7 WHERE name = $1",
      {tenant, growth(&Usage::jobs), growth(&Usage::unfinished_jobs), growth(&Usage::pending_work),
       growth(&Usage::stored_bytes), work_done, is_counted ? 1 : 0});
}

void write_progress(Connection& connection, const Job& job, const std::string& maker) {
  connection.query(
      "UPDATE jobs SET state = $2, made = $3, leaves = $4, error = $5, warning = $6, end_time = $7, "
      "expire_time = $8, revision = $9, "
      "makers = CASE WHEN $10 = '' OR $10 = ANY(makers) THEN makers ELSE makers || $10::text END WHERE "
      "number = $1",
      {job.number, static_cast<int>(job.state), job.made, job.leaves, job.error, job.warning,
       milliseconds_of(job.end_time), milliseconds_of(job.expire_time), job.revision, maker});
}

/// A slice that is locked is being committed to. That commit will fail, and erasing removes the slice.
void delete_slices(Connection& connection, const Job& job) {
  connection.query(
      "DELETE FROM slices WHERE job = $1 AND end_index IN "
      "(SELECT end_index FROM slices WHERE job = $1 FOR UPDATE SKIP LOCKED)",
      {job.number});
}

}  // namespace

Job job_of(const Row& row) {
  const auto list = [&](int column) {
    return row.text(column).empty() ? std::vector<std::string>() : split(row.text(column), ' ');
  };
  return {
      .number = row.integer(0),
      .id = row.text(1),
      .tenant = row.text(2),
      .request_id = row.text(3),
      .plan = {.set = set_named(row.text(4)),
               .check = check_level_named(row.text(5)),
               .count = row.count(6),
               .named_ids = row.flag(7),
               .fingerprints = list(8),
               .shares = list(9),
               .own_recipients_digest = row.text(10),
               .cache_level =
                   row.is_null(11) ? std::nullopt : std::optional(static_cast<unsigned>(row.integer(11))),
               .sealing_work = row.count(12),
               .key_bytes = row.count(13),
               .request_bytes = row.count(14),
               .digest = row.text(15)},
      .state = static_cast<JobState>(row.integer(19)),
      .made = row.count(20),
      .error = row.text(22),
      .warning = row.text(23),
      .create_time = time_of(row, 18),
      .end_time = time_of(row, 24),
      .expire_time = time_of(row, 25),
      .retention = row.is_null(16) ? std::nullopt : std::optional(std::chrono::milliseconds(row.integer(16))),
      .is_transient = row.flag(17),
      .leaves = row.count(21),
      .revision = row.count(26)};
}

std::vector<Job> select_jobs(Connection& connection, const std::string& clauses,
                             const std::vector<Parameter>& parameters) {
  std::vector<Job> jobs;
  for (const Row& row :
       connection.query(std::format("SELECT {} FROM jobs {}", job_fields, clauses), parameters))
    jobs.push_back(job_of(row));
  return jobs;
}

std::optional<Job> select_job(Connection& connection, const std::string& clauses,
                              const std::vector<Parameter>& parameters) {
  std::vector<Job> jobs = select_jobs(connection, clauses, parameters);
  return jobs.empty() ? std::nullopt : std::optional(std::move(jobs.front()));
}

std::optional<Tombstone> select_tombstone(Connection& connection, const std::string& condition,
                                          const std::vector<Parameter>& parameters) {
  const Result rows = connection.query(
      "SELECT number, id, tenant, request_id, fate, time FROM tombstones WHERE " + condition, parameters);
  if (rows.empty()) return std::nullopt;
  const Row& row = rows.first();
  return Tombstone{row.integer(0), row.text(1), row.text(2), row.text(3), static_cast<Fate>(row.integer(4)),
                   time_of(row, 5)};
}

std::int64_t next_job_number(Connection& connection) {
  return connection.query("SELECT nextval('job_numbers')").first().integer(0);
}

Parameter stored_records(const Job& job, std::int64_t first, std::int64_t step,
                         std::span<const std::string> records) {
  std::vector<std::string> stored;
  stored.reserve(records.size());
  for (const std::string& record : records)
    stored.push_back(with_checksum(job, first + step * std::ssize(stored), record));
  return Parameter::byte_strings(stored);
}

void insert_request(Connection& connection, const Job& job, const JobRequest& request) {
  std::vector<std::string> parts = {request.ids};
  parts.insert(parts.end(), request.recipients.begin(), request.recipients.end());
  connection.query(
      "INSERT INTO records(job, position, record) SELECT $1, -place, record "
      "FROM unnest($2::bytea[]) WITH ORDINALITY AS given(record, place)",
      {job.number, stored_records(job, ids_position, -1, parts)});
}

Usage lock_tenant(Connection& connection, const std::string& tenant) {
  const Result rows = connection.query(
      "INSERT INTO tenants(name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET jobs = tenants.jobs "
      "RETURNING jobs, unfinished_jobs, pending_work, stored_bytes",
      {tenant});
  const Row& row = rows.first();
  return {row.count(0), row.count(1), row.count(2), row.count(3)};
}

bool request_id_is_taken(Connection& connection, const std::string& tenant, const std::string& request_id) {
  return !request_id.empty() &&
         !connection
              .query(
                  "SELECT FROM jobs WHERE tenant = $1 AND request_id = $2 AND request_id <> '' UNION ALL "
                  "SELECT FROM tombstones WHERE tenant = $1 AND request_id = $2 AND request_id <> ''",
                  {tenant, request_id})
              .empty();
}

void insert_job(Connection& connection, const Job& job) {
  const JobPlan& plan = job.plan;
  connection.query(
      "WITH slice AS (INSERT INTO slices(job, next_index, end_index) SELECT $1, $22, $8 WHERE $23) "
      "INSERT INTO jobs(number, id, tenant, request_id, format, params, check_level, count, named_ids, "
      "fingerprints, "
      "shares, own_recipients_digest, cache_level, sealing_work, work, key_bytes, request_bytes, digest, "
      "retention, "
      "is_transient, create_time) "
      "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, "
      "$21)",
      {job.number,
       job.id,
       job.tenant,
       job.request_id,
       job_format,
       plan.set->name,
       name_of(plan.check),
       plan.count,
       plan.named_ids,
       joined(plan.fingerprints, " "),
       joined(plan.shares, " "),
       plan.own_recipients_digest,
       plan.cache_level,
       plan.sealing_work,
       plan.work(),
       plan.key_bytes,
       plan.request_bytes,
       plan.digest,
       job.retention ? std::optional(job.retention->count()) : std::nullopt,
       job.is_transient,
       milliseconds_of(job.create_time),
       job.made,
       !job.ended()});
  if (job.state != JobState::queued) write_progress(connection, job, "");
  account(connection, job.tenant, {}, usage_of(job), 0, /*is_counted=*/true);
}

void save_job(Connection& connection, const Job& before, Job& job, const std::string& maker) {
  ++job.revision;
  write_progress(connection, job, maker);
  if (job.ended()) delete_slices(connection, job);
  account(connection, job.tenant, usage_of(before), usage_of(job),
          job.completed_work() - std::min(job.completed_work(), before.completed_work()),
          /*is_counted=*/job.made != before.made || job.ended());
}

void delete_job(Connection& connection, const Job& job) {
  connection.query("DELETE FROM jobs WHERE number = $1", {job.number});
  delete_slices(connection, job);
  account(connection, job.tenant, usage_of(job), {}, 0, /*is_counted=*/true);
}

void insert_tombstone(Connection& connection, const Tombstone& tombstone, bool is_erased) {
  connection.query(
      "INSERT INTO tombstones(number, id, tenant, request_id, fate, time, erased) VALUES ($1, $2, $3, $4, "
      "$5, $6, $7)",
      {tombstone.number, tombstone.job_id, tombstone.tenant, tombstone.request_id,
       static_cast<int>(tombstone.fate), milliseconds_of(tombstone.time), is_erased});
}

}  // namespace hashgrove::server
