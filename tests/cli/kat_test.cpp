#include "tests/cli/program.hpp"
#include "tests/support/processor.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

const std::string own_signatures = in_checkout("tests/data/known-signatures.jsonl");

class Kat : public Program {
 protected:
  Kat() {
    for (const std::string& known : lines_of(read_text(own_signatures))) {
      if (known.find(small_set) != std::string::npos) line = nlohmann::json::parse(known);
    }
  }

  /// The line with some fields changed; null takes one out.
  [[nodiscard]] std::string with(const nlohmann::json& changes) const {
    nlohmann::json changed = line;
    changed.merge_patch(changes);
    return changed.dump() + "\n";
  }

  void expect_line(const nlohmann::json& changes, int status, const std::string& text) const {
    const Outcome outcome = run({"kat"}, {}, with(changes));
    EXPECT_EQ(outcome.status, status) << changes;
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr(text)) << changes;
  }

  nlohmann::json line;
};

TEST_F(Kat, ReadsStandardInputHoweverItWasSaved) {
  const std::string two = with({{"source", "one"}}) + with({{"public_key", nullptr}, {"signature", nullptr}});
  for (const std::string& text : as_people_save(two)) {
    const Outcome outcome = run({"kat"}, {}, text);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    const auto answers = json_lines(outcome.out);
    ASSERT_EQ(answers.size(), 2U);
    EXPECT_EQ(answers[0].at("match"), true);
    EXPECT_FALSE(answers[1].contains("match"));
    for (const char* field : {"public_key", "signature"}) EXPECT_EQ(answers[1].at(field), line.at(field));
  }
  EXPECT_FALSE(exists(scratch / "state"));
}

