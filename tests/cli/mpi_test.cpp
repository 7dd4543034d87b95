// hashgrove-mpi under the real mpirun.
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "host/base/text.hpp"
#include "tests/cli/workers.hpp"
#include "tests/support/faulty_lanes.hpp"

namespace hashgrove::testing {
namespace {

class Mpi : public Workers {
 protected:
  /// Each of `ranks` is what starts one. Rank N writes its process id to the file pid-N.
  [[nodiscard]] std::unique_ptr<Child> launch(const std::vector<Words>& ranks, const Words& arguments) const {
    Words command = {paths::mpirun, "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--output",
                     ":raw",
                     // Shared memory only, which spares the search for a network.
                     "--mca", "pml", "ob1", "--mca", "btl", "self,sm"};
    for (const Words& rank : ranks) {
      if (&rank != ranks.data()) command.emplace_back(":");
      command = command + Words{"-n", "1", "sh", "-c", R"(echo $$ >pid-$PMIX_RANK; exec "$@")", "sh"} + rank +
                arguments;
    }
    return std::make_unique<Child>(
        command, scratch.path(),
        Environment{{"XDG_CONFIG_HOME", scratch / "config"}, {"TMPDIR", scratch.path()}});
  }

  [[nodiscard]] std::unique_ptr<Child> launch(std::size_t ranks, const Words& arguments) const {
    return launch(std::vector(ranks, healthy), arguments);
  }

  static Outcome expect_end(Child& job, int status, const std::string& text) {
    Outcome outcome = job.wait();
    EXPECT_EQ(outcome.status, status) << outcome.err;
    const std::string all = outcome.out + outcome.err;
    EXPECT_THAT(all, HasSubstr(text));
    EXPECT_EQ(all.find(text), all.rfind(text)) << all;
    return outcome;
  }

  void signal_rank(unsigned rank, int signal) const {
    kill(std::stoi(read_text(scratch / ("pid-" + std::to_string(rank)))), signal);
  }

  /// A rank whose `cuda` is that of faulty_device.cpp.
  static Words faulty(const Words& settings) {
    return Words{"env"} + settings + Words{paths::faulty_mpi_program};
  }

  static Words on_cuda(unsigned count) {
    return keygen(count, {"--to", "owner.pub", "--threads", "1", "--backend", "cuda", "--part-size", "16"});
  }

