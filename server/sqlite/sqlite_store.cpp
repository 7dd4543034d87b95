// Opening the store, and what callers and operators ask of it. sqlite_leases.cpp has what the worker does.
#include "server/sqlite/sqlite_store.hpp"

#include <algorithm>
#include <format>

#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "server/sqlite/job_rows.hpp"
#include "server/sqlite/schema.hpp"

namespace hashgrove::server {
namespace {

// These two bound the write-ahead log, which must fit the reserve's spare.
constexpr int log_pages_before_checkpoint = 512;
constexpr std::uint64_t pages_in_an_erasing_step = 256;

/// Before a row is changed, or its new checksum would cover any damage.
void require_sound_row(const Database& database, const char* table, const char* columns,
                       std::int64_t number) {
  Statement row =
      database.query(std::format("SELECT {}, checksum FROM {} WHERE number = ?", columns, table), number);
  if (!row.next() || !has_its_checksum(row))
    throw MachineError(std::format("{} is damaged in job number {}", shown(database.path()), number));
}

std::size_t hash_of_request(const std::string& tenant, const std::string& request_id) {
  return std::hash<std::string>()(tenant + " " + request_id);
}

std::string history_id(const Database& database) {
  Statement row = database.query("SELECT id FROM history");
  return row.next() ? row.text(0) : "";
}

std::int64_t stored(Time time) { return time.time_since_epoch().count(); }

Time time_at(const Statement& row, int column) {
  return Time(std::chrono::milliseconds(row.integer(column)));
}

/// Of a row that was selected as its job_columns.
Job job_in(const Statement& row) {
  const auto list = [&](int column) {
    return row.text(column).empty() ? std::vector<std::string>() : split(row.text(column), ' ');
  };
  const auto set = std::make_shared<ParameterSet>(find_parameter_set(row.text(4)));
  return {
      .number = row.integer(0),
      .id = row.text(1),
      .tenant = row.text(2),
      .request_id = row.text(3),
      .plan = {.set = set,
               .check = check_level_named(row.text(5)),
               .count = row.count(6),
               .named_ids = row.integer(7) != 0,
               .fingerprints = list(8),
               .shares = list(21),
               .own_recipients_digest = row.text(22),
               .cache_level = row.text(23).empty() ? std::nullopt
                                                   : std::optional(static_cast<unsigned>(row.integer(23))),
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
      .has_key_checksums = row.integer(20) != 0,
      .leaves = row.count(14) << set->tree_height()};
}

template <class... Values>
std::vector<Tombstone> tombstones_where(const Database& database, const std::string& condition,
                                        const Values&... values) {
  std::vector<Tombstone> found;
  Statement row = database.query(
      std::format("SELECT {}, checksum FROM tombstones WHERE {}", tombstone_columns, condition), values...);
  while (row.next()) {
    if (!has_its_checksum(row)) throw MachineError(shown(database.path()) + " has a damaged tombstone");
    found.push_back({row.integer(0), row.text(1), row.text(2), row.text(3), static_cast<Fate>(row.integer(4)),
                     time_at(row, 5)});
  }
  return found;
}

}  // namespace

SqliteStore::SqliteStore(const Path& folder, std::uint64_t spare_bytes)
    : database_(open_job_database(folder)),
      commits_(static_cast<std::uint64_t>(database_.integer("SELECT commits FROM history"))),
      mark_(folder, history_id(database_), commits_),
      doubt_(mark_.objection()),
      reserve_(folder / "reserve", spare_bytes) {
  if (const std::optional<std::string> damage = load()) {
    is_damaged_ = true;
    doubt_ = {*damage, /*loss_is_certain=*/true};
  }
  if (doubt_) {
    doubt_->cause = shown(database_.path()) + " cannot be trusted: " + doubt_->cause;
    return;
  }
  resume();
  // A killed server may have written a commit that it never synced, and its keys are about to be sent.
  try {
    with_room([&] { database_.checkpoint(/*truncate=*/true); });
  } catch (const DiskFull&) {  // NOLINT(bugprone-empty-catch)
    // The log was synced before that, and can still be read.
  }
  Folder::open(folder).sync();
  mark_.raise_to(commits_);
  reserve_.replenish();
}

SqliteStore::~SqliteStore() { mark_.move_if_raised(/*even_if_early=*/true); }

void SqliteStore::keep_mark_fresh() {
  const std::scoped_lock lock(mutex_);
  mark_.move_if_raised(/*even_if_early=*/false);
}

/// Posts the jobs that are sound, and returns the first damage that it finds.
std::optional<std::string> SqliteStore::load() {
  std::optional<std::string> damage = find_lost_rows(database_);
  for (Statement row = database_.query(std::format("SELECT {}, checksum FROM jobs", job_columns));
       row.next();) {
    if (has_its_checksum(row)) {
      board_.post(job_in(row));
    } else if (!damage) {
      damage = std::format("the row of job number {} is damaged", row.integer(0));
    }
  }
  if (damage) return damage;
  for (Statement row = database_.query(std::format("SELECT {}, checksum FROM tombstones", tombstone_columns));
       row.next();) {
    if (!has_its_checksum(row))
      return std::format("the tombstone of job number {} is damaged", row.integer(0));
    ended_requests_.insert(hash_of_request(row.text(2), row.text(3)));
  }
  return std::nullopt;
}

void SqliteStore::resume() {
  std::vector<Job> with_stray_keys;
  for_each_job(*this, [&](const Job& job) {
    if (job.ended()) return;
    slices_.emplace(job.number, job);
    promised_ += promises_[job.number] = promise_to(job);
    if (JobRows(database_, job.number).has_keys_from(job.made)) with_stray_keys.push_back(job);
  });
  reserve_.lower_to(promised_);
  // They are of slices that were ahead of the first, and so were never sent.
  for (const Job& job : with_stray_keys)
    transact([&] { JobRows(database_, job.number).remove_keys_from(job.made); });
}

std::vector<Tombstone> SqliteStore::all_tombstones() {
  const std::scoped_lock lock(mutex_);
  return tombstones_where(database_, "1");
}

std::optional<Tombstone> SqliteStore::tombstone_of_job(const std::string& job_id) {
  const std::scoped_lock lock(mutex_);
  const std::vector<Tombstone> found = tombstones_where(database_, "id = ?", job_id);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::optional<Tombstone> SqliteStore::tombstone_of_request(const std::string& tenant,
                                                           const std::string& request_id) {
  const std::scoped_lock lock(mutex_);
  return find_request_tombstone(tenant, request_id);
}

std::optional<Tombstone> SqliteStore::find_request_tombstone(const std::string& tenant,
                                                             const std::string& request_id) {
  const std::vector<Tombstone> found =
      tombstones_where(database_, "tenant = ? AND request_id = ?", tenant, request_id);
  if (!found.empty()) return found.front();
  if (ended_requests_.contains(hash_of_request(tenant, request_id)))
    throw MachineError(shown(database_.path()) + " has lost a tombstone");
  return std::nullopt;
}

JobRequest SqliteStore::request_of(const Job& job) {
  const std::scoped_lock lock(mutex_);
  return JobRows(database_, job.number).request(job);
}

std::vector<std::string> SqliteStore::records(const Job& job, std::uint64_t first, std::uint64_t end) {
  const std::scoped_lock lock(mutex_);
  if (!board_.find(job.number)) return {};
  return JobRows(database_, job.number).records(job, first, end);
}

bool SqliteStore::has_room_for(const JobPlan& plan) {
  const std::scoped_lock lock(mutex_);
  return reserve_.has_room_for(promised_ + JobRows::disk_bytes(plan, plan.count) + plan.request_bytes);
}

std::optional<Job> SqliteStore::add(Job job, const JobRequest& request,
                                    const std::function<void(const Usage&)>& admit) {
  const std::scoped_lock lock(mutex_);
  if (!job.request_id.empty() &&
      (board_.find_request(job.tenant, job.request_id) || find_request_tombstone(job.tenant, job.request_id)))
    return std::nullopt;
  admit(board_.usage(job.tenant));
  const JobPlan& plan = job.plan;
  // The request is written twice: to the log, and from there to the database.
  reserve_.require(promised_ + promise_to(job) +
                   2 * (plan.request_bytes + (request.recipients.size() + 1) * page_bytes));
  reserve_.lower_to(promised_ + promise_to(job));
  try {
    transact([&] {
      database_.run(
          "INSERT INTO jobs(id, tenant, request_id, params, check_level, count, named_ids, fingerprints, "
          "sealing_work, key_bytes, request_bytes, digest, create_time, has_key_checksums, shares, "
          "own_recipients_digest, cache_level) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
          job.id, job.tenant, job.request_id, plan.set->name, name_of(plan.check), plan.count, plan.named_ids,
          joined(plan.fingerprints, " "), plan.sealing_work, plan.key_bytes, plan.request_bytes, plan.digest,
          stored(job.create_time), job.has_key_checksums, joined(plan.shares, " "),
          plan.own_recipients_digest, plan.cache_level ? std::to_string(*plan.cache_level) : "");
      job.number = database_.integer("SELECT last_insert_rowid()");
      write_job_checksum(database_, job.number);
      JobRows::create(database_, job, request);
    });
  } catch (...) {
    reserve_.lower_to(promised_);
    throw;
  }
  promise(job.number, promise_to(job));
  slices_.emplace(job.number, job);
  job = board_.post(job);
  if (announce_offers_) announce_offers_();
  return job;
}

std::optional<Job> SqliteStore::update(std::int64_t number, const JobChange& change) {
  const std::scoped_lock lock(mutex_);
  std::optional<Job> job = board_.find(number);
  if (!job) return std::nullopt;
  change(*job);
  promise(number, promise_to(*job));
  transact([&] { write_state(*job); });
  return publish(*job);
}

void SqliteStore::write_state(const Job& job) {
  require_sound_row(database_, "jobs", job_columns, job.number);
  database_.run(
      "UPDATE jobs SET state = ?, made = ?, error = ?, warning = ?, end_time = ?, expire_time = ? WHERE "
      "number = ?",
      static_cast<int>(job.state), job.made, job.error, job.warning, stored(job.end_time),
      stored(job.expire_time), job.number);
  write_job_checksum(database_, job.number);
}

Job SqliteStore::publish(const Job& job) {
  if (job.ended()) slices_.erase(job.number);
  return board_.post(job);
}

std::uint64_t SqliteStore::promise_to(const Job& job) {
  return job.ended() ? 0 : JobRows::disk_bytes(job.plan, job.plan.count - job.made);
}

/// Before the commit that writes to the space which this frees. It stays free if that fails, for the next
/// attempt.
void SqliteStore::promise(std::int64_t number, std::uint64_t bytes) {
  promised_ += bytes - std::exchange(promises_[number], bytes);
  if (bytes == 0) promises_.erase(number);
  reserve_.lower_to(promised_);
}

bool SqliteStore::write_tombstone(const Job& job, Fate fate, Time time) {
  const std::scoped_lock lock(mutex_);
  if (!board_.find(job.number)) return false;
  promise(job.number, 0);
  transact([&] {
    insert_tombstone({job.number, job.id, job.tenant, job.request_id, fate, time}, /*is_erased=*/false);
    database_.run("DELETE FROM jobs WHERE number = ?", job.number);
  });
  ended_requests_.insert(hash_of_request(job.tenant, job.request_id));
  slices_.erase(job.number);
  board_.remove(job.number);
  return true;
}

void SqliteStore::insert_tombstone(const Tombstone& tombstone, bool is_erased) {
  database_.run(
      "INSERT INTO tombstones(number, id, tenant, request_id, expired, time, erased) VALUES (?,?,?,?,?,?,?)",
      tombstone.number, tombstone.job_id, tombstone.tenant, tombstone.request_id,
      static_cast<int>(tombstone.fate), stored(tombstone.time), is_erased);
  write_tombstone_checksum(database_, tombstone.number);
}

std::vector<std::int64_t> SqliteStore::unerased() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::int64_t> numbers;
  for (Statement row = database_.query("SELECT number FROM tombstones WHERE erased = 0"); row.next();)
    numbers.push_back(row.integer(0));
  return numbers;
}

void SqliteStore::erase(std::int64_t number, const std::function<void()>& between_steps) {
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
    if (const JobRows rows(database_, number); rows.exist()) {
      transact([&] { rows.erase_some(pages_in_an_erasing_step * page_bytes); });
      return false;
    }
    // The zeros reach the file before it shrinks, or they would never be written.
    with_room([&] { database_.checkpoint(/*truncate=*/true); });
    return true;
  });
  in_steps([&] {
    const bool is_last =
        std::cmp_less_equal(database_.integer("PRAGMA freelist_count"), pages_in_an_erasing_step);
    transact([&] {
      database_.run("PRAGMA incremental_vacuum(" + std::to_string(pages_in_an_erasing_step) + ")");
      if (!is_last) return;
      require_sound_row(database_, "tombstones", tombstone_columns, number);
      database_.run("UPDATE tombstones SET erased = 1 WHERE number = ?", number);
      write_tombstone_checksum(database_, number);
    });
    if (is_last) with_room([&] { database_.checkpoint(/*truncate=*/true); });
    return is_last;
  });
}

