// Repeating a call while its server is away.
#pragma once

#include "hashgrove/events.hpp"
#include "server/client/client.hpp"

namespace hashgrove::server {

/// The client and the events must outlive it.
class Retrying {
 public:
  /// A server that has answered may then be away or out of order for `patience`, before its error is passed
  /// on.
  Retrying(const Client& client, std::chrono::seconds patience, const Events& events)
      : client_(client), patience_(patience), events_(events) {}

  void operator()(const std::function<void()>& call);
  /// For a stream that makes progress.
  void note_answer() {
    server_has_answered_ = true;
    away_since_.reset();
  }

 private:
  const Client& client_;
  std::chrono::seconds patience_;
  const Events& events_;
  bool server_has_answered_ = false;
  std::optional<std::chrono::steady_clock::time_point> away_since_;
};

}  // namespace hashgrove::server
