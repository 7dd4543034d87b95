// Kills, a full disk, a faulty device, and clients that vanish or stop reading.
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <future>
#include <set>
#include <thread>

#include "host/base/files.hpp"
#include "server/observe/audit.hpp"
#include "tests/server/service.hpp"
#include "tests/support/faulty_lanes.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

using Failures = Service;

TEST_F(Failures, AfterAnyNumberOfKillsEveryJobIsFinishedAndNoIdHasHadTwoKeys) {
  start_server();
  const v1::Job job = as("alice").create(order(600));
  std::vector<v1::Job> accepted_just_before;
  std::map<std::string, std::string> delivered;
  const auto note = [&](const std::vector<v1::KeyRecord>& keys) {
    for (const v1::KeyRecord& key : keys)
      EXPECT_EQ(delivered.emplace(key.id(), key.checksum()).first->second, key.checksum());
  };
  Random random(3);
  for (int kills = 0; kills < 5 && delivered.size() < 600; ++kills) {
    Fetch fetch = as("alice").start_fetch(job);
    fetch.read_until(delivered.size() + 1);
    ASSERT_TRUE(kills > 0 || fetch.last.job().state() == v1::JOB_STATE_RUNNING);
    std::this_thread::sleep_for(std::chrono::milliseconds(random.below(2) * random.below(100)));
    accepted_just_before.push_back(as("bob").create(order(3)));
    restart_server(SIGKILL);
    fetch.read_to_end();
    note(fetch.keys);
  }
  const std::vector<v1::KeyRecord> keys = as("alice").fetch(job);
  note(keys);
  EXPECT_EQ(delivered.size(), 600U);
  expect_usable(keys);
  for (const v1::Job& other : accepted_just_before) EXPECT_EQ(as("bob").fetch(other).size(), 3U);
}

TEST_F(Failures, SigtermFinishesSynchronousCallsEndsStreamsAndKeepsJobs) {
  start_server();
  const Caller alice = as("alice");
  const v1::Job job = alice.create(order(1'000'000));
  Fetch stream = alice.start_fetch(job);
  stream.read_until(1);
  const Caller bob = as("bob");
  auto synchronous = std::async(std::launch::async, [&] {
    return bob.ask<v1::GenerateKeysResponse>("GenerateKeys", small_order(10, "XMSS-SHA2_10_256"));
  });
  ASSERT_TRUE(eventually([&] { return metric(R"(keys_total{params="XMSS-SHA2_10_256")") > 0; }));

  server->signal(SIGTERM);
  EXPECT_THAT(stream.read_to_end(), is_refusal(grpc::UNAVAILABLE, "SHUTTING_DOWN"));
  EXPECT_EQ(alice.call("CreateJob", order(1)).code, grpc::UNAVAILABLE);
  EXPECT_EQ(synchronous.get().keys_size(), 10);
  EXPECT_EQ(server->wait().status, 0);

  start_server();
  Fetch resumed = as("alice").start_fetch(job, stream.keys.size() - 1);
  resumed.read_until(200);
  EXPECT_EQ(resumed.keys[0].checksum(), stream.keys.back().checksum());
}

TEST_F(Failures, AClientThatStopsReadingHoldsUpNobodyAndIsCutOff) {
  start_server();
  const v1::Job job = as("alice").finish(as("alice").create(bulky_order(300)));
  const Caller stalled = as("alice");
  Fetch stream = stalled.start_fetch(job);
  stream.read_until(1);
  EXPECT_EQ(as("alice").fetch(job).size(), 300U);
  const v1::Job other = as("bob").finish(as("bob").create(order(2)));
  EXPECT_THAT(as("bob").call("DeleteJob", about<v1::DeleteJobRequest>(other)), is_ok());
  const std::string cut_off = R"(calls_total{code="CANCELLED",method="FetchKeys")";
  EXPECT_EQ(metric(cut_off), -1);

  configure("stall_timeout = 1");
  ASSERT_TRUE(eventually([&] { return metric(cut_off) == 1; }));
  EXPECT_EQ(stream.read_to_end().code, grpc::CANCELLED);
  Fetch rest = stalled.start_fetch(job, stream.keys.size());
  EXPECT_THAT(rest.read_to_end(), is_ok());
  EXPECT_EQ(stream.keys.size() + rest.keys.size(), 300U);
}

