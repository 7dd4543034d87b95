// A data folder, and the store that goes with it. A folder belongs to one kind of database, since the other
// would not know its request ids.
#pragma once

#include "server/config/config.hpp"
#include "server/postgres/postgres_store.hpp"
#include "server/sqlite/sqlite_store.hpp"

namespace hashgrove::server {

/// An InputError if the folder has been used with the other kind.
void require_folder_for(const Path& folder, bool uses_postgres);

class Storage {
 public:
  /// `member` describes this server to the others, if there is a `database`.
  Storage(const Path& folder, const std::optional<DatabaseUrl>& database, const FixedSettings& settings,
          MemberOptions member);

  [[nodiscard]] const Folder& folder() const { return folder_; }
  [[nodiscard]] JobStore& store() { return sqlite_ ? static_cast<JobStore&>(*sqlite_) : *postgres_; }

  // Only SQLite has a reserve on the folder's disk; see DiskReserve.
  bool give_up_spare(std::uint64_t bytes) { return sqlite_ && sqlite_->reserve().give_up_spare(bytes); }
  [[nodiscard]] bool has_whole_spare() const { return !sqlite_ || sqlite_->reserve().has_whole_spare(); }
  bool replenish() { return !sqlite_ || sqlite_->reserve().replenish(); }

  /// Empty with SQLite.
  [[nodiscard]] std::string server_id() const { return postgres_ ? postgres_->server_id() : ""; }
  void keep_mark_fresh() {
    if (sqlite_) sqlite_->keep_mark_fresh();
  }
  void stop_making_keys() {
    if (postgres_) postgres_->stop_making_keys();
  }

 private:
  Folder folder_;
  std::unique_ptr<SqliteStore> sqlite_;
  std::unique_ptr<PostgresStore> postgres_;
};

}  // namespace hashgrove::server
