#include "server/jobs/job_store.hpp"

#include <algorithm>
#include <ranges>

#include "host/util/text.hpp"
#include "server/jobs/schema.hpp"

namespace hashgrove::server {
namespace {

// These two bound the write-ahead log, which must fit the reserve's spare.
constexpr int log_pages_before_checkpoint = 512;
constexpr std::uint64_t pages_in_an_erasing_step = 256;

// Rows below 0 hold the request: its ids, and then its recipients.
constexpr std::int64_t ids_position = -1;

// When SQLite moves rows between pages it leaves copies behind, which secure_delete does not find. With a
// table to itself, a job has no page in common with another, and freeing its pages erases everything.
std::string table_of(std::int64_t number) { return "keys_" + std::to_string(number); }

/// The most that `keys` records take in the file, where a page that a record does not fill may stay so.
std::uint64_t disk_bytes(const JobPlan& plan, std::uint64_t keys) {
  constexpr std::uint64_t page_overhead = 64;
  constexpr std::uint64_t head_of_a_long_record = 640;
  const std::uint64_t pages = plan.key_bytes / (page_bytes - page_overhead) + 1;
  const std::uint64_t in_pages = pages * page_bytes + (pages > 1 ? head_of_a_long_record : page_overhead);
  return keys * std::min(in_pages, 2 * plan.key_bytes + page_overhead);
}

std::uint64_t promise_to(const Job& job) {
  return job.ended() ? 0 : disk_bytes(job.plan, job.plan.count - job.made);
}

std::int64_t stored(Time time) { return time.time_since_epoch().count(); }

Time time_at(const Statement& row, int column) {
  return Time(std::chrono::milliseconds(row.integer(column)));
}

std::optional<Tombstone> find_tombstone(const Database& database, const std::string& column,
                                        const std::string& tenant, const std::string& value) {
  Statement row = database.query(
      "SELECT number, id, expired, time FROM tombstones WHERE tenant = ? AND " + column + " = ?", tenant,
      value);
  if (!row.next()) return std::nullopt;
  return Tombstone{row.integer(0), row.text(1), row.integer(2) != 0, time_at(row, 3)};
}

}  // namespace

JobStore::JobStore(const Path& folder, std::uint64_t spare_bytes)
    : database_(open_job_database(folder / "jobs.db")), reserve_(folder / "reserve", spare_bytes) {
  for (const Job& job : all_jobs()) {
    if (!job.ended()) promises_[job.number] = promise_to(job);
  }
  reserve_.lower_to(promised());
  // A killed server may have written a commit that it never synced, and its keys are about to be sent.
  try {
    with_room([&] { database_.checkpoint(/*truncate=*/true); });
  } catch (const DiskFull&) {  // NOLINT(bugprone-empty-catch)
    // The log was synced before that, and can still be read.
  }
  Folder::open(folder).sync();
  reserve_.replenish();
}

std::vector<Job> JobStore::all_jobs() {
  const std::scoped_lock lock(mutex_);
  Statement row = database_.query(
      "SELECT number, id, tenant, request_id, params, check_level, count, named_ids, fingerprints, "
      "sealing_work, key_bytes, request_bytes, digest, state, made, error, warning, create_time, end_time, "
      "expire_time FROM jobs ORDER BY number");
  std::vector<Job> jobs;
  while (row.next()) {
    const auto set = std::make_shared<ParameterSet>(find_parameter_set(row.text(4)));
    jobs.push_back({.number = row.integer(0),
                    .id = row.text(1),
                    .tenant = row.text(2),
                    .request_id = row.text(3),
                    .plan = {.set = set,
                             .check = check_level_named(row.text(5)),
                             .count = row.count(6),
                             .named_ids = row.integer(7) != 0,
                             .fingerprints = split(row.text(8), ' '),
                             .sealing_work = row.count(9),
                             .key_bytes = row.count(10),
                             .request_bytes = row.count(11),
                             .digest = row.text(12)},
                    .state = static_cast<JobState>(row.integer(13)),
                    .made = row.count(14),
                    .error = row.text(15),
                    .warning = row.text(16),
                    .create_time = time_at(row, 17),
                    .end_time = time_at(row, 18),
                    .expire_time = time_at(row, 19),
                    .leaves = row.count(14) << set->tree_height()});
  }
  return jobs;
}

JobRequest JobStore::request_of(const Job& job) {
  const std::scoped_lock lock(mutex_);
  Statement row = database_.query("SELECT position, record FROM " + table_of(job.number) +
                                  " WHERE position < 0 ORDER BY position DESC");
  JobRequest request;
  while (row.next()) {
    (row.integer(0) == ids_position ? request.ids : request.recipients.emplace_back()) = row.text(1);
  }
  return request;
}

std::vector<std::string> JobStore::records(const Job& job, std::uint64_t first, std::size_t most_bytes) {
  const std::scoped_lock lock(mutex_);
  if (database_.integer("SELECT count(*) FROM jobs WHERE number = ?", job.number) == 0) return {};
  const std::uint64_t end =
      std::min(job.made, first + std::max<std::uint64_t>(most_bytes / job.plan.key_bytes, 1));
  Statement row = database_.query("SELECT record FROM " + table_of(job.number) +
                                      " WHERE position >= ? AND position < ? ORDER BY position",
                                  first, end);
  std::vector<std::string> page;
  while (row.next()) page.push_back(row.text(0));
  if (first + page.size() != end)
    throw MachineError(shown(database_.path()) + " is damaged: job " + job.id + " lacks keys");
  return page;
}

std::optional<Tombstone> JobStore::tombstone_of_job(const std::string& tenant, const std::string& job_id) {
  const std::scoped_lock lock(mutex_);
  return find_tombstone(database_, "id", tenant, job_id);
}

std::optional<Tombstone> JobStore::tombstone_of_request(const std::string& tenant,
                                                        const std::string& request_id) {
  const std::scoped_lock lock(mutex_);
  return find_tombstone(database_, "request_id", tenant, request_id);
}

bool JobStore::has_room_for(const JobPlan& plan) {
  const std::scoped_lock lock(mutex_);
  return reserve_.has_room_for(promised() + disk_bytes(plan, plan.count) + plan.request_bytes);
}

std::int64_t JobStore::add(const Job& job, const JobRequest& request) {
  const std::scoped_lock lock(mutex_);
  const JobPlan& plan = job.plan;
  // The request is written twice: to the log, and from there to the database.
  reserve_.require(promised() + promise_to(job) + 2 * plan.request_bytes);
  reserve_.lower_to(promised() + promise_to(job));
  std::int64_t number = 0;
  try {
    commit([&] {
      database_.run(
          "INSERT INTO jobs(id, tenant, request_id, params, check_level, count, named_ids, fingerprints, "
          "sealing_work, key_bytes, request_bytes, digest, create_time) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)",
          job.id, job.tenant, job.request_id, plan.set->name, name_of(plan.check), plan.count, plan.named_ids,
          joined(plan.fingerprints, " "), plan.sealing_work, plan.key_bytes, plan.request_bytes, plan.digest,
          stored(job.create_time));
      number = database_.integer("SELECT last_insert_rowid()");
      database_.run("CREATE TABLE " + table_of(number) +
                    "(position INTEGER PRIMARY KEY, record BLOB NOT NULL)");
      Statement insert(database_, "INSERT INTO " + table_of(number) + " VALUES (?, ?)");
      std::int64_t position = ids_position;
      insert.with(position, Blob{request.ids}).next();
      for (const std::string& recipient : request.recipients) insert.with(--position, Blob{recipient}).next();
    });
  } catch (...) {
    reserve_.lower_to(promised());
    throw;
  }
  promises_[number] = promise_to(job);
  return number;
}

void JobStore::update(std::span<const JobUpdate> updates) {
  const std::scoped_lock lock(mutex_);
  // Before the commit, which writes to that space. It stays free if that fails, for the next attempt.
  for (const JobUpdate& update : updates) {
    if (update.job.ended()) {
      promises_.erase(update.job.number);
    } else {
      promises_[update.job.number] = promise_to(update.job);
    }
  }
  reserve_.lower_to(promised());
  commit([&] {
    for (const auto& [job, records] : updates) {
      Statement insert(database_, "INSERT INTO " + table_of(job.number) + " VALUES (?, ?)");
      std::uint64_t position = job.made - records.size();
      for (const std::string& record : records) insert.with(position++, Blob{record}).next();
      database_.run(
          "UPDATE jobs SET state = ?, made = ?, error = ?, warning = ?, end_time = ?, expire_time = ? "
          "WHERE number = ?",
          static_cast<int>(job.state), job.made, job.error, job.warning, stored(job.end_time),
          stored(job.expire_time), job.number);
    }
  });
}

void JobStore::bury(const Job& job, bool expired, Time time) {
  const std::scoped_lock lock(mutex_);
  promises_.erase(job.number);
  reserve_.lower_to(promised());
  commit([&] {
    database_.run(
        "INSERT INTO tombstones(number, id, tenant, request_id, expired, time) VALUES (?,?,?,?,?,?)",
        job.number, job.id, job.tenant, job.request_id, expired, stored(time));
    database_.run("DELETE FROM jobs WHERE number = ?", job.number);
  });
}

std::vector<std::int64_t> JobStore::unerased() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::int64_t> numbers;
  for (Statement row = database_.query("SELECT number FROM tombstones WHERE erased = 0"); row.next();)
    numbers.push_back(row.integer(0));
  return numbers;
}

