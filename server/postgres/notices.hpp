// Word from other servers that a job has changed, by LISTEN and NOTIFY. It only makes things prompt: a notice
// can be lost, and none comes through a transaction pooler, so whoever waits also looks once a second.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "server/postgres/connection.hpp"

namespace hashgrove::server {

/// Thread-safe.
class Notices {
 public:
  explicit Notices(DatabaseUrl url);

  /// Job 0 stands for new offers. Call it after the commit: PostgreSQL commits transactions that notify one
  /// at a time.
  void send(Connection& connection, std::int64_t job);

  void announce_offers_to(std::function<void()> hear);

  /// Hears of a job from now until it is destroyed.
  class Watch {
   public:
    Watch(Notices& notices, std::int64_t job);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    /// Whether a notice has come since the last call, or comes within that time.
    bool hears_within(std::chrono::milliseconds time);

   private:
    friend class Notices;
    Notices& notices_;
    std::multimap<std::int64_t, Watch*>::iterator entry_;
    std::condition_variable woken_;
    bool has_heard_ = false;
  };

 private:
  void listen(const std::stop_token& stop);
  void pass_on(std::int64_t job);

  const DatabaseUrl url_;
  const std::string sender_;
  std::mutex mutex_;
  std::multimap<std::int64_t, Watch*> watches_;
  std::function<void()> announce_offers_;
  std::jthread listener_;
};

}  // namespace hashgrove::server
