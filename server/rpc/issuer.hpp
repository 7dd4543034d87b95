// Bearer tokens from an OIDC provider: JWTs, verified by jwt-cpp against the provider's key set.
#pragma once

#include <atomic>
#include <mutex>

#include "server/config/config.hpp"

namespace hashgrove::server {

struct VerifiedToken {
  std::string subject;
  /// Each claim with each text that it is or lists. A claim within an object is named as in
  /// `realm_access.roles`.
  std::set<std::pair<std::string, std::string>> claims;
  std::chrono::sys_seconds expiry;
};

/// Thread-safe. It keeps the key set of the settings that it was last given.
class Issuer {
 public:
  static bool looks_like_a_jwt(std::string_view token);

  /// Throws a Refusal, which never quotes the token. A key that is unknown has the set fetched again, at most
  /// once a second.
  VerifiedToken verify(const std::string& token, const OidcSettings& settings);

  /// Fetches the key set if that is due, so that a key which the provider has withdrawn stops working. If
  /// that fails it throws, and the last set serves for up to a day.
  void refresh(const OidcSettings& settings);
  [[nodiscard]] bool last_fetch_worked() const { return last_fetch_worked_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct KeySet;

  std::shared_ptr<const KeySet> keys_for(const OidcSettings& settings) const;
  void fetch(const OidcSettings& settings);

  mutable std::mutex mutex_;
  std::shared_ptr<const KeySet> keys_;
  std::timed_mutex fetching_;
  Clock::time_point last_attempt_{};  // guarded by fetching_
  std::atomic<bool> last_fetch_worked_ = true;
};

}  // namespace hashgrove::server
