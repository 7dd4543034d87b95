#include "server/client/retrying.hpp"

#include <format>
#include <thread>
#include <utility>

#include "host/base/openssl.hpp"

namespace hashgrove::server {

// A server that has never answered is more likely a wrong address or authority than an outage.
void Retrying::operator()(const std::function<void()>& call) {
  using std::chrono::steady_clock;
  for (std::uint64_t pause_ms = 200;; pause_ms = std::min<std::uint64_t>(2 * pause_ms, 1000)) {
    try {
      call();
      note_answer();
      return;
    } catch (const CallError& error) {
      const bool worth_retrying =
          error.kind == CallError::Kind::passing &&
          (server_has_answered_ || error.reason == "TOO_MANY_CALLS" || error.reason == "STORAGE_FAILED");
      const steady_clock::time_point since = away_since_.value_or(steady_clock::now());
      if (!worth_retrying || steady_clock::now() - since >= patience_) throw;
      if (!std::exchange(away_since_, since))
        events_.warn(std::format("{}\nTrying again, for up to {} s.", error.what(), patience_.count()));
    }
    // At random, so that clients which lost the server together do not return together.
    std::this_thread::sleep_for(std::chrono::milliseconds(pause_ms + random_below(pause_ms)));
    if (client_.should_stop()) throw Interrupted();
  }
}

}  // namespace hashgrove::server
