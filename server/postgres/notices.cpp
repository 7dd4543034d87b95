#include "server/postgres/notices.hpp"

#include <charconv>
#include <format>
#include <utility>

#include "hashgrove/errors.hpp"
#include "host/base/openssl.hpp"
#include "host/base/text.hpp"

namespace hashgrove::server {

Notices::Notices(DatabaseUrl url)
    : url_(std::move(url)),
      sender_(to_hex(public_random(8))),
      listener_(std::bind_front(&Notices::listen, this)) {}

void Notices::send(Connection& connection, std::int64_t job) {
  pass_on(job);
  try {
    connection.query("SELECT pg_notify('hashgrove', $1)", {std::format("{} {}", job, sender_)});
  } catch (const MachineError&) {  // NOLINT(bugprone-empty-catch): the change itself was committed
  }
}

void Notices::announce_offers_to(std::function<void()> hear) {
  const std::scoped_lock lock(mutex_);
  announce_offers_ = std::move(hear);
}

void Notices::pass_on(std::int64_t job) {
  const std::scoped_lock lock(mutex_);
  if (job == 0 && announce_offers_) announce_offers_();
  for (auto [next, end] = watches_.equal_range(job); next != end; ++next) {
    next->second->has_heard_ = true;
    next->second->woken_.notify_one();
  }
}

void Notices::listen(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  while (!stop.stop_requested()) {
    try {
      Connection connection(url_, 5s);
      connection.script("LISTEN hashgrove");
      while (!stop.stop_requested()) {
        for (const std::string& payload : connection.notifications(100ms)) {
          std::int64_t job = 0;
          std::from_chars(payload.data(), payload.data() + payload.size(), job);
          if (!payload.ends_with(sender_)) pass_on(job);
        }
      }
    } catch (const MachineError&) {
      std::this_thread::sleep_for(500ms);
    }
  }
}

Notices::Watch::Watch(Notices& notices, std::int64_t job) : notices_(notices) {
  const std::scoped_lock lock(notices.mutex_);
  entry_ = notices.watches_.emplace(job, this);
}

Notices::Watch::~Watch() {
  const std::scoped_lock lock(notices_.mutex_);
  notices_.watches_.erase(entry_);
}

bool Notices::Watch::hears_within(std::chrono::milliseconds time) {
  std::unique_lock lock(notices_.mutex_);
  woken_.wait_for(lock, time, [&] { return has_heard_; });
  return std::exchange(has_heard_, false);
}

}  // namespace hashgrove::server
