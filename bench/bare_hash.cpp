#include "bench/bare_hash.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <map>

#include "bench/timing.hpp"
#include "kernels/cpu/instruction_sets.hpp"

namespace hashgrove::bench {

double BareLoop::rate(const std::vector<int>& cpus, double seconds) const {
  const auto one_thread = [this, seconds](int cpu) {
    pin_this_thread({cpu});
    run(4'000);  // The vector units take a moment to wake.
    const auto start = std::chrono::steady_clock::now();
    double compressions = 0;
    double elapsed = 0;
    while (elapsed < seconds) {
      compressions += static_cast<double>(run(2'000));
      elapsed = seconds_since(start);
    }
    return compressions / elapsed;
  };
  std::vector<std::future<double>> threads;
  threads.reserve(cpus.size());
  for (const int cpu : cpus) threads.push_back(std::async(std::launch::async, one_thread, cpu));
  double total = 0;
  for (auto& thread : threads) total += thread.get();
  return total;
}

std::vector<BareLoop> bare_loops() {
  const std::vector<BareLoop> all = all_bare_loops();
  std::vector<BareLoop> supported;
  for (const kernels::InstructionSet& set : kernels::instruction_sets()) {
    for (const BareLoop& loop : all) {
      if (set.supported && loop.name.substr(0, loop.name.find('/')) == set.name) supported.push_back(loop);
    }
  }
  return supported;
}

const std::vector<BareLoop>& fastest_bare_loops() {
  static const std::vector<BareLoop> contenders = [] {
    std::vector<BareLoop> loops = bare_loops();
    std::map<std::string, double> rates;
    double best = 0;
    for (int attempt = 0; attempt < 10; ++attempt) {
      for (const BareLoop& loop : loops) {
        rates[loop.name] = std::max(rates[loop.name], loop.rate(allowed_cpus(1), 0.05));
        best = std::max(best, rates[loop.name]);
      }
    }
    std::erase_if(loops, [&](const BareLoop& loop) { return rates[loop.name] < 0.7 * best; });
    return loops;
  }();
  return contenders;
}

double best_bare_rate(const std::vector<int>& cpus, double seconds) {
  const std::vector<BareLoop>& contenders = fastest_bare_loops();
  double best = 0;
  for (const BareLoop& loop : contenders)
    best = std::max(best, loop.rate(cpus, seconds / static_cast<double>(contenders.size())));
  return best;
}

}  // namespace hashgrove::bench
