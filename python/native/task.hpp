// One operation, on a thread of its own.
//
// That thread has the stack that the library needs, whichever Python thread called. OpenMP's threads end with
// it, so the process can fork afterwards.
#pragma once

#include <thread>

#include "python/native/channel.hpp"

namespace hashgrove::python {

/// It runs without the GIL, and so holds nothing of Python's.
using Work = std::function<Deferred(Channel&)>;

class Task {
 public:
  Task(Work work, std::set<std::string> heard);
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task();

  void start();
  /// Whether its thread is gone. It does not wait for the operation.
  bool try_to_join();
  /// Once it is joined: returns or throws what the operation did.
  [[nodiscard]] nb::object result() const;
  [[nodiscard]] Channel& channel() const { return shared_->channel; }

  /// Call it as Python exits. If an operation still runs, no destructor then takes its tables away.
  static void prepare_for_exit();

 private:
  struct Shared {
    explicit Shared(std::set<std::string> heard) : channel(std::move(heard)) {}

    Channel channel;
    Deferred result;
    std::exception_ptr error;
  };

  Work work_;
  std::shared_ptr<Shared> shared_;
  std::unique_ptr<std::thread> thread_;
};

}  // namespace hashgrove::python
