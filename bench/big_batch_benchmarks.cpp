#include <ctime>
#include <deque>

#include "bench/benchmarks.hpp"
#include "bench/program.hpp"
#include "bench/signers.hpp"
#include "bench/timing.hpp"
#include "host/base/wire.hpp"
#include "host/batch/batch_run.hpp"
#include "host/engine/backends.hpp"
#include "host/engine/parallel.hpp"
#include "host/signing/signatures.hpp"

namespace hashgrove::bench {
namespace {

using Command = std::vector<std::string>;

constexpr const char* lightest_set = "SLH-DSA-SHA2-128f";

Command batch_command(Command start, const Workspace& workspace, std::uint64_t count, std::size_t threads) {
  start.insert(start.end(),
               {"--count", std::to_string(count), "--backend", "cpu", "--threads", std::to_string(threads),
                "--to", workspace / "identity.pub", "--out", workspace / "keys"});
  return start;
}

/// Both from their start to their exit, mpirun's included, on the same two CPUs.
void ranks_against_threads(benchmark::State& state, const Command& order, std::uint64_t count) {
  const std::vector<int> cpus = allowed_cpus(2);
  const Path ranks = sibling_program("hashgrove-mpi");
  if (cpus.size() < 2 || !exists(ranks) || !exists(Path(HASHGROVE_MPIRUN))) {
    state.SkipWithMessage("it needs two CPUs, mpirun and hashgrove-mpi");
    return;
  }
  std::array<Command, 2> starts = {
      Command{"keygen"}, Command{HASHGROVE_MPIRUN, "--allow-run-as-root", "--oversubscribe", "--bind-to",
                                 "none", "--mca", "pml", "ob1", "--mca", "btl", "self,sm", "-n", "2", ranks}};
  for (Command& start : starts) {
    start.insert(start.end(), order.begin(), order.end());
    start.insert(start.end(), {"--check", "sample"});
  }
  std::array<std::vector<double>, 2> rates;
  while (state.KeepRunning()) {
    for (std::size_t run = 0; run < 6; ++run) {
      const Workspace workspace;
      Program program(batch_command(starts[run % 2], workspace, count, 2 - run % 2), cpus);
      rates[run % 2].push_back(static_cast<double>(count) / program.wait().seconds);
    }
  }
  state.counters["threads_keys_per_s"] = median(rates[0]);
  state.counters["ranks_keys_per_s"] = median(rates[1]);
  state.counters["median_ratio"] = median(rates[1]) / median(rates[0]);
  state.counters["best_ratio"] = std::ranges::max(rates[1]) / std::ranges::max(rates[0]);
}

void a_million_keys(benchmark::State& state) {
  const std::vector<int> cpus = allowed_cpus(CPU_SETSIZE);
  const auto keygen = [&](const Workspace& workspace, std::uint64_t count, const char* level = "sample") {
    return Program(batch_command({"keygen", lightest_set, "--pack", "--check", level}, workspace, count,
                                 cpus.size()),
                   cpus)
        .wait();
  };
  while (state.KeepRunning()) {
    const Workspace workspace;
    const Program::Cost before = keygen(Workspace(), 100'000);
    const Program::Cost million = keygen(workspace, 1'000'000);
    const Program::Cost after = keygen(Workspace(), 100'000);
    state.counters["seconds"] = million.seconds;
    state.counters["seconds_built_twice"] = keygen(Workspace(), 1'000'000, "twice").seconds;
    state.counters["times_a_tenth"] = 2 * million.seconds / (before.seconds + after.seconds);
    state.counters["peak_MB"] = million.peak_megabytes;
    state.counters["peak_MB_of_a_tenth"] = before.peak_megabytes;
    state.counters["seconds_to_find_complete"] = keygen(workspace, 1'000'000).seconds;
    const Program::Cost check = Program({"check", workspace / "keys", "--sample", "0"}, cpus).wait();
    state.counters["check_seconds"] = check.seconds;
    state.counters["check_peak_MB"] = check.peak_megabytes;
  }
}

/// The two runs take turns, since the machine drifts by more than they differ. The back end is named, because
/// a run that is stopped while it times them could choose another.
void a_statement(benchmark::State& state) {
  constexpr std::chrono::milliseconds turn(100);
  const std::vector<int> cpus = allowed_cpus(CPU_SETSIZE);
  const std::string backend =
      open_backend("cpu", {.fastest_for = find_parameter_set(lightest_set).kind})->name();
  const auto keygen = [&](const Workspace& workspace, const Command& more) {
    Command command = {"keygen",
                       lightest_set,
                       "--pack",
                       "--check",
                       "sample",
                       "--count",
                       "1000000",
                       "--backend",
                       backend,
                       "--to",
                       workspace / "identity.pub",
                       "--out",
                       workspace / "keys"};
    command.insert(command.end(), more.begin(), more.end());
    return command;
  };
  while (state.KeepRunning()) {
    const std::array<Workspace, 2> workspaces;
    const std::string maker = workspaces[1] / "maker";
    Program({"maker", maker, "--name", "benchmark"}, cpus).wait();
    Program plain(keygen(workspaces[0], {}), cpus);
    plain.run_for(turn);
    Program stated(keygen(workspaces[1], {"--maker", maker}), cpus);
    const Program::Cost with = stated.wait_in_turns(turn, [&] { plain.run_for(turn); });
    const double without = plain.wait().seconds;
    const Program::Cost check =
        Program({"check", workspaces[1] / "keys", "--maker", maker + ".crt"}, cpus).wait();
    state.counters["seconds"] = without;
    state.counters["percent_added"] = 100 * (with.seconds / without - 1);
    state.counters["peak_MB"] = with.peak_megabytes;
    state.counters["check_seconds"] = check.seconds;
    state.counters["check_peak_MB"] = check.peak_megabytes;
  }
}

/// Against signatures of keys that are in memory, by one thread on each CPU, in the command's pauses.
void requests(benchmark::State& state) {
  constexpr std::uint64_t count = 10'000;
  constexpr std::uint64_t each_turn = 40;
  const std::vector<int> cpus = allowed_cpus(CPU_SETSIZE);
  const ParameterSet set = find_parameter_set(lightest_set);
  const SigningKey key = throwaway_key(set, *open_backend("cpu"));
  std::deque<SigningBackends> backends;
  while (backends.size() < cpus.size()) backends.emplace_back("cpu", 1);
  double bare_seconds = 0;
  std::uint64_t bare_count = 0;
  const auto sign_bare = [&] {
    const auto start = std::chrono::steady_clock::now();
    for_each_in_parallel(cpus.size(), cpus.size(), [&](std::size_t thread) {
      for (std::uint64_t i = 0; i < each_turn; ++i)
        sign_stateless(key, backends[thread], Message(big_endian(i, 100)));
    });
    bare_seconds += seconds_since(start);
    bare_count += each_turn * cpus.size();
  };
  while (state.KeepRunning()) {
    const Workspace workspace;
    Program(batch_command({"keygen", lightest_set, "--pack"}, workspace, count, cpus.size()), cpus).wait();
    const Program::Cost cost =
        Program({"csr", workspace / "keys", "--subject", "/O=Acme/CN={id}", "--backend", "cpu", "--identity",
                 workspace / "identity", "--out", workspace / "requests"},
                cpus)
            .wait_in_turns(std::chrono::milliseconds(500), sign_bare);
    state.counters["seconds"] = cost.seconds;
    state.counters["times_bare"] = cost.seconds / count / (bare_seconds / static_cast<double>(bare_count));
    state.counters["peak_MB"] = cost.peak_megabytes;
  }
}

double cpu_seconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

/// Hashes on the calling thread, and counts the time that takes. The pipeline checks it as it would a GPU.
class TimedHashing final : public Backend {
 public:
  explicit TimedHashing(TreeKind kind) : inner_(open_backend("cpu", {.threads = 1, .fastest_for = kind})) {}

  [[nodiscard]] std::string name() const override { return inner_->name(); }
  [[nodiscard]] std::string description() const override { return inner_->description(); }
  [[nodiscard]] std::uint64_t launch_work() const override { return inner_->launch_work(); }
  [[nodiscard]] bool leaves_cpu_idle() const override { return true; }

  double seconds = 0;

 private:
  void compute(const TreeRequest& request, unsigned level, ByteView row, TreeNodes& result) override {
    const double start = cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
    result = row.empty() ? inner_->trees(request) : inner_->reduce(request, level, row);
    seconds += cpu_seconds(CLOCK_THREAD_CPUTIME_ID) - start;
  }

  std::unique_ptr<Backend> inner_;
};

/// A whole batch on one CPU, less the time in the back end: what a GPU would leave to the host.
void all_but_hashing(benchmark::State& state) {
  constexpr std::uint64_t count = 50'000;
  const ParameterSet set = find_parameter_set(lightest_set);
  const std::vector<int> all_cpus = allowed_cpus(CPU_SETSIZE);
  pin_this_thread(allowed_cpus(1));
  std::vector<double> rates;
  while (state.KeepRunning()) {
    for (int turn = 0; turn < 5; ++turn) {
      const auto hashing = std::make_shared<TimedHashing>(set.kind);
      const Engine engine(set.kind, hashing);
      const Workspace workspace;
      const Folder folder = Folder::create(workspace / "keys");
      const Recipients recipient = load_recipients({workspace / "identity.pub"}, {})[0];
      hashing->seconds = 0;
      const auto start = std::chrono::steady_clock::now();
      BatchRun(folder,
               make_request(KeyList::uniform(set, IdList::numbered(count)), {}, recipient, {.packed = true}))
          .make(engine);
      rates.push_back(count / (seconds_since(start) - hashing->seconds));
    }
  }
  pin_this_thread(all_cpus);
  state.counters["median_keys_per_s"] = median(rates);
  state.counters["least_keys_per_s"] = std::ranges::min(rates);
}

}  // namespace

void register_big_batch_benchmarks() {
  const auto add = [](const std::string& name, auto function, const auto&... more) {
    register_once("big/" + name, function, more...);
  };
  add("ranks_against_threads/packed", ranks_against_threads, Command{lightest_set, "--pack"}, 250'000U);
  add("ranks_against_threads/loose", ranks_against_threads, Command{"XMSS-SHA2_10_256"}, 1200U);
  add("a_million_keys", a_million_keys);
  add("a_statement", a_statement);
  add("requests", requests);
  add("all_but_hashing", all_but_hashing);
}

}  // namespace hashgrove::bench