TEST_F(Failures, AClientThatStopsReadingOrNeverSendsDoesNotBlockStopping) {
  start_server();
  const Caller alice = as("alice");
  Fetch stream = alice.start_fetch(alice.finish(alice.create(bulky_order(300))));
  stream.read_until(1);
  const auto context = alice.new_context();
  const std::unique_ptr<grpc::ClientReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>> silent(
      grpc::internal::ClientReaderWriterFactory<grpc::ByteBuffer, grpc::ByteBuffer>::Create(
          alice.channel.get(),
          {"/hashgrove.v1.KeyService/CreateJob", grpc::internal::RpcMethod::BIDI_STREAMING}, context.get()));
  EXPECT_THAT(alice.greet(), is_ok());
  EXPECT_EQ(stop_server(SIGTERM).status, 0);
  EXPECT_FALSE(silent->Finish().ok());
}

TEST_F(Failures, AClientThatVanishesFreesItsPlaceAndItsWorkButNotItsJob) {
  configure("", "max_calls = 1");
  start_server();
  const auto client = start(with_access({"submit", tall_set, "--to", "identity.pub", "--out", "keys"}));
  ASSERT_TRUE(eventually(
      [&] { return read_text(scratch / "state/audit.log").find("FetchKeys") != std::string::npos; }));
  const Caller alice = as("alice");
  EXPECT_THAT(alice.greet(), is_refusal(grpc::RESOURCE_EXHAUSTED, "TOO_MANY_CALLS", "max_calls of 1"));
  client->signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return alice.greet().code == grpc::OK; }));
  EXPECT_TRUE(eventually([&] { return alice.list().at(0).state() == v1::JOB_STATE_RUNNING; }));

  const Caller bob = as("bob");
  const auto pending = [&] {
    return bob.ask<v1::GetServerInfoResponse>("GetServerInfo", v1::GetServerInfoRequest())
        .tenant()
        .pending_work();
  };
  const auto context = bob.new_context();
  v1::GenerateKeysResponse response;
  const std::jthread call(
      [&] { bob.stub->GenerateKeys(context.get(), small_order(3, "XMSS-SHA2_16_256"), &response); });
  ASSERT_TRUE(eventually([&] { return pending() > 0; }));
  context->TryCancel();
  EXPECT_TRUE(eventually([&] { return pending() == 0; }));
  EXPECT_LT(metric(R"(keys_total{params="XMSS-SHA2_16_256")"), 3);
}

TEST_F(Failures, AFailedCheckTakesTheDeviceOutOfServiceUntilTheOperatorActs) {
  start_server();
  const v1::Job earlier = as("bob").finish(as("bob").create(order(2)));
  EXPECT_EQ(stop_server(SIGTERM).status, 0);
  server_program = paths::faulty_program;
  start_server();
  EXPECT_EQ(health(), "SERVING 0");
  const v1::Job job = as("alice").create(order(5));
  await_log("device_out_of_service");
  EXPECT_EQ(metric("failed_checks_total"), 1);

  for (int starts = 0; starts < 2; ++starts) {
    EXPECT_TRUE(eventually(
        [&] { return health() == "NOT_SERVING 1" && metric(R"(device_in_service{backend="cuda"})") == 0; }));
    EXPECT_EQ(health({"--liveness"}), "SERVING 0");
    EXPECT_EQ(as("alice").get(job).blocked_reason(), "DEVICE_OUT_OF_SERVICE");
    EXPECT_EQ(as("alice").get(job).keys_made(), 0U);
    for (const char* method : {"CreateJob", "GenerateKeys"})
      EXPECT_THAT(as("alice").call(method, small_order(1)),
                  is_refusal(grpc::UNAVAILABLE, "DEVICE_OUT_OF_SERVICE"));
    EXPECT_EQ(as("bob").fetch(earlier).size(), 2U);
    EXPECT_EQ(metric("launches_total"), 0);
    restart_server(SIGKILL);
  }
  EXPECT_EQ(stop_server(SIGTERM).status, 0);
  start_server({"--backend", "cpu"});
  expect_usable(as("alice").fetch(job));
}

