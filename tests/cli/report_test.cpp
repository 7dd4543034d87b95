// The reports of check and crosscheck.
#include "host/base/machine.hpp"
#include "tests/cli/maker_program.hpp"

namespace hashgrove::testing {
namespace {

using ::testing::Not;

class Reports : public MakerProgram {
 protected:
  [[nodiscard]] nlohmann::json report() const {
    return nlohmann::json::parse(read_text(scratch / "report.json"));
  }

  const Words crosscheck = {"crosscheck", small_set, "--report", "report.json"};
};

TEST_F(Reports, OfACheckSayWhatWasComparedAndTheirCommandRepeatsIt) {
  expect(signed_keygen(3), 0);
  expect(check() +
             Words{"--report=report.json", "--identity", "owner", "--sample", "2", "--backend", "portable"},
         0);
  const nlohmann::json said = report();
  EXPECT_EQ(said["ok"], true);
  EXPECT_EQ(said["counts"], nlohmann::json({{"keys", 3}, {"opened", 3}, {"rebuilt", 2}, {"problems", 0}}));
  EXPECT_EQ(said["run"]["statement"], "verified");
  EXPECT_EQ(said["statements"][0]["root"], statement_in("keys")["root"]);
  EXPECT_THAT(said["what_was_compared"].back(), HasSubstr("2 keys rebuilt from the seed on portable"));
  EXPECT_EQ(said["machine"]["processor"], processor_name());
  EXPECT_THAT(run({"--version"}).out, HasSubstr(said["versions"]["hashgrove"].get<std::string>()));
  shell(said["command"].get<std::string>() + " | grep '2 rebuilt'");
}

TEST_F(Reports, AreNeverReplacedAndAnUnfitSignerIsRefusedBeforeTheWork) {
  expect(crosscheck + Words{"--report-maker", "owner"}, 2, "--report-maker-cert");
  EXPECT_FALSE(exists(scratch / "report.json"));
  write_text(scratch / "report.json", "filed");
  const Outcome outcome = run(crosscheck);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(read_text(scratch / "report.json"), "filed");
}

TEST_F(Reports, OfACrosscheckGiveThePlaceOfADifferenceAndAreSigned) {
  launcher = {paths::faulty_program};
  expect(crosscheck + Words{"--report-maker", "maker"}, 1, "", {{"FAULTY_LEAF", "21"}});
  const nlohmann::json said = report();
  EXPECT_EQ(said["ok"], false);
  ASSERT_EQ(said["differences"].size(), 1U);
  const nlohmann::json& place = said["differences"][0];
  EXPECT_EQ(nlohmann::json({place["backend"], place["compared_with"], place["level"], place["index"]}),
            nlohmann::json({"cuda", "reference", 0, 21}));
  EXPECT_NE(place["expected"], place["actual"]);
  EXPECT_EQ(said["command"], "hashgrove crosscheck " + std::string(small_set) + " --seed " +
                                 said["run"]["test_seed"].get<std::string>());
  const std::string verify =
      "openssl cms -verify -binary -inform PEM -in report.json.cms -content report.json -CAfile maker.crt";
  shell(verify + R"(; sed -i 's/"ok": false/"ok": true/' report.json; if )" + verify + "; then exit 1; fi");
}

TEST_F(Reports, AsAPageLoadNothingAndKeepIdsAsText) {
  const std::string id = "<img src=x onerror=alert(1)> &amp; \"'";
  expect({"maker", "marked-up", "--name", "<script>a</script>"}, 0);
  expect({"keygen", "5/4", "--id", id, "--id", "<b>", "--to", "owner.pub", "--maker", "marked-up", "--out",
          "<i>"},
         0);
  remove(scratch / "<i>/<b>.key");
  expect({"check", "<i>", "--maker", "marked-up.crt", "--report", "report.html"}, 1);
  const std::string page = read_text(scratch / "report.html");
  EXPECT_THAT(page, HasSubstr("&#60;img src=x onerror=alert(1)&#62; &#38;amp; &#34;&#39;"));
  EXPECT_THAT(page, HasSubstr("FAILED"));
  for (const char* markup : {"<img", "<script", "<b>", "<i>", "http:", "https:", "href"})
    EXPECT_THAT(page, Not(HasSubstr(markup)));
}

}  // namespace
}  // namespace hashgrove::testing
