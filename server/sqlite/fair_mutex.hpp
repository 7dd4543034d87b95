#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

namespace hashgrove::server {

/// Granted in the order of asking, so that a thread that locks in a loop cannot starve the others.
class FairMutex {
 public:
  void lock() {
    std::unique_lock guard(mutex_);
    std::condition_variable turn;
    line_.push_back(&turn);
    turn.wait(guard, [&] { return line_.front() == &turn; });
    line_.front() = nullptr;
  }

  void unlock() {
    const std::scoped_lock guard(mutex_);
    line_.pop_front();
    if (!line_.empty()) line_.front()->notify_one();
  }

 private:
  std::mutex mutex_;
  std::deque<std::condition_variable*> line_;  // the holder, and then those who wait
};

}  // namespace hashgrove::server
