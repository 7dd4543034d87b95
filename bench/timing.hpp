#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <vector>

namespace hashgrove::bench {

double seconds_since(std::chrono::steady_clock::time_point start);
double median(std::vector<double> values);

/// The first `count` CPUs that this process may use, or all if there are fewer.
std::vector<int> allowed_cpus(std::size_t count);
void pin_this_thread(const std::vector<int>& cpus);

using TimedWork = std::function<void(std::uint64_t call)>;

/// The mean over about `turn_seconds`, after a first call that counts only if it is longer than that. It runs
/// in a thread of its own, so that OpenMP's team starts on `cpus` too.
double seconds_a_call(const std::vector<int>& cpus, double turn_seconds, const TimedWork& work);

/// The median of three such turns, or the only one if a call takes seconds.
double typical_seconds(const std::vector<int>& cpus, double turn_seconds, const TimedWork& work);

}  // namespace hashgrove::bench
