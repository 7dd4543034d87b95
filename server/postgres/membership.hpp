// One server's place among those that share a database: its heartbeat, what it knows of the database's
// condition, and the transactions that go only to a database which can be trusted.
#pragma once

#include <atomic>
#include <thread>

#include "server/postgres/history.hpp"
#include "server/postgres/layout.hpp"
#include "server/postgres/pool.hpp"

namespace hashgrove::server {

struct MemberOptions {
  /// The server's data folder, for its mark. A command that is no server has none, and is not listed.
  std::optional<Path> folder{};
  std::string name{};     // for people
  std::string backend{};  // empty unless it has a device
  bool makes_keys = false;
  bool takes_calls = false;
  /// After so long without a heartbeat it counts as gone.
  std::chrono::milliseconds term = std::chrono::seconds(15);
  bool may_create = true;
  std::vector<LayoutStep> layout = layout_steps();
};

/// Thread-safe.
class Membership {
 public:
  /// Throws if the database cannot be reached, or lay_out() refuses it.
  Membership(DatabaseUrl url, MemberOptions options);
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  ~Membership();

  [[nodiscard]] std::size_t format() const { return options_.layout.size(); }
  /// It names this server's device in the jobs that it makes keys of.
  [[nodiscard]] const std::string& maker() const { return maker_; }
  [[nodiscard]] std::string server_id() const { return history_.server_id(); }
  [[nodiscard]] StoreCondition condition() const;
  [[nodiscard]] Time now() const;
  [[nodiscard]] std::map<std::string, Usage> recent_usage() const;
  /// After an outage every lease has run out, and their holders first get the time to renew them.
  [[nodiscard]] bool may_take_over() const;
  void stop_making_keys() { makes_keys_ = false; }

  /// For what needs no trust in the database.
  Pool::Loan borrow() { return pool_.borrow(); }

  /// A connection in a transaction, or a MachineError if the database takes no changes. PostgreSQL ends the
  /// transaction if this server stalls between two statements, but not within one. So only the first may be
  /// large.
  Pool::Loan begin();
  /// What a caller is about to hear of must be in the mark durably.
  void commit(Connection& connection, History::Raising raising);
  /// For a read that a caller is about to hear of.
  void witness(Connection& connection);

  /// See JobStore.
  void recover(const std::function<void()>& repairs);

 private:
  using Clock = std::chrono::steady_clock;

  void examine(Connection& connection);
  void keep_beating(const std::stop_token& stop);
  void beat();
  void renew_listing(Connection& connection, bool is_trusted);

  const DatabaseUrl url_;
  const MemberOptions options_;
  History history_;
  const std::string maker_ = history_.server_id() + "/" + options_.backend;
  const std::string process_;
  bool is_listed_ = false;
  Pool pool_;
  std::optional<Connection> heartbeat_connection_;
  std::atomic<bool> makes_keys_;
  std::atomic<bool> is_being_repaired_ = false;

  mutable std::mutex mutex_;  // guards the next five
  StoreCondition condition_;
  std::string start_of_primary_;  // the one that the heartbeat reaches
  std::map<std::string, Usage> usage_;
  Clock::duration clock_ahead_{};  // the database's, of the steady one
  std::optional<Clock::time_point> steady_since_;

  std::jthread heartbeat_;
};

}  // namespace hashgrove::server
