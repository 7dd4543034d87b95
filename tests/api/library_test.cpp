#include <google/protobuf/util/json_util.h>

#include <future>
#include <set>

#include "hashgrove/hashgrove.hpp"
#include "hashgrove/v1/key.pb.h"
#include "tests/cli/program.hpp"

namespace hashgrove::testing {
namespace {

class Library : public Program {
 protected:
  Library() { api::make_identity(scratch / "identity"); }

  [[nodiscard]] api::KeyAccess access(const std::string& key) const {
    return {.key = scratch / key, .identity = scratch / "identity", .ledger = scratch / "ledger.db"};
  }

  api::BatchOptions three{.params = small_set, .count = 3, .recipients = {scratch / "identity.pub"}};
  api::Bytes text = {'h', 'i'};
};

TEST_F(Library, AndTheProgramFinishEachOthersBatches) {
  three.should_stop = [] { return true; };
  const api::BatchResult stopped = api::make_batch(scratch / "keys", three);
  EXPECT_EQ(stopped.missing, 3U);
  EXPECT_FALSE(stopped.complete() || api::for_each_key(scratch / "keys", [](const api::KeyInfo&) {}));
  expect(keygen(3, {"--to", "identity.pub", "--shard", "0/3"}), 0, "Made 1");

  Words heard;
  three.should_stop = {};
  three.check = "cross";
  three.on_key = [&](const api::KeyInfo& key) { heard.push_back(key.id); };
  const api::BatchResult result = api::make_batch(scratch / "keys", three);
  EXPECT_EQ(std::tuple(result.made, result.earlier, result.complete()), std::tuple(2U, 1U, true));
  EXPECT_THAT(heard, ::testing::UnorderedElementsAre("key-000002", "key-000003"));
  expect({"check", "keys", "--identity", "identity"}, 0, "3 rebuilt");

  remove(scratch / "keys/key-000002.key");
  EXPECT_EQ(api::make_batch(scratch / "keys", three).problems, 1U);
}

TEST_F(Library, EndsOtherLongOperationsWhenAskedToStop) {
  three.pack = true;
  ASSERT_TRUE(api::make_batch(scratch / "keys", three).complete());
  const api::Events stop{.should_stop = [] { return true; }};
  const auto is_stopped =
      ::testing::Throws<api::MachineError>(::testing::Field(&api::Error::code, api::Code::stopped));
  EXPECT_THAT([&] { std::ignore = api::check(access("keys"), {}, stop); }, is_stopped);
  EXPECT_THAT([&] { api::list_keys(scratch / "keys", stop); }, is_stopped);
  EXPECT_THAT([&] { api::unpack_all(scratch / "keys", scratch / "loose", stop); }, is_stopped);
  EXPECT_THAT([&] { std::ignore = api::crosscheck({}, stop); }, is_stopped);
  EXPECT_EQ(api::unpack_all(scratch / "keys", scratch / "loose").left, 0U);
}

TEST_F(Library, SharesTheLedgerWithTheProgram) {
  ASSERT_TRUE(api::make_batch(scratch / "keys", three).complete());
  const api::KeyAccess first = access("keys/key-000001.key");
  EXPECT_THAT([&] { api::Signer{first}; }, throws<api::InputError>("activate"));
  EXPECT_EQ(api::status(first).state, api::KeyState::inactive);
  api::activate_from(first, 7);
  EXPECT_EQ(api::status(first).signatures_left, (1U << 20) - 7);
  EXPECT_EQ(api::status({.key = first.key, .ledger = scratch / "other.db"}).state, api::KeyState::elsewhere);
  EXPECT_THAT([&] { std::ignore = api::status({.key = first.key, .ledger = ""}); },
              throws<api::InputError>("is empty"));
  api::Signer signer(first);
  const api::Signature signature = signer.sign(text);
  EXPECT_EQ(signature.index, 7U);
  write_text(scratch / "text", "hi");
  expect({"sign", first.key, "text", "--identity", "identity", "--ledger", "ledger.db"}, 0, "index 8");
  api::Signer moved = std::move(signer);
  EXPECT_EQ(moved.sign_file(scratch / "text").index, 9U);

  EXPECT_TRUE(api::verify_file(scratch / "keys/key-000001.pub", scratch / "text", signature.bytes));
  EXPECT_FALSE(api::verify(scratch / "keys/key-000001.pub", api::Bytes{'h'}, signature.bytes));
  EXPECT_TRUE(api::for_each_key(scratch / "keys", [&](const api::KeyInfo& key) {
    EXPECT_EQ(api::verify(key, text, signature.bytes), key.id == "key-000001");
  }));
}

TEST_F(Library, ThreadsThatShareASignerNeverShareAnIndex) {
  ASSERT_TRUE(api::make_batch(scratch / "keys", three).complete());
  const api::KeyAccess key = access("keys/key-000001.key");
  api::activate_unused(key);
  api::Signer signer(key, {.threads = 1});
  signer.reserve(80);
  std::vector<std::future<api::Signature>> signatures(80);
  for (auto& signature : signatures)
    signature = std::async(std::launch::async, [&] { return signer.sign(text); });
  std::set<std::optional<std::uint64_t>> indices;
  for (auto& signature : signatures) indices.insert(signature.get().index);
  EXPECT_EQ(indices.size(), 80U);

  rename(key.key, scratch / "moved.key");
  EXPECT_THAT([&] { signer.reserve(1); }, throws<api::InputError>("its file has gone"));
}

TEST_F(Library, SealsAPackedBatchToAPassphrase) {
  api::BatchOptions options{.params = "SLH-DSA-SHA2-128f",
                            .ids = {"a", "b"},
                            .passphrase = api::Passphrase("green tea"),
                            .costs = {.memory_kib = 96},
                            .pack = true};
  Words warnings;
  options.warn = [&](const std::string& sentence) { warnings.push_back(sentence); };
  EXPECT_EQ(api::make_batch(scratch / "keys", options).made, 2U);
  EXPECT_THAT(warnings, ::testing::ElementsAre(HasSubstr("guessing the passphrase is cheap")));
  EXPECT_EQ(api::make_batch(scratch / "keys", options).earlier, 2U);
  options.passphrase = api::Passphrase("black tea");
  EXPECT_THAT([&] { std::ignore = api::make_batch(scratch / "keys", options); },
              throws<api::WrongPassphrase>("/keys"));

  api::unpack(scratch / "keys", {"b"}, scratch / "one");
  const api::KeyAccess key{.key = scratch / "one/b.key", .passphrase = api::Passphrase("green tea")};
  api::activate_unused(key);
  const api::Bytes signature = api::Signer(key).sign(text, {.context = {1}}).bytes;
  EXPECT_TRUE(api::verify(scratch / "one/b.pub", text, signature, {.context = {1}}));
  EXPECT_FALSE(api::verify(scratch / "one/b.pub", text, signature));
}

TEST_F(Library, CallsThatBeginOneBatchTogetherAgreeOnItsSalt) {
  const api::BatchOptions options{.params = small_set,
                                  .count = 3,
                                  .passphrase = api::Passphrase("green tea"),
                                  .costs = {.memory_kib = 65536}};
  std::vector<std::future<api::BatchResult>> calls(4);
  for (auto& call : calls)
    call = std::async(std::launch::async, [&] { return api::make_batch(scratch / "keys", options); });
  std::uint64_t made = 0;
  for (auto& call : calls) made += call.get().made;
  EXPECT_EQ(made, 3U);
  EXPECT_TRUE(api::for_each_key(scratch / "keys", {}));
}

TEST_F(Library, TakesAFactorysBatchFromItsManifestToAHandOver) {
  write_text(scratch / "serials.csv", "id,set\nSN-1,5/4\nSN-2,5/1\nSN-3,5/4\n");
  const api::BatchOptions options{.params = "",
                                  .recipients = {scratch / "identity.pub"},
                                  .pack = true,
                                  .manifest = {scratch / "serials.csv"}};
  EXPECT_EQ(api::plan_batch(scratch / "lot", options).keys_to_make, 3U);
  const std::string with_w1 = "LMS_SHA256_M32_H5/LMOTS_SHA256_N32_W1";
  std::map<std::string, double> done;
  EXPECT_TRUE(
      api::make_batch(
          scratch / "lot", options,
          {.on_progress = [&](const api::Progress& progress) { done[progress.stage] = progress.done; }})
          .complete());
  EXPECT_EQ(done,
            (std::map<std::string, double>{{with_w1, 1}, {"LMS_SHA256_M32_H5/LMOTS_SHA256_N32_W4", 2}}));
  api::KeyAccess key = access("lot");
  EXPECT_EQ(api::check(key).rebuilt, 3U);
  EXPECT_EQ(api::export_key(key, {.format = "pem", .out = scratch / "public"})
                .batch.value_or(api::Listing())
                .listed,
            3U);

  key.id = "SN-2";
  EXPECT_EQ(api::inspect(key).key.params, with_w1);
  EXPECT_EQ(api::activate_unused(key).signatures_left, 32U);
  write_text(scratch / "image", "firmware");
  EXPECT_EQ(api::sign_files(key, {.files = {scratch / "image"}}), 0U);
  EXPECT_EQ(
      api::verify_signature_file(scratch / "image", scratch / "image.sig", {scratch / "public/SN-2.pem"})
          .index,
      0U);
  EXPECT_EQ(api::hand_over(key, scratch / "stick").written, 1U);
  EXPECT_THAT([&] { api::Signer{key}; }, ::testing::Throws<api::InputError>(
                                             ::testing::Field(&api::Error::code, api::Code::key_in_doubt)));
}

TEST_F(Library, AsksForAPassphraseOnlyThroughItsEvents) {
  ASSERT_TRUE(api::make_batch(scratch / "keys", three).complete());
  const api::ResealOptions to_passphrase{.passphrase = api::Passphrase("green tea"),
                                         .costs = {.memory_kib = 96}};
  EXPECT_EQ(api::reseal(access("keys"), scratch / "again", to_passphrase).written, 3U);
  const api::KeyAccess keys{.key = scratch / "again", .ask_passphrase = true};
  EXPECT_THAT([&] { std::ignore = api::check(keys); }, ::testing::Throws<api::InputError>(::testing::Field(
                                                           &api::Error::code, api::Code::passphrase_needed)));
  const auto remember_late = [](const api::PassphraseQuestion& question) {
    return api::Passphrase(question.attempt < 3 ? "coffee" : "green tea");
  };
  EXPECT_EQ(api::check(keys, {}, {.ask_passphrase = remember_late}).opened, 3U);
}

TEST_F(Library, CrossChecksAndTakesItsOwnAnswers) {
  EXPECT_TRUE(api::crosscheck({.sets = {"5/4"}, .count = 2, .emit = scratch / "answers"}).all_agree);
  EXPECT_EQ(api::run_known_answers({.files = {scratch / "answers"}}).matched, 2U);
}

TEST_F(Library, LivesBesideAProgramsOwnCopyOfTheSchemas) {
  ASSERT_TRUE(api::make_batch(scratch / "keys", three).complete());
  v1::KeyRecord record;
  ASSERT_TRUE(
      google::protobuf::util::JsonStringToMessage(read_text(scratch / "keys/key-000002.key"), &record).ok());
  EXPECT_EQ(record.GetTypeName(), "hashgrove.v1.KeyRecord");
  EXPECT_EQ(record.id(), "key-000002");
}

TEST_F(Library, RefusesBadRequestsWithItsOwnErrorsAndPassesOnTheCallers) {
  const auto making = [&](const std::function<void(api::BatchOptions&)>& change) {
    api::BatchOptions options = three;
    change(options);
    return [=, this] { std::ignore = api::make_batch(scratch / "keys", options); };
  };
  using Options = api::BatchOptions;
  EXPECT_THAT(making([](Options& options) { options.params = "XMSS"; }), throws<api::InputError>("XMSS"));
  EXPECT_THAT(making([](Options& options) { options.count.reset(); }), throws<api::InputError>("no count"));
  EXPECT_THAT(making([](Options& options) { options.count = 0; }), throws<api::InputError>("keys"));
  EXPECT_THAT(making([](Options& options) { options.count = 10'000'001; }),
              throws<api::InputError>("10000000"));
  EXPECT_THAT(making([](Options& options) {
                options.count.reset();
                options.ids = Words{"../a"};
              }),
              throws<api::InputError>("../a"));
  EXPECT_THAT(making([](Options& options) { options.recipients = {}; }),
              throws<api::InputError>("recipient"));
  EXPECT_THAT([] { api::Passphrase(""); }, throws<api::InputError>("empty"));
  EXPECT_THAT(making([](Options& options) { options.ids = Words{"a"}; }),
              throws<api::InputError>("not both"));
  EXPECT_THAT(making([](Options& options) { options.costs.passes = 3; }),
              throws<api::InputError>("no passphrase"));
  EXPECT_THAT([&] { api::unpack(scratch / "keys", {}, scratch / "out"); }, throws<api::InputError>("empty"));
  EXPECT_THAT(making([](Options& options) { options.check = "thrice"; }), throws<api::InputError>("thrice"));
  EXPECT_THAT(making([](Options& options) { options.hardware.threads = 1025; }),
              throws<api::InputError>("1024"));
  EXPECT_THAT([&] { api::make_identity(scratch / "identity"); },
              throws<api::InputError>("never overwritten"));
  EXPECT_FALSE(exists(scratch / "keys"));
  EXPECT_THAT(making([](Options& options) {
                options.on_key = [](const api::KeyInfo&) { throw std::range_error("mine"); };
              }),
              throws<std::range_error>("mine"));
}

TEST_F(Library, KeepsEvidenceAndIssuesCertificatesForAKeyWithAQuorum) {
  api::make_identity(scratch / "second");
  api::make_maker(scratch / "maker", "Acme");
  three.recipients.push_back(scratch / "second.pub");
  three.quorum = 2;
  three.maker = api::MakerKey{scratch / "maker"};
  ASSERT_TRUE(api::make_batch(scratch / "keys", three).complete());
  api::KeyAccess keys = access("keys");
  const api::RequestOptions requests{{"/CN={id}"}, scratch / "requests", true};
  EXPECT_THAT([&] { api::make_requests(keys, requests); }, throws<api::InputError>("1 is at hand"));
  api::pass_fragments({.key = keys.key, .identity = scratch / "second"}, scratch / "identity.pub",
                      scratch / "passed");
  keys.fragments = {scratch / "passed"};
  EXPECT_EQ(api::check(keys, {.makers = {scratch / "maker.crt"}}).maker, api::MakerVerdict::verified);
  EXPECT_EQ(api::make_requests(keys, requests).written, 3U);

  keys.id = "key-000001";
  api::issue_certificates(keys, {.names = {"/CN=root"}, .out = scratch / "root.crt"});
  const api::IssuedCrl crl =
      api::issue_crl(keys, {.authority = scratch / "root.crt", .out = scratch / "1.crl", .is_first = true});
  EXPECT_EQ(crl.index, 2U);
  EXPECT_TRUE(api::verify_issued(scratch / "1.crl", {.public_key = scratch / "root.crt"}).valid);
  const api::ChainVerdict history = api::ledger_history(keys.ledger);
  EXPECT_EQ(std::pair(history.ok(), history.entries), std::pair(true, std::uint64_t{8}));
}

}  // namespace
}  // namespace hashgrove::testing