TEST_F(Kat, AnswersEveryLineInOrder) {
  const std::string unknown = with({{"params", "XMSS-SHA3_10_256"}});
  Outcome outcome =
      run({"kat"}, {}, with({{"seed", "abcd"}}) + unknown + "nonsense\n" + with({{"source", ""}}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("line 1: its seed has 2 bytes"));
  const auto answers = json_lines(outcome.out);
  ASSERT_EQ(answers.size(), 4U);
  EXPECT_TRUE(answers[0].contains("error") && answers[1].contains("error") && answers[2].contains("error"));
  EXPECT_EQ(answers[3].at("match"), true);

  outcome = run({"kat", "--only", "20/4"}, {}, unknown + with({{"public_key", "00"}}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("line 2: public_key differs"));
  expect({"kat", own_answers_path(), "--only", "nothing"}, 2, "no line's params");
  expect({"kat"}, 2, "no lines");
}

TEST_F(Kat, NeverPassesWhatItDidNotCheck) {
  expect_line({{"message", "00"}}, 1, "signature differs");
  expect_line({{"index", 5}}, 1, "signature differs");
  expect_line({{"format", "wolfssl"}, {"private_key", "00"}}, 1, "private_key differs");
  expect_line({{"seed", nullptr}}, 0, R"("valid":true)");
  expect_line({{"seed", nullptr}, {"valid", false}}, 1, "valid differs");
  expect_line({{"seed", nullptr}, {"message", "00"}}, 1, "valid differs");
  expect_line({{"seed", nullptr}, {"signature", ""}, {"valid", false}}, 0, R"("valid":false)");

  expect_line({{"message", nullptr}}, 2, "it has no message");
  expect_line({{"index", nullptr}}, 2, "it has no index");
  expect_line({{"index", "1048576"}}, 2, "below 1048576");
  expect_line({{"private_key", "00"}}, 2, "it has no format");
  expect_line({{"format", "pkcs8"}}, 2, "that format is for SLH-DSA");
  expect_line({{"randomness", "00"}}, 2, "only SLH-DSA takes randomness");
  expect_line({{"context", "00"}}, 2, "only SLH-DSA has a context");
  expect_line({{"seed", nullptr}, {"valid", "no"}}, 2, "neither true nor false");
  expect_line({{"seed", nullptr}, {"public_key", "00"}}, 2, "its public_key is not one of");
}

TEST_F(Kat, RunsLyra2OnEveryPath) {
  line = {{"params", "Lyra2"}, {"sponge", "blamka"}, {"password", "00"}, {"salt", ""},
          {"t_cost", 1},       {"rows", 3},          {"cols", 256},      {"out_len", 4}};
  const std::string baseline = processor::lyra2_paths[1];
  expect_line({{"source", ""}}, 0, R"("paths":["portable",")" + baseline);
  expect_line({{"output", "00000000"}}, 1, "output on " + baseline + " differs");
  expect_line({{"rows", 2}}, 2, "at least 3 rows");
  expect_line({{"rows", 174763}}, 2, "the limit is 4");
  expect_line({{"t_cost", 1025}}, 2, "the limit is 1024");
  expect_line({{"cols", 64}}, 2, "not 256");
  expect_line({{"out_len", 65537}}, 2, "below 65537");
  expect_line({{"sponge", "keccak"}}, 2, "neither blake2b nor blamka");
  EXPECT_THAT(run({"kat", "--backend", baseline}, {}, with({{"source", ""}})).out,
              HasSubstr(R"("paths":[")" + baseline + "\"]"));
}

using SlowKat = Kat;

TEST_F(SlowKat, EveryBackEndMakesTheProjectsKnownSignatures) {
  const std::string all = std::to_string(lines_of(read_text(own_signatures)).size()) + " match, 0 differ.";
  Words tried;
  for (const auto& backend : json_lines(run({"backends", "--json"}).out)) {
    if (backend.at("available"))
      expect({"kat", own_signatures, "--backend", tried.emplace_back(backend.at("name"))}, 0, all);
  }
  EXPECT_THAT(tried, ::testing::IsSupersetOf({"portable", "reference"}));
}

class KatOf : public Program, public ::testing::WithParamInterface<std::string> {
 protected:
  void expect_every_line_of(const std::string& path) const;
};

void KatOf::expect_every_line_of(const std::string& path) const {
  const Outcome outcome = run({"kat", path});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  const auto known = json_lines(read_text(path));
  const auto answers = json_lines(outcome.out);
  ASSERT_EQ(answers.size(), known.size());
  for (std::size_t i = 0; i < known.size(); ++i) {
    const Words computed = known[i].contains("seed")
                               ? Words{"params", "public_key", "signature", "private_key"}
                               : Words{"valid", "output"};
    for (const std::string& field : computed)
      EXPECT_TRUE(!known[i].contains(field) || known[i].at(field) == answers[i].at(field))
          << "line " << i + 1 << ", " << field;
  }
}

using SlowKatOf = KatOf;
using ExhaustiveKatOf = KatOf;

TEST_P(SlowKatOf, OtherImplementationsPassesOnEveryLine) {
  expect_every_line_of(peer_answers_path(GetParam()));
}

TEST_P(ExhaustiveKatOf, TheOutsideVectorsPassesOnEveryLine) {
  const std::string path = paths::more_vectors + ("/" + GetParam() + ".jsonl");
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "HASHGROVE_VECTORS names no folder of known answers";
  expect_every_line_of(path);
}

const auto families = ::testing::Values("xmss", "lms", "slh-dsa", "slh-dsa-prehash", "exports", "lyra2");
INSTANTIATE_TEST_SUITE_P(Each, SlowKatOf, families, [](const auto& test) { return test_name(test.param); });
INSTANTIATE_TEST_SUITE_P(Giant, ExhaustiveKatOf, ::testing::Values("slh-dsa-few"),
                         [](const auto& test) { return test_name(test.param); });
INSTANTIATE_TEST_SUITE_P(Each, ExhaustiveKatOf, families,
                         [](const auto& test) { return test_name(test.param); });

}  // namespace
}  // namespace hashgrove::testing
