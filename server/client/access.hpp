#pragma once

#include <optional>
#include <string>

namespace hashgrove::server {

/// Where a server is, and the files with which the two sides know each other.
struct ServerAccess {
  std::string address;
  std::optional<std::string> ca{};  // by default the system's authorities
  std::optional<std::string> token_file{};
  std::optional<std::string> certificate{};
  std::optional<std::string> private_key{};
  bool insecure = false;  // only for a loopback address
};

}  // namespace hashgrove::server
