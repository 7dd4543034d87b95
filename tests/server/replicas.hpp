// Real servers that share a PostgreSQL database, each through a relay of its own. Their leases last a second.
#pragma once

#include "tests/server/service.hpp"

namespace hashgrove::testing {

struct Replica {
  std::string folder;
  Words options;
  std::unique_ptr<Relay> relay;
  std::unique_ptr<Child> process{};
  std::string address = "127.0.0.1:0";
  std::string metrics{};
  std::string health{};
};

class Replicas : public Service {
 protected:
  Replicas() { configure("lease = 1"); }

  Replica& add(const Words& options = {});
  /// On the same port as last time. False if it exits instead.
  bool try_to_start(Replica& replica) const;

  [[nodiscard]] Caller at(const Replica& replica, const std::string& tenant = "alice") const {
    return {connect_to(replica.address), "Bearer token-of-" + tenant};
  }
  /// The options with which the command line calls as alice, through any of them.
  [[nodiscard]] Words through_all(const Words& arguments) const;
  static double keys_made_by(const Replica& replica) {
    return std::max(metric_at(replica.metrics, "keys_total"), 0.0);
  }

  Postgres database;
  std::string program_of_next = paths::program;
  std::deque<Replica> replicas;
};

}  // namespace hashgrove::testing
