#include "tests/cli/program.hpp"
#include "tests/support/processor.hpp"

namespace hashgrove::testing {
namespace {

using Commands = Program;

TEST_F(Commands, EachHasHelpWithAnExample) {
  for (const std::string command :
       {"identity", "keygen",     "list", "inspect", "activate",    "sign",   "verify",    "export",
        "check",    "crosscheck", "kat",  "params",  "backends",    "unpack", "reseal",    "serve",
        "token",    "submit",     "jobs", "health",  "completions", "retire", "hand-over", "ledger"}) {
    expect({"--help"}, 0, "  " + command);
    expect({command, "--help"}, 0, "Examples:\n  hashgrove " + command);
  }
  expect({"--version"}, 0, "hashgrove 0.");
  expect({}, 2, "keygen");
}

TEST_F(Commands, ParamsGivesLargeNumbersAsStrings) {
  const auto lines = json_lines(run({"--json", "params", "sha2_60/3_256"}).out);
  ASSERT_EQ(lines.size(), 1U);
  EXPECT_EQ(lines[0].at("signatures"), "1152921504606846976");
  EXPECT_EQ(lines[0].at("work"), std::to_string(4550ULL << 20));
  EXPECT_EQ(lines[0].at("public_key_bytes"), 68);
  EXPECT_EQ(lines[0].at("listed_in").at(0), "SP 800-208");
  EXPECT_GT(lines[0].at("estimated_seconds"), 0);
  EXPECT_EQ(json_lines(run({"--json", "params", "shake-256f"}).out).at(0).at("signatures"),
            "18446744073709551616");
  expect({"params", "nothing"}, 2, "unknown or unsupported parameter set");
}

TEST_F(Commands, BackendsGivesAReasonForEachThatIsUnavailable) {
  Words names;
  for (const auto& line : json_lines(run({"backends", "--json"}).out)) {
    names.push_back(line.at("name"));
    EXPECT_EQ(line.at("available"), line.at("reason").get<std::string>().empty()) << line;
  }
  const Words own(processor::backends.begin(), processor::backends.end());
  EXPECT_EQ(names, (Words{"auto", "cpu", "cuda"} + own + Words{"reference"}));
}

TEST_F(Commands, ResultsThatCannotBeWrittenAreAFailure) {
  launcher = {"sh", "-c", R"("$0" "$@" >/dev/full)", paths::program};
  expect({"params", "128f"}, 3, "cannot write the results");
}

TEST_F(Commands, CheckListAndInspectNameDamagedAndMissingKeys) {
  expect(keygen(4), 0);
  expect({"check", "keys", "--sample", "2"}, 0, "4 opened, 2 rebuilt");
  std::string text = read_text(scratch / "keys/key-000001.key");
  write_text(scratch / "keys/key-000002.key", text.substr(0, 1000));
  text[1000] = text[1000] == 'A' ? 'B' : 'A';
  write_text(scratch / "keys/key-000001.key", text);
  for (const char* name : {"keys/key-000003.key", "keys/key-000003.pub", "keys/complete.json"})
    remove(scratch / name);

  expect({"check", "keys"}, 1, "FAILED: 4 keys, 2 damaged, 1 missing; 1 opened, 1 rebuilt");
  expect({"check", "keys/key-000001.key"}, 1, "checksum does not match");
  expect({"inspect", "keys/key-000002.key"}, 2, "'keys/key-000002.key': it is truncated");
  expect({"check", "keys/key-000004.pub"}, 2, "a PEM file, not a key record");
  expect({"list", "keys"}, 1, "1 of its 4 keys");
  expect({"list", "."}, 2, "not a batch");
  expect({"check", "absent"}, 2, "No such file");
  const auto lines = json_lines(run({"check", "keys", "--json"}).out);
  EXPECT_EQ(lines.at(2).at("state"), "missing");
  EXPECT_EQ(lines.back().at("ok"), false);

  expect(keygen(4), 1, "2 unsound keys");
  EXPECT_EQ(read_text(scratch / "keys/key-000001.key"), text);
}

TEST_F(Commands, CheckListAndKeygenGiveOneVerdict) {
  expect(keygen(2), 0);
  const auto expect_all_say = [&](const std::string& text) {
    for (const Words& command : {Words{"check", "keys"}, Words{"list", "keys"}, keygen(2)})
      expect(command, 1, text);
  };
  copy(scratch / "keys/key-000001.key", scratch / "keys/stray.key");
  expect_all_say("is a further record for 'key-000001'");
  remove(scratch / "keys/stray.key");
  write_text(scratch / "keys/key-000001.pub", read_text(scratch / "keys/key-000002.pub"));
  expect_all_say("is not the public key in its .key file");
  remove(scratch / "keys/key-000001.key");
  ASSERT_EQ(run_program({"mkfifo", scratch / "keys/key-000001.key"}).status, 0);
  expect_all_say("is not a file");
  expect({"check", "keys/key-000002.pub"}, 2, "a PEM file");
}

TEST_F(Commands, CrosscheckEmitsLinesThatKatPassesAndASeedRepeatsThem) {
  const Outcome first =
      run({"crosscheck", small_set, "--count", "3", "--require", "portable", "--emit", "a.jsonl", "--json"});
  ASSERT_EQ(first.status, 0) << first.err;
  const auto rows = json_lines(first.out);
  ASSERT_GE(rows.size(), 2U);
  // Each key has 63 nodes, a path of 6, and 15 nodes from its cache up.
  for (const auto& row : rows)
    EXPECT_EQ(std::tuple(row.at("agrees"), row.at("compared_with"), row.at("nodes")),
              std::tuple(true, "reference", "252"));
  expect({"kat", "a.jsonl"}, 0, "3 match, 0 differ");

  expect({"crosscheck", small_set, "--count", "3", "--seed", rows[0].at("test_seed"), "--emit", "b.jsonl"}, 0,
         "agrees");
  expect({"crosscheck", small_set, "--count", "3", "--emit", "c.jsonl"}, 0);
  EXPECT_EQ(read_text(scratch / "a.jsonl"), read_text(scratch / "b.jsonl"));
  EXPECT_NE(read_text(scratch / "a.jsonl"), read_text(scratch / "c.jsonl"));
  expect({"crosscheck", small_set, "--emit", "a.jsonl"}, 2, "already exists");
  expect({"crosscheck", small_set, "--require", "cuda"}, 3, "unavailable", {{"CUDA_VISIBLE_DEVICES", ""}});
}

class OnAnOldCpu : public Program, public ::testing::WithParamInterface<processor::OldCpu> {};

TEST_P(OnAnOldCpu, TheProgramTakesAPathThatItHas) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "qemu cannot map AddressSanitizer's shadow memory";
#endif
  const processor::OldCpu& cpu = GetParam();
  if (run_program({processor::qemu, "--version"}).status != 0) GTEST_SKIP() << "qemu is not installed";
  const Words emulated = {processor::qemu, "-cpu", cpu.model, paths::build + std::string("/bin/hashgrove")};
  launcher = emulated;
  expect(keygen(1, {"--backend", "cpu", "--check", "cross"}), 0, std::string("Back end: ") + cpu.backend);
  expect(keygen(1, {"--backend", cpu.lacked_backend}), 3,
         std::string("this CPU lacks ") + cpu.lacked_feature);
  launcher = {paths::program};
  expect({"check", "keys"}, 0, "1 rebuilt");
  expect({"activate", "keys/key-000001.key", "--unused"}, 0);
  expect({"sign", "keys/key-000001.key", "keys/batch.json"}, 0);
  launcher = emulated;
  expect({"verify", "keys/key-000001.pub", "keys/batch.json", "keys/batch.json.sig"}, 0, "OK");
}

INSTANTIATE_TEST_SUITE_P(Qemu, OnAnOldCpu, ::testing::ValuesIn(processor::old_cpus),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace hashgrove::testing
