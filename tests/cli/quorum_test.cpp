// Keys that take several officers to open.
#include "tests/cli/maker_program.hpp"

namespace hashgrove::testing {
namespace {

class Officers : public MakerProgram {
 protected:
  Officers() {
    for (const char* name : {"ann", "ben", "cy"}) expect({"identity", name}, 0);
  }

  static Words by(const Words& names) {
    Words options;
    for (const std::string& name : names)
      options = options + Words{name.ends_with(".fragment") ? "--fragment" : "--identity", name};
    return options;
  }

  void pass_on(const std::string& officer, const std::string& key, const std::string& file) const {
    expect({"fragment", key, "--identity", officer, "--to", "owner.pub", "--out", file}, 0, "Wrote");
  }

  const Words two_of_three = {"--to", "ann.pub", "--to", "ben.pub", "--to", "cy.pub", "--quorum", "2"};
  const Words make = Words{"keygen", "5/4", "--id", "k", "--out", "keys"} + two_of_three;
  const Words sign = {"sign", "keys/k.key", "message", "--replace"};
};

TEST_F(Officers, EveryCommandThatOpensAKeyNeedsTheQuorum) {
  expect(make, 0, "it takes any 2 recipients together");
  expect({"inspect", "keys/k.key", "--json"}, 0, R"("quorum":2)");
  expect({"check", "keys"}, 0, "Give --identity for each recipient");
  for (const Words& command :
       {Words{"check", "keys"}, Words{"check", "keys/k.key"}, Words{"activate", "keys/k.key", "--unused"},
        sign, Words{"reseal", "keys", "--to", "owner.pub", "--quorum", "1", "--out", "copy"},
        Words{"export", "keys/k.key", "--format", "hash-sigs", "--out", "k.prv"}}) {
    expect(command + by({"ann"}), 2, "it takes 2 of its 3 recipients together, and 1 is at hand");
    expect(command + by({"ann", "owner"}), 2, "Not among them: 'owner'");
    expect(command + by({"cy", "ann"}), 0);
  }
  expect({"verify", "keys/k.pub", "message", "message.sig"}, 0);
  expect(Words{"check", "copy"} + by({"owner"}), 0, "1 rebuilt");
}

TEST_F(Officers, OneIdentityGivenTwiceCountsOnce) {
  expect({"keygen", "5/4", "--to", "ann.pub", "--to", "./ann.pub", "--quorum", "2", "--out", "keys"}, 2,
         "more than the 1 recipient");
  expect(make, 0);
  shell("cp ann again");
  pass_on("ann", "keys", "ann.fragment");
  for (const Words& twice : {Words{"ann", "again"}, Words{"ann", "owner", "ann.fragment"},
                             Words{"owner", "ann.fragment", "ann.fragment"}})
    expect(Words{"check", "keys"} + by(twice), 2, "1 is at hand");
}

TEST_F(Officers, PassTheirFragmentsOnAndAWrongOneIsNamed) {
  expect(make, 0);
  expect(Words{"keygen", "5/4", "--id", "other", "--out", "others"} + two_of_three, 0);
  expect(Words{"reseal", "keys", "--out", "resealed"} + two_of_three + by({"ann", "ben"}), 0);
  pass_on("ann", "keys/k.key", "ann.fragment");
  pass_on("ben", "keys", "ben.fragment");
  pass_on("cy", "others", "other.fragment");
  pass_on("cy", "resealed", "resealed.fragment");
  expect({"fragment", "keys", "--identity", "owner", "--to", "owner.pub", "--out", "x"}, 2,
         "is not sealed to the identity");
  expect({"fragment", "keys", "--identity", "cy", "--to", "owner.pub", "--out", "ann.fragment"}, 2,
         "never replaced");

  expect(Words{"activate", "keys/k.key", "--from", "0"} + by({"owner", "ann.fragment", "ben.fragment"}), 0);
  expect(sign + by({"owner", "ann.fragment", "other.fragment"}), 2,
         "'other.fragment' is wrong: it is for 'other', and not for 'k'");
  expect(sign + by({"owner", "resealed.fragment", "ann.fragment"}), 2, "'resealed.fragment' is wrong");
  expect(sign + by({"cy", "ann.fragment"}), 2, "cannot use 'ann.fragment': it was passed to the identity");
  expect(sign + Words{"--identity", "owner", "--fragment", "keys/k.pub"}, 2, "cannot use 'keys/k.pub'");
  expect(sign + by({"owner", "ann.fragment", "ben.fragment", "other.fragment"}), 0,
         "'other.fragment' is wrong");
  // A check is there to find these.
  expect(Words{"check", "keys"} + by({"ann", "ben", "owner"}), 2, "not among the recipients");
  expect(Words{"check", "keys"} + by({"ann", "ben", "owner", "resealed.fragment"}), 1,
         "'resealed.fragment' is wrong");
  for (const std::string& saved : as_people_save(read_text(scratch / "ann.fragment"))) {
    write_text(scratch / "saved.fragment", saved);
    expect(Words{"check", "keys"} + by({"owner", "cy", "saved.fragment"}), 0, "1 opened");
  }
  expect(sign + by({"owner", "cy", "ben.fragment"}), 0, "with index 1");
}

TEST_F(Officers, ResealChangesThemAndNeverDropsTheQuorumUnasked) {
  expect(keygen(5, two_of_three + Words{"--part-size", "2", "--maker", "maker"}), 0);
  pass_on("cy", "keys", "cy.fragment");
  const Words reseal = Words{"reseal", "keys",      "--to",    "ann.pub", "--to",  "ben.pub",
                             "--to",   "owner.pub", "--maker", "maker",   "--out", "new"} +
                       by({"ann", "owner", "cy.fragment"});
  expect(reseal, 2, "give --quorum");
  expect(reseal + Words{"--quorum", "4"}, 2, "more than the 3 recipients");
  expect(reseal + Words{"--quorum", "3"}, 0, "Resealed 5 keys");
  expect(check("new") + by({"ann", "ben", "cy"}), 2, "2 are at hand");
  expect(check("new") + by({"ann", "ben", "owner"}), 0, "sealed to any 3 of");
}

TEST_F(Officers, EachShareTakesItsOwnQuorum) {
  expect({"keygen", "5/4", "--id", "k", "--share-to", "ann.pub", "--share-to", "ben.pub", "--to", "cy.pub",
          "--quorum", "2", "--out", "keys"},
         0);
  const Words activate = {"activate", "keys/share-2/k.key", "--unused"};
  expect(activate + by({"ann", "cy"}), 2, "1 is at hand");
  expect(Words{"check", "keys"} + by({"ann", "ben"}), 2, "1 is at hand");
  pass_on("cy", "keys/k.key", "cy.fragment");
  expect(activate + by({"ben", "owner", "cy.fragment"}), 0, "from index 16");
  expect(Words{"check", "keys"} + by({"ann", "cy"}), 0, "1 rebuilt");
}

TEST_F(Officers, EachHasAPassphraseOfTheirOwn) {
  shell(
      "for name in ann cy; do echo $name words >$name.pass; openssl pkcs8 -topk8 -in $name -passout "
      "file:$name.pass -out $name.locked; done");
  expect(make, 0);
  const Words check =
      Words{"check", "keys", "--passphrase-file", "ann.pass"} + by({"ann.locked", "ben", "cy.locked"});
  expect(check, 2, "the passphrase of the identity 'cy.locked'");
  expect(check + Words{"--passphrase-file", "ann.pass"}, 2, "wrong passphrase for the identity 'cy.locked'");
  expect(check + Words{"--passphrase-file", "cy.pass"}, 0, "1 opened");
  expect(check + Words{"--passphrase-file", "cy.pass", "--passphrase-file", "cy.pass"}, 2,
         "more passphrases than");
}

TEST_F(Officers, NothingElseMayOpenTheKeyAlone) {
  write_text(scratch / "list.csv", "id,recipient\nk,owner.pub\n");
  expect(make + Words{"--passphrase-file", "message"}, 2, "take no passphrase");
  expect(Words{"keygen", "5/4", "--manifest", "list.csv", "--out", "keys"} + two_of_three, 2,
         "no recipients of their own");
  expect({"keygen", "5/4", "--quorum", "2", "--out", "keys"}, 2, "a quorum needs recipients");
  expect(make, 0);
  expect(
      {"keygen", "5/4", "--id", "k", "--to", "ann.pub", "--to", "ben.pub", "--to", "cy.pub", "--out", "keys"},
      2, "its quorum is 2");
}

// The recipe of docs/key-format.md.
TEST_F(Officers, OpenAKeyWithOnlyOpenSslAndLibgfshare) {
  if (run_program({"sh", "-c", "command -v gfcombine"}).status != 0)
    GTEST_SKIP() << "it needs gfcombine, of libgfshare";
  expect(Words{"keygen", "SLH-DSA-SHA2-128f", "--id", "k", "--out", "keys"} + two_of_three, 0);
  expect(Words{"export", "keys/k.key", "--format", "fips-205", "--out", "k.raw"} + by({"ann", "ben"}), 0);
  shell(R"sh(envelope() { grep -o '"sealed":"[^"]*' keys/k.key | sed -n "$1p" | cut -d'"' -f4 | base64 -d; }
    for x in 1 2 3; do for officer in ben cy; do
      envelope $((x + 1)) | openssl cms -decrypt -binary -inform DER -inkey $officer -out opened && head -c 32 opened >secret.00$x
    done; done
    [ $(ls secret.* | wc -l) = 2 ]
    gfcombine -o secret secret.00?
    envelope 1 | openssl cms -decrypt -binary -inform DER -secretkey $(od -An -v -tx1 secret | tr -d ' \n') -out private-state)sh");
  EXPECT_THAT(read_text(scratch / "private-state"), HasSubstr(read_text(scratch / "k.raw").substr(0, 48)));
}

}  // namespace
}  // namespace hashgrove::testing