TEST_F(Failures, NoFaultInALaneLetsAWrongKeyOut) {
  server_program = paths::faulty_program;
  for (const LaneFault& fault : seeded_faults(3, 8 * 32, 8 * 16)) {
    SCOPED_TRACE(fault.text());
    data = "data " + fault.text();
    create_directory(scratch / data);
    server_environment["FAULTY_LANE"] = fault.text();
    start_server();
    const v1::Job job = as("alice").create(order(8));
    await_log("device_out_of_service");
    EXPECT_EQ(metric("failed_checks_total"), 1);
    EXPECT_EQ(stop_server(SIGTERM).status, 0);
    start_server({"--backend", "cpu"});
    expect_usable(as("alice").fetch(job));
    EXPECT_EQ(stop_server(SIGTERM).status, 0);
  }
}

TEST_F(Failures, AKeyThatTheDiskHasDamagedIsNotSentButTheOthersAre) {
  start_server();
  const Words submit = with_access(
      {"submit", small_set, "--count", "5", "--to", "identity.pub", "--out", "keys", "--keep-job"});
  expect(submit, 0);
  for (const auto& [name, text] : files_in(scratch / "keys")) {
    if (name != "batch.json") std::filesystem::remove(scratch / "keys" / name);
  }
  const v1::Job job = as("alice").list().at(0);
  const std::vector<v1::KeyRecord> keys = as("alice").fetch(job);
  EXPECT_EQ(stop_server(SIGTERM).status, 0);
  std::string database = read_text(scratch / "state/jobs.db");
  database.at(database.find(keys.at(2).public_key()) + 10) ^= 1;
  write_text(scratch / "state/jobs.db", database);

  start_server();
  Fetch before = as("alice").start_fetch(job);
  EXPECT_THAT(before.read_to_end(), is_refusal(grpc::DATA_LOSS, "STORED_KEY_DAMAGED", "index 2"));
  EXPECT_EQ(before.keys.size(), 2U);
  EXPECT_EQ(before.last.next_index(), 2U);
  expect(submit, 1, "The server's copy of 'key-000003' is damaged");
  EXPECT_EQ(lines_of(run({"list", "keys"}).out).size(), 4U);
  EXPECT_EQ(as("alice").list().size(), 1U);
}

TEST_F(Failures, AJobWhoseStoredIdsAreDamagedFailsAndMakesNoKeyUnderAWrongId) {
  server_program = paths::faulty_program;
  start_server();
  v1::CreateJobRequest request = order(0);
  request.add_ids("serial-1");
  const v1::Job job = as("alice").create(request);
  await_log("device_out_of_service");
  EXPECT_EQ(stop_server(SIGTERM).status, 0);
  std::string database = read_text(scratch / "state/jobs.db");
  write_text(scratch / "state/jobs.db", database.replace(database.find("serial-1"), 8, "serial-2"));
  start_server({"--backend", "cpu"});
  EXPECT_THAT(as("alice").finish(job).error(), HasSubstr("stored request is damaged"));
  EXPECT_TRUE(as("alice").fetch(job).empty());
}

