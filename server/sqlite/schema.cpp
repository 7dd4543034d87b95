#include "server/sqlite/schema.hpp"

#include <algorithm>
#include <format>
#include <fstream>
#include <ranges>

#include "hashgrove/limits.hpp"
#include "host/base/local_disk.hpp"
#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"
#include "server/sqlite/commit_mark.hpp"
#include "server/sqlite/job_rows.hpp"

namespace hashgrove::server {
namespace {

constexpr std::int64_t application_id = 0x48477276;  // "HGrv"

constexpr const char* start_afresh =
    ". Its old request ids would get other keys. Put the right file back, or restore a backup and run "
    "'hashgrove database recover'";

/// The columns that format 2 has. A later one counts in a row's checksum only if it is not empty.
constexpr int columns_of_format_2 = 21;

bool tells_of_a_job(const Path& audit_log) {
  if (std::error_code unknown; !is_regular_file(audit_log, unknown)) return false;
  std::ifstream lines(audit_log);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(R"("job_id")") != std::string::npos) return true;
  }
  return false;
}

/// Of all but its last column.
std::string checksum_of_row(const Statement& row) {
  Sha256Hasher hasher;
  for (int column = 0; column + 1 < row.columns(); ++column) {
    const std::string value = row.text(column);
    if (column >= columns_of_format_2 && value.empty()) continue;
    if (column >= columns_of_format_2) hasher.add(as_bytes(std::format("column {} ", column)));
    hasher.add(as_bytes(std::to_string(value.size()) + ":")).add(as_bytes(value));
  }
  return to_hex(hasher.finish());
}

void write_checksum(const Database& database, const char* table, std::string_view columns,
                    std::int64_t number) {
  std::string checksum;
  if (Statement row =
          database.query(std::format("SELECT {}, checksum FROM {} WHERE number = ?", columns, table), number);
      row.next())
    checksum = checksum_of_row(row);
  database.run(std::format("UPDATE {} SET checksum = ? WHERE number = ?", table), checksum, number);
}

/// SQLite's first finding. It compares rows with their indexes, which hold each id a second time.
std::optional<std::string> integrity_finding(const Database& database, const std::string& of_what) {
  Statement row = database.query("PRAGMA integrity_check" + of_what);
  return row.next() && row.text(0) == "ok" ? std::nullopt : std::optional(printable(row.text(0)));
}

/// Format 1 has no checksums, so it is held against what it stores twice.
bool is_sound_in_format_1(const Database& database, std::int64_t number) {
  Statement row = database.query(
      "SELECT params, check_level, count, named_ids, fingerprints, digest, made, state FROM jobs WHERE "
      "number = ?1 AND key_bytes BETWEEN 1 AND ?2 AND request_bytes BETWEEN 0 AND ?3 AND state BETWEEN 0 AND "
      "4 "
      "AND made BETWEEN 0 AND count AND (state = 2) = (made = count)",
      number, limits::record_bytes, limits::manifest_bytes);
  Statement ids =
      database.query("SELECT record FROM " + own_table_of(number) + " WHERE position = ?", ids_position);
  Statement keys = database.query("SELECT count(*), ifnull(max(position) + 1, 0) FROM " +
                                  own_table_of(number) + " WHERE position >= 0");
  if (!row.next() || !ids.next() || !keys.next()) return false;
  try {
    const JobPlan plan{.set = std::make_shared<ParameterSet>(find_parameter_set(row.text(0))),
                       .check = check_level_named(row.text(1)),
                       .count = row.count(2),
                       .named_ids = row.integer(3) != 0,
                       .fingerprints = split(row.text(4), ' ')};
    return digest_of(plan, {ids.text(0)}) == row.text(5) && keys.integer(0) == row.integer(6) &&
           keys.integer(1) == row.integer(6);
  } catch (const std::exception&) {
    return false;
  }
}

std::vector<std::int64_t> numbers_in(const Database& database, const std::string& table) {
  std::vector<std::int64_t> numbers;
  for (Statement row = database.query("SELECT number FROM " + table + " NOT INDEXED"); row.next();)
    numbers.push_back(row.integer(0));
  return numbers;
}

void require_sound_in_format_1(const Database& database) {
  std::optional<std::string> damage = integrity_finding(database, "");
  if (!damage) damage = find_lost_rows(database);
  for (const std::int64_t number : damage ? std::vector<std::int64_t>() : numbers_in(database, "jobs")) {
    if (!is_sound_in_format_1(database, number))
      damage = std::format("job number {} contradicts itself", number);
  }
  if (damage) throw InputError(shown(database.path()) + " is damaged: " + *damage + start_afresh);
}

void begin_history(const Database& database) {
  database.run("INSERT INTO history VALUES(?, 0)", to_hex(public_random(16)));
  const std::string_view all = job_columns;
  for (const std::int64_t number : numbers_in(database, "jobs"))
    write_checksum(database, "jobs", all.substr(0, all.find(", shares")), number);
  for (const std::int64_t number : numbers_in(database, "tombstones"))
    write_tombstone_checksum(database, number);
}

