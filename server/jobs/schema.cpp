#include "server/jobs/schema.hpp"

#include "host/version.hpp"

namespace hashgrove::server {
namespace {

constexpr std::int64_t application_id = 0x48477276;  // "HGrv"

// Times are in milliseconds since 1970. Each job also has a table `keys_NUMBER(position, record)`: see
// job_store.cpp. AUTOINCREMENT keeps a tombstone's number from being used again.
constexpr const char* tables[] = {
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
    "CREATE INDEX tombstones_to_erase ON tombstones(number) WHERE erased = 0",
};

}  // namespace

Database open_job_database(const Path& path) {
  Database database(path, {.usual_user = "a server"});
  database.run("PRAGMA locking_mode = EXCLUSIVE");
  const bool is_new = database.integer("SELECT count(*) FROM sqlite_schema") == 0;
  if (is_new) {
    database.run("PRAGMA page_size = " + std::to_string(page_bytes));
    database.run("PRAGMA auto_vacuum = INCREMENTAL");
  } else {
    database.require_format(application_id, database_format, "a hashgrove server's database");
  }
  database.run("PRAGMA journal_mode = WAL");
  database.run("PRAGMA synchronous = FULL");
  database.run("PRAGMA secure_delete = ON");
  // A temporary file would put records outside the data folder.
  database.run("PRAGMA temp_store = MEMORY");
  if (!is_new) return database;

  database.transaction([&] {
    for (const char* table : tables) database.run(table);
    database.mark_format(application_id, database_format);
  });
  return database;
}

}  // namespace hashgrove::server