  Words healthy = {paths::mpi_program};
  Words dying = faulty({"FAULTY_LEAF=none", "DYING_DEVICE=0"});
};

using SlowMpi = Mpi;
using ExhaustiveMpi = Mpi;

// Root would hide the fault, since it may read any process.
TEST_F(Mpi, RanksThatForbidDebuggingStillTalkThroughUcx) {
  // Each report of a part is a large message.
  Words command =
      Words{paths::mpirun} +
      split(
          "--allow-run-as-root --oversubscribe --bind-to none -n 2 --mca pml ucx --mca btl self,sm "
          "--mca pml_ucx_tls any --mca pml_ucx_devices any",
          ' ') +
      Words{paths::mpi_program} +
      split("5/1 --count 4000 --part-size 1000 --to owner.pub --json --out keys", ' ');
  if (geteuid() == 0)
    command = Words{"setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace"} + command;
  Child job(command, scratch.path(), {{"UCX_TLS", "sm,self"}, {"TMPDIR", scratch.path()}});
  expect_end(job, 0, "Made 4000");
}

TEST_F(Mpi, RanksMakeAMixedBatchAndReportEachKeyOnce) {
  std::string rows = "id,set\n";
  for (int row = 100; row < 190; ++row) rows += std::to_string(row) + (row % 3 == 0 ? ",5/4\n" : ",\n");
  write_text(scratch / "m.csv", rows);
  const Words command = {small_set,     "--manifest", "m.csv",  "--to",  "owner.pub",
                         "--part-size", "7",          "--json", "--out", "keys"};
  Words reported = lines_of(expect_end(*launch(3, command), 0, "Made 90 keys").out);
  std::ranges::sort(reported);
  Words listed = lines_of(run({"list", "keys", "--json"}).out);
  std::ranges::sort(listed);
  EXPECT_EQ(reported.size(), 90U);
  EXPECT_EQ(reported, listed);
  const Files first = published();
  expect_end(*launch(2, command), 0, "90 had been made already");
  expect_whole(90, first);
}

TEST_F(Mpi, BadInputIsSaidOnceAndTheDefaultIdentityIsNeverUsed) {
  expect_end(*launch(3, keygen(4)), 2, "never uses the default identity");
  expect_end(*launch(2, order(4, {"--no-such"})), 2, "--no-such");
  expect_end(*launch(2, keygen(4, {"--to", "owner.pub", "--backend", "gpu"})), 2, "unknown back end");
  expect_end(*launch(2, order(4, {"--dry-run"})), 0, "Nothing was written");
  EXPECT_FALSE(exists(scratch / "config") || exists(scratch / "keys"));
}

TEST_F(Mpi, TheMainProgramDoesNotLoadIt) {
  EXPECT_THAT(run_program({"ldd", paths::mpi_program}).out, HasSubstr("libmpi"));
  EXPECT_THAT(run_program({"ldd", paths::program}).out,
              ::testing::AllOf(HasSubstr("libcrypto"), ::testing::Not(HasSubstr("libmpi"))));
}

TEST_F(ExhaustiveMpi, AJobKilledAtRandomMomentsIsFinishedByFewerRanksOrByShards) {
  constexpr unsigned count = 600;
  // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed): a failure should repeat
  std::mt19937 random(13);
  unsigned cut_short = 0;
  for (unsigned turn = 0; turn < 6 && !HasFailure(); ++turn) {
    SCOPED_TRACE("turn " + std::to_string(turn));
    remove_all(scratch / "keys");
    const bool packed = turn % 3 != 0;
    const Words command = order(count, packed ? Words{"--part-size", "10", "--json"} : Words{"--json"});

    const auto job = launch(3, command);
    await_parts(1 + random() % (count / 3 / (packed ? 10 : 1)), *job);
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 20'000));
    // One rank, as when a node fails, or all, as when the job is pre-empted.
    for (unsigned rank = 0; rank < 3; ++rank) {
      if (turn >= 3 || rank == turn) signal_rank(rank, SIGKILL);
    }
    const Outcome killed = job->wait();
    const Files earlier = published();
    cut_short += killed.status != 0 && run({"check", "keys"}).status == 1 ? 1 : 0;

    std::vector<std::unique_ptr<Child>> finishers;
    if (turn % 2 == 0) {
      finishers.push_back(launch(2, command));
    } else {
      for (const char* shard : {"0/2", "1/2"}) finishers.push_back(start(command + Words{"--shard", shard}));
    }
    std::string reported = killed.out.substr(0, killed.out.rfind('\n') + 1);
    for (const auto& finisher : finishers) reported += expect_end(*finisher, 0, "Made ").out;
    expect(command, 0, "Made no keys");
    expect_whole(count, earlier, lines_of(reported));
  }
  EXPECT_GE(cut_short, 4U);
}

TEST_F(SlowMpi, ASignalToTheLauncherOrToAnyRankStopsAllAsIncomplete) {
  const Words command = order(200'000, {"--part-size", "20"});
  for (const bool to_launcher : {true, false}) {
    const std::size_t parts_before = published().size() / 2;
    const auto job = launch(3, command);
    await_parts(parts_before + 1, *job);
    if (to_launcher) {
      job->signal(SIGUSR1);
    } else {
      signal_rank(2, SIGTERM);
    }
    expect_end(*job, 1, "Run the same command again");
    EXPECT_TRUE(files_in(scratch / "keys") == published());
  }
}

TEST_F(ExhaustiveMpi, TheWorkOfARankWhoseDeviceFailsIsRedoneIfAnyIsLeft) {
  const Words sound = faulty({"FAULTY_LEAF=none"});
  expect_end(*launch({dying, dying}, on_cuda(1500)), 3, "The run has failed");
  const Files earlier = published();
  expect_end(*launch({dying, sound}, on_cuda(1500)), 0, "Rank 0 is dropped: it fell off the bus");
  expect_whole(1500, earlier);
  remove_all(scratch / "keys");
  expect_end(*launch({sound, dying}, on_cuda(1500)), 0, "Rank 1 is dropped: it fell off the bus");
  expect_whole(1500);
}

TEST_F(ExhaustiveMpi, EachRankHasItsOwnGpu) {
  const Words second_dies = faulty({"FAULTY_LEAF=none", "FAULTY_DEVICES=2", "DYING_DEVICE=1"});
  const Outcome outcome = expect_end(*launch({second_dies, second_dies}, on_cuda(1500)), 0, " is dropped");
  EXPECT_THAT(outcome.err, HasSubstr("Rank 1 is dropped: GPU 1: it fell off the bus"));
}

TEST_F(SlowMpi, NoFaultInALaneLetsAWrongKeyOut) {
  for (const LaneFault& fault : seeded_faults(2, 1024, 256)) {
    SCOPED_TRACE(fault.text());
    remove_all(scratch / "keys");
    const Words rank = faulty({"FAULTY_LANE=" + fault.text()});
    const Outcome outcome = launch({rank, rank}, on_cuda(256))->wait();
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err,
                ::testing::AllOf(HasSubstr("building every tree twice"), HasSubstr("disagrees with")));
    EXPECT_THAT(run({"check", "keys", "--identity", "owner"}).out,
                ::testing::AllOf(HasSubstr("missing"), ::testing::Not(HasSubstr("damaged"))));
  }
}

TEST_F(SlowMpi, AWrongAnswerOnOneRankStopsAll) {
  expect_end(*launch({faulty({"FAULTY_LEAF=none"}), faulty({})}, on_cuda(200'000)), 1,
             "hashgrove-mpi: rank 1: ");
  EXPECT_THAT(run({"check", "keys", "--identity", "owner"}).out,
              ::testing::AllOf(HasSubstr("missing"), ::testing::Not(HasSubstr("damaged"))));
}

TEST_F(Mpi, OnlyRankZeroNeedsTheMakersKey) {
  expect({"maker", "maker", "--name", "Cluster"}, 0);
  create_directory(scratch / "elsewhere");
  const Words without_the_file = {"env", "--chdir=elsewhere", paths::mpi_program};
  for (const Words& layout : {Words{}, Words{"--part-size", "16"}}) {
    remove_all(scratch / "keys");
    const Words arguments =
        keygen(400, Words{"--to", "owner.pub", "--maker", "maker", "--threads", "2"} + layout);
    expect_end(*launch({healthy, without_the_file, without_the_file}, arguments), 0, "Made 400 ");
    expect({"check", "keys", "--maker", "maker.crt"}, 0, "400 keys");
  }
}

}  // namespace
}  // namespace hashgrove::testing
