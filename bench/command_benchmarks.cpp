#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>

#include "bench/bare_hash.hpp"
#include "bench/benchmarks.hpp"
#include "bench/program.hpp"
#include "host/params.hpp"

namespace hashgrove::bench {
namespace {

constexpr double seconds_a_run = 10;
constexpr std::size_t turns_each = 3;

/// Sealing to one ML-KEM-1024 recipient and writing under TMPDIR. All its threads share `cpus`.
Program::Cost run_keygen(const ParameterSet& set, std::uint64_t count, const std::vector<int>& cpus) {
  const Workspace workspace;
  return Program(
             {"keygen", set.name, "--count", std::to_string(count), "--backend", "cpu", "--threads",
              std::to_string(cpus.size()), "--to", workspace / "identity.pub", "--out", workspace / "keys"},
             cpus)
      .wait();
}

/// The command and the bare loop take turns, equally long, so that a noisy machine treats them alike.
void efficiency_and_scaling(benchmark::State& state, const ParameterSet& set) {
  if (allowed_cpus(2).size() < 2) {
    state.SkipWithMessage("it needs two CPUs");
    return;
  }
  const auto key_work = static_cast<double>(set.key_work());
  std::array<std::vector<double>, 2> bare;  // compressions a second, on one thread and on two
  std::array<std::vector<double>, 2> keygen;
  while (state.KeepRunning()) {
    for (std::size_t run = 0; run < 2 * turns_each; ++run) {
      const std::vector<int> cpus = allowed_cpus(run % 2 + 1);
      bare[run % 2].push_back(best_bare_rate(cpus, seconds_a_run));
      const auto count = static_cast<std::uint64_t>(bare[run % 2].back() * seconds_a_run / key_work) + 1;
      keygen[run % 2].push_back(static_cast<double>(count) * key_work / run_keygen(set, count, cpus).seconds);
    }
  }
  const auto report = [&](const std::string& prefix, const auto& pick) {
    state.counters[prefix + "bare_per_s"] = pick(bare[0]);
    state.counters[prefix + "keys_per_s_1_thread"] = pick(keygen[0]) / key_work;
    state.counters[prefix + "keys_per_s_2_threads"] = pick(keygen[1]) / key_work;
    state.counters[prefix + "efficiency"] = pick(keygen[0]) / pick(bare[0]);
    state.counters[prefix + "scaling"] =
        (pick(keygen[1]) / pick(keygen[0])) / (pick(bare[1]) / pick(bare[0]));
  };
  report("best_", [](const std::vector<double>& rates) { return std::ranges::max(rates); });
  report("median_", median);
}

/// Against a stated baseline, since no registry offers wolfSSL with these schemes: version 5.9.4 took
/// `baseline_seconds` for a key on one Zen 3 core, whose bare rate was 50 million compressions a second.
void against_wolfssl(benchmark::State& state, const ParameterSet& set, double baseline_seconds) {
  constexpr double baseline_bare_rate = 50e6;
  constexpr std::uint64_t count = 8;
  const std::vector<int> cpu = allowed_cpus(1);
  std::vector<double> bare;
  std::vector<double> seconds;
  while (state.KeepRunning()) {
    for (std::size_t turn = 0; turn < turns_each; ++turn) {
      bare.push_back(best_bare_rate(cpu, 3));
      seconds.push_back(run_keygen(set, count, cpu).seconds / count);
    }
  }
  const double scaled = baseline_seconds * baseline_bare_rate / std::ranges::max(bare);
  state.counters["seconds_a_key"] = std::ranges::min(seconds);
  state.counters["scaled_baseline_seconds"] = scaled;
  state.counters["times_as_fast"] = scaled / std::ranges::min(seconds);
}

void one_tall_key(benchmark::State& state, const ParameterSet& set) {
  const std::vector<int> cpus = allowed_cpus(CPU_SETSIZE);
  while (state.KeepRunning()) {
    const double bare = best_bare_rate(cpus, seconds_a_run);
    const Program::Cost cost = run_keygen(set, 1, cpus);
    state.SetIterationTime(cost.seconds);
    state.counters["peak_MB"] = cost.peak_megabytes;
    state.counters["efficiency"] = static_cast<double>(set.key_work()) / cost.seconds / bare;
    state.counters["threads"] = static_cast<double>(cpus.size());
  }
}

}  // namespace

void register_command_benchmarks() {
  const auto add = [](const std::string& group, const std::string& name, auto function, auto... more) {
    return benchmark::RegisterBenchmark("keygen/" + group + "/" + name, function, find_parameter_set(name),
                                        more...)
        ->Iterations(1)
        ->Unit(benchmark::kSecond);
  };
  for (const char* name : {"XMSS-SHA2_10_256", "XMSS-SHA2_10_192", "LMS_SHA256_H10_W4", "LMS_SHA256_H10_W8",
                           "SLH-DSA-SHA2-128s"})
    add("batch", name, efficiency_and_scaling);
  add("against_wolfssl", "XMSS-SHAKE256_10_256", against_wolfssl, 1.665);
  add("against_wolfssl", "XMSS-SHA2_10_512", against_wolfssl, 2.722);
  for (const char* name : {"XMSS-SHA2_20_256", "LMS_SHA256_H25_W2"})
    add("one", name, one_tall_key)->UseManualTime();
}

}  // namespace hashgrove::bench