void JobStore::erase(std::int64_t number, const std::function<void()>& between_steps) {
  const auto in_steps = [&](const std::function<bool()>& step_is_last) {
    while (true) {
      {
        const std::scoped_lock lock(mutex_);
        if (database_.integer("SELECT count(*) FROM tombstones WHERE number = ? AND erased = 0", number) ==
                0 ||
            step_is_last()) {
          return;
        }
      }
      if (between_steps) between_steps();
    }
  };
  in_steps([&] {
    if (erase_some(table_of(number))) return false;
    // The zeros reach the file before it shrinks, or they would never be written.
    with_room([&] { database_.checkpoint(/*truncate=*/true); });
    return true;
  });
  in_steps([&] {
    const bool is_last =
        std::cmp_less_equal(database_.integer("PRAGMA freelist_count"), pages_in_an_erasing_step);
    commit([&] {
      database_.run("PRAGMA incremental_vacuum(" + std::to_string(pages_in_an_erasing_step) + ")");
      if (is_last) database_.run("UPDATE tombstones SET erased = 1 WHERE number = ?", number);
    });
    if (is_last) with_room([&] { database_.checkpoint(/*truncate=*/true); });
    return is_last;
  });
}

/// False once the table is gone.
bool JobStore::erase_some(const std::string& table) {
  if (database_.integer("SELECT count(*) FROM sqlite_schema WHERE name = ?", table) == 0) return false;
  bool rows_left = false;
  commit([&] {
    std::int64_t last = 0;
    {
      Statement row = database_.query("SELECT position, length(record) FROM " + table + " ORDER BY position");
      for (std::uint64_t bytes = 0;
           (rows_left = row.next()) && bytes < pages_in_an_erasing_step * page_bytes;) {
        last = row.integer(0);
        bytes += row.count(1);
      }
    }
    if (rows_left) {
      database_.run("DELETE FROM " + table + " WHERE position <= ?", last);
    } else {
      database_.run("DROP TABLE " + table);
    }
  });
  return rows_left;
}

void JobStore::with_room(const std::function<void()>& write) {
  constexpr std::uint64_t step_bytes = std::uint64_t{1} << 20;
  while (true) {
    try {
      write();
      return;
    } catch (const DiskFull&) {
      if (!reserve_.give_up_spare(step_bytes)) throw;
    }
  }
}

// The checkpoint comes first, so that its failure cannot be taken for that of a commit that succeeded.
void JobStore::commit(const std::function<void()>& changes) {
  with_room([&] {
    if (database_.log_pages() > log_pages_before_checkpoint) database_.checkpoint(/*truncate=*/false);
    database_.transaction(changes);
  });
}

std::uint64_t JobStore::promised() const {
  std::uint64_t bytes = 0;
  for (const auto& [number, promise] : promises_) bytes += promise;
  return bytes;
}

}  // namespace hashgrove::server
