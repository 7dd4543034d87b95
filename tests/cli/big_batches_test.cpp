// Manifests, packing and dry runs, from the command line.
#include "tests/cli/workers.hpp"

namespace hashgrove::testing {
namespace {

class BigBatches : public Workers {
 protected:
  static Words from_manifest(const std::string& out, const Words& more = {}) {
    return Words{"keygen", small_set, "--manifest", "m.csv", "--to", "owner.pub", "--out", out} + more;
  }

  [[nodiscard]] Words ids_of(const std::string& folder) const {
    Words ids;
    for (const nlohmann::json& key : json_lines(run({"list", folder, "--json"}).out))
      ids.push_back(key.at("id"));
    return ids;
  }
};

TEST_F(BigBatches, AManifestSavedAgainIsTheSameBatch) {
  write_text(scratch / "m.csv", "id\n007\n7\nSN 1\n");
  expect(from_manifest("keys", {"--pack"}), 0, "Made 3 ");
  const Files first = published();
  for (const std::string& text : as_people_save("Lot 12;\n;\nSite; ID\nLima;SN 1\nOslo;7\nPune;007\n")) {
    write_text(scratch / "m.csv", text);
    expect(from_manifest("keys", {"--pack"}), 0, "3 had been made already");
  }
  const Words piped = {"keygen",    small_set, "--manifest", "-",   "--to",
                       "owner.pub", "--pack",  "--out",      "keys"};
  EXPECT_EQ(run(piped, {}, "7\nSN 1\n007").status, 0);
  EXPECT_THAT(run(piped, {}, "7\nSN 1\n07").err, HasSubstr("other ids"));
  expect_whole(3, first);
}

TEST_F(BigBatches, ABadManifestMakesNothingAndNamesEveryLine) {
  write_text(scratch / "m.csv", "id,site\nab,x\n1.23E+11,x\n../up,x\nAB,x\n");
  const Outcome outcome = run({"keygen", small_set, "--manifest", "m.csv", "--out", "keys"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err,
              ::testing::ContainsRegex("line 3: .*rounded.*line 4: .*slash.*line 5: .*see line 2"));
  EXPECT_FALSE(exists(scratch / "config") || exists(scratch / "keys"));
  expect(from_manifest("keys", {"--count", "2"}), 2, "--manifest");
  expect(keygen(2, {"--id-column", "sn"}), 2, "--manifest");
}

TEST_F(BigBatches, EachRowIsSealedToItsOwnRecipientAndToTheCommonOne) {
  create_directory(scratch / "lot");
  for (const char* site : {"lot/lima", "lot/oslo"}) expect({"identity", site}, 0);
  write_text(scratch / "lot/m.jsonl", R"({"id":"a","recipient":"lima.pub","set":"SLH-DSA-SHA2-128f"}
    {"id":"b","recipient":"oslo.pub"}
    {"id":"c","recipient":"lima.pub"})");
  const Words command = {"keygen", "5/8", "--manifest", "lot/m.jsonl", "--pack", "--out"};
  expect(command + Words{"keys", "--to", "owner.pub"}, 0, "Made 3 keys");
  expect_whole(3);
  expect({"check", "keys", "--identity", "lot/lima"}, 0, "2 opened, 2 rebuilt");
  expect({"unpack", "keys", "a", "--out", "one"}, 0, "Wrote 1 key");
  expect({"sign", "one/a.key", "owner.pub", "--identity", "lot/oslo"}, 2, "not sealed to");
  expect({"sign", "one/a.key", "owner.pub", "--identity", "lot/lima"}, 0);
  expect({"verify", "one/a.pub", "owner.pub", "owner.pub.sig"}, 0);

  expect(command + Words{"theirs", "--shard", "0/1"}, 0, "Made 3 keys");
  expect({"check", "theirs", "--identity", "owner"}, 2, "not sealed to");
  EXPECT_FALSE(exists(scratch / "config"));
}

TEST_F(BigBatches, ExcludingGivesNoIdASecondKey) {
  write_text(scratch / "m.csv", "a1\nb2\n");
  expect(from_manifest("january", {"--shard", "0/2"}), 0);
  write_text(scratch / "m.csv", "a1\nb2\nc3\n");
  expect(from_manifest("february", {"--exclude", "january"}), 0, "That batch is incomplete");
  EXPECT_EQ(ids_of("february"), Words{"c3"});
  expect(from_manifest("february", {"--exclude", "january", "--exclude", "february"}), 0,
         "1 had been made already");
  expect(from_manifest("march", {"--exclude", "january", "--exclude", "february"}), 0, "no batch");
  expect(from_manifest("march", {"--exclude", "."}), 2, "batch.json");
  EXPECT_FALSE(exists(scratch / "march"));
  expect(from_manifest("january"), 2, "needs --exclude 'january'");
  expect(from_manifest("january", {"--exclude", "january", "--exclude", "february"}), 0, "Made 1 ");
  expect(from_manifest("whole"), 0);
  expect(from_manifest("february", {"--exclude", "whole"}), 2, "holds a batch");
}

TEST_F(BigBatches, WhatIsMissingIsListedAsAManifest) {
  write_text(scratch / "m.csv", "id,parameters\na1,x\n=b2,x\n");
  expect(from_manifest("keys"), 2, "--ignore-column");
  expect(from_manifest("keys", {"--ignore-column", "parameters", "--shard", "1/2"}), 0);
  const Outcome missing = run({"list", "keys", "--missing"});
  EXPECT_EQ(missing.status, 1);
  write_text(scratch / "m.csv", missing.out);
  expect(from_manifest("rest"), 0);
  EXPECT_EQ(ids_of("rest") + ids_of("keys"), (Words{"a1", "=b2"}));
  expect({"list", "rest", "--missing"}, 0, "id,params");
}

TEST_F(BigBatches, AListInCsvHasNoFormulaAndIsAManifestOfTheSameKeys) {
  expect({"keygen", "5/8", "--id", "=1+1", "--id", "@a,\"b\"", "--id", "007", "--to", "owner.pub", "--out",
          "keys"},
         0);
  const std::string listed = run({"list", "keys", "--csv"}).out;
  EXPECT_THAT(
      lines_of(listed),
      ::testing::ElementsAre("id,params,public_key", ::testing::StartsWith(R"("007",)"),
                             ::testing::StartsWith(R"("'=1+1",)"), ::testing::StartsWith(R"("'@a,""b""",)")));
  write_text(scratch / "m.csv", listed);
  expect(from_manifest("keys"), 0, "3 had been made already");
}

TEST_F(BigBatches, CheckCountsMissingDuplicateDamagedAndForeignRecords) {
  expect(order(8, {"--part-size", "4"}), 0);
  expect({"keygen", small_set, "--id", "stranger", "--to", "owner.pub", "--out", "other"}, 0);
  const Words lines = lines_of(read_text(scratch / "keys/part-000001.jsonl"));
  write_text(scratch / "keys/part-000001.jsonl", lines[0] + "\n" + lines[0] + "\n" + lines[1].substr(9) +
                                                     "\n" + lines[3] + "\n" +
                                                     read_text(scratch / "other/stranger.key"));
  expect({"check", "keys"}, 1, "FAILED: 8 keys, 1 damaged, 1 duplicate, 1 foreign, 1 missing.");
  expect({"check", "keys"}, 1, "line 3 of 'keys/part-000001.jsonl'");
  expect({"check", "keys/part-000002.jsonl", "--identity", "owner"}, 0, "4 rebuilt");
  const Files damaged = published();
  expect(order(8, {"--pack"}), 1, "Left as they are");
  EXPECT_TRUE(published() == damaged);
  expect({"unpack", "keys", "--out", "loose"}, 1, "Wrote 5 keys");
}

TEST_F(BigBatches, CheckFindsARenamedCopyOfAPartAndLeavesListsAlone) {
  expect(order(4, {"--part-size", "4"}), 0);
  write_text(scratch / "keys/list.jsonl", run({"list", "keys", "--json"}).out);
  expect({"check", "keys"}, 0);
  copy_file(scratch / "keys/part-000001.jsonl", scratch / "keys/copy.jsonl");
  expect({"check", "keys"}, 1, "4 duplicate");
}

TEST_F(BigBatches, ADescriptionOrAReceiptOfANewerFormatIsNamedAsSuch) {
  expect(order(4, {"--part-size", "4"}), 0);
  for (const auto& [name, status] :
       {std::pair("keys/part-000001.receipt", 1), std::pair("keys/batch.json", 2)}) {
    nlohmann::json file = nlohmann::json::parse(read_text(scratch / name));
    file.update({{"format", 3}, {"new_field", true}});
    write_text(scratch / name, file.dump());
    const Files before = published();
    expect({"check", "keys"}, status, "of format 3");
    expect(order(4, {"--part-size", "4"}), status, "use a newer hashgrove");
    EXPECT_TRUE(published() == before);
  }
}

TEST_F(BigBatches, PackedSharesComeOutInTheirFoldersAndSign) {
  expect({"identity", "second"}, 0);
  expect({"keygen", "10/4", "--id", "k", "--share-to", "owner.pub", "--share-to", "second.pub", "--pack",
          "--out", "keys"},
         0);
  expect({"unpack", "keys", "k", "--out", "one"}, 0, "Wrote 1 key");
  expect({"activate", "one/share-2/k.key", "--unused", "--identity", "second"}, 0);
  expect({"sign", "one/share-2/k.key", "owner.pub", "--identity", "second"}, 0, "with index 512");
}

TEST_F(BigBatches, ADryRunWritesNothingAndCountsWhatIsLeft) {
  const auto plan = [&](const Words& command, const Environment& added = {}) {
    return json_lines(run(command + Words{"--dry-run", "--json"}, added).out).at(0);
  };
  const nlohmann::json whole = plan(keygen(10, {"--part-size", "4"}));
  EXPECT_EQ(std::tuple(whole.at("keys_to_make"), whole.at("parts_to_make"), whole.at("fits")),
            std::tuple(10, 3, true));
  EXPECT_GT(whole.at("estimated_seconds").get<double>(), 0);
  EXPECT_FALSE(exists(scratch / "config") || exists(scratch / "keys"));

  expect(order(10, {"--part-size", "4", "--shard", "0/2"}), 0);
  const Files before = files_in(scratch / "keys");
  const nlohmann::json rest = plan(order(10, {"--pack"}));
  EXPECT_EQ(rest.at("keys_to_make"), 4);
  EXPECT_EQ(10 * std::stoull(rest.at("work").get<std::string>()),
            4 * std::stoull(whole.at("work").get<std::string>()));
  expect(order(11, {"--pack", "--dry-run"}), 2, "it has 10 keys, not 11");
  EXPECT_TRUE(files_in(scratch / "keys") == before);
  expect({"keygen", "5/8", "--count", "999", "--out", "large", "--dry-run"}, 1, "would not fit",
         disk("small"));
}

}  // namespace
}  // namespace hashgrove::testing
