// Noticing a database that has gone back, through a restore or a failover to a standby that lagged.
//
// The database counts its changes. Each time that PostgreSQL starts or a standby takes over, the first server
// to see it begins a new *epoch*, and notes the count there. Each server keeps the epoch and the count that
// it last saw in its own folder, as its *mark*. The database has gone back if it lacks the mark's epoch, or
// if that epoch ended with a lower count. The server then writes its doubt into the database, for all to
// obey.
//
// After a failover, only the server that sent a key may know that the key is gone. So nothing changes until
// every server that was running has compared its mark. A restart cannot be told from files that were put
// back, so it waits for any one server that has a mark. A restored dump is in doubt whatever the marks say.
#pragma once

#include <atomic>
#include <mutex>

#include "host/base/files.hpp"
#include "server/jobs/job_store.hpp"
#include "server/postgres/connection.hpp"

namespace hashgrove::server {

/// Thread-safe.
class History {
 public:
  static constexpr const char* mark_file = "database.mark";

  /// Without a folder the mark is kept in memory, as by a command that is no server.
  History(const std::optional<Path>& folder, std::size_t format);

  /// It lasts as long as the folder.
  [[nodiscard]] std::string server_id() const;
  /// For a folder that is a clone of another server's.
  void take_new_id();
  /// Whether the last examine() found another database than the mark's.
  [[nodiscard]] bool belongs_elsewhere() const { return belongs_elsewhere_; }

  /// Runs `script`, and then returns whether the database is trusted and is as the mark last saw it. Only if
  /// the script leaves no transaction open may the mark be raised to what it sees.
  enum class Raising : std::uint8_t { none, lazily, durably };
  bool holds_after(Connection& connection, const std::string& script, Raising raising);

  /// For when that is false: finds out why, and tells the other servers. The result has no `other_workers`.
  StoreCondition examine(Connection& connection);

  /// Trusts the database as it is. Unless the servers are to `forget_marks`, one can still prove a loss.
  static void start_anew(Connection& connection, bool forget_marks);

 private:
  struct Mark {
    std::string database_id;  // empty if the server has seen none
    std::int64_t epoch = 0;
    std::uint64_t changes = 0;
  };

  [[nodiscard]] Mark mark() const;
  [[nodiscard]] std::string line_of(const Mark& mark) const;
  void raise_to(const Mark& seen, Raising raising);
  [[nodiscard]] static std::optional<std::string> loss_since(const Mark& mark, Connection& connection);

  std::size_t format_;
  std::atomic<bool> belongs_elsewhere_ = false;
  Path path_;
  std::optional<Descriptor> file_;
  mutable std::mutex mutex_;
  std::string server_id_;
  Mark mark_;
  bool is_durable_ = true;
};

}  // namespace hashgrove::server
