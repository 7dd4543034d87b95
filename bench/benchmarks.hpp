#pragma once

#include <benchmark/benchmark.h>

#include <exception>
#include <string>
#include <utility>
#include <vector>

namespace hashgrove::bench {

struct Settings {
  /// Runs of 10 s, tall trees, and every group. Otherwise all is over in a few minutes.
  bool full = false;
  /// Names and shell commands. Each is run with a set's name and a count, and makes that many keys.
  std::vector<std::pair<std::string, std::string>> peers;
  /// The shell command that runs BouncyCastleBench.java, or empty.
  std::string bouncy_castle;
  /// A shell command, or empty. It is run with a set's name, and prints the seconds of one key and of one
  /// signature.
  std::string signing_peer;
  /// The URL of a PostgreSQL in which databases may be made and dropped, or empty.
  std::string postgres;
  /// The full path of a Python that has the package, or empty.
  std::string python;
};

/// For a benchmark that does its own timing, and reports in counters: it calls function(state, more...) once.
/// If that throws, the others still run.
template <class Function, class... More>
auto* register_once(const std::string& name, Function function, const More&... more) {
  const auto guarded = [=](benchmark::State& state) {
    try {
      function(state, more...);
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
    }
  };
  return benchmark::RegisterBenchmark(name, guarded)->Iterations(1)->Unit(benchmark::kSecond);
}

/// bare/ and trees/: hash loops, and back ends without the pipeline.
void register_kernel_benchmarks(const Settings& settings);

/// keygen/ and peers/: the whole command and other key generators, as child processes.
void register_command_benchmarks(const Settings& settings);

/// threads/: threads across leaves against threads inside a leaf.
void register_thread_benchmarks(const Settings& settings);

/// schemes/: times and sizes of our sets, and of other signature schemes.
void register_scheme_benchmarks(const Settings& settings);

/// passphrase/: Lyra2 on each path, and the time that a passphrase takes.
void register_passphrase_benchmarks(const Settings& settings);

/// big/: ranks against threads, a million keys, and all that follows the hashing.
void register_big_batch_benchmarks();

/// signing/: verifying, SLH-DSA beside OpenSSL, and the `sign` command.
void register_signing_benchmarks();

/// giant/: keys and signatures of SP 800-230's sets.
void register_giant_benchmarks(const Settings& settings);

/// python/: the package beside the command, if the settings name a Python.
void register_python_benchmarks(const Settings& settings);

/// service/: a real server under load.
void register_service_benchmarks();

/// service/replicas/: PostgreSQL beside SQLite, if the settings name one.
void register_replica_benchmarks(const Settings& settings);

}  // namespace hashgrove::bench
