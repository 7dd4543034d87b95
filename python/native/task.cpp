#include "python/native/task.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "python/native/no_dumps.hpp"

namespace hashgrove::python {
namespace {

std::atomic<unsigned> unjoined_threads = 0;

/// Threads that start meanwhile inherit the mask. Python's handlers would make their system calls fail.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

Task::Task(Work work, std::set<std::string> heard)
    : work_(std::move(work)), shared_(std::make_shared<Shared>(std::move(heard))) {}

// Only an exiting Python or a forked child drops a task that runs. The child has no thread to detach.
Task::~Task() { std::ignore = thread_.release(); }

void Task::start() {
  const SignalsBlocked blocked;
  thread_ = std::make_unique<std::thread>([shared = shared_, work = std::exchange(work_, nullptr)]() mutable {
    try {
      const NoDumps no_dumps;
      shared->channel.end_if_abandoned();
      shared->result = std::exchange(work, nullptr)(shared->channel);
    } catch (...) {
      shared->error = std::current_exception();
    }
    shared->channel.announce_end();
  });
  ++unjoined_threads;
}

bool Task::try_to_join() {
  if (thread_ && channel().has_ended()) {
    std::exchange(thread_, nullptr)->join();
    --unjoined_threads;
    channel().close_descriptor();
  }
  return !thread_;
}

nb::object Task::result() const {
  channel().end_if_abandoned();
  if (shared_->error) std::rethrow_exception(shared_->error);
  return shared_->result();
}

void Task::prepare_for_exit() {
  // The last to be registered runs first.
  const auto exit_at_once = [](int status, void* /*nothing*/) {
    std::ignore = std::fflush(nullptr);
    _exit(status);
  };
  if (unjoined_threads > 0) on_exit(exit_at_once, nullptr);
}

}  // namespace hashgrove::python
