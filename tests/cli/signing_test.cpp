#include "host/base/text.hpp"
#include "tests/cli/signing_program.hpp"

namespace hashgrove::testing {
namespace {

using Signing = SigningProgram;

TEST_F(Signing, CrossesIntoTheNextLowerTreeWithANewProcessEachTime) {
  for (const char* set : {"5/8,5/8", small_set}) {
    remove_all(scratch / "keys");
    make_active_key(set, "30");
    for (const std::string index : {"30", "31", "32", "33"}) {
      EXPECT_EQ(sign_into(index), index);
      remove(scratch / index);
    }
  }
}

TEST_F(Signing, WarnsNearTheEndAndAfterTheLastIndexFailsWithNoOutput) {
  make_key("5/4");
  EXPECT_EQ(inspected().at("state"), "inactive");
  expect({"activate", key}, 2, "--unused if no copy");
  EXPECT_FALSE(exists(scratch / "state"));
  expect({"activate", key, "--from", "32"}, 2, "which are 0 to 31");
  expect({"activate", key, "--from", "27"}, 0, "5 signatures left");
  EXPECT_EQ(run({"sign", key, "message", "--out", "27"}).err, "");
  expect({"sign", key, "message", "--out", "28"}, 0, "only 3 signatures left");
  expect({"inspect", key}, 0, "only 3 signatures left");
  EXPECT_EQ(
      std::tuple(inspected().at("state"), inspected().at("next_index"), inspected().at("signatures_left")),
      std::tuple("active", "29", "3"));
  for (const std::string index : {"29", "30", "31"}) EXPECT_EQ(sign_into(index), index);
  for (const char* out : {"32", "-"}) {
    const Outcome outcome = run({"sign", key, "message", "--out", out});
    EXPECT_EQ(std::pair(outcome.status, outcome.out), std::pair(2, std::string()));
    EXPECT_THAT(outcome.err, HasSubstr("exhausted"));
  }
  EXPECT_FALSE(exists(scratch / "32"));
  EXPECT_EQ(inspected().at("state"), "exhausted");
  expect({"export", key, "--format", "hash-sigs", "--out", "k.prv"}, 2, "exhausted");
}

TEST_F(Signing, IsNotRewoundByRestoringTheKeysFolder) {
  make_key("5/4");
  copy(scratch / "keys", scratch / "backup");
  expect({"activate", key, "--unused"}, 0);
  EXPECT_EQ(sign_into("first"), "0");
  EXPECT_EQ(read_text(scratch / key), read_text(scratch / "backup/k.key"));
  remove_all(scratch / "keys");
  rename(scratch / "backup", scratch / "keys");
  expect({"activate", key, "--unused"}, 2, "already, with next index 1");
  EXPECT_EQ(sign_into("second"), "1");
  expect({"check", "keys"}, 0);
}

TEST_F(Signing, SpendsNoIndexOnAMistake) {
  make_active_key("5/4");
  EXPECT_EQ(sign_into("taken"), "0");
  expect({"identity", "stranger"}, 0);
  create_directory(scratch / "folder");
  write_text(scratch / "folder/message", "");
  const std::vector<std::pair<Words, const char*>> mistakes = {
      {{"message", "absent"}, "No such file"},
      {{"folder"}, "Is a directory"},
      {{"message", "--out", "taken"}, "give --replace"},
      {{"message", "--out", key, "--replace"}, "so it is not replaced"},
      {{"taken", "--out", "taken", "--replace"}, "so it is not replaced"},
      {{"message", "--out", "message/x"}, "Not a directory"},
      {{"message", "taken", "--out", "x"}, "give --out-dir"},
      {{"message", "folder/message", "--out-dir", "x"}, "would both be signed"},
      {{"message", "./message"}, "would both be signed"},
      {{"-"}, "has no name"},
      {{"-", "--out", "x", "--identity", "/dev/stdin"}, "only one of the inputs"},
      {{"message", "--out", "/dev/null"}, "not a plain file"},
      {{"message", "--out", "-", "--json"}, "--json needs standard output"},
      {{"message", "--context", "x"}, "only SLH-DSA"},
      {{"message", "--identity", "stranger"}, "not sealed to the identity"},
      {{"message", "--ledger", "absent"}, "Use that ledger"},
      {{"message", "--backend", "gpu"}, "unknown back end"}};
  for (const auto& [words, cause] : mistakes) {
    Words arguments = {"sign", key};
    arguments.insert(arguments.end(), words.begin(), words.end());
    expect(arguments, 2, cause);
  }
  expect({"sign", key, "message"}, 2, "Permission denied", disk("denied"));
  expect({"keygen", "5/4", "--id", "k", "--to", "stranger.pub", "--out", "theirs"}, 0);
  expect({"sign", "theirs/k.key", "message"}, 2, "not sealed to your default identity");
  expect({"sign", key, "message", "--out", "taken", "--replace"}, 0);
  EXPECT_EQ(index_of("taken"), "1");
}

TEST_F(Signing, OfManyFilesTakesEnoughIndicesOrNone) {
  make_active_key("5/4", "28");
  for (const char* name : {"a b", "-x", "é'\n", "d"}) copy(scratch / "message", scratch / name);
  expect({"sign", key, "--", "message", "a b", "-x", "é'\n", "d"}, 2,
         "only 4 signatures left, and 5 are wanted");
  const auto results =
      json_lines(run({"sign", key, "--out-dir", "new/folder", "--json", "--", "a b", "-x", "é'\n"}).out);
  ASSERT_EQ(results.size(), 3U);
  for (unsigned index = 28; const auto& result : results) {
    EXPECT_EQ(result.at("signature"), "new/folder/" + result.at("file").get<std::string>() + ".sig");
    EXPECT_EQ(result.at("index"), std::to_string(index++));
    EXPECT_EQ(result.at("index"), index_of(result.at("signature")));
  }
  EXPECT_EQ(results.back().at("signatures_left"), "1");
}

TEST_F(Signing, WorksInAPipeWithAContext) {
  make_key("SLH-DSA-SHA2-128f");
  expect({"activate", key, "--unused"}, 0, "keeps no state");
  launcher = {"sh", "-c", R"(cat message | "$0" "$@")", paths::program};
  write_text(scratch / "piped",
             run({"sign", key, "-", "--out", "-", "--deterministic", "--context", "ab"}).out);
  expect({"sign", key, "message", "--deterministic", "--context-hex", "6162", "--cross-check"}, 0);
  EXPECT_EQ(read_text(scratch / "piped"), read_text(scratch / "message.sig"));
  expect({"verify", key, "-", "piped", "--context", "ab"}, 0, "OK");
  expect({"verify", key, "-", "piped"}, 1, "not made by this key for this message");
  EXPECT_FALSE(exists(scratch / "state"));
}

TEST_F(Signing, IsVerifiedWithEveryPublicExportAndNotWithOneByteMore) {
  make_active_key("LMS_SHA256_M24_H5/LMOTS_SHA256_N24_W4");
  EXPECT_EQ(sign_into("sig"), "0");
  for (const char* format : {"pem", "der", "raw", "botan-public"}) {
    for (int twice = 0; twice < 2; ++twice) expect({"export", key, "--format", format, "--out", format}, 0);
    expect({"verify", format, "message", "sig"}, 0, "with index 0");
  }
  expect({"export", key, "--format", "raw", "--out", "pem"}, 2, "never replaced");
  expect({"export", "pem", "--format", "raw", "--bare", "--out", "bare"}, 0);
  EXPECT_EQ(read_text(scratch / "bare").size(), 48U);
  expect({"export", key, "--format", "c", "--bare", "--symbol", "vendor", "--out", "-"}, 0, "vendor[48] = {");
  expect({"sign", key, "message", "--bare"}, 0, "with index 1");
  expect({"verify", "bare", "message", "message.sig", "--bare"}, 0, "with index 1");
  write_text(scratch / "longer", read_text(scratch / "sig") + '\0');
  expect({"verify", "pem", "message", "longer"}, 1, "1 byte too long");
  expect({"verify", "pem", "message", "/dev/zero"}, 1, "far too long");
  expect({"verify", "pem", "absent", "longer"}, 2, "No such file");
}

TEST_F(Signing, WithARawXmssKeyIsVerifiedOnlyInTheStatedFamily) {
  make_active_key(small_set);
  EXPECT_EQ(sign_into("sig"), "0");
  expect({"export", key, "--format", "raw", "--out", "raw"}, 0);
  expect({"verify", "raw", "message", "sig"}, 2, "XMSS-SHA2_16_256 or XMSSMT-SHA2_20/4_256");
  expect({"verify", "raw", "message", "sig", "--family", "XMSS^MT"}, 0);
  expect({"verify", "raw", "message", "sig", "--params", small_set}, 0);
  expect({"verify", "raw", "message", "sig", "--family", "xmss"}, 1, "a signature of XMSS-SHA2_16_256 has");
}

TEST_F(Signing, IsVerifiedAgainstTheLowerLevelsOnlyIfTheyAreStated) {
  make_active_key("5/4,5/4");
  EXPECT_EQ(sign_into("sig"), "0");
  expect({"verify", "keys/k.pub", "message", "sig", "--params", "5/4,5/4"}, 0);
  expect({"verify", "keys/k.pub", "message", "sig", "--params", "5/4,10/4"}, 1,
         "its levels are not those of");
  expect({"verify", "keys/k.pub", "message", "sig", "--params", "5/4"}, 2,
         "it is a key of HSS with 2 levels");
}

TEST_F(Signing, WithADamagedLedgerSaysWhatToDoAndInspectStillShowsTheKey) {
  make_active_key("5/4");
  resize_file(scratch / "state/hashgrove/ledger.db", 5000);
  expect({"sign", key, "message"}, 3, "activate the key from an index above");
  EXPECT_EQ(inspected().at("state"), "unknown");
  write_text(scratch / "empty", "");
  expect({"inspect", key, "--ledger", "empty"}, 0, "elsewhere");
  expect({"export", key, "--format", "botan", "--out", "x", "--ledger", "new/ledger"}, 2, "Use that ledger");
  EXPECT_TRUE(is_empty(scratch / "empty") && !exists(scratch / "new"));
}

TEST_F(Signing, EndsWithAPrivateExportWhichSaysWhatItIs) {
  make_active_key("5/4,5/4", "40");
  expect({"export", key, "--format", "hashsigs", "--out", "k.prv"}, 2, "for the private key xmss-reference");
  expect({"export", key, "--format", "hash-sigs", "--out", "-"}, 2, "only to a new file");
  expect({"export", key, "--format", "hash-sigs", "--der", "--out", "k.prv"}, 2, "leave out --der");
  expect({"export", key, "--format", "hash-sigs", "--out", "k.prv"}, 0, "UNENCRYPTED");
  EXPECT_EQ(to_hex(as_bytes(read_text(scratch / "k.prv").substr(0, 10))), "00000000000000285353");
  for (const char* name : {"k.prv", "k.aux"})
    EXPECT_EQ(status(scratch / name).permissions(), std::filesystem::perms(0600));
  EXPECT_EQ(std::pair(inspected().at("state"), inspected().at("signatures_left")),
            std::pair(nlohmann::json("exported"), nlohmann::json("0")));
  expect({"sign", key, "message"}, 2, "it was exported");
  expect({"activate", key, "--from", "100", "--ledger", "other"}, 2, "it was exported");
  expect({"export", key, "--format", "botan", "--out", "k.pem", "--again"}, 0, "from index 40");
  remove(scratch / "k.prv");
  expect({"export", key, "--format", "hash-sigs", "--out", "k.prv", "--again"}, 0,
         "its tree cache to 'k.aux'");
}

TEST_F(Signing, WorksWithACacheOfAnySizeThatCanBe) {
  std::size_t smaller = 0;
  for (const char* nodes : {"none", "2", "1024"}) {
    remove_all(scratch / "keys");
    make_key("10/1", {"--cache", nodes});
    EXPECT_GT(file_size(scratch / key), std::exchange(smaller, file_size(scratch / key)));
    expect({"check", "keys"}, 0, "1 rebuilt");
    expect({"activate", key, "--from", "700"}, 0);
    EXPECT_EQ(sign_into(nodes), "700");
  }
  expect({"keygen", "10/1", "--cache", "48", "--out", "x"}, 2, "choose 32 or 64");
  expect({"keygen", "10/1", "--cache", "2048", "--out", "x"}, 2, "at most 1024");
  expect({"keygen", "XMSS-SHA2_20_512", "--cache", "32768", "--out", "x"}, 2, "at most 16384");
  expect({"keygen", "SLH-DSA-SHA2-128f", "--cache", "2", "--out", "x"}, 2, "without a tree cache");
  EXPECT_FALSE(exists(scratch / "x"));
}

class Shares : public SigningProgram {
 protected:
  Shares() {
    for (const char* name : {"a", "b", "safe"}) expect({"identity", name}, 0);
  }

