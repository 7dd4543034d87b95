// A rank's own key making, on threads apart from the one that talks to the other ranks.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "cli/console.hpp"
#include "cli/mpi/messages.hpp"

namespace hashgrove::cli {

class Worker {
 public:
  /// It starts at once.
  Worker(Setup setup, BackendChoice backend);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Stops it, if no reply has ended it.
  ~Worker();

  /// Waits until it needs an answer, but no longer than `patience`. Each report takes one accept().
  Report next_report(std::chrono::milliseconds patience);
  void accept(const Reply& reply);

 private:
  void work(Setup setup, BackendChoice backend);
  void make_keys(Setup setup, BackendChoice backend);
  /// Blocks until there is an answer.
  Reply ask(RankState state, unsigned set_number = 0, std::uint64_t keys = 0);
  bool should_stop();

  std::mutex mutex_;  // guards all but the last two
  std::condition_variable changed_;
  Report report_;
  bool question_sent_ = false;
  std::optional<Reply> answer_;
  bool told_to_stop_ = false;
  bool ended_ = false;

  Console console_;
  std::jthread thread_;
};

}  // namespace hashgrove::cli
