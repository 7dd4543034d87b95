#include "host/base/database.hpp"

#include <fcntl.h>
#include <sqlite3.h>

#include <cerrno>
#include <system_error>

#include "host/base/version.hpp"

namespace hashgrove {

Statement::Statement(const Database& database, const std::string& sql)
    : database_(&database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), sql.c_str(), -1, &prepared, nullptr));
  handle_.reset(prepared);
}

void Statement::restart() { sqlite3_reset(handle_.get()); }

bool Statement::next() {
  const int status = sqlite3_step(handle_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_->check(status);
  return status == SQLITE_ROW;
}

int Statement::columns() const { return sqlite3_column_count(handle_.get()); }

std::int64_t Statement::integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }

std::string Statement::text(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  const auto size = static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column));
  return size == 0 ? std::string() : std::string(data, size);
}

void Statement::bind_integer(int place, std::int64_t value) {
  database_->check(sqlite3_bind_int64(handle_.get(), place, value));
}

// A null pointer would be bound as NULL.
void Statement::bind(int place, std::string_view text) {
  database_->check(sqlite3_bind_text64(handle_.get(), place, text.empty() ? "" : text.data(), text.size(),
                                       SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind(int place, Blob blob) {
  database_->check(sqlite3_bind_blob64(handle_.get(), place, blob.bytes.empty() ? "" : blob.bytes.data(),
                                       blob.bytes.size(), SQLITE_TRANSIENT));
}

Database::Database(Path path, DatabaseHints hints)
    : path_(std::move(path)), hints_(std::move(hints)), handle_(nullptr, sqlite3_close) {
  // Only if it is new: closing any descriptor of a file drops this process's locks on it.
  if (Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, private_file_mode)).get() < 0 &&
      errno != EEXIST) {
    throw_file_error(errno, "create", path_);
  }
  sqlite3* opened = nullptr;
  // An absolute path cannot be taken for a "file:" URI.
  const int status = sqlite3_open_v2(absolute(path_).c_str(), &opened, SQLITE_OPEN_READWRITE, nullptr);
  handle_.reset(opened);
  check(status);
  if (sqlite3_db_readonly(opened, "main") == 1) throw_file_error(EACCES, "write", path_);
  // This also turns off the automatic checkpoints, whose failures nobody would hear of.
  const auto note_size = [](void* pages, sqlite3* /*connection*/, const char* /*name*/, int count) {
    *static_cast<int*>(pages) = count;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(opened, note_size, log_pages_.get());
}

bool Database::is_in_transaction() const { return sqlite3_get_autocommit(handle_.get()) == 0; }

void Database::transaction(const std::function<void()>& changes) const {
  if (is_in_transaction()) {
    changes();
    return;
  }
  run("BEGIN IMMEDIATE");
  try {
    changes();
    run("COMMIT");
  } catch (...) {
    // Some errors have rolled back already.
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

bool Database::is_new() const {
  return integer(
             "SELECT NOT EXISTS(SELECT 1 FROM sqlite_schema) AND application_id = 0 FROM "
             "pragma_application_id") == 1;
}

void Database::require_format(std::int64_t application_id, std::uint32_t newest,
                              const std::string& kind) const {
  const std::string opening = "cannot use " + shown(path_) + ": ";
  const std::int64_t found = format();
  if (integer("PRAGMA application_id") != application_id || found < 1)
    throw InputError(opening + "it is not " + kind);
  if (std::cmp_greater(found, newest)) {
    throw InputError(opening + "it is of format " + std::to_string(found) + ", and " + program_version() +
                     " reads up to format " + std::to_string(newest) + "; use a newer hashgrove");
  }
}

void Database::migrate(std::int64_t application_id, std::span<const Migration> steps) const {
  const auto taken = is_new() ? 0 : static_cast<std::size_t>(format());
  if (taken >= steps.size()) return;
  for (const Migration& step : steps.subspan(taken)) {
    for (const char* statement : step.statements) run(statement);
    if (step.then != nullptr) step.then(*this);
  }
  run("PRAGMA application_id = " + std::to_string(application_id));
  run("PRAGMA user_version = " + std::to_string(steps.size()));
}

void Database::checkpoint(bool truncate) {
  const int mode = truncate ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_RESTART;
  check(sqlite3_wal_checkpoint_v2(handle_.get(), nullptr, mode, nullptr, nullptr));
  *log_pages_ = 0;
}

void Database::check(int status) const {
  if (status == SQLITE_OK) return;
  const std::string opening = "cannot use " + shown(path_) + ": ";
  if (status == SQLITE_BUSY)
    throw InputError(opening + "another process, perhaps " + hints_.usual_user + ", has it open");
  if (status == SQLITE_NOTADB)
    throw InputError(opening + "it is not a database, or is damaged" + hints_.if_damaged, hints_.damaged);
  const bool from_system = status == SQLITE_IOERR || status == SQLITE_CANTOPEN;
  const int error = from_system ? sqlite3_system_errno(handle_.get()) : 0;
  if (status == SQLITE_FULL || error == ENOSPC || error == EDQUOT)
    throw DiskFull(opening + "the disk is full", Code::disk_full);
  throw MachineError(opening + printable(sqlite3_errmsg(handle_.get())) +
                     (error != 0 ? " (" + std::generic_category().message(error) + ")" : "") +
                     (status == SQLITE_CORRUPT ? hints_.if_damaged : ""));
}

}  // namespace hashgrove
