// SQLite's handles and errors.
#pragma once

#include <concepts>

#include "host/base/files.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace hashgrove {

struct DiskFull : MachineError {
  using MachineError::MachineError;
};

struct Blob {
  std::string_view bytes;
};

/// What errors say about one kind of database.
struct DatabaseHints {
  std::string usual_user = "another hashgrove";  // who may have it locked
  Code damaged = Code::invalid_input;
  std::string if_damaged{};  // added to errors that say so
};

class Database;

/// The step to a format from the one before it. A list of them starts with format 1, whose step lays out an
/// empty file, so a new file takes every step. A step that has been released never changes.
struct Migration {
  std::vector<const char*> statements;
  void (*then)(const Database&) = nullptr;  // for what SQL cannot do
};

class Statement {
 public:
  Statement(const Database& database, const std::string& sql);

  /// Starts again, with these values for the question marks. They are copied.
  template <class... Values>
  Statement& with(const Values&... values) {
    restart();
    if constexpr (sizeof...(values) > 0) {
      int place = 0;
      (bind(++place, values), ...);
    }
    return *this;
  }

  /// Moves to the next row. False, with the statement's work done, if there is none.
  bool next();
  [[nodiscard]] int columns() const;
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::uint64_t count(int column) const { return static_cast<std::uint64_t>(integer(column)); }
  /// Of a text or a blob, or a number in decimal.
  [[nodiscard]] std::string text(int column) const;

 private:
  void restart();
  void bind(int place, std::integral auto value) { bind_integer(place, static_cast<std::int64_t>(value)); }
  void bind_integer(int place, std::int64_t value);
  void bind(int place, std::string_view text);
  void bind(int place, Blob blob);

  const Database* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

/// One connection. Not thread-safe. Errors name the file: InputErrors if it is busy, unwritable or no
/// database, and otherwise MachineErrors.
class Database {
 public:
  /// Creates the file, for its owner alone, if it is missing.
  explicit Database(Path path, DatabaseHints hints = {});

  [[nodiscard]] const Path& path() const { return path_; }

  template <class... Values>
  [[nodiscard]] Statement query(const std::string& sql, const Values&... values) const {
    Statement statement(*this, sql);
    statement.with(values...);
    return statement;
  }

  template <class... Values>
  void run(const std::string& sql, const Values&... values) const {
    for (Statement statement = query(sql, values...); statement.next();) {
    }
  }

  /// The first column of the first row, or 0 if there is none.
  template <class... Values>
  [[nodiscard]] std::int64_t integer(const std::string& sql, const Values&... values) const {
    Statement statement = query(sql, values...);
    return statement.next() ? statement.integer(0) : 0;
  }

  /// Commits what `changes` did, or none of it if anything throws. Within another, it is just a part of that
  /// one.
  void transaction(const std::function<void()>& changes) const;

  [[nodiscard]] bool is_in_transaction() const;

  /// Whether nothing has ever been stored in the file.
  [[nodiscard]] bool is_new() const;
  [[nodiscard]] std::int64_t format() const { return integer("PRAGMA user_version"); }
  /// Throws an InputError unless the file is marked as `kind`, such as "a hashgrove ledger", in a format up
  /// to `newest`.
  void require_format(std::int64_t application_id, std::uint32_t newest, const std::string& kind) const;
  /// Takes the steps that the file has not had, within the caller's transaction.
  void migrate(std::int64_t application_id, std::span<const Migration> steps) const;

  /// Copies the write-ahead log into the database. With `truncate`, its file is then emptied too.
  void checkpoint(bool truncate);
  /// The pages that the write-ahead log has gained since the last checkpoint.
  [[nodiscard]] int log_pages() const { return *log_pages_; }

 private:
  friend class Statement;
  void check(int status) const;

  Path path_;
  DatabaseHints hints_;
  std::unique_ptr<int> log_pages_ = std::make_unique<int>(0);  // SQLite keeps its address
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace hashgrove
