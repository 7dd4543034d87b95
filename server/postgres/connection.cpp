#include "server/postgres/connection.hpp"

#include <arpa/inet.h>
#include <libpq-fe.h>
#include <poll.h>

#include <charconv>
#include <sstream>

#include "host/base/database.hpp"
#include "host/base/text.hpp"

namespace hashgrove::server {
namespace {

std::string in_one_line(const char* message) {
  std::vector<std::string> words;
  std::istringstream stream(message != nullptr ? message : "");
  for (std::string word; stream >> word;) words.push_back(word);
  return printable(joined(words, " "));
}

}  // namespace

bool Row::is_null(int column) const { return PQgetisnull(result_, number_, column) != 0; }

std::string Row::text(int column) const {
  return {PQgetvalue(result_, number_, column),
          static_cast<std::size_t>(PQgetlength(result_, number_, column))};
}

std::int64_t Row::integer(int column) const {
  const char* digits = PQgetvalue(result_, number_, column);
  std::int64_t number = 0;
  std::from_chars(digits, digits + PQgetlength(result_, number_, column), number);
  return number;
}

Result::Result(pg_result* result) : result_(result, PQclear) {
  for (int number = 0; number < PQntuples(result); ++number) rows_.emplace_back(result, number);
}

const Row& Result::first() const {
  if (empty()) throw MachineError("the database lacks a row that it must have");
  return rows_.front();
}

// The binary form of an array: its dimensions, whether it has nulls, its type, its size and its first index.
Parameter Parameter::byte_strings(std::span<const std::string> items) {
  constexpr std::size_t type_of_bytea = 17;
  std::string bytes;
  const auto add = [&](std::size_t number) {
    const std::uint32_t word = htonl(static_cast<std::uint32_t>(number));
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
  };
  for (const std::size_t number : std::initializer_list<std::size_t>{1, 0, type_of_bytea, items.size(), 1})
    add(number);
  for (const std::string& item : items) {
    add(item.size());
    bytes += item;
  }
  Parameter array(std::move(bytes));
  array.is_binary = true;
  return array;
}

Connection::Connection(const DatabaseUrl& url, std::chrono::seconds patience)
    : name_(url.name()), patience_(patience), handle_(nullptr, PQfinish) {
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : url.settings()) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);
  handle_.reset(PQconnectdbParams(keywords.data(), values.data(), /*expand_dbname=*/0));
  if (PQstatus(handle_.get()) != CONNECTION_OK || PQsetnonblocking(handle_.get(), 1) != 0)
    close_after(in_one_line(PQerrorMessage(handle_.get())));
  // libpq would print them into the log, which is JSON.
  PQsetNoticeProcessor(handle_.get(), [](void* /*context*/, const char* /*message*/) {}, nullptr);
}

void Connection::close_after(const std::string& cause) {
  handle_.reset();
  throw MachineError("cannot use the database " + name_ + ": " + cause);
}

Result Connection::query(const std::string& sql, const std::vector<Parameter>& parameters) {
  return send(sql, parameters, /*wants_bytes=*/false);
}

Result Connection::query_bytes(const std::string& sql, const std::vector<Parameter>& parameters) {
  return send(sql, parameters, /*wants_bytes=*/true);
}

Result Connection::script(const std::string& sql) {
  return receive(PQsendQuery(handle_.get(), sql.c_str()) == 1);
}

Result Connection::send(const std::string& sql, const std::vector<Parameter>& parameters, bool wants_bytes) {
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;
  for (const auto& [value, is_binary] : parameters) {
    // libpq would cut the text short there.
    if (value && !is_binary && value->find('\0') != std::string::npos)
      throw std::invalid_argument("a text holds a NUL");
    values.push_back(value ? value->c_str() : nullptr);
    lengths.push_back(value ? static_cast<int>(value->size()) : 0);
    formats.push_back(is_binary ? 1 : 0);
  }
  return receive(PQsendQueryParams(handle_.get(), sql.c_str(), static_cast<int>(values.size()), nullptr,
                                   values.data(), lengths.data(), formats.data(), wants_bytes ? 1 : 0) == 1);
}

Result Connection::receive(bool was_sent) {
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  int unsent = was_sent ? PQflush(handle_.get()) : -1;
  for (; unsent == 1; unsent = PQflush(handle_.get())) await_socket(POLLIN | POLLOUT, deadline);
  if (unsent != 0) close_after(in_one_line(PQerrorMessage(handle_.get())));

  Result rows;
  std::optional<std::string> failure;
  bool disk_is_full = false;
  while (true) {
    while (PQisBusy(handle_.get()) != 0) await_socket(POLLIN, deadline);
    PGresult* next = PQgetResult(handle_.get());
    if (next == nullptr) break;
    const Result owner(next);
    if (PQresultStatus(next) == PGRES_TUPLES_OK) {
      rows = owner;
    } else if (PQresultStatus(next) != PGRES_COMMAND_OK && !failure) {
      // Without its details, which may quote a row.
      const char* message = PQresultErrorField(next, PG_DIAG_MESSAGE_PRIMARY);
      failure = in_one_line(message != nullptr ? message : PQresultErrorMessage(next));
      disk_is_full = in_one_line(PQresultErrorField(next, PG_DIAG_SQLSTATE)) == "53100";
    }
  }
  if (!failure) return rows;
  const std::string message = "cannot use the database " + name_ + ": " + *failure;
  if (disk_is_full) throw DiskFull(message, Code::disk_full);
  throw MachineError(message);
}

// A statement is never cancelled, since a commit that waits for a standby would then be reported as done.
void Connection::await_socket(short events, std::chrono::steady_clock::time_point deadline) {
  constexpr int milliseconds_between_looks = 100;
  pollfd socket{PQsocket(handle_.get()), events, 0};
  const bool is_silent = poll(&socket, 1, milliseconds_between_looks) <= 0;
  if (PQconsumeInput(handle_.get()) != 1) close_after(in_one_line(PQerrorMessage(handle_.get())));
  if (is_silent && (std::chrono::steady_clock::now() > deadline || (should_give_up_ && should_give_up_())))
    close_after("it does not answer");
}

bool Connection::is_idle() {
  // A session that was ended has left its last words, and then the end of the stream.
  pollfd socket{PQsocket(handle_.get()), POLLIN, 0};
  return PQtransactionStatus(handle_.get()) == PQTRANS_IDLE && poll(&socket, 1, 0) == 0;
}

void Connection::roll_back() noexcept {
  try {
    if (handle_ && PQtransactionStatus(handle_.get()) != PQTRANS_IDLE) script("ROLLBACK");
  } catch (const std::exception&) {
    handle_.reset();
  }
}

std::vector<std::string> Connection::notifications(std::chrono::milliseconds time) {
  pollfd socket{PQsocket(handle_.get()), POLLIN, 0};
  poll(&socket, 1, static_cast<int>(time.count()));
  if (PQconsumeInput(handle_.get()) != 1) close_after(in_one_line(PQerrorMessage(handle_.get())));
  std::vector<std::string> payloads;
  while (const std::unique_ptr<PGnotify, void (*)(void*)> notice{PQnotifies(handle_.get()), PQfreemem})
    payloads.emplace_back(notice->extra);
  return payloads;
}

}  // namespace hashgrove::server
