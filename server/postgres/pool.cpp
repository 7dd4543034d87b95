#include "server/postgres/pool.hpp"

#include "hashgrove/errors.hpp"

namespace hashgrove::server {

Pool::Loan Pool::borrow() {
  constexpr unsigned most_connections = 8;
  constexpr std::chrono::seconds patience{60};
  std::unique_ptr<Connection> connection;
  {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return lent_ < most_connections || !outage_.empty(); });
    if (!outage_.empty()) throw MachineError(outage_);
    ++lent_;
    for (; !idle_.empty() && !connection; idle_.pop_back()) {
      if (idle_.back()->is_idle()) connection = std::move(idle_.back());
    }
  }
  try {
    if (!connection) connection = std::make_unique<Connection>(url_, patience);
  } catch (...) {
    take_back(nullptr);
    throw;
  }
  connection->give_up_if([this] {
    const std::scoped_lock lock(mutex_);
    return !outage_.empty();
  });
  return {connection.release(), [this](Connection* used) { take_back(std::unique_ptr<Connection>(used)); }};
}

void Pool::take_back(std::unique_ptr<Connection> connection) {
  if (connection) connection->roll_back();
  const std::scoped_lock lock(mutex_);
  if (connection && outage_.empty()) idle_.push_back(std::move(connection));
  --lent_;
  changed_.notify_one();
}

void Pool::set_outage(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  outage_ = cause;
  if (cause.empty()) return;
  // They may lead to a machine that will never answer.
  idle_.clear();
  changed_.notify_all();
}

}  // namespace hashgrove::server