const std::vector<Migration>& job_migrations() {
  static const std::vector<Migration> steps = {
      // Format 1. Times are in milliseconds since 1970. Each job also has a table `keys_NUMBER(position,
      // record)`.
      // AUTOINCREMENT keeps a tombstone's number from being used again.
      {{
          R"(CREATE TABLE jobs(
      number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, tenant TEXT NOT NULL,
      request_id TEXT NOT NULL, params TEXT NOT NULL, check_level TEXT NOT NULL, count INTEGER NOT NULL,
      named_ids INTEGER NOT NULL, fingerprints TEXT NOT NULL, sealing_work INTEGER NOT NULL,
      key_bytes INTEGER NOT NULL, request_bytes INTEGER NOT NULL, digest TEXT NOT NULL,
      create_time INTEGER NOT NULL, state INTEGER NOT NULL DEFAULT 0, made INTEGER NOT NULL DEFAULT 0,
      error TEXT NOT NULL DEFAULT '', warning TEXT NOT NULL DEFAULT '', end_time INTEGER NOT NULL DEFAULT 0,
      expire_time INTEGER NOT NULL DEFAULT 0) STRICT)",
          "CREATE UNIQUE INDEX jobs_by_request ON jobs(tenant, request_id) WHERE request_id != ''",
          R"(CREATE TABLE tombstones(
      number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, tenant TEXT NOT NULL, request_id TEXT NOT NULL,
      expired INTEGER NOT NULL, time INTEGER NOT NULL, erased INTEGER NOT NULL DEFAULT 0) STRICT)",
          "CREATE INDEX tombstones_by_request ON tombstones(tenant, request_id)",
          "CREATE INDEX tombstones_to_erase ON tombstones(number) WHERE erased = 0"}},
      // Format 2. Rows have checksums, and the file has a history that commits.mark follows.
      {{"ALTER TABLE jobs ADD COLUMN has_key_checksums INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE jobs ADD COLUMN checksum TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE tombstones ADD COLUMN checksum TEXT NOT NULL DEFAULT ''",
        "CREATE TABLE history(id TEXT NOT NULL, commits INTEGER NOT NULL) STRICT"},
       begin_history},
      // Format 3. Jobs can have shares, a recipient for each key and another cache, and small ones share a
      // table.
      // A tombstone's `expired` can be 2, for a lost job.
      {{"ALTER TABLE jobs ADD COLUMN shares TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE jobs ADD COLUMN own_recipients_digest TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE jobs ADD COLUMN cache_level TEXT NOT NULL DEFAULT ''",
        "CREATE TABLE small_jobs(position INTEGER PRIMARY KEY, padding BLOB NOT NULL, record BLOB NOT "
        "NULL)"}},
  };
  return steps;
}

}  // namespace

Database open_job_database(const Path& folder) {
  require_local_disk(folder, "a server's data needs a local disk; name another --data");
  const Path path = folder / "jobs.db";
  // These are all made only once the database is laid out.
  const bool has_mark = name_is_taken(folder / CommitMark::file_name);
  const bool was_used = has_mark || name_is_taken(folder / "reserve") || tells_of_a_job(folder / "audit.log");
  const auto refuse_as = [&](const std::string& fate) {
    throw InputError(shown(path) + " " + fate + ", yet a server has used that folder" + start_afresh);
  };
  // Before SQLite would make the file, and remove the log of an empty one.
  if (std::error_code unknown; was_used && (!name_is_taken(path) || file_size(path, unknown) == 0))
    refuse_as("is missing or empty");

  Database database(path, {.usual_user = "a server", .if_damaged = start_afresh});
  database.run("PRAGMA locking_mode = EXCLUSIVE");
  database.run("PRAGMA cell_size_check = ON");
  const bool is_new = database.is_new();
  if (is_new) {
    if (was_used) refuse_as("holds nothing");
    database.run("PRAGMA page_size = " + std::to_string(page_bytes));
    database.run("PRAGMA auto_vacuum = INCREMENTAL");
  } else {
    database.require_format(application_id, static_cast<std::uint32_t>(job_migrations().size()),
                            "a hashgrove server's database");
  }
  // A temporary file would put records outside the data folder.
  database.run("PRAGMA temp_store = MEMORY");
  if (!is_new && database.format() == 1) {
    if (has_mark) refuse_as("is an older copy");
    require_sound_in_format_1(database);
  }
  database.run("PRAGMA journal_mode = WAL");
  database.run("PRAGMA synchronous = FULL");
  database.run("PRAGMA secure_delete = ON");
  if (std::cmp_less(database.format(), job_migrations().size()))
    database.transaction([&] { database.migrate(application_id, job_migrations()); });
  return database;
}

bool has_its_checksum(const Statement& row) { return checksum_of_row(row) == row.text(row.columns() - 1); }

void write_job_checksum(const Database& database, std::int64_t number) {
  write_checksum(database, "jobs", job_columns, number);
}

void write_tombstone_checksum(const Database& database, std::int64_t number) {
  write_checksum(database, "tombstones", tombstone_columns, number);
}

// Every number that was ever given is a job's or a tombstone's.
std::optional<std::string> find_lost_rows(const Database& database) {
  for (const char* table : {"(jobs)", "(tombstones)"}) {
    if (std::optional<std::string> finding = integrity_finding(database, table)) return finding;
  }
  std::vector<std::int64_t> numbers = numbers_in(database, "jobs");
  for (const std::int64_t number : numbers_in(database, "tombstones")) numbers.push_back(number);
  std::ranges::sort(numbers);
  const std::int64_t last = database.integer("SELECT seq FROM sqlite_sequence WHERE name = 'jobs'");
  if (std::ranges::equal(numbers, std::views::iota(std::int64_t{1}, std::ssize(numbers) + 1)) &&
      std::ssize(numbers) == last)
    return std::nullopt;
  return std::format("{} were accepted, and it has a record of {}",
                     counted(static_cast<std::uint64_t>(last), "job"), numbers.size());
}

}  // namespace hashgrove::server
