// What the first release stored, which every later one must open.
#include "tests/cli/program.hpp"

namespace hashgrove::testing {
namespace {

/// It works in a copy of the fixtures.
class FormatOne : public Program {
 protected:
  FormatOne() {
    copy(in_checkout("tests/data/format-1"), scratch.path(), std::filesystem::copy_options::recursive);
  }

  const Words opening = {"--identity", "test-identity.pem"};
};

TEST_F(FormatOne, EachCommandsBatchOpensAndRebuildsOnEveryBackEnd) {
  for (const auto& backend : json_lines(run({"backends", "--json"}).out)) {
    const std::string name = backend.at("name");
    if (!backend.at("available") || name == "cpu" || name == "reference") continue;
    const Words rebuilding = opening + Words{"--backend", name};
    expect(Words{"check", "keys"} + rebuilding, 0, "2 opened, 2 rebuilt");
    for (const char* batch : {"hss", "slh-dsa", "shares", "unpacked", "submitted", "exported"})
      expect(Words{"check", batch} + rebuilding, 0, "1 opened, 1 rebuilt");
  }
}

TEST_F(FormatOne, APackedBatchCanBeFinished) {
  expect({"keygen", "--manifest", "packed.csv", "--to", "test-identity.pub", "--pack", "--out", "packed"}, 0,
         "; 3 had been made already");
  expect(Words{"check", "packed"} + opening, 0, "4 opened, 4 rebuilt");
  EXPECT_THAT(read_text(scratch / "packed/part-000002.jsonl"), HasSubstr(R"("check":"cross")"));
}

TEST_F(FormatOne, AShareSignsOnThroughItsLedger) {
  const std::string share = "shares/share-2/k.key";
  const std::string released = read_text(scratch / "ledger.db");
  expect({"inspect", share, "--ledger", "ledger.db"}, 0, "513");
  EXPECT_EQ(read_text(scratch / "ledger.db"), released) << "only a change migrates it";
  const Words sign = Words{"sign", share, "packed.csv", "--replace", "--ledger", "ledger.db"} + opening;
  for (const char* result : {"with index 513", "with index 514"}) expect(sign, 0, result);
  write_text(scratch / "ledger.db", released);
  expect(sign, 2, "has gone back");
  expect(Words{"activate", share, "--unused"} + opening, 2, "it was activated");
}

TEST_F(FormatOne, AnExportedKeyStaysRetiredByItsMarkerOrItsLedgerAlone) {
  expect(Words{"activate", "exported/k.key", "--from", "9"} + opening, 2, "it was exported");
  copy(scratch / "exported/k.key", scratch / "k.key");
  const Words in_its_ledger = opening + Words{"--ledger", "exported/ledger.db"};
  expect(Words{"sign", "k.key", "packed.csv"} + in_its_ledger, 2, "it was exported");
  expect(Words{"export", "k.key", "--format", "hash-sigs", "--out", "k.prv", "--again"} + in_its_ledger, 0,
         "from index 3");
}

TEST_F(FormatOne, AnUnvouchedKeyIsNotTakenForUnused) {
  expect(Words{"activate", "unvouched/k.key", "--unused"} + opening, 2, "not at hand");
}

TEST_F(FormatOne, IsReportedAsHavingNoStatementAndNoHistory) {
  expect({"maker", "maker", "--name", "Later"}, 0);
  for (const char* batch : {"keys", "shares", "submitted"}) {
    expect({"check", batch}, 0, "has no statement");
    expect({"check", batch, "--maker", "maker.crt"}, 1, "1 no statement");
  }
  const Words history = {"ledger", "history", "--ledger", "ledger.db"};
  expect(history, 0, "has no history yet");
  expect(Words{"sign", "shares/share-2/k.key", "packed.csv", "--ledger", "ledger.db"} + opening, 0);
  expect(history, 0, "carried_over  next index 513");
  expect(history, 0, "signed  index 513");
}

}  // namespace
}  // namespace hashgrove::testing