void SqliteStore::recover(const std::function<void()>& repairs) {
  if (is_damaged_ && doubt_) throw InputError(doubt_->cause + ". Restore a backup first");
  is_being_repaired_ = true;
  if (repairs) repairs();
  is_being_repaired_ = false;
  mark_.replace(commits_);
  if (std::exchange(doubt_, std::nullopt)) resume();
}

void SqliteStore::write_off(const std::string& tenant, const std::string& request_id, Time time) {
  const std::scoped_lock lock(mutex_);
  transact([&] {
    const std::int64_t number = database_.integer("SELECT seq FROM sqlite_sequence WHERE name = 'jobs'") + 1;
    database_.run("DELETE FROM sqlite_sequence WHERE name = 'jobs'");
    database_.run("INSERT INTO sqlite_sequence VALUES ('jobs', ?)", number);
    insert_tombstone({number, to_hex(public_random(16)), tenant, request_id, Fate::lost, time},
                     /*is_erased=*/true);
  });
  ended_requests_.insert(hash_of_request(tenant, request_id));
}

void SqliteStore::with_room(const std::function<void()>& write) {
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
void SqliteStore::transact(const std::function<void()>& changes) {
  if (doubt_ && !is_being_repaired_) throw MachineError(doubt_->cause);
  with_room([&] {
    if (database_.log_pages() > log_pages_before_checkpoint) database_.checkpoint(/*truncate=*/false);
    database_.transaction([&] {
      changes();
      // Repairs do not count, or one that was cut short might make up for the commits that were lost.
      if (!is_being_repaired_) database_.run("UPDATE history SET commits = ?", commits_ + 1);
    });
  });
  if (!is_being_repaired_) mark_.raise_to(++commits_);
}

}  // namespace hashgrove::server
