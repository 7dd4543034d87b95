#include "bench/timing.hpp"

#include <sched.h>

#include <algorithm>
#include <future>

namespace hashgrove::bench {

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

std::vector<int> allowed_cpus(std::size_t count) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE && cpus.size() < count; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

void pin_this_thread(const std::vector<int>& cpus) {
  cpu_set_t chosen;
  CPU_ZERO(&chosen);
  for (const int cpu : cpus) CPU_SET(cpu, &chosen);
  sched_setaffinity(0, sizeof chosen, &chosen);
}

double seconds_a_call(const std::vector<int>& cpus, double turn_seconds, const TimedWork& work) {
  const auto turn = [&] {
    pin_this_thread(cpus);
    auto start = std::chrono::steady_clock::now();
    work(0);
    if (const double first = seconds_since(start); first > turn_seconds) return first;
    start = std::chrono::steady_clock::now();
    std::uint64_t calls = 0;
    while (seconds_since(start) < turn_seconds) work(++calls);
    return seconds_since(start) / static_cast<double>(calls);
  };
  return std::async(std::launch::async, turn).get();
}

double typical_seconds(const std::vector<int>& cpus, double turn_seconds, const TimedWork& work) {
  constexpr double long_call_seconds = 5;
  std::vector<double> turns = {seconds_a_call(cpus, turn_seconds, work)};
  while (turns.size() < 3 && turns[0] < long_call_seconds)
    turns.push_back(seconds_a_call(cpus, turn_seconds, work));
  return median(turns);
}

}  // namespace hashgrove::bench
