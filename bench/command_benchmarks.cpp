#include <algorithm>
#include <cmath>
#include <map>

#include "bench/bare_hash.hpp"
#include "bench/benchmarks.hpp"
#include "bench/program.hpp"
#include "bench/timing.hpp"
#include "host/engine/backends.hpp"
#include "host/schemes/params.hpp"
#include "kernels/cpu/lane_kernels.hpp"

namespace hashgrove::bench {
namespace {

struct Pace {
  double seconds_a_run;
  std::size_t turns;
};

/// With `once`, each tree is only sampled, which is the work that other generators do.
enum class Builds : std::uint8_t { once, by_default };

/// Packed, sealing to one ML-KEM-1024 recipient. All its threads share `cpus`.
Program start_keygen(const Workspace& workspace, const ParameterSet& set, std::uint64_t count,
                     const std::vector<int>& cpus, const std::string& backend, Builds builds) {
  std::vector<std::string> words = {"keygen",
                                    set.name,
                                    "--pack",
                                    "--count",
                                    std::to_string(count),
                                    "--backend",
                                    backend,
                                    "--threads",
                                    std::to_string(cpus.size()),
                                    "--to",
                                    workspace / "identity.pub",
                                    "--out",
                                    workspace / "keys"};
  if (builds == Builds::once) words.insert(words.end(), {"--check", "sample"});
  return {words, cpus};
}

struct PairedRun {
  double keys_per_s;
  double bare_per_s;  // of the loop that had the best mean
};

/// On a shared host the hash rate drifts by a third within seconds, so the command and the loops take short
/// turns.
PairedRun run_beside(const std::vector<BareLoop>& loops, const ParameterSet& set, std::uint64_t count,
                     const std::vector<int>& cpus, const std::string& backend, Builds builds = Builds::once) {
  constexpr std::chrono::milliseconds turn_of_command(100);
  constexpr double seconds_of_loop = 0.015;
  std::vector<double> sums(loops.size());
  double turns = 0;
  const auto run_loops = [&] {
    for (std::size_t i = 0; i < loops.size(); ++i) sums[i] += loops[i].rate(cpus, seconds_of_loop);
    ++turns;
  };
  const Workspace workspace;
  run_loops();
  const Program::Cost cost =
      start_keygen(workspace, set, count, cpus, backend, builds).wait_in_turns(turn_of_command, run_loops);
  return {static_cast<double>(count) / cost.seconds, std::ranges::max(sums) / turns};
}

/// About as many as are built once in that time. They are whole groups of keys abreast, so that a short run
/// takes the path of a long one.
std::uint64_t keys_for(double seconds, const ParameterSet& set, const std::vector<BareLoop>& loops,
                       const std::vector<int>& cpus) {
  const double abreast =
      open_backend("portable")->keys_abreast(set.kind) > 1 ? kernels::LaneKernels::max_lanes : 1;
  double rate = 0;
  for (const BareLoop& loop : loops) rate = std::max(rate, loop.rate(cpus, 0.05));
  return static_cast<std::uint64_t>(
      abreast * std::ceil(rate * seconds / static_cast<double>(set.key_work()) / abreast));
}

/// `backend` is `cpu`, which is held against the best loop, or one that is held against its own.
void efficiency(benchmark::State& state, const ParameterSet& set, const std::string& backend, Pace pace,
                std::size_t most_threads, bool one_key) {
  std::vector<BareLoop> loops = backend == "cpu" ? fastest_bare_loops() : bare_loops();
  if (backend != "cpu") std::erase_if(loops, [&](const BareLoop& loop) { return loop.name != backend; });
  if (loops.empty()) {
    state.SkipWithMessage("this CPU lacks the instructions");
    return;
  }
  const std::size_t threads = allowed_cpus(most_threads).size();
  const auto key_work = static_cast<double>(set.key_work());
  std::map<std::string, std::vector<double>> figures;
  while (state.KeepRunning()) {
    for (std::size_t run = 0; run < threads * pace.turns; ++run) {
      const std::vector<int> cpus = allowed_cpus(run % threads + 1);
      const std::uint64_t count = one_key ? 1 : keys_for(pace.seconds_a_run, set, loops, cpus);
      const PairedRun paired = run_beside(loops, set, count, cpus, backend);
      const double share = paired.keys_per_s * key_work / paired.bare_per_s;
      if (cpus.size() == 1) {
        figures["keys_per_s_1_thread"].push_back(paired.keys_per_s);
        figures["bare_per_s"].push_back(paired.bare_per_s);
        figures["efficiency"].push_back(share);
      } else {
        figures["keys_per_s_2_threads"].push_back(paired.keys_per_s);
        figures["scaling"].push_back(share / figures["efficiency"].back());
      }
    }
  }
  for (const auto& [name, values] : figures) {
    state.counters[name] = median(values);
    state.counters["least_" + name] = std::ranges::min(values);
  }
}

/// The same batch with `--check sample` and by default, in turns, on two threads.
void cost_of_the_default(benchmark::State& state, const ParameterSet& set, Pace pace) {
  const std::vector<BareLoop>& loops = fastest_bare_loops();
  const std::vector<int> cpus = allowed_cpus(2);
  const std::uint64_t count = keys_for(pace.seconds_a_run, set, loops, cpus);
  std::map<std::string, std::vector<double>> figures;
  while (state.KeepRunning()) {
    for (std::size_t turn = 0; turn < pace.turns; ++turn) {
      const PairedRun once = run_beside(loops, set, count, cpus, "cpu", Builds::once);
      const PairedRun twice = run_beside(loops, set, count, cpus, "cpu", Builds::by_default);
      figures["sample_keys_per_s"].push_back(once.keys_per_s);
      figures["default_keys_per_s"].push_back(twice.keys_per_s);
      figures["times_as_long"].push_back(once.keys_per_s / once.bare_per_s /
                                         (twice.keys_per_s / twice.bare_per_s));
    }
  }
  for (const auto& [name, values] : figures) state.counters[name] = median(values);
}

void one_tall_key(benchmark::State& state, const ParameterSet& set) {
  const std::vector<int> cpus = allowed_cpus(CPU_SETSIZE);
  while (state.KeepRunning()) {
    const Workspace workspace;
    const Program::Cost cost = start_keygen(workspace, set, 1, cpus, "cpu", Builds::once).wait();
    state.counters["default_seconds"] =
        start_keygen(Workspace(), set, 1, cpus, "cpu", Builds::by_default).wait().seconds;
    state.counters["seconds"] = cost.seconds;
    state.counters["peak_MB"] = cost.peak_megabytes;
    state.counters["threads"] = static_cast<double>(cpus.size());
  }
}

/// On one core, and less a run for one key, so that the peer's start is not held against it.
void peer_keygen(benchmark::State& state, const std::string& command, const std::string& set, Pace pace) {
  constexpr int lacks_the_set = 77;
  constexpr std::uint64_t most_keys = 1U << 20;
  const auto start = [&](std::uint64_t count) {
    return Program(in_shell(command, {set, std::to_string(count)}), allowed_cpus(1));
  };
  const std::optional<Program::Cost> first = start(1).wait_unless(lacks_the_set);
  if (!first) {
    state.SkipWithMessage("it lacks this set");
    return;
  }
  while (state.KeepRunning()) {
    const double one = std::min(first->seconds, start(1).wait().seconds);
    std::uint64_t count = 4;
    double many = start(count).wait().seconds;
    while (many < std::max(pace.seconds_a_run / 2, 3 * one)) {
      count *= many < pace.seconds_a_run / 8 ? 4 : 2;
      if (count > most_keys) throw std::runtime_error("its time does not grow with the count");
      many = start(count).wait().seconds;
    }
    for (std::size_t turn = 1; turn < pace.turns; ++turn) many = std::min(many, start(count).wait().seconds);
    if (many < 2 * one) throw std::runtime_error("its time is too uneven to measure");
    state.counters["keys_per_s"] = static_cast<double>(count - 1) / (many - one);
  }
}

/// About 10 s a build on an H100, with every CPU for checking and sealing.
void keygen_on_gpus(benchmark::State& state, const ParameterSet& set, std::uint64_t count, Builds builds) {
  while (state.KeepRunning()) {
    const Workspace workspace;
    state.counters["keys"] =
        static_cast<double>(count) /
        start_keygen(workspace, set, count, allowed_cpus(CPU_SETSIZE), "cuda", builds).wait().seconds;
  }
}

}  // namespace

void register_command_benchmarks(const Settings& settings) {
  const Pace pace = settings.full ? Pace{10, 3} : Pace{1, 1};
  const Pace half_pace{pace.seconds_a_run / 2, pace.turns};
  const auto add = [](const std::string& group, const char* name, const auto&... more) {
    register_once("keygen/" + group + "/" + name, efficiency, find_parameter_set(name), more...);
  };
  const auto add_peers = [&](const char* name) {
    for (const auto& [peer, command] : settings.peers)
      register_once("peers/" + peer + "/" + name, peer_keygen, command, name,
                    Pace{pace.seconds_a_run / 2, pace.turns / 2 + 1});
  };
  for (const char* name : {"XMSS-SHA2_10_256", "XMSS-SHA2_10_192", "LMS_SHA256_H10_W4", "LMS_SHA256_H10_W8",
                           "SLH-DSA-SHA2-128s"}) {
    add("batch", name, "cpu", pace, 2U, false);
    register_once(std::string("keygen/default/") + name, cost_of_the_default, find_parameter_set(name),
                  half_pace);
    if (try_backend("avx2").backend) add("avx2", name, "avx2", half_pace, 1U, false);
    add_peers(name);
  }
  for (const char* name : {"SLH-DSA-SHAKE-128s", "XMSS-SHAKE256_10_256", "XMSS-SHA2_10_512"}) {
    add("batch", name, "cpu", Pace{pace.seconds_a_run / 4, pace.turns}, 1U, false);
    add_peers(name);
  }
  add("one", settings.full ? "LMS_SHA256_H20_W4" : "LMS_SHA256_H15_W4", "cpu", pace, 2U, true);
  for (const char* name : {"XMSS-SHA2_20_256", "LMS_SHA256_H25_W2"})
    register_once(std::string("keygen/tall/") + name, one_tall_key, find_parameter_set(name));
  if (!try_backend("cuda").backend) return;
  for (const auto& [name, count] :
       {std::pair("XMSS-SHA2_10_256", 32'768U), std::pair("LMS_SHA256_H10_W4", 131'072U),
        std::pair("SLH-DSA-SHA2-128s", 524'288U)}) {
    register_once(std::string("keygen/cuda/") + name, keygen_on_gpus, find_parameter_set(name), count,
                  Builds::once);
    register_once(std::string("keygen/cuda-default/") + name, keygen_on_gpus, find_parameter_set(name), count,
                  Builds::by_default);
  }
}

}  // namespace hashgrove::bench
