// hashgrove-mpi. Rank 0 reads the arguments, and it alone prints. Every rank makes keys, and all end with one
// status.
#include <cstdlib>
#include <thread>

#include "cli/dry_run.hpp"
#include "cli/failure.hpp"
#include "cli/mpi/arguments.hpp"
#include "cli/mpi/coordinator.hpp"
#include "cli/mpi/worker.hpp"
#include "cli/mpi/world.hpp"
#include "cli/process.hpp"
#include "host/backends.hpp"
#include "host/limits.hpp"

namespace hashgrove::cli {
namespace {

// Rank 0 looks for questions this often, and a rank that has none still reports this often.
constexpr std::chrono::milliseconds poll_interval(2);
constexpr std::chrono::milliseconds report_interval(250);

BackendChoice backend_of_rank(const std::string& name, unsigned threads, const World& world) {
  const bool told = threads > 0 || secure_getenv("OMP_NUM_THREADS") != nullptr;
  return {name, told ? threads : std::min(world.own_cpus(), limits::threads), world.rank_on_node(),
          world.ranks_on_node()};
}

/// Tasks that cannot find each other would each make the whole batch, and only one's keys would count.
void require_connected_tasks(const World& world) {
  const char* tasks = secure_getenv("SLURM_STEP_NUM_TASKS");
  if (world.size() > 1 || tasks == nullptr || std::string_view(tasks) == "1" ||
      secure_getenv("PMIX_RANK") != nullptr)
    return;
  throw InputError("srun has started its tasks without connecting them; give it --mpi=pmix, or use mpirun");
}

Setup prepare(int argc, char** argv, const World& world, Console& console,
              std::optional<Coordinator>& coordinator) {
  Setup ended;
  ended.has_ended = true;
  try {
    require_connected_tasks(world);
    std::optional<KeygenOptions> options = parse_mpi_arguments(argc, argv, console);
    if (options) require_backend_name(options->backend.name);
    std::optional<WantedKeys> wanted = options ? read_wanted_keys(*options, true, console) : std::nullopt;
    if (options && wanted && !options->dry_run)
      return coordinator.emplace(std::move(*wanted), *options, world.size(), console).setup();
    if (options && wanted) {
      options->backend = backend_of_rank(options->backend.name, options->backend.threads, world);
      ended.status = dry_run(std::move(*wanted), *options, world.size(), console);
    }
    console.flush();
  } catch (const StoppedEarly&) {
    console.say("Interrupted before any key was made. Run the same command again.");
    ended.status = Exit::answer_is_no;
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    console.say("hashgrove-mpi: " + failure.message);
    ended.status = failure.status;
  }
  return ended;
}

Exit follow(Worker& worker) {
  while (true) {
    World::send(0, encode(worker.next_report(report_interval)));
    const auto reply = decode<Reply>(World::receive());
    worker.accept(reply);
    if (reply.has_ended) return reply.status;
  }
}

Exit lead(Worker& worker, Coordinator& coordinator) {
  std::optional<Exit> status;
  bool own_reply_is_due = false;
  const auto answer = [&](unsigned sender, const Report& report) {
    for (const auto& [rank, reply] : coordinator.take(sender, report)) {
      if (reply.has_ended) status = reply.status;
      if (rank != 0) {
        World::send(rank, encode(reply));
        continue;
      }
      worker.accept(reply);
      own_reply_is_due = false;
    }
  };
  while (!status) {
    const auto received = World::try_to_receive();
    if (received) answer(received->first, decode<Report>(received->second));
    const auto patience = received ? std::chrono::milliseconds(0) : poll_interval;
    if (status || std::exchange(own_reply_is_due, true)) {
      std::this_thread::sleep_for(patience);
    } else {
      answer(0, worker.next_report(patience));
    }
  }
  return *status;
}

Exit run_rank(int argc, char** argv) {
  const World world;
  catch_stop_signals(false);  // Again, since MPI may have set handlers of its own.
  Console console;
  try {
    std::optional<Coordinator> coordinator;
    auto setup = decode<Setup>(world.broadcast(
        world.rank() == 0 ? encode(prepare(argc, argv, world, console, coordinator)) : Bytes()));
    if (setup.has_ended) return setup.status;

    forbid_memory_dumps();
    BackendChoice backend = backend_of_rank(setup.backend, setup.threads, world);
    Worker worker(std::move(setup), std::move(backend));
    return coordinator ? lead(worker, *coordinator) : follow(worker);
  } catch (const std::exception&) {
    // The other ranks would wait for this one for ever.
    const Failure failure = current_failure();
    console.say("hashgrove-mpi: " + failure.message);
    World::abort(static_cast<int>(failure.status));
  }
}

}  // namespace
}  // namespace hashgrove::cli

int main(int argc, char** argv) {
  hashgrove::cli::prepare_process();
  hashgrove::cli::catch_stop_signals(false);
  hashgrove::set_up_openssl();
  return static_cast<int>(hashgrove::cli::run_rank(argc, argv));
}
