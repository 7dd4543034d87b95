// Keys that come from other signers, and public keys that go into boot chains.
#include "host/base/text.hpp"
#include "tests/cli/signing_program.hpp"

namespace hashgrove::testing {
namespace {

class Imports : public SigningProgram {
 protected:
  /// Leaves it in `theirs`. The exporter has an account of its own.
  void export_new_key(const std::string& set, const std::string& format, const std::string& from = "0",
                      const std::string& more = "") const {
    shell("rm -rf keys new theirs* exporter *.sig; export XDG_STATE_HOME=$PWD/exporter; hashgrove keygen " +
          set + " --id k --out keys; hashgrove activate keys/k.key --from " + from +
          "; hashgrove export keys/k.key --out theirs --format " + format + " " + more);
  }

  static Words import(const std::string& format, const Words& more = {}) {
    return Words{"import", "theirs", "--format", format, "--id", "k", "--out", "new"} + more;
  }

  void expect_round_trip(const std::string& set, const std::string& format, const std::string& from) const {
    SCOPED_TRACE(set + " " + format + " " + from);
    export_new_key(set, format, from);
    const bool needs_set = format == "wolfssl" || format == "fips-205";
    expect(import(format, needs_set ? Words{"--params", set} : Words{}), 0, "Imported");
    EXPECT_EQ(read_text(scratch / "new/k.pub"), read_text(scratch / "keys/k.pub"));
    const bool is_stateful = !set.starts_with("SLH");
    if (from != "0") {
      expect({"activate", "new/k.key", "--unused"}, 2, "it had signed before it was imported");
      expect({"activate", "new/k.key", "--from", std::to_string(std::stoi(from) - 1)}, 2,
             "spent before it was imported");
    }
    expect(Words{"activate", "new/k.key"} + (from == "0" ? Words{"--unused"} : Words{"--from", from}), 0);
    expect({"sign", "new/k.key", "message"}, 0, is_stateful ? "with index " + from : "Signed");
    expect({"verify", "keys/k.pub", "message", "message.sig"}, 0);
  }

