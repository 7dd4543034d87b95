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
  if (!name_is_taken(*place.data / SqliteStore::file_name))
    throw InputError(shown(*place.data) + " has no " + SqliteStore::file_name);
  return *place.data;
}

std::unique_ptr<JobStore> open_store(const DatabasePlace& place, const Config& config, bool may_create) {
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

}  // namespace

DatabaseStatus database_status(const DatabasePlace& place) {
  const Config config = config_at(place);
  const std::unique_ptr<JobStore> store = open_store(place, config, /*may_create=*/false);
  DatabaseStatus status{config.fixed.database
                            ? config.fixed.database->name()
                            : printable((folder_with_sqlite(place) / SqliteStore::file_name).native()),
                        problem_of(*store)};
  for (const auto& [tenant, usage] : store->recent_usage()) {
    status.jobs += usage.jobs;
    status.unfinished_jobs += usage.unfinished_jobs;
    status.stored_bytes += usage.stored_bytes;
  }
  auto* shared = dynamic_cast<PostgresStore*>(store.get());
  for (const ServerEntry& server : shared != nullptr ? shared->servers() : std::vector<ServerEntry>()) {
    status.servers.push_back(printable(std::format("{}, {}, {}", server.name, server.version,
                                                   !server.is_running  ? "silent"
                                                   : server.makes_keys ? "makes keys"
                                                                       : "makes no keys")));
  }
  return status;
}

RecoveryReport recover_database(const DatabasePlace& place, const RecoveryOptions& options) {
  const Config config = config_at(place);
  const std::set<RequestName> accepted = requests_accepted_in(options.audit_logs);
  const std::unique_ptr<JobStore> store = open_store(place, config, /*may_create=*/options.even_if_trusted);
  if (problem_of(*store).empty() && !options.even_if_trusted) {
    if (options.nothing_lost) return {};
    throw InputError(
        "nothing shows that the database has gone back, and recovering would end its unfinished jobs. If it "
        "was "
        "restored all the same, add --force");
  }
  if (options.nothing_lost) {
    recover_without_loss(*store);
    return {};
  }
  const Recovered recovered = recover_after_loss(*store, accepted, config.retention);
  return {accepted.size(), recovered.requests_written_off, recovered.jobs_ended};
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
    PostgresStore(*config.fixed.database, {}).take_over(source, tombstones, [&] {
      const History mark(folder.path(), 0);
    });
  }
  folder.rename(SqliteStore::file_name, report.old_file.filename());
  for (const char* name : {CommitMark::file_name, "reserve"}) std::filesystem::remove(folder.path() / name);
  return report;
}

}  // namespace hashgrove::server
