#include "server/admin.hpp"

#include <format>

#include "server/jobs/recovery.hpp"
#include "server/observe/audit_reader.hpp"
#include "server/storage.hpp"

namespace hashgrove::server {
namespace {

Config config_at(const DatabasePlace& place) {
  Config config;
  if (place.config_file) {
    config = read_config(*place.config_file);
  } else if (place.data && name_is_taken(*place.data / "config.toml")) {
    config = read_config(*place.data / "config.toml");
  }
  if (place.url) config.fixed.database.emplace(*place.url);
  return config;
}

Path folder_with_sqlite(const DatabasePlace& place) {
  if (!place.data) throw InputError("give the server's --data folder, or its --database", Code::bad_usage);
  if (!name_is_taken(*place.data / SqliteStore::file_name) && name_is_taken(*place.data / History::mark_file))
    throw InputError(shown(*place.data) + " has its jobs in PostgreSQL already");
  if (!name_is_taken(*place.data / SqliteStore::file_name))
    throw InputError(shown(*place.data) + " has no " + SqliteStore::file_name);
  return *place.data;
}

std::unique_ptr<JobStore> open_store(const DatabasePlace& place, const Config& config, bool may_create) {
  if (config.fixed.database && place.data && name_is_taken(*place.data / SqliteStore::file_name)) {
    throw InputError(
        shown(*place.data) +
            " has jobs in SQLite, yet --database, $HASHGROVE_DATABASE or the configuration names " +
            config.fixed.database->name() + "; name only the one that you mean",
        Code::bad_usage);
  }
  if (config.fixed.database)
    return std::make_unique<PostgresStore>(*config.fixed.database, MemberOptions{.may_create = may_create});
  if (place.data) require_folder_for(*place.data, /*uses_postgres=*/false);
  const Path folder =
      may_create && place.data ? Folder::create(*place.data, 0700).path() : folder_with_sqlite(place);
  return std::make_unique<SqliteStore>(folder, config.fixed.spare_bytes);
}

std::string problem_of(const JobStore& store) {
  const StoreCondition condition = store.condition();
  return condition.doubt ? condition.doubt->cause : condition.outage;
}

std::string name_of_database(const DatabasePlace& place, const Config& config) {
  return config.fixed.database ? config.fixed.database->name()
                               : printable((folder_with_sqlite(place) / SqliteStore::file_name).native());
}

/// As far as can be told. A missing log is the likeliest mistake of a restore.
void require_all_logs(JobStore& store, const DatabasePlace& place, const RecoveryOptions& options,
                      const AuditTrail& trail) {
  const std::string remedy = ". If those logs are lost, add --without-audit-logs";
  std::vector<std::string> missing;
  auto* shared = dynamic_cast<PostgresStore*>(&store);
  for (const ServerEntry& server : shared != nullptr ? shared->servers() : std::vector<ServerEntry>()) {
    if (server.takes_calls && !trail.servers.contains(server.id)) missing.push_back(printable(server.name));
  }
  if (!missing.empty())
    throw InputError("no audit log was given of these servers: " + joined(missing, ", ") + remedy);

  const std::optional<Doubt> doubt = store.condition().doubt;
  std::error_code unknown;
  if (shared == nullptr && doubt && !doubt->loss_is_certain && place.data && options.audit_logs.size() == 1 &&
      equivalent(options.audit_logs[0], *place.data / "audit.log", unknown))
    throw InputError(
        shown(options.audit_logs[0]) +
        " was restored with the folder, so it lacks what came after the backup. Give the later logs" +
        remedy);
}

}  // namespace

DatabaseStatus database_status(const DatabasePlace& place) {
  const Config config = config_at(place);
  const std::unique_ptr<JobStore> store = open_store(place, config, /*may_create=*/false);
  DatabaseStatus status{name_of_database(place, config), problem_of(*store)};
  for (const auto& [tenant, usage] : store->recent_usage()) {
    status.jobs += usage.jobs;
    status.unfinished_jobs += usage.unfinished_jobs;
    status.stored_bytes += usage.stored_bytes;
  }
  auto* shared = dynamic_cast<PostgresStore*>(store.get());
  for (const ServerEntry& server : shared != nullptr ? shared->servers() : std::vector<ServerEntry>()) {
    const char* at_work = server.makes_keys ? "makes keys" : "makes no keys";
    status.servers.push_back(printable(
        std::format("{}, {}, {}", server.name, server.version, server.is_running ? at_work : "silent")));
  }
  return status;
}

RecoveryReport recover_database(const DatabasePlace& place, const RecoveryOptions& options) {
  const Config config = config_at(place);
  const AuditTrail trail = read_audit_logs(options.audit_logs);
  const std::unique_ptr<JobStore> store = open_store(place, config, /*may_create=*/options.even_if_trusted);
  const std::string name = name_of_database(place, config);
  if (problem_of(*store).empty() && !options.even_if_trusted) {
    if (options.nothing_lost) return {name};
    throw InputError("nothing shows that " + name +
                     " has gone back, and recovering would end its unfinished jobs. If it "
                     "was "
                     "restored all the same, add --force");
  }
  if (options.nothing_lost) {
    recover_without_loss(*store);
    return {name};
  }
  if (!options.logs_are_missing) require_all_logs(*store, place, options, trail);
  const Recovered recovered = recover_after_loss(*store, trail.accepted, config.retention);
  return {name, trail.accepted.size(), recovered.requests_written_off, recovered.jobs_ended};
}

ImportReport import_database(const DatabasePlace& place) {
  const Config config = config_at(place);
  if (!place.data || !config.fixed.database)
    throw InputError("importing needs the --data folder, and the --database to move it into",
                     Code::bad_usage);
  const Folder folder = Folder::open(folder_with_sqlite(place));
  ImportReport report{.old_file = folder.path() / (std::string(SqliteStore::file_name) + ".imported")};
  {
    SqliteStore source(folder.path(), config.fixed.spare_bytes);
    if (const std::string problem = problem_of(source); !problem.empty())
      throw InputError(problem + ". Run 'hashgrove database recover' on the folder first");
    const std::vector<Tombstone> tombstones = source.all_tombstones();
    report.tombstones = tombstones.size();
    for_each_job(source, [&](const Job& job) {
      ++report.jobs;
      report.keys += job.made;
    });
    // The mark comes before the commit. From then on no server uses SQLite here, so the jobs never run in
    // both.
    const auto mark = [&] { return History(folder.path(), layout_steps().size()); };
    PostgresStore(*config.fixed.database, {}).take_over(source, tombstones, config.retention, [&] {
      mark();
    });
    // This ties the folder to that database.
    Connection connection(*config.fixed.database, std::chrono::minutes(1));
    if (const std::optional<Doubt> doubt = mark().examine(connection).doubt) throw InputError(doubt->cause);
  }
  folder.rename(SqliteStore::file_name, report.old_file.filename());
  for (const char* name : {CommitMark::file_name, "reserve"}) std::filesystem::remove(folder.path() / name);
  return report;
}

}  // namespace hashgrove::server
