// One connection to PostgreSQL, by libpq. It keeps no state between transactions, so it works through a
// pooler.
#pragma once

#include <chrono>
#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "server/postgres/url.hpp"

struct pg_conn;
struct pg_result;

namespace hashgrove::server {

/// One row of a result, which must outlive it.
class Row {
 public:
  Row(const pg_result* result, int number) : result_(result), number_(number) {}

  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::string text(int column) const;
  /// NULL counts as 0.
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::uint64_t count(int column) const { return static_cast<std::uint64_t>(integer(column)); }
  [[nodiscard]] bool flag(int column) const { return text(column) == "t"; }

 private:
  const pg_result* result_;
  int number_;
};

class Result {
 public:
  explicit Result(pg_result* result = nullptr);

  [[nodiscard]] bool empty() const { return rows_.empty(); }
  [[nodiscard]] auto begin() const { return rows_.begin(); }
  [[nodiscard]] auto end() const { return rows_.end(); }
  /// A MachineError if there is none.
  [[nodiscard]] const Row& first() const;

 private:
  std::shared_ptr<pg_result> result_;
  std::vector<Row> rows_;
};

/// The value of a $N. It is never part of the statement's text.
struct Parameter {
  Parameter(std::string text) : value(std::move(text)) {}
  Parameter(const char* text) : value(text) {}
  Parameter(std::integral auto number) : value(std::to_string(number)) {}
  template <class T>
  Parameter(const std::optional<T>& given) : value(given ? Parameter(*given).value : std::nullopt) {}
  /// For a bytea[].
  static Parameter byte_strings(std::span<const std::string> items);

  std::optional<std::string> value;
  bool is_binary = false;
};

/// Not thread-safe. Errors are MachineErrors, or DiskFull.
class Connection {
 public:
  Connection(const DatabaseUrl& url, std::chrono::seconds patience);

  /// A statement that waits is given up as soon as this holds, as it is when the patience has run out.
  void give_up_if(std::function<bool()> condition) { should_give_up_ = std::move(condition); }

  Result query(const std::string& sql, const std::vector<Parameter>& parameters = {});
  /// Its columns must be bytea or text.
  Result query_bytes(const std::string& sql, const std::vector<Parameter>& parameters);
  /// Several statements in one round trip. Returns the rows of the last one that has any.
  Result script(const std::string& sql);

  /// Whether it is open, as far as can be seen without asking, and in no transaction.
  [[nodiscard]] bool is_idle();
  /// Leaves any transaction, if it can.
  void roll_back() noexcept;

  /// Closes it, and throws an error with that cause.
  [[noreturn]] void close_after(const std::string& cause);

  /// The payloads of the notifications that come within that time.
  std::vector<std::string> notifications(std::chrono::milliseconds time);

 private:
  Result send(const std::string& sql, const std::vector<Parameter>& parameters, bool wants_bytes);
  Result receive(bool was_sent);
  void await_socket(short events, std::chrono::steady_clock::time_point deadline);

  std::string name_;
  std::chrono::seconds patience_;
  std::function<bool()> should_give_up_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
};

}  // namespace hashgrove::server
