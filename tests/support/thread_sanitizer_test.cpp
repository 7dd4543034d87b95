// Part of each program that runs under ThreadSanitizer. The linker keeps one copy of an inline function, and
// if that comes from an uninstrumented object, races are missed and sound code is reported now and then.
// This file is compiled unoptimised, so that it calls those copies.
#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <thread>

namespace hashgrove::testing {
namespace {

/// Runs `first` on another thread and then `second`, with nothing between them that orders memory.
void in_turn_but_unordered(const std::function<void()>& first, const std::function<void()>& second) {
  std::atomic<bool> done = false;
  const std::jthread other([&] {
    first();
    done.store(true, std::memory_order_relaxed);
  });
  while (!done.load(std::memory_order_relaxed)) std::this_thread::yield();
  second();
}

TEST(ThreadSanitizer, SeesThatTheLastOwnerFreesAfterTheOthersUse) {
  const std::string text(100, 'x');
  auto last = std::make_shared<std::string>(text);
  auto other = last;
  std::string copy;
  in_turn_but_unordered(
      [&] {
        copy = *other;
        other.reset();
      },
      [&] { last.reset(); });
  EXPECT_EQ(copy, text);
}

}  // namespace
}  // namespace hashgrove::testing
