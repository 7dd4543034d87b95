// Who made a batch: makers, statements and proofs.
#include <random>

#include "host/base/json_message.hpp"
#include "host/base/text.hpp"
#include "host/keys/record.hpp"
#include "tests/cli/maker_program.hpp"

namespace hashgrove::testing {
namespace {

class Statement : public MakerProgram {
 protected:
  /// What anyone can make who has the recipient's public key.
  void make_forgery(unsigned count, const Words& more = {}) const {
    expect(
        Words{"keygen", small_set, "--count", std::to_string(count), "--to", "owner.pub", "--out", "forged"} +
            more,
        0);
  }

  /// In a fresh copy of `keys`.
  void expect_found(const std::string& change, const std::string& message) const {
    SCOPED_TRACE(change);
    shell("rm -rf changed; cp -r keys changed; cd changed; " + change);
    expect(check("changed"), 1, message);
  }

  [[nodiscard]] bool has_vouchers() const {
    return std::ranges::any_of(files_in(scratch / "keys"),
                               [](const auto& file) { return file.first.ends_with(".voucher"); });
  }
};

using SlowStatement = Statement;

TEST_F(Statement, IsReadByStockOpenSslAndSaysWhatWasMade) {
  expect(signed_keygen(2, {"--check", "twice", "--backend", "portable"}), 0, "Maker: 'CN=Acme factory'");
  EXPECT_FALSE(has_vouchers());
  const nlohmann::json said = statement_in("keys");
  const nlohmann::json key = json_lines(run({"inspect", "keys/key-000002.key", "--json"}).out).at(0);
  EXPECT_EQ(said["keys"][1]["id"], key["id"]);
  EXPECT_EQ(said["keys"][1]["public_key"], key["public_key"]);
  EXPECT_EQ(said["keys"][1]["checksum"], read_record(scratch / "keys/key-000002.key").checksum());
  EXPECT_EQ(said["facts"]["recipients"], key["recipients"]);
  EXPECT_EQ(said["facts"]["checks"][0], "twice");
  EXPECT_EQ(said["facts"]["backends"][0], "portable");
  EXPECT_EQ(said["facts"]["generators"][0], key["generator"]);
  EXPECT_EQ(said["facts"]["last_time"], key["create_time"]);
  expect(check(), 0, "Made by 'CN=Acme factory'");
  expect({"check", "keys"}, 0, "whose it is was not checked");
  const nlohmann::json verdict = json_lines(run(check() + Words{"--json"}).out).back();
  EXPECT_EQ(verdict["statement"], "verified");
  expect({"check", "keys", "--maker", verdict["makers"][0]}, 0, "OK");
}

TEST_F(SlowStatement, IsSignedInAnyAlgorithmAndFromAnyFormOfKey) {
  for (const std::string algorithm :
       {"rsa:2048", "rsa-pss -pkeyopt rsa_keygen_bits:2048", "ec -pkeyopt ec_paramgen_curve:P-384", "ed25519",
        "ML-DSA-87", "SLH-DSA-SHA2-128f"}) {
    SCOPED_TRACE(algorithm);
    shell("rm -rf keys; openssl req -x509 -noenc -subj /CN=x -keyout key -out maker.crt -newkey " +
          algorithm + "; cat maker.crt key >maker");
    expect(signed_keygen(1), 0);
    EXPECT_EQ(statement_in("keys")["count"], "1");
    expect(check(), 0);
  }
  shell("rm -rf keys; echo words >pass; openssl pkcs12 -export -in maker -passout file:pass -out maker.p12");
  const Words command = keygen(1, {"--to", "owner.pub", "--maker"});
  expect(command + Words{"maker.p12"}, 2, "give --maker-passphrase-file");
  expect(command + Words{"maker.p12", "--maker-passphrase-file", "message"}, 2,
         "wrong passphrase for the maker");
  expect(command + Words{"key"}, 2, "name it with --maker-cert");
  expect(command + Words{"maker.p12", "--maker-passphrase-file", "pass"}, 0, "Made 1");
  expect(command + Words{"key", "--maker-cert", "maker.crt"}, 0, "had been made already");
}

TEST_F(Statement, AnUnfitMakerOrQuorumIsRefusedBeforeAnyKeyIsMade) {
  shell(
      R"(request() { openssl req -x509 -noenc -subj /CN=x -keyout $1 -out $1.crt "${@:2}"; cat $1.crt >>$1; }
    request expired -newkey ed25519 -not_before 20200101000000Z -not_after 20210101000000Z
    request early -newkey ed25519 -not_before 20900101000000Z -not_after 20910101000000Z
    request enciphering -newkey ed25519 -addext keyUsage=keyEncipherment
    request short -newkey rsa:1024
    openssl pkey -in expired | cat - maker.crt >mismatched)");
  for (const auto& [maker, cause] :
       std::map<std::string, std::string>{{"expired", "expired at 2021-01-01"},
                                          {"early", "not valid before 2090"},
                                          {"enciphering", "does not allow signing"},
                                          {"short", "too short"},
                                          {"mismatched", "does not match its certificate"},
                                          {"maker.crt", "it is the public half"},
                                          {"owner", "no certificate"}})
    expect(keygen(1, {"--to", "owner.pub", "--maker", maker}), 2, cause);
  expect(signed_keygen(1, {"--quorum", "2"}), 2, "a quorum of 2 is more than the 1 recipient");
  EXPECT_FALSE(exists(scratch / "keys"));
}

TEST_F(Statement, ShowsAKeyThatWasSwappedAddedOrRemoved) {
  expect(signed_keygen(3), 0);
  make_forgery(4);
  expect_found("cp ../forged/key-000002.* .",
               "'key-000002' in 'changed/key-000002.key' is not one that its maker signed for");
  expect({"check", "changed"}, 1, "1 not in statement");
  expect_found("cp ../forged/key-000002.pub .", "public key wrong");
  expect_found("cp ../forged/key-000004.* .", "foreign");
  expect_found("cp ../forged/key-000004.pub .", "is not one of the batch's files");
  expect_found("cp ../forged/key-000004.* ../forged/*.json .",
               "is for a batch of 3 keys, and this one has 4");
  expect_found("rm key-000003.*", "taken away");
  expect_found("rm statement.cms", "has no statement");
  expect({"check", "changed"}, 1, "has no statement");
  expect_found("rm statement.leaves", "statement.leaves' is missing");
  remove_all(scratch / "forged");
  make_forgery(2);
  expect_found("rm key-000003.*; cp ../forged/*.json .", "is for a batch of 3 keys, and this one has 2");
  expect(check("forged"), 1, "has no statement");
  expect({"check", "forged"}, 0, "has no statement");
}

TEST_F(Statement, KeepsASwappedKeyFromEveryUseButItsLossCostsNoKey) {
  expect(signed_keygen(2), 0);
  make_forgery(2, {"--maker", "maker"});
  shell("hashgrove prove forged --out proofs; cp forged/key-000002.* proofs/key-000002.proof keys");
  const std::string found = "is not one that its maker signed for";
  for (const Words& command :
       {Words{"list", "keys"}, Words{"export", "keys", "--format", "pem", "--out", "public"},
        Words{"prove", "keys", "--out", "more"},
        Words{"reseal", "keys", "--identity", "owner", "--to", "owner.pub", "--out", "resealed"},
        Words{"check", "keys/key-000002.key"}, check() + Words{"--id", "key-000002"}})
    expect(command, 1, found);
  EXPECT_FALSE(exists(scratch / "public/key-000002.pem") || exists(scratch / "resealed/key-000002.key"));
  expect({"activate", "keys/key-000002.key", "--unused", "--identity", "owner"}, 2, found);
  expect({"activate", "keys", "--id", "key-000002", "--unused", "--identity", "owner"}, 2, found);
  expect({"activate", "forged/key-000001.key", "--unused", "--identity", "owner"}, 0);
  shell("echo damage >forged/statement.cms");
  expect({"sign", "forged/key-000001.key", "message", "--identity", "owner"}, 0);
}

TEST_F(Statement, ARecipientWhoWasNotNamedIsFound) {
  expect({"identity", "eve"}, 0);
  expect(signed_keygen(1, {"--to", "eve.pub"}), 0);
  expect(check() + Words{"--to", "owner.pub"}, 1, "who was not named");
  expect(check() + Words{"--to", "owner.pub", "--to", "eve.pub"}, 0);
}

TEST_F(Statement, OfAnotherMakerOrAnotherBatchDoesNotPass) {
  expect(signed_keygen(2, {"--pack"}), 0);
  expect({"maker", "twin", "--name", "Acme factory"}, 0);
  make_forgery(2, {"--pack", "--maker", "twin"});
  expect(check("forged"), 1, "signed by another maker, who claims to be 'CN=Acme factory'");
  expect(check("forged") + Words{"--maker", "twin.crt"}, 0);
  expect_found("cp ../forged/part-* .", "2 not in statement");
  remove_all(scratch / "forged");
  make_forgery(2, {"--pack", "--maker", "maker"});
  expect_found("cp ../forged/part-* ../forged/statement.* .", "is for another batch");
}

// As a forger would change it, with the checksum mended.
TEST_F(Statement, ShowsAChangeToAnyFieldOfARecord) {
  expect({"identity", "second"}, 0);
  expect(signed_keygen(1, {"--to", "second.pub", "--quorum", "2"}), 0);
  const Path file = scratch / "keys/key-000001.key";
  const v1::KeyRecord original = read_record(file);
  const std::vector<std::function<void(v1::KeyRecord&)>> changes = {
      [](auto& key) { key.set_check("sample"); },
      [](auto& key) { key.set_backend("cuda"); },
      [](auto& key) { key.set_check_backend("cuda"); },
      [](auto& key) { key.set_generator("other"); },
      [](auto& key) { key.mutable_create_time()->set_nanos(1); },
      [](auto& key) { key.set_first_index(1); },
      [](auto& key) { key.set_end_index(1); },
      [](auto& key) { key.mutable_public_key()->back() ^= 1; },
      [](auto& key) { key.mutable_sealed()->back() ^= 1; },
      [](auto& key) { key.mutable_fragments(1)->mutable_sealed()->back() ^= 1; },
      [](auto& key) { key.mutable_fragments(0)->set_sha256("00"); }};
  for (const auto& change : changes) {
    v1::KeyRecord record = original;
    change(record);
    record.set_checksum(checksum_of(record));
    write_text(file, to_json_line(record));
    write_text(scratch / "keys/key-000001.pub", public_key_pem(record));
    expect(check(), 1, "1 not in statement");
  }
}

TEST_F(SlowStatement, ShowsABitThatWasFlippedOrAFileThatWasRemoved) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  for (const Words& layout : {Words{}, Words{"--part-size", "1"}}) {
    remove_all(scratch / "keys");
    expect(Words{"keygen", small_set, "--id", "a", "--id", "b", "--to", "owner.pub", "--maker", "maker",
                 "--out", "keys"} +
               layout,
           0);
    for (const auto& [name, original] : files_in(scratch / "keys")) {
      // These only keep the books of the making, and say nothing of any key.
      if (name == "complete.json") continue;
      const bool is_bookkeeping = name == "batch.json" || name.ends_with(".receipt");
      remove(scratch / "keys" / name);
      EXPECT_NE(run(check()).status, 0) << name;
      for (int flip = 0; flip < 12 && !is_bookkeeping; ++flip) {
        std::string changed = original;
        const std::size_t at = random() % changed.size();
        if (changed[at] == '\n' || original.substr(at, 2).find('=') != std::string::npos) continue;
        changed[at] ^= 1;
        write_text(scratch / "keys" / name, changed);
        EXPECT_NE(run(check()).status, 0) << name << " at " << at;
      }
      write_text(scratch / "keys" / name, original);
    }
    expect(check(), 0);
  }
}

TEST_F(Statement, IsMadeByTheShardThatFinishesEvenIfPartsHaveBeenMovedOut) {
  const auto shard = [](const char* which) {
    return signed_keygen(120, {"--part-size", "25", "--shard", which});
  };
  expect(shard("0/2"), 0);
  EXPECT_TRUE(has_vouchers());
  expect(check(), 1, "has no statement");
  expect(keygen(120, {"--to", "owner.pub", "--part-size", "25"}), 2, "it was begun by the maker");
  shell("mv keys/part-000001.jsonl .");
  expect(shard("1/2"), 0);
  shell("mv part-000001.jsonl keys");
  expect(check(), 0, "120 keys");
  EXPECT_FALSE(has_vouchers());
  EXPECT_FALSE(statement_in("keys").contains("keys"));
}

TEST_F(Statement, NeverCoversAKeyThatWasPlantedBetweenTwoRuns) {
  for (const Words& layout : {Words{}, Words{"--part-size", "1"}}) {
    shell("rm -rf keys forged");
    expect(signed_keygen(2, layout + Words{"--shard", "0/2"}), 0);
    make_forgery(2, layout);
    shell("cp forged/*-000001.* keys");
    expect(signed_keygen(2, layout), 1, "nothing shows that this maker made 'key-000001'");
    expect(check(), 1, "has no statement");
  }
  shell("rm -rf keys; mv forged keys");
  expect(signed_keygen(2, {"--part-size", "1"}), 2, "it was begun without a maker");
}

TEST_F(SlowStatement, ComesRightAfterAKillAtAnyFileOperation) {
  for (const Words& layout : {Words{}, Words{"--pack"}}) {
    const Words command = signed_keygen(2, layout + Words{"--backend", "portable", "--threads", "1"});
    unsigned call = 1;
    for (; !HasFailure(); ++call) {
      SCOPED_TRACE(call);
      remove_all(scratch / "keys");
      if (run(command, disk("kill", std::to_string(call))).status == 0) break;
      expect(command, 0, "is complete");
      expect(check(), 0);
      EXPECT_FALSE(has_vouchers());
    }
    EXPECT_GT(call, 30U);
  }
}

TEST_F(Statement, RunsThatRaceAgreeOnIt) {
  for (const Words& layout : {Words{}, Words{"--part-size", "8"}}) {
    remove_all(scratch / "keys");
    std::vector<std::unique_ptr<Child>> runs;
    while (runs.size() < 3) runs.push_back(start(signed_keygen(96, layout + Words{"--threads", "1"})));
    for (const auto& one : runs) {
      const Outcome outcome = one->wait();
      EXPECT_EQ(outcome.status, 0) << outcome.err;
    }
    expect(check(), 0, "96 keys");
  }
}

TEST_F(Statement, OneKeyIsProvedWithoutTheRest) {
  expect(signed_keygen(130, {"--part-size", "50"}), 0);
  expect(check() + Words{"--id", "key-000077"}, 0, "1 key");
  expect({"unpack", "keys", "key-000077", "key-000130", "--out", "some"}, 0);
  expect({"prove", "keys", "key-000005", "--out", "proofs"}, 0, "Proved 1 key");
  expect({"unpack", "keys", "--out", "all"}, 0);
  remove_all(scratch / "keys");
  expect(check("all"), 0, "130 keys");
  expect({"hand-over", "some/key-000130.key", "--out", "site"}, 0);
  for (const char* alone :
       {"some/key-000077.key", "site/key-000130.key", "all/key-000001.key", "proofs/key-000005.pub"})
    expect(check(alone), 0, "Made by 'CN=Acme factory'");
  expect(check("proofs/key-000005.proof"), 0, "It proves 'key-000005'");
  EXPECT_THAT(read_text(scratch / "proofs/key-000005.proof"), ::testing::Not(HasSubstr("key-000006")));

  expect(check("some/key-000077.key") + Words{"--proof", "proofs/key-000005.proof"}, 1, "not in statement");
  shell(
      "cp some/key-000077.pub proofs/key-000005.pub; cp some/key-000077.proof proofs/key-000009.proof;"
      "cp some/key-000077.pub proofs/key-000009.pub; sed -i s/key-000130/key-000131/ site/*.proof; rm "
      "some/*77.proof");
  expect(check("proofs/key-000005.pub"), 1, "is not the public key that");
  expect(check("proofs/key-000009.pub"), 1, "despite its name");
  expect(check("site/key-000130.proof"), 1, "does not lead to the root");
  expect(check("some/key-000077.key"), 1, "no proof and no statement");
}

TEST_F(Statement, ProvesEachShareAlone) {
  expect({"identity", "lima"}, 0);
  expect({"keygen", "5/4", "--id", "k", "--share-to", "owner.pub", "--share-to", "lima.pub", "--maker",
          "maker", "--out", "keys"},
         0);
  expect(check("keys/share-2/k.key"), 0, "Made by");
  expect({"hand-over", "keys/share-2", "--out", "site"}, 0);
  expect_found("cp -r share-1 share-3", "is not one of the batch's shares");
  expect_found("cp share-1/k.key share-1/other.key", "is not one of the batch's files");
  remove_all(scratch / "keys");
  expect(check("site/k.key"), 0, "Made by");
}

TEST_F(Statement, ResealSignsOnlyForKeysWhoseOriginItHasChecked) {
  expect(signed_keygen(3), 0);
  expect({"maker", "custodian", "--name", "Custodian"}, 0);
  const auto reseal = [](const std::string& from, const std::string& to, const Words& more) {
    return Words{"reseal", from, "--identity", "owner", "--to", "owner.pub", "--out", to} + more;
  };
  expect(reseal("keys", "plain", {}), 0, "does not cover the copies");
  expect(check("plain"), 1, "has no statement");
  expect(reseal("plain", "none", {"--maker", "maker"}), 2, "has no statement");
  expect(reseal("keys", "none", {"--maker", "custodian"}), 2, "--made-by");
  EXPECT_FALSE(exists(scratch / "none"));

  for (int run = 0; run < 2; ++run)
    expect(reseal("keys", "kept", {"--maker", "custodian", "--made-by", "maker.crt"}), 0);
  expect({"check", "kept", "--maker", "custodian.crt"}, 0, "Resealed by 'CN=Custodian'");
  EXPECT_EQ(statement_in("kept", "custodian.crt")["resealed_from"][0]["root"], statement_in("keys")["root"]);
  expect(reseal("keys/key-000002.key", "one", {"--maker", "maker"}), 0);
  expect(check("one/key-000002.key"), 0, "Resealed by");

  make_forgery(3);
  shell("cp forged/key-000002.* keys");
  expect(reseal("keys", "laundered", {"--maker", "maker"}), 1, "not one that its maker signed for");
  EXPECT_FALSE(exists(scratch / "laundered/key-000002.key"));
  EXPECT_FALSE(exists(scratch / "laundered/statement.cms"));
}

TEST_F(Statement, StoreUrisServeForIdentitiesAndMakers) {
  const auto uri = [&](const char* name) { return "file://" + (scratch / name).native(); };
  shell(
      "echo 1234 >pin; openssl pkcs8 -topk8 -in owner -passout file:pin -out locked; openssl pkey -in maker "
      "-out key");
  expect(keygen(1, {"--to", "owner.pub", "--maker", uri("key"), "--maker-cert", uri("maker.crt")}), 0);
  expect(keygen(1, {"--to", "owner.pub", "--maker", uri("maker")}), 0, "had been made already");
  expect(check() + Words{"--identity", uri("owner")}, 0, "1 opened");
  expect(check() + Words{"--identity", uri("locked"), "--passphrase-file", "pin"}, 0, "1 opened");
  expect(check() + Words{"--identity", uri("locked"), "--passphrase-file", "message"}, 2, "wrong passphrase");
  expect(check() + Words{"--identity", uri("locked")}, 2, "give --passphrase-file");
  expect(check() + Words{"--identity", uri("owner.pub")}, 2, "no private key was found");
  expect(check() + Words{"--identity", "pkcs11:token=a"}, 2, "OPENSSL_CONF must name");
  const Outcome outcome = run(check() + Words{"--identity", "pkcs11:token=a?pin-value=8642"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, ::testing::AllOf(HasSubstr("a PIN is never"), ::testing::Not(HasSubstr("8642"))));
}

}  // namespace
}  // namespace hashgrove::testing
