#include "server/storage.hpp"

#include "host/base/text.hpp"

namespace hashgrove::server {

void require_folder_for(const Path& folder, bool uses_postgres) {
  if (uses_postgres && name_is_taken(folder / SqliteStore::file_name)) {
    throw InputError(shown(folder) +
                     " has jobs in SQLite, whose request ids PostgreSQL would not know. Move them with "
                     "'hashgrove database import', or name a new --data folder");
  }
  if (!uses_postgres && name_is_taken(folder / History::mark_file))
    throw InputError(shown(folder) +
                     " belongs to a server whose jobs are in PostgreSQL; give its --database");
}

Storage::Storage(const Path& folder, const std::optional<DatabaseUrl>& database,
                 const FixedSettings& settings, MemberOptions member)
    : folder_(Folder::create(folder, 0700)) {
  require_folder_for(folder, database.has_value());
  if (!database) {
    sqlite_ = std::make_unique<SqliteStore>(folder_.path(), settings.spare_bytes);
    return;
  }
  if (!folder_.try_lock())
    throw InputError("another server is using " + shown(folder) + "; each needs a --data folder of its own");
  member.folder = folder_.path();
  member.term = settings.lease;
  const bool is_first_use = !folder_.has(History::mark_file);
  try {
    postgres_ = std::make_unique<PostgresStore>(*database, std::move(member));
  } catch (...) {
    if (is_first_use) std::filesystem::remove(folder_.path() / History::mark_file);
    throw;
  }
}

}  // namespace hashgrove::server
