// A real PostgreSQL server in a scratch folder, and a TCP relay that can be put before it.
#pragma once

#include <atomic>
#include <thread>

#include "host/base/files.hpp"
#include "server/postgres/connection.hpp"
#include "tests/support/system.hpp"

namespace hashgrove::testing {

/// A socket that listens on a free port of the loopback address.
struct Listener {
  Listener();

  Descriptor socket;
  std::uint16_t port = 0;
};

class Postgres {
 public:
  /// A new cluster, or a standby of `primary`. It has started when this returns.
  explicit Postgres(const Postgres* primary = nullptr);
  Postgres(const Postgres&) = delete;
  Postgres& operator=(const Postgres&) = delete;
  ~Postgres();

  void start();
  /// As in a crash, without a checkpoint.
  void crash();
  void promote() const;

  [[nodiscard]] std::uint16_t port() const { return port_; }
  [[nodiscard]] Path data() const { return scratch_ / "data"; }
  [[nodiscard]] std::string url() const { return url_of({port_}); }
  /// With several ports, libpq takes the first that has a primary.
  static std::string url_of(const std::vector<std::uint16_t>& ports);

  /// Returns the first value of the last result, if there is one.
  std::string sql(const std::string& script) const;  // NOLINT(modernize-use-nodiscard)
  /// Runs one of PostgreSQL's client programs against it, which must succeed.
  void run_client(const std::string& program, const Words& arguments) const;

 private:
  Scratch scratch_;
  std::uint16_t port_ = Listener().port;
  std::string primary_port_;
  std::unique_ptr<Child> server_;
};

/// Passes connections on to a port of the loopback address.
class Relay {
 public:
  explicit Relay(std::uint16_t target);

  [[nodiscard]] std::uint16_t port() const { return listener_.port; }
  /// Closes the connections that are open, and loses what was on its way.
  void cut() { is_to_cut_ = true; }
  /// Passes nothing on meanwhile, as in a network that has split.
  void freeze(bool frozen) { is_frozen_ = frozen; }

 private:
  void run(const std::stop_token& stop);

  std::uint16_t target_;
  Listener listener_;
  std::atomic<bool> is_to_cut_ = false;
  std::atomic<bool> is_frozen_ = false;
  std::jthread thread_;
};

}  // namespace hashgrove::testing
