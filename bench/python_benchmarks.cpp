#include "bench/benchmarks.hpp"
#include "bench/program.hpp"
#include "bench/timing.hpp"
#include "host/engine/backends.hpp"
#include "host/schemes/params.hpp"

namespace hashgrove::bench {
namespace {

constexpr const char* making_script = R"(import hashgrove, sys
params, count, backend, layout, recipient, out = sys.argv[1:]
assert hashgrove.make_batch(out, params, count=int(count), backend=backend, pack=layout == "packed", recipients=[recipient]))";

constexpr const char* listing_script = R"(import hashgrove, sys
assert sum(1 for key in hashgrove.list_keys(sys.argv[1])) == 1_000_000)";

/// Each from its start to its exit, the interpreter's included. They take turns, since the machine drifts by
/// more than they differ. The back end is named, because a run that is stopped while it times them could
/// choose another.
void package_against_command(benchmark::State& state, const std::string& python, const std::string& params,
                             unsigned count, bool packed) {
  constexpr std::chrono::milliseconds turn(100);
  const std::vector<int> cpus = allowed_cpus(CPU_SETSIZE);
  const std::string backend = open_backend("cpu", {.fastest_for = find_parameter_set(params).kind})->name();
  std::vector<double> ratios;
  std::vector<double> rates;
  while (state.KeepRunning()) {
    for (int pair = 0; pair < 3; ++pair) {
      const Workspace workspace;
      std::vector<std::string> keygen = {"keygen",    params,
                                         "--count",   std::to_string(count),
                                         "--backend", backend,
                                         "--to",      workspace / "identity.pub",
                                         "--out",     workspace / "command"};
      if (packed) keygen.emplace_back("--pack");
      Program command(keygen, cpus);
      command.run_for(turn);
      const double seconds =
          Program({python, "-c", making_script, params, std::to_string(count), backend,
                   packed ? "packed" : "loose", workspace / "identity.pub", workspace / "package"},
                  cpus)
              .wait_in_turns(turn, [&] { command.run_for(turn); })
              .seconds;
      ratios.push_back(command.wait().seconds / seconds);
      rates.push_back(count / seconds);
    }
  }
  state.counters["keys_per_s"] = median(rates);
  state.counters["median_percent"] = 100 * median(ratios);
  state.counters["least_percent"] = 100 * std::ranges::min(ratios);
}

void iterating(benchmark::State& state, const std::string& python) {
  const std::vector<int> cpus = allowed_cpus(CPU_SETSIZE);
  while (state.KeepRunning()) {
    const Workspace workspace;
    Program({"keygen", "SLH-DSA-SHA2-128f", "--count", "1000000", "--pack", "--check", "sample", "--to",
             workspace / "identity.pub", "--out", workspace / "keys"},
            cpus)
        .wait();
    state.counters["command_seconds"] = Program({"list", workspace / "keys"}, cpus).wait().seconds;
    const Program::Cost cost = Program({python, "-c", listing_script, workspace / "keys"}, cpus).wait();
    state.counters["seconds"] = cost.seconds;
    state.counters["peak_MB"] = cost.peak_megabytes;
  }
}

}  // namespace

void register_python_benchmarks(const Settings& settings) {
  if (settings.python.empty()) return;
  register_once("python/make_batch/SLH-DSA-SHA2-128f, 150,000 packed", package_against_command,
                settings.python, std::string("SLH-DSA-SHA2-128f"), 150'000U, true);
  register_once("python/make_batch/XMSS-SHA2_10_256, 512 loose", package_against_command, settings.python,
                std::string("XMSS-SHA2_10_256"), 512U, false);
  register_once("python/list_keys", iterating, settings.python);
}

}  // namespace hashgrove::bench
