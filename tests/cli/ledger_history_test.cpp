// A ledger's record of what each index signed.
#include <format>
#include "host/base/database.hpp"
#include "host/base/machine.hpp"
#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "tests/cli/signing_program.hpp"

namespace hashgrove::testing {
namespace {

class LedgerHistory : public SigningProgram {
 protected:
  LedgerHistory() {
    make_active_key("10/4", "3");
    for (const char* name : {"a", "b", "c"}) write_text(scratch / name, name);
    expect({"sign", key, "a", "b", "c"}, 0);
  }

  [[nodiscard]] std::vector<nlohmann::json> history() const {
    return json_lines(run({"ledger", "history", "--json"}).out);
  }

  /// In a copy, and past the triggers, as whoever has the file can.
  void expect_found(const Words& statements, const std::string& message, const Words& more = {}) const {
    SCOPED_TRACE(statements.at(0));
    copy(scratch / "state/hashgrove/ledger.db", scratch / "changed.db",
         std::filesystem::copy_options::overwrite_existing);
    const Database database(scratch / "changed.db");
    for (const std::string& sql :
         Words{"DROP TRIGGER history_never_changes", "DROP TRIGGER history_stays"} + statements)
      database.run(sql);
    expect(Words{"ledger", "history", "--ledger", "changed.db"} + more, 1, message);
  }
};

TEST_F(LedgerHistory, HasTheDigestTimeAndUserOfEachIndexAndEveryOtherChange) {
  expect({"export", key, "--format", "hash-sigs", "--out", "k.prv"}, 0);
  expect({"retire", key, "--for-good"}, 0);
  const std::vector<nlohmann::json> lines = history();
  Words events;
  for (const nlohmann::json& line : lines) events.push_back(line.value("event", "verdict"));
  ASSERT_THAT(events, ::testing::ElementsAre("activated", "signed", "signed", "signed", "exported", "retired",
                                             "verdict"));
  EXPECT_EQ(lines[2]["index"], "4");
  EXPECT_EQ(lines[2]["digest"], to_hex(sha256(as_bytes("b"))));
  EXPECT_EQ(lines[2]["user"], user_at_host());
  EXPECT_THAT(lines[2]["time"],
              ::testing::AllOf(::testing::Le(utc_now()), ::testing::Ge(inspected()["create_time"])));
  EXPECT_EQ(lines[6]["heads"][0], lines[5]["link"]);
  expect({"ledger", "history", "--head", lines[1]["link"]}, 0, "OK");
}

TEST_F(LedgerHistory, ShowsAnyEntryThatWasChangedOrRemoved) {
  for (const std::string number : {"1", "3", "4"}) {
    for (const std::string change :
         {"time = 'x'", "user = 'x'", "event = 'x'", "id = 'x'", "public_key = x'00'", "first_index = 9",
          "key_index = 9", "next_index = 9", "digest = 'x'", "link = 'x'"})
      expect_found({std::format("UPDATE history SET {} WHERE number = {}", change, number)},
                   "entry " + number + " was changed");
    expect_found({"DELETE FROM history WHERE number = " + number},
                 number == "4" ? "ends with entry 3" : "were removed");
  }
  const std::vector<nlohmann::json> lines = history();
  const Words cut_back = {"DELETE FROM history WHERE number > 1",
                          "UPDATE ledger SET history_entries = 1, history_head = (SELECT link FROM history)"};
  expect_found(cut_back, "at the next index 6, but its history ends at 3");
  expect_found(Words{"DROP TRIGGER ranges_never_rewind", "UPDATE ranges SET next_index = 3"} + cut_back,
               "was rewritten", {"--head", lines.back()["heads"][0]});
}

}  // namespace
}  // namespace hashgrove::testing
