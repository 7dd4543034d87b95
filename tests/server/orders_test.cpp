// Shares, packing, caches and a recipient for each row, through submit, jobs fetch and the API.
#include <csignal>

#include "host/base/text.hpp"
#include "host/keys/identity.hpp"
#include "tests/server/service.hpp"

namespace hashgrove::testing {
namespace {

using ::testing::IsEmpty;
using ::testing::Not;

class Orders : public Service {
 protected:
  Orders() {
    start_server();
    for (const char* name : {"berlin", "lima", "safe"})
      EXPECT_TRUE(Identity::generate().save(scratch / name));
  }

  [[nodiscard]] Words submit(const Words& arguments) const {
    return with_access(Words{"submit", "--out", "keys"} + arguments);
  }

  /// Without the files that say where the keys came from.
  [[nodiscard]] std::map<std::string, std::string> keys_in(const std::string& folder) const {
    auto files = files_in(scratch / folder);
    std::erase_if(files, [](const auto& file) { return file.first.ends_with(".json"); });
    return files;
  }

  [[nodiscard]] v1::CreateJobRequest order_with_own(const Words& ids, const Words& own,
                                                    const std::vector<std::uint32_t>& numbers) const {
    v1::CreateJobRequest request = order(0, small_set, "mine");
    request.mutable_ids()->Add(ids.begin(), ids.end());
    for (const std::string& name : own) request.add_own_recipients(read_text(scratch / (name + ".pub")));
    request.mutable_own_recipient_numbers()->Add(numbers.begin(), numbers.end());
    return request;
  }
};

TEST_F(Orders, SharesAndACacheComeAsFromKeygenAndEachSiteSigns) {
  const Words keys = {"10/4",       "--id", "k",        "--share-to", "lima.pub", "--share-to",
                      "berlin.pub", "--to", "safe.pub", "--cache",    "256"};
  expect(submit(keys + Words{"--keep-job"}), 0, "Recipient of share-2, indices 512 to 1023");
  expect(Words{"keygen", "--out", "local"} + keys, 0);
  EXPECT_NEAR(static_cast<double>(file_size(scratch / "keys/k.key")),
              static_cast<double>(file_size(scratch / "local/k.key")), 100);
  const v1::Job job = as("alice").list().at(0);
  EXPECT_LE(as("alice").fetch(job).at(0).ByteSizeLong(), job.key_bytes());
  expect({"check", "keys", "--identity", "safe"}, 0, "1 rebuilt");
  shell(
      "hashgrove activate keys/share-2/k.key --unused --identity berlin; hashgrove sign keys/share-2/k.key "
      "token --identity berlin;"
      "hashgrove verify keys/k.pub token token.sig; ! hashgrove check keys/share-1/k.key --identity berlin");

  expect(with_access({"jobs", "fetch", job.job_id(), "--out", "again"}), 0);
  EXPECT_EQ(keys_in("again/share-1"), keys_in("keys/share-1"));
  Words other_cache = keys;
  other_cache.back() = "none";
  expect(submit(other_cache), 2, "another check level or cache");
  expect(with_access({"submit", "SLH-DSA-SHA2-128f", "--cache", "4", "--out", "none"}), 2,
         "without a tree cache");
}

TEST_F(Orders, APackedBatchResumesAndIsHeldAgainstItsReceipts) {
  const Words command = submit({small_set, "--count", "50", "--part-size", "16", "--to", "identity.pub"});
  expect(command + Words{"--keep-job"}, 0, "Made 50");
  const auto whole = keys_in("keys");
  EXPECT_EQ(whole.size(), 10U);
  shell("rm keys/complete.json keys/part-*2.*");
  expect(command + Words{"--keep-job"}, 0, "34 had been made already");
  EXPECT_EQ(keys_in("keys"), whole);
  expect({"check", "keys", "--identity", "identity"}, 0, "OK: 50 keys");

  expect(
      {"keygen", small_set, "--count", "50", "--part-size", "16", "--to", "identity.pub", "--out", "other"},
      0);
  shell("cp other/part-*3.* keys");
  expect(command, 1, "the server offers other keys than those in 'keys/part-");
  EXPECT_EQ(as("alice").list().size(), 1U);
}

TEST_F(Orders, ManyRecipientsShareFewJobsThatSplitNoPart) {
  std::string manifest = "id,recipient\n";
  for (int row = 0; row < 1100; ++row) {
    const std::string name = "device" + std::to_string(row);
    const Identity identity = Identity::generate();
    write_text(scratch / (name + ".pub"), std::string(as_text(identity.recipient().encoded())));
    EXPECT_TRUE(row % 1099 != 0 || identity.save(scratch / ("opener" + std::to_string(row))));
    manifest.append(name).append(",").append(name).append(".pub\n");
  }
  write_text(scratch / "m.csv", manifest);
  expect(submit({small_set, "--manifest", "m.csv", "--pack"}), 0, "The batch takes 2 jobs");
  for (const char* opener : {"opener0", "opener1099"})
    expect({"check", "keys", "--identity", opener}, 0, "1 opened, 1 rebuilt");
}

TEST_F(Orders, AFolderThatWasBegunWithAJobForEachRecipientGoesOnSo) {
  write_text(scratch / "m.csv", "id,recipient\na,lima.pub\nb,berlin.pub\n");
  const Words command = submit({small_set, "--manifest", "m.csv"});
  stop_server(SIGTERM);
  expect(command, 3);
  nlohmann::json batch = nlohmann::json::parse(read_text(scratch / "keys/batch.json"));
  ASSERT_EQ(batch.erase("mixed_jobs"), 1U);
  write_text(scratch / "keys/batch.json", batch.dump());
  start_server();
  expect(command, 0, "The batch takes 2 jobs");
}

TEST_F(Orders, ADryRunAsksTheServerAndWritesNothing) {
  const Words command = submit({small_set, "--count", "10", "--to", "identity.pub", "--dry-run", "--json"});
  const nlohmann::json plan = json_lines(run(command).out).at(0);
  EXPECT_FALSE(exists(scratch / "keys"));
  EXPECT_THAT(as("alice").list(), IsEmpty());
  EXPECT_EQ(plan.at("keys_to_make"), 10);
  EXPECT_EQ(plan.at("work"), std::to_string(as("alice").create(order(10)).total_work()));
  expect(submit({small_set, "--count", "10", "--to", "identity.pub"}), 0);
  EXPECT_EQ(json_lines(run(command).out).at(0).at("keys_to_make"), 0);
  expect(with_access(
             {"submit", tall_set, "--count", "100000", "--to", "identity.pub", "--out", "big", "--dry-run"}),
         2, "WORK_QUOTA_EXCEEDED");
}

TEST_F(Orders, JobsFetchMakesABatchOfAnotherProgramsJobAndLeavesIt) {
  const v1::Job job =
      as("alice").create(order_with_own({"zz", "Zürich", "a"}, {"safe", "lima", "berlin"}, {2, 0, 3}));
  const Words fetch = with_access({"jobs", "fetch", job.job_id()});
  expect(fetch + Words{"--out", "keys"}, 0, "Made 3");
  expect({"check", "keys", "--identity", "identity"}, 0, "3 rebuilt");
  expect({"check", "keys/zz.key", "--identity", "lima"}, 0, "1 rebuilt");
  expect({"check", "keys/a.key", "--identity", "berlin"}, 0, "1 rebuilt");
  expect(fetch + Words{"--out", "keys"}, 0, "3 had been made already");
  expect(fetch + Words{"--out", "packed", "--pack"}, 0);
  EXPECT_EQ(run({"list", "packed"}).out, run({"list", "keys"}).out);

  v1::CreateJobRequest twin = order_with_own({"a", "zz", "Zürich"}, {"berlin", "lima"}, {1, 2, 0});
  EXPECT_EQ(as("alice").create(twin).job_id(), job.job_id());
  twin.set_request_id("twin");
  expect(with_access({"jobs", "fetch", as("alice").create(twin).job_id(), "--out", "keys"}), 2,
         "keys of another job");
  EXPECT_THAT(
      as("alice").call("CreateJob", order_with_own({"a", "zz", "Zürich"}, {"berlin", "lima"}, {2, 1, 0})),
      is_refusal(grpc::ALREADY_EXISTS, "REQUEST_ID_REUSED"));
  expect(with_access({"jobs", "fetch", "unknown", "--out", "none"}), 2, "JOB_NOT_FOUND");
  EXPECT_FALSE(exists(scratch / "none"));
}

TEST_F(Orders, ABadListOfRecipientsNamesItsField) {
  const auto expect_refused = [&](const v1::CreateJobRequest& request, const std::string& text) {
    EXPECT_THAT(as("alice").call("CreateJob", request),
                is_refusal(grpc::INVALID_ARGUMENT, "INVALID_FIELD", text));
  };
  expect_refused(order_with_own({"a", "b"}, {"lima"}, {1}), "own_recipient_numbers: ");
  expect_refused(order_with_own({"a"}, {"lima"}, {2}), "own_recipient_numbers[0]: ");
  v1::CreateJobRequest request = order_with_own({"a", "b"}, {"lima"}, {1, 0});
  request.mutable_spec()->clear_recipients();
  expect_refused(request, "spec.recipients: ");
  request = order(1);
  request.mutable_spec()->add_share_recipients(read_text(scratch / "lima.pub"));
  expect_refused(request, "spec.share_recipients: one share");

  configure("", "allowed_recipients = ['" + Identity::load(scratch / "identity").fingerprint() + "']");
  await_log("config_reloaded");
  request.mutable_spec()->add_share_recipients(read_text(scratch / "identity.pub"));
  for (const v1::CreateJobRequest& sneaking : {request, order_with_own({"a"}, {"lima"}, {1})})
    EXPECT_THAT(as("alice").call("CreateJob", sneaking),
                is_refusal(grpc::PERMISSION_DENIED, "RECIPIENT_NOT_ALLOWED"));
}

TEST_F(Orders, TheAuditLogSaysWhichPublicKeysWentToWhomAndWhoFetchedThem) {
  const Caller alice = as("alice");
  std::vector<v1::KeyRecord> keys =
      alice.fetch(alice.create(order_with_own({"id-a", "id-b", "id-c"}, {"lima"}, {0, 0, 1})));
  keys.push_back(alice.ask<v1::GenerateKeysResponse>("GenerateKeys", small_order(1)).keys(0));
  std::map<std::string, Words> sent;
  for (const v1::KeyRecord& key : keys)
    sent[to_hex(as_bytes(key.public_key()))] = {key.recipients().begin(), key.recipients().end()};
  std::map<std::string, Words> logged;
  for (const nlohmann::json& line : audit_lines()) {
    if (line.at("event") != "keys_sent") continue;
    EXPECT_EQ(line.at("tenant"), "alice");
    EXPECT_THAT(line.value("credential", ""), HasSubstr("token "));
    for (const std::string public_key : line.at("public_keys")) logged[public_key] = line.at("recipients");
  }
  EXPECT_EQ(logged, sent);
  EXPECT_THAT(read_text(scratch / "state/audit.log"), Not(HasSubstr("id-a")));
}

}  // namespace
}  // namespace hashgrove::testing
