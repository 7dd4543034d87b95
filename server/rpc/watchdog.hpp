// Cancels calls whose client has stopped sending or reading, since each holds a thread.
#pragma once

#include <grpcpp/server_context.h>

#include <chrono>
#include <map>
#include <mutex>

namespace hashgrove::server {

/// Thread-safe.
class Watchdog {
 public:
  /// Marks a call as waiting for its client, for as long as it lives.
  class Waiting {
   public:
    Waiting(Watchdog& watchdog, grpc::ServerContext& call) : watchdog_(watchdog), call_(&call) {
      const std::scoped_lock lock(watchdog_.mutex_);
      watchdog_.waiting_since_[call_] = std::chrono::steady_clock::now();
    }
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;
    ~Waiting() {
      const std::scoped_lock lock(watchdog_.mutex_);
      watchdog_.waiting_since_.erase(call_);
    }

   private:
    Watchdog& watchdog_;
    grpc::ServerContext* call_;
  };

  void cancel_those_waiting_longer_than(std::chrono::seconds patience) {
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    for (const auto& [call, since] : waiting_since_) {
      if (now - since > patience) call->TryCancel();
    }
  }

 private:
  std::mutex mutex_;
  std::map<grpc::ServerContext*, std::chrono::steady_clock::time_point> waiting_since_;
};

}  // namespace hashgrove::server
