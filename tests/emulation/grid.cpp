// Runs a block's threads as fibers. The sanitizers are told of each switch, and ThreadSanitizer sees only
// the orderings that CUDA promises within a block. This file itself is never instrumented.
#include "tests/emulation/grid.hpp"

#include <cuda_runtime.h>
#include <sanitizer/common_interface_defs.h>
#include <sanitizer/tsan_interface.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <deque>
#include <mutex>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

// Null unless that sanitizer is linked in.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber
#pragma weak __tsan_acquire
#pragma weak __tsan_release
#pragma weak __tsan_create_fiber
#pragma weak __tsan_get_current_fiber
#pragma weak __tsan_switch_to_fiber

namespace emulation {
namespace {

struct Fiber {
  ucontext_t context{};
  std::vector<char> stack;
  const void* stack_bottom = nullptr;
  std::size_t stack_size = 0;
  void* tsan_fiber = nullptr;
  unsigned barriers_passed = 0;
  bool finished = false;
};

struct Device {
  std::mutex mutex;
  std::deque<Fiber> fibers;  // kept between grids; a context must not move
  Fiber scheduler;
  const std::function<void()>* kernel = nullptr;
  unsigned block = 0;
  unsigned thread = 0;
  std::mt19937 shuffler{1};  // NOLINT(bugprone-random-generator-seed): failures must repeat

  // Only their addresses count. Barriers take turns with two, since one thread may reach the next before
  // another has left the last.
  char block_start = 0;
  char block_end = 0;
  std::array<char, 2> barriers{};
};

Device& device() {
  static Device instance;
  return instance;
}

bool under_tsan() { return &__tsan_acquire != nullptr; }
bool under_asan() { return &__sanitizer_start_switch_fiber != nullptr; }

void release(char& order) {
  if (under_tsan()) __tsan_release(&order);
}

void acquire(char& order) {
  if (under_tsan()) __tsan_acquire(&order);
}

void arrive(void* fake_stack, Fiber& from) {
  if (under_asan()) __sanitizer_finish_switch_fiber(fake_stack, &from.stack_bottom, &from.stack_size);
}

/// Returns when `to` switches back.
void switch_fiber(Fiber& from, Fiber& to) {
  void* fake_stack = nullptr;
  if (under_asan()) __sanitizer_start_switch_fiber(&fake_stack, to.stack_bottom, to.stack_size);
  if (under_tsan()) __tsan_switch_to_fiber(to.tsan_fiber, __tsan_switch_to_fiber_no_sync);
  swapcontext(&from.context, &to.context);
  arrive(fake_stack, to);
}

void fiber_main() {
  Device& d = device();
  arrive(nullptr, d.scheduler);
  while (true) {
    acquire(d.block_start);
    (*d.kernel)();
    release(d.block_end);
    d.fibers[d.thread].finished = true;
    switch_fiber(d.fibers[d.thread], d.scheduler);
  }
}

void add_fiber(Device& d) {
  constexpr std::size_t stack_bytes = std::size_t{256} << 10;
  Fiber& fiber = d.fibers.emplace_back();
  fiber.stack.resize(stack_bytes);
  fiber.stack_bottom = fiber.stack.data();
  fiber.stack_size = stack_bytes;
  if (under_tsan()) fiber.tsan_fiber = __tsan_create_fiber(0);
  getcontext(&fiber.context);
  fiber.context.uc_stack = {.ss_sp = fiber.stack.data(), .ss_flags = 0, .ss_size = stack_bytes};
  makecontext(&fiber.context, fiber_main, 0);
}

std::vector<unsigned> in_order(unsigned count) {
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (settings().order == Order::reverse) std::ranges::reverse(order);
  if (settings().order == Order::shuffled) std::ranges::shuffle(order, device().shuffler);
  return order;
}

void run_block(Device& d, unsigned threads) {
  release(d.block_start);
  for (Fiber& fiber : d.fibers) {
    fiber.barriers_passed = 0;
    fiber.finished = false;
  }
  unsigned finished = 0;
  while (finished == 0) {
    for (const unsigned thread : in_order(threads)) {
      d.thread = thread;
      switch_fiber(d.scheduler, d.fibers[thread]);
      finished += d.fibers[thread].finished ? 1 : 0;
    }
  }
  if (finished != threads)
    throw std::logic_error("some threads of a block ended while others waited at a barrier");
  acquire(d.block_end);
}

}  // namespace

Index thread_index() { return {device().thread}; }
Index block_index() { return {device().block}; }

void barrier() {
  if (settings().drop_barriers) return;
  Device& d = device();
  Fiber& self = d.fibers[d.thread];
  char& order = d.barriers[self.barriers_passed++ % 2];
  release(order);
  switch_fiber(self, d.scheduler);
  acquire(order);
}

void run_grid(unsigned blocks, unsigned threads, const std::function<void()>& kernel) {
  Device& d = device();
  const std::scoped_lock lock(d.mutex);
  while (d.fibers.size() < threads) add_fiber(d);
  if (under_tsan()) d.scheduler.tsan_fiber = __tsan_get_current_fiber();
  d.kernel = &kernel;
  for (const unsigned block : in_order(blocks)) {
    d.block = block;
    run_block(d, threads);
  }
  d.kernel = nullptr;
}

}  // namespace emulation