  static Words keygen_for(const std::string& set, const Words& sites, const Words& more = {}) {
    Words arguments = {"keygen", set, "--id", "k", "--out", "keys"};
    for (const std::string& site : sites) arguments.insert(arguments.end(), {"--share-to", site + ".pub"});
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
  }
};

TEST_F(Shares, EachOpensOnlyForItsSiteAndSignsInItsOwnRange) {
  const Words command = keygen_for("5/4,5/4", {"a", "b"}, {"--to", "safe.pub"});
  EXPECT_THAT(run(command).err, ::testing::StartsWith("Shares sign only with hashgrove"));
  EXPECT_FALSE(exists(scratch / "config"));
  EXPECT_EQ(inspected().at("share_end_indices"), (Words{"512", "1024"}));
  for (const char* identity : {"a", "b", "safe"})
    expect({"check", "keys", "--identity", identity}, 0, "1 opened, 1 rebuilt");
  expect({"activate", key, "--unused", "--identity", "safe"}, 2, "it holds all 2 shares");
  expect({"activate", "keys/share-2/k.key", "--unused", "--identity", "a"}, 2, "not sealed to the identity");

  rename(scratch / "keys/share-2", scratch / "site");
  expect({"check", "keys"}, 0);
  expect({"activate", "site/k.key", "--unused", "--identity", "b"}, 0, "from index 512");
  expect({"sign", "site/k.key", "message", "--identity", "b"}, 0);
  EXPECT_EQ(index_of("message.sig"), "512");

  expect(command, 0, "is complete");
  EXPECT_FALSE(exists(scratch / "keys/share-2")) << "it would have no marker";
  for (const char* name : {"keys/k.pub", "keys/share-1/k.key"}) remove(scratch / name);
  EXPECT_THAT(run(command).err,
              ::testing::AllOf(HasSubstr("Derived 2 missing shares"), ::testing::Not(HasSubstr("--unused"))));
  EXPECT_TRUE(exists(scratch / "keys/share-1/k.key"));
  EXPECT_EQ(read_text(scratch / "keys/share-2/k.key"), read_text(scratch / "site/k.key"));
  remove_all(scratch / "state");  // The site's ledger is on another machine.
  expect({"activate", "keys/share-2/k.key", "--unused", "--identity", "b"}, 2, "derived again");
  write_text(scratch / "keys/share-1/k.key", read_text(scratch / "site/k.key"));
  expect({"check", "keys"}, 1, "1 share wrong");
  expect(keygen_for("5/4,5/4", {"b", "a"}, {"--to", "safe.pub"}), 2, "in another order");
  expect(keygen_for("5/4,5/4", {"a", "b", "safe"}), 2, "have 2 shares, not 3");
}

TEST_F(Shares, ThatOutliveTheirKeyBlockASecondOne) {
  const Words command = keygen_for("5/1", {"a", "b"});
  expect(command, 0);
  for (const char* name : {"keys/k.key", "keys/k.pub", "keys/share-1", "keys/complete.json"})
    remove_all(scratch / name);
  expect(command, 1, "Taken away");
  EXPECT_FALSE(exists(scratch / key));
  for (const char* name : {"keys/share-2", "keys/complete.json"}) remove_all(scratch / name);
  expect(command, 0, "Made 1");
}

TEST_F(Shares, AreRefusedPastTheirLimitsAndFitARecordAtThem) {
  expect(keygen_for("10/1", {"a"}), 2, "one share would be the whole key");
  expect(keygen_for("10/1", Words(65, "a")), 2, "the limit is 64");
  expect(keygen_for("5/1,10/1", Words(33, "a")), 2, "has 32 leaves");
  expect(keygen_for("SLH-DSA-SHA2-128f", {"a", "b"}), 2, "needs no shares");
  expect(keygen_for("10/1", Words(64, "a"), {"--cache", "1024"}), 2, "in 64 shares can have at most 512");
  EXPECT_FALSE(exists(scratch / "keys"));
  expect(keygen_for("10/1", Words(64, "a"), {"--cache", "512"}), 0);
  expect({"check", "keys", "--identity", "a"}, 0, "1 rebuilt");
}

using ExhaustiveShares = Shares;

TEST_F(ExhaustiveShares, AllBelongToOneKeyWhereverKeygenIsKilled) {
  const Words command = keygen_for("5/1", {"a", "b"}, {"--backend", "portable"});
  unsigned call = 1;
  for (; !HasFailure(); ++call) {
    remove_all(scratch / "keys");
    if (run(command, disk("kill", std::to_string(call))).status == 0) break;
    const auto published = files_in(scratch / "keys/share-1");
    EXPECT_TRUE(!exists(scratch / "keys/k.pub") || exists(scratch / "keys/share-2/k.key")) << call;
    expect(command, 0, "is complete");
    for (const char* share : {"keys/share-1", "keys/share-2"})
      EXPECT_EQ(files_in(scratch / share).size(), 2U) << call;
    EXPECT_TRUE(!published.contains("k.key") ||
                published.at("k.key") == read_text(scratch / "keys/share-1/k.key"));
    expect({"check", "keys"}, 0);
  }
  EXPECT_GT(call, 40U);
}

}  // namespace
}  // namespace hashgrove::testing
