// The whole service, as `hashgrove serve` runs it.
#pragma once

#include "hashgrove/common.hpp"
#include "server/config/address.hpp"

namespace hashgrove::server {

struct ServerOptions {
  Path data;
  Path config_file;
  bool config_is_named = false;  // Only the default file may be absent.
  /// These four take the place of the configuration's.
  std::optional<Address> listen{};
  std::optional<Address> metrics{};
  std::optional<Address> health{};
  std::optional<std::string> database{};
  /// With PostgreSQL, a server may do only one of these.
  bool takes_calls = true;
  bool makes_keys = true;
  bool insecure = false;
  std::string backend = "auto";
  unsigned threads = 0;
};

struct Endpoints {
  std::optional<Address> grpc;
  std::optional<Address> metrics;
  std::optional<Address> health;
};

/// Throws what serve() would for the options, the configuration and the files that it names. It writes
/// nothing, and connects to nothing.
void check_config(const ServerOptions& options);

/// Serves until `should_stop`, which is asked several times a second, and then drains. `started` hears
/// when calls are being taken.
void serve(const ServerOptions& options, const std::function<void(const Endpoints&)>& started,
           const std::function<bool()>& should_stop);

}  // namespace hashgrove::server
