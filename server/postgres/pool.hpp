// The few connections that a server's calls and its worker share.
#pragma once

#include <condition_variable>
#include <mutex>

#include "server/postgres/connection.hpp"

namespace hashgrove::server {

/// Thread-safe.
class Pool {
 public:
  explicit Pool(DatabaseUrl url) : url_(std::move(url)) {}

  /// A connection, until it is destroyed. A transaction that is still open is then rolled back.
  using Loan = std::unique_ptr<Connection, std::function<void(Connection*)>>;
  Loan borrow();

  /// While there is a cause, every use fails at once with it, even one that is waiting for an answer.
  void set_outage(const std::string& cause);

 private:
  void take_back(std::unique_ptr<Connection> connection);

  const DatabaseUrl url_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<Connection>> idle_;
  unsigned lent_ = 0;
  std::string outage_;
};

}  // namespace hashgrove::server
