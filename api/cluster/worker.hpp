// A rank's own key making, on threads apart from the one that talks to the other ranks.
#pragma once

#include <chrono>
#include <condition_variable>
#include <thread>

#include "api/cluster/messages.hpp"
#include "host/engine/backends.hpp"

namespace hashgrove::api {

class Worker {
 public:
  /// It starts at once. `signalled` says whether this rank's own caller wants the run to stop.
  Worker(Setup setup, BackendOptions backend, unsigned ranks, std::function<bool()> signalled);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Stops it, if no reply has ended it.
  ~Worker();

  /// Waits until it needs an answer, but no longer than `patience`. Each report takes one accept().
  RankReport next_report(std::chrono::milliseconds patience);
  void accept(const Reply& reply);

 private:
  void work(Setup setup, BackendOptions backend);
  void make_dealt_parts(Setup setup, BackendOptions backend);
  /// Blocks until there is an answer.
  Reply ask(RankState state, unsigned set_number = 0, std::uint64_t keys = 0);
  bool should_stop();
  /// Has rank 0 sign it. Several threads may wait here.
  Bytes have_signed(const std::string& content);

  unsigned ranks_;
  std::function<bool()> signalled_;
  std::mutex mutex_;  // guards all below but the thread
  std::condition_variable changed_;
  RankReport report_;
  bool question_sent_ = false;
  std::optional<Reply> answer_;
  std::uint64_t sent_to_sign_ = 0;  // Their answers come in the same order.
  std::uint64_t answered_ = 0;
  std::map<std::uint64_t, Bytes> signed_;
  bool told_to_stop_ = false;
  bool ended_ = false;

  std::jthread thread_;
};

}  // namespace hashgrove::api
