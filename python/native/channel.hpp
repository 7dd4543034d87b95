// What passes between an operation's threads and the Python thread that called it.
//
// The library's threads never touch Python. They leave plain values here, and ring a file descriptor. Python
// waits on that in its own way, so it releases the GIL, handles signals, and can exit at any moment.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>

#include "python/native/arguments.hpp"

namespace hashgrove::python {

/// A value that becomes Python's when it is called, with the GIL.
using Deferred = std::function<nb::object()>;

template <class Value>
Deferred deferred(Value value) {
  return [held = std::move(value)] { return to_python(held); };
}

class Channel {
 public:
  /// `heard` has the kinds of events that Python listens to.
  explicit Channel(std::set<std::string> heard);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // For the operation.

  [[nodiscard]] Events events();
  /// It waits while Python has many events yet to take.
  void tell(const char* kind, Deferred payload);
  /// It waits for Python's answer, and throws if Python has abandoned the operation.
  template <class Answer>
  Answer ask(const char* kind, Deferred payload) {
    const auto answer = std::make_shared<Answer>();
    await_answer(kind, std::move(payload),
                 [answer, name = std::string("the result of ") + kind](nb::handle given) {
                   *answer = from_python<Answer>(given, name);
                 });
    return std::move(*answer);
  }
  void end_if_abandoned() const;
  void announce_end();

  // For Python.

  /// It becomes readable when there is a question, there are many events, or the operation has ended.
  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// Once the operation's thread is gone. A traceback may keep a channel for long.
  void close_descriptor();
  /// Whether the operation has ended, and the pairs of a kind and a payload that have come.
  nb::tuple take();
  void answer(nb::handle given);
  void stop() { should_stop_ = true; }
  /// Stops it, and drops its events from now on.
  void abandon();
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] bool is_waiting_to_tell() const { return is_waiting_to_tell_; }

 private:
  struct Event {
    const char* kind;
    Deferred payload;
  };

  void await_answer(const char* kind, Deferred payload, std::function<void(nb::handle)> take_answer);
  void add_progress(const Progress& progress);
  void ring() const;

  const std::set<std::string> heard_;
  int descriptor_;
  std::mutex one_question_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Event> waiting_;
  std::vector<Progress> progress_;  // the latest of each stage
  std::chrono::steady_clock::time_point progress_due_;
  std::function<void(nb::handle)> take_answer_;  // while a question is open
  std::atomic<bool> should_stop_ = false;
  std::atomic<bool> is_abandoned_ = false;
  std::atomic<bool> has_ended_ = false;
  std::atomic<bool> is_waiting_to_tell_ = false;
};

}  // namespace hashgrove::python
