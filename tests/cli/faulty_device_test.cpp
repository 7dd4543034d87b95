#include "tests/cli/program.hpp"

namespace hashgrove::testing {
namespace {

class WithAFaultyDevice : public Program {
 protected:
  WithAFaultyDevice() { launcher = {HASHGROVE_FAULTY_PROGRAM}; }

  Environment one_leaf = {{"FAULTY_LEAF", "21"}};
};

TEST_F(WithAFaultyDevice, KeygenReleasesNothingAndAnotherBackEndFinishesTheBatch) {
  expect(keygen(3), 1, "disagrees with the reference");
  expect(keygen(3, {"--check", "cross"}), 1, "No key of that launch was released", one_leaf);
  EXPECT_THAT(files_in(scratch / "keys"), ::testing::ElementsAre(::testing::Key("batch.json")));
  expect(keygen(3, {"--backend", "cpu"}), 0, "Made 3 ");
}

TEST_F(WithAFaultyDevice, ItsWorkIsRedoneOnAnotherIfThereIsOne) {
  Environment dying = {{"FAULTY_LEAF", "none"}, {"DYING_DEVICE", "0"}};
  expect(keygen(300), 3, "it fell off the bus", dying);
  dying["FAULTY_DEVICES"] = "2";
  expect(keygen(300), 0, "GPU 0 is dropped: it fell off the bus. Its work is redone on the 1 device left.",
         dying);
  expect({"check", "keys", "--backend", "cpu"}, 0, "300 rebuilt");
}

TEST_F(WithAFaultyDevice, CrosscheckNamesTheFirstDifferingNodeAndASeedThatRepeatsIt) {
  const Outcome first = run({"crosscheck", small_set, "--count", "2", "--json"}, one_leaf);
  EXPECT_EQ(first.status, 1);
  const nlohmann::json row = json_lines(first.out).back();
  EXPECT_EQ(std::tuple(row.at("agrees"), row.at("level"), row.at("index")), std::tuple(false, 0, 21));
  const std::string seed = row.at("test_seed");
  EXPECT_THAT(first.err,
              HasSubstr("cuda differs from reference first at leaf 21 of XMSSMT-SHA2_20/4_256 key 0"));
  EXPECT_THAT(first.err, HasSubstr("crosscheck XMSSMT-SHA2_20/4_256 --count 2 --seed " + seed));

  expect({"crosscheck", small_set, "--count", "2", "--seed", seed}, 1, row.at("actual"), one_leaf);
}

}  // namespace
}  // namespace hashgrove::testing
