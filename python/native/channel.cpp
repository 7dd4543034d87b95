#include "python/native/channel.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <utility>

namespace hashgrove::python {
namespace {

// Python is rung at the first, and takes events while the operation goes on to the second.
constexpr std::size_t many_events = 256;
constexpr std::size_t most_events = 4096;
constexpr std::chrono::milliseconds progress_interval(100);

}  // namespace

Channel::Channel(std::set<std::string> heard)
    : heard_(std::move(heard)), descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (descriptor_ < 0)
    throw MachineError("cannot start the operation: " + std::generic_category().message(errno));
}

Channel::~Channel() { close_descriptor(); }

void Channel::close_descriptor() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

Events Channel::events() {
  Events events;
  const auto pass_on = [this](const char* kind, auto& member) {
    if (heard_.contains(kind)) member = [this, kind](const auto& value) { tell(kind, deferred(value)); };
  };
  pass_on("on_note", events.on_note);
  pass_on("on_key", events.on_key);
  pass_on("on_finding", events.on_finding);
  pass_on("on_signature", events.on_signature);
  pass_on("on_comparison", events.on_comparison);
  if (heard_.contains("on_progress")) events.on_progress = std::bind_front(&Channel::add_progress, this);
  if (heard_.contains("ask_passphrase")) {
    events.ask_passphrase = [this](const PassphraseQuestion& question) {
      return ask<std::optional<Passphrase>>("ask_passphrase", deferred(question));
    };
  }
  events.should_stop = [this] { return should_stop_.load(); };
  return events;
}

void Channel::tell(const char* kind, Deferred payload) {
  std::unique_lock lock(mutex_);
  while (waiting_.size() >= most_events && !is_abandoned_) {
    is_waiting_to_tell_ = true;
    changed_.wait(lock);
  }
  if (is_abandoned_) return;
  waiting_.push_back({kind, std::move(payload)});
  if (waiting_.size() == many_events) ring();
}

void Channel::add_progress(const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  if (!progress_.empty() && progress_.back().stage == progress.stage) progress_.pop_back();
  progress_.push_back(progress);
}

void Channel::await_answer(const char* kind, Deferred payload, std::function<void(nb::handle)> take_answer) {
  const std::scoped_lock turn(one_question_);
  std::unique_lock lock(mutex_);
  take_answer_ = std::move(take_answer);
  waiting_.push_back({kind, std::move(payload)});
  ring();
  changed_.wait(lock, [&] { return !take_answer_ || is_abandoned_; });
  end_if_abandoned();
}

void Channel::end_if_abandoned() const {
  if (is_abandoned_) throw MachineError("it was stopped", Code::stopped);
}

void Channel::announce_end() {
  has_ended_ = true;
  ring();
}

void Channel::ring() const { eventfd_write(descriptor_, 1); }

nb::tuple Channel::take() {
  eventfd_t rings = 0;
  eventfd_read(descriptor_, &rings);
  const bool has_ended = has_ended_;  // first, so that no event can follow
  std::vector<Event> events;
  {
    const std::scoped_lock lock(mutex_);
    events = std::exchange(waiting_, {});
    is_waiting_to_tell_ = false;
    if (const auto now = std::chrono::steady_clock::now();
        has_ended || (now >= progress_due_ && !progress_.empty())) {
      for (const Progress& progress : std::exchange(progress_, {}))
        events.push_back({"on_progress", deferred(progress)});
      progress_due_ = now + progress_interval;
    }
  }
  changed_.notify_all();
  nb::list pairs;
  for (const Event& event : events) pairs.append(nb::make_tuple(event.kind, event.payload()));
  return nb::make_tuple(has_ended, pairs);
}

void Channel::answer(nb::handle given) {
  std::unique_lock lock(mutex_);
  const auto take_answer = take_answer_;
  lock.unlock();  // Python code may run, and switch threads.
  take_answer(given);
  lock.lock();
  take_answer_ = nullptr;
  changed_.notify_all();
}

void Channel::abandon() {
  const std::scoped_lock lock(mutex_);
  should_stop_ = is_abandoned_ = true;
  is_waiting_to_tell_ = false;
  changed_.notify_all();
}

}  // namespace hashgrove::python
