#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace hashgrove::server {

/// A call that did not end with OK. The message names the server.
struct CallError : std::runtime_error {
  enum class Kind : std::uint8_t {
    refused,  // the request or the credentials are at fault
    passing,  // the same call may succeed later
    failed,   // the server is at fault
  };

  CallError(const std::string& message, Kind of_kind, std::string stated_reason)
      : std::runtime_error(message), kind(of_kind), reason(std::move(stated_reason)) {}

  Kind kind;
  std::string reason;  // empty if the status came from gRPC or a proxy, and not from the server
};

/// The caller's `should_stop` ended a call.
struct Interrupted : std::exception {};

}  // namespace hashgrove::server