  void change_theirs(const std::function<void(std::string&)>& change) const {
    std::string saved = read_text(scratch / "theirs");
    change(saved);
    write_text(scratch / "theirs", saved);
  }
};

using SlowImports = Imports;

TEST_F(SlowImports, EachFormatGivesBackThePublicKeyAndTheNextIndex) {
  const std::string xmss = "XMSS-SHA2_10_256";
  for (const auto& [set, format] :
       std::vector<std::pair<std::string, std::string>>{{xmss, "xmss-reference"},
                                                        {small_set, "xmss-reference"},
                                                        {xmss, "botan"},
                                                        {"10/2", "hash-sigs"},
                                                        {"5/4,5/2", "hash-sigs"},
                                                        {"5/4,5/4", "wolfssl"},
                                                        {"LMS_SHAKE_M24_H10/LMOTS_SHAKE_N24_W2", "wolfssl"},
                                                        {"5/4,5/2", "botan"},
                                                        {"10/2", "bouncycastle"},
                                                        {"5/4,5/2,5/1", "bouncycastle"},
                                                        {"10/2", "pyhsslms"},
                                                        {"5/2,5/2", "pyhsslms"}}) {
    for (const char* from : {"0", "32", "77"}) expect_round_trip(set, format, from);
  }
  // These are written only for unused keys.
  for (const char* format : {"xmss-reference-fast", "liboqs", "wolfssl"}) {
    for (const std::string& set : {xmss, std::string(small_set)}) expect_round_trip(set, format, "0");
  }
  for (const char* format : {"pkcs8", "botan", "fips-205", "opentitan-private"})
    expect_round_trip("SLH-DSA-SHA2-128s", format, "0");
}

TEST_F(Imports, TakeTheIndexOfAKeyThatATraversingSignerHasUsed) {
  for (const auto& [format, last_byte_of_index] : {std::pair("liboqs", 6), {"wolfssl", 2}}) {
    export_new_key(small_set, format);
    change_theirs([at = last_byte_of_index](std::string& saved) { saved[at] = 9; });
    expect(import(format, {"--params", small_set}), 0, "9");
    expect({"inspect", "new/k.key", "--json"}, 0, R"("spent_below":"9")");
  }
}

TEST_F(Imports, TheFloorOutlastsResealingAndCannotBeEditedAway) {
  export_new_key("5/4", "hash-sigs", "7");
  expect({"identity", "next"}, 0);
  expect(import("hash-sigs", {"--public-key", "keys/k.pub"}), 0);
  expect({"csr", "new", "--unused", "--subject", "/CN=k", "--out", "k.csr"}, 2);
  expect({"export", "new/k.key", "--unused", "--format", "botan", "--out", "x"}, 2, "before it was imported");
  expect({"reseal", "new/k.key", "--to", "next.pub", "--out", "moved"}, 0);
  expect({"activate", "moved/k.key", "--identity", "next", "--from", "6"}, 2, "spent before it was imported");
  shell(R"(sed -i 's/"spent_below":"7"/"spent_below":"1"/' new/k.key)");
  expect({"activate", "new/k.key", "--from", "1"}, 2, "damaged");
}

TEST_F(Imports, AKeyThatThisAccountExportedDoesNotComeBackBelowItsOldIndex) {
  make_active_key("5/4", "3");
  expect({"export", key, "--format", "hash-sigs", "--out", "theirs"}, 0);
  expect(import("hash-sigs"), 0, "will not sign on this account");
  expect({"activate", "new/k.key", "--from", "3"}, 2);
  shell("rm -r new");
  change_theirs([](std::string& saved) { saved[7] = 10; });
  expect(import("hash-sigs"), 0);
  expect({"export", "new/k.key", "--format", "botan", "--again", "--out", "again"}, 2,
         "has signed elsewhere since");
}

TEST_F(Imports, AnOlderFileOfTheKeyNeverSignsBelowANewerOne) {
  export_new_key("5/4", "hash-sigs", "3");
  shell(
      "hashgrove import theirs --format hash-sigs --id k --out first; hashgrove activate first/k.key --from "
      "3; cp theirs stale");
  change_theirs([](std::string& saved) { saved[7] = 10; });
  expect(import("hash-sigs"), 0);
  expect({"sign", "first/k.key", "message"}, 2, "below 10 are spent");
  expect({"import", "stale", "--format", "hash-sigs", "--id", "k", "--out", "last"}, 0,
         "The file is out of date");
  expect({"activate", "last/k.key", "--from", "3"}, 2, "below 10 are spent");
}

TEST_F(Imports, AKeyWhoseSignerDrawsLowerTreesSkipsOnlyToALeafOfTheTopTree) {
  export_new_key("5/2,5/2", "pyhsslms", "5");
  expect(import("pyhsslms"), 0);
  expect({"activate", "new/k.key", "--from", "50"}, 2, "a multiple of 32, such as 64");
  expect({"activate", "new/k.key", "--from", "64"}, 0);
}

TEST_F(Imports, DamageIsNamedAndNothingIsWritten) {
  const auto expect_refusal = [&](const Words& command, const std::string& cause) {
    expect(command, 2, cause);
    EXPECT_FALSE(exists(scratch / "new/k.key")) << cause;
  };
  export_new_key(small_set, "xmss-reference");
  expect_refusal(import("xmss-reference-fast"), "the size of the format xmss-reference");
  expect_refusal(import("hash-sigs"), "or is in another format");
  expect_refusal(import("botan"), "cannot import 'theirs' as botan");
  expect_refusal(import("wolfssl"), "--params");
  expect_refusal(import("pem"), "only a private key");
  expect_refusal(import("xmss-reference", {"--params", "XMSS-SHA2_10_256"}), "and not of XMSS-SHA2_10_256");
  change_theirs([](std::string& saved) { saved[10] ^= 1; });
  expect_refusal(import("xmss-reference"), "its seed does not give its public key");
  change_theirs([](std::string& saved) { saved.replace(4, 3, "\xff\xff\xff"); });
  expect_refusal(import("xmss-reference"), "exhausted");
  change_theirs([](std::string& saved) { saved.pop_back(); });
  expect_refusal(import("xmss-reference"), "It is damaged");

  export_new_key("5/4", "hash-sigs");
  change_theirs([](std::string& saved) { saved[20] ^= 1; });
  expect_refusal(import("hash-sigs", {"--public-key", "keys/k.pub"}),
                 "its seed does not give its public key");
  expect(import("hash-sigs"), 0, "no public key to compare with");
  expect(import("hash-sigs"), 2, "never replaced");
}

TEST_F(Imports, AKeyOfAnotherDerivationIsRefusedWithThatReason) {
  export_new_key("XMSS-SHA2_10_256", "botan", "0", "--der");
  change_theirs([](std::string& saved) { saved.back() = 1; });
  expect(import("botan"), 2, "in Botan's older way");
  export_new_key("5/4", "hash-sigs");
  change_theirs([](std::string& saved) { saved.resize(48); });
  expect(import("hash-sigs"), 2, "SECRET_METHOD");
}

TEST_F(Imports, ReadPemHoweverItWasSaved) {
  export_new_key("5/4", "botan", "5");
  for (const std::string& saved : as_people_save(read_text(scratch / "theirs"))) {
    shell("rm -rf new");
    write_text(scratch / "theirs", saved);
    expect(import("botan", {"--public-key", "keys/k.pub"}), 0);
  }
}

using BootChains = SigningProgram;

TEST_F(BootChains, CaliptraGetsItsFortyEightBytesOfItsOneSet) {
  const std::string bare = "0000000c00000007" + std::string(80, 'a');
  write_text(scratch / "theirs.pub", "00000001" + bare);
  expect({"export", "theirs.pub", "--format", "caliptra", "--out", "vendor.bin"}, 0);
  EXPECT_EQ(to_hex(as_bytes(read_text(scratch / "vendor.bin"))), bare);
  make_key("5/4");
  expect({"export", key, "--format", "caliptra", "--out", "x"}, 2, "Caliptra takes only LMS_SHA256_M24_H15");
}

TEST_F(BootChains, OpenTitanGetsItsLabelAndItsLittleEndianWords) {
  write_text(scratch / "theirs.hex", "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f");
  const Words exporting = {"export", "theirs.hex", "--params", "SLH-DSA-SHA2-128s", "--out", "-", "--format"};
  expect(exporting + Words{"opentitan"}, 0,
         "-----BEGIN RAW:SPHINCS+_SHA2_128s_simple PUBLIC "
         "KEY-----\nAAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=\n");
  expect(exporting + Words{"opentitan-c", "--symbol", "PROD_KEY"}, 0,
         "#define PROD_KEY { .data = { \\\n    0x03020100, \\\n    0x07060504, \\\n");
  make_key("SLH-DSA-SHA2-128f");
  expect({"export", key, "--format", "opentitan", "--out", "-"}, 2, "take only SLH-DSA-SHA2-128s and");
}

}  // namespace
}  // namespace hashgrove::testing