TEST_F(Failures, AnAuditPipeThatNobodyReadsRefusesCallsButHangsNothing) {
  ASSERT_EQ(mkfifo((scratch / "state/pipe").c_str(), 0600), 0);
  const Descriptor reader(open((scratch / "state/pipe").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const int one_page = fcntl(reader.get(), F_SETPIPE_SZ, 1);
  ASSERT_GT(one_page, 0);
  configure("audit_log = 'pipe'");
  start_server();
  const Caller alice = as("alice");
  Answer answer = alice.greet();
  for (int i = 0; i < one_page / 40 && answer.code == grpc::OK; ++i) answer = alice.greet();
  EXPECT_THAT(answer, is_refusal(grpc::UNAVAILABLE, "AUDIT_FAILED"));
  EXPECT_TRUE(eventually([&] { return health() == "NOT_SERVING 1"; }));
  EXPECT_EQ(stop_server(SIGTERM).status, 0);
}

TEST(AuditLog, OnAStalledPipeWorksAgainOnlyOnceItIsReadThoughAShortLineWouldFit) {
  const Scratch scratch;
  ASSERT_EQ(mkfifo((scratch / "pipe").c_str(), 0600), 0);
  const Descriptor reader(open((scratch / "pipe").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::string page(static_cast<std::size_t>(getpagesize()), '\0');
  ASSERT_EQ(fcntl(reader.get(), F_SETPIPE_SZ, page.size()), page.size());
  server::AuditLog audit(scratch / "pipe", [] { return false; }, {}, scratch / "head");
  const std::string long_event(3000, 'x');
  // Where pages are larger, all but 4 KiB of the pipe is filled first.
  const Descriptor writer(open((scratch / "pipe").c_str(), O_WRONLY | O_CLOEXEC));
  ASSERT_EQ(write(writer.get(), page.data(), page.size() - 4096), page.size() - 4096);
  audit.record(long_event, {});
  EXPECT_THROW(audit.record(long_event, {}), std::runtime_error);
  EXPECT_THROW(audit.record("short", {}), std::runtime_error);
  EXPECT_FALSE(audit.works());

  ASSERT_GT(read(reader.get(), page.data(), page.size()), 3000);
  audit.record("short", {});
  EXPECT_TRUE(audit.works());
}

TEST_F(Failures, KeysThatCannotBeCommittedAreNotSentAndTheJobGoesOnWhenTheyCan) {
  start_server();
  const auto limit_file_size = [&](rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    return prlimit(server->pid(), RLIMIT_FSIZE, &limit, nullptr) == 0;
  };
  const Caller alice = as("alice");
  const v1::Job job = alice.create(bulky_order(400));
  ASSERT_TRUE(limit_file_size(6 << 20));
  await_log("storage_failed");
  Fetch committed = alice.start_fetch(job, 0, true);
  EXPECT_THAT(committed.read_to_end(), is_ok());
  EXPECT_EQ(committed.last.job().blocked_reason(), "STORAGE_FAILED");
  EXPECT_THAT(alice.call("CreateJob", order(1)), is_refusal(grpc::UNAVAILABLE, "STORAGE_FAILED"));
  EXPECT_TRUE(eventually([&] { return health() == "NOT_SERVING 1"; }));

  ASSERT_TRUE(limit_file_size(RLIM_INFINITY));
  const Words all = checksums_of(alice.fetch(job));
  ASSERT_EQ(all.size(), 400U);
  EXPECT_TRUE(
      std::ranges::equal(checksums_of(committed.keys), all | std::views::take(committed.keys.size())));
  EXPECT_TRUE(eventually([&] { return health() == "SERVING 0"; }));
}

/// The data folder is a real file system of 40 MiB, in a mount namespace of this process's own.
class OnASmallDisk : public Service {
 protected:
  void SetUp() override {
    data = "disk";
    create_directory(scratch / data);
    if (!enter_namespace() || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount("tmpfs", (scratch / data).c_str(), "tmpfs", 0, "size=40m") != 0) {
      GTEST_SKIP() << "this user may not mount a file system, even in a namespace";
    }
    configure("spare_bytes = '8 MiB'");
    start_server();
  }

  void TearDown() override {
    server.reset();
    umount2((scratch / data).c_str(), MNT_DETACH);
  }

  static bool enter_namespace() {
    if (unshare(CLONE_NEWNS) == 0) return true;
    const std::string user = std::to_string(getuid());
    const std::string group = std::to_string(getgid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/uid_map") << user + " " + user + " 1";
    std::ofstream("/proc/self/gid_map") << group + " " + group + " 1";
    return true;
  }

  void fill_the_disk() const {
    std::ofstream filler(scratch / data / "filler", std::ios::app);
    while (filler << std::string(4096, 'x') << std::flush) {
    }
  }
};

TEST_F(OnASmallDisk, AcceptedJobsFinishAndEveryoneCanFetchAndDeleteWhenItFills) {
  const Caller alice = as("alice");
  const Caller bob = as("bob");
  const v1::Job stored = bob.finish(bob.create(bulky_order(200)));
  EXPECT_THAT(alice.call("CreateJob", bulky_order(2000)),
              is_refusal(grpc::RESOURCE_EXHAUSTED, "DISK_FULL", "count"));
  const v1::Job running = alice.create(bulky_order(500));
  EXPECT_THAT(alice.call("CreateJob", bulky_order(500)), is_refusal(grpc::RESOURCE_EXHAUSTED, "DISK_FULL"))
      << "the first has the room";

  fill_the_disk();
  ASSERT_LT(alice.get(running).keys_made(), 500U);
  EXPECT_EQ(alice.fetch(running).size(), 500U);
  for (int starts = 0; starts < 2; ++starts) {
    fill_the_disk();
    EXPECT_THAT(bob.call("CreateJob", bulky_order(100)), is_refusal(grpc::RESOURCE_EXHAUSTED, "DISK_FULL"));
    EXPECT_EQ(as("bob").fetch(stored).size(), 200U);
    if (starts == 0) restart_server(SIGKILL);
    ASSERT_TRUE(eventually([&] { return bob.greet().code == grpc::OK; }));
  }
  EXPECT_THAT(as("alice").call("DeleteJob", about<v1::DeleteJobRequest>(running)), is_ok());
  EXPECT_EQ(bob.fetch(bob.create(bulky_order(100))).size(), 100U);
  EXPECT_FALSE(audit_lines().empty());
}

TEST_F(OnASmallDisk, ATenantThatKeepsCallingCannotUseUpTheSpareOfTheOthers) {
  configure("spare_bytes = '8 MiB'", "max_calls_per_second = 1e6");
  restart_server(SIGTERM);
  const Caller alice = as("alice");
  const Caller bob = as("bob");
  const v1::Job hers = alice.finish(alice.create(order(2)));
  const v1::Job his = bob.finish(bob.create(order(2)));
  restart_server(SIGTERM);
  fill_the_disk();
  const Caller poller = as("alice");
  Answer answer = poller.greet();
  for (int i = 0; i < 100'000 && answer.code == grpc::OK; ++i) answer = poller.greet();
  EXPECT_THAT(answer, is_refusal(grpc::RESOURCE_EXHAUSTED, "DISK_FULL", "your share"));
  EXPECT_GT(file_size(scratch / data / "reserve"), 6U << 20);
  EXPECT_EQ(as("bob").fetch(his).size(), 2U);
  EXPECT_THAT(as("bob").call("DeleteJob", about<v1::DeleteJobRequest>(his)), is_ok());
  EXPECT_EQ(poller.fetch(hers).size(), 2U);
  EXPECT_THAT(poller.call("DeleteJob", about<v1::DeleteJobRequest>(hers)), is_ok());

  std::filesystem::remove(scratch / data / "filler");
  EXPECT_TRUE(eventually([&] { return poller.greet().code == grpc::OK; }));
}

TEST_F(OnASmallDisk, DeletingWorksWithNotOneBlockFree) {
  const Caller alice = as("alice");
  const v1::Job job = alice.finish(alice.create(bulky_order(600)));
  restart_server(SIGTERM);
  fill_the_disk();
  ASSERT_EQ(space(scratch / data).available, 0U);
  EXPECT_THAT(as("alice").call("DeleteJob", about<v1::DeleteJobRequest>(job)), is_ok());
  EXPECT_GT(space(scratch / data).available, 15U << 20);
}

}  // namespace
}  // namespace hashgrove::testing
