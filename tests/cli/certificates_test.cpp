// Requests, certificates, CRLs and CMS. The interop target has the peers that verify LMS and XMSS.
#include <csignal>
#include <set>

#include "host/base/text.hpp"
#include "host/base/wire.hpp"
#include "host/pki/signed_object.hpp"
#include "tests/cli/signing_program.hpp"

namespace hashgrove::testing {
namespace {

class Certificates : public SigningProgram {
 protected:
  void make_root(const std::string& set, const Words& more = {}) const {
    make_key(set);
    expect({"activate", key, "--unused"}, 0);
    expect(Words{"cert", key, "--subject", "/O=Acme/CN=root", "--out", "root.crt"} + more, 0, "Issued");
  }

  void make_request_of_openssl(const std::string& name, const std::string& more = "") const {
    shell("openssl req -new -newkey ec -pkeyopt group:P-256 -noenc -keyout " + name +
          ".pem -subj /CN=" + name + " -out " + name + ".csr " + more);
  }

  [[nodiscard]] std::string openssl(const std::string& arguments) const {
    shell("openssl " + arguments + " -noout >printed");
    return read_text(scratch / "printed");
  }

  /// Changes a bit of the signature, which comes last.
  void spoil(const std::string& file, const std::string& copy) const {
    Bytes der = SignedObject::read(scratch / file).der;
    der.back() ^= 1;
    write_text(scratch / copy, std::string(as_text(der)));
  }

  const Words issue = {"cert", key, "--ca", "root.crt", "--csr"};
  const Words revoke = {"crl", key, "--ca", "root.crt"};
};

using SlowCertificates = Certificates;

TEST_F(Certificates, EveryFamilyIssuesAndVerifiesEachKind) {
  make_request_of_openssl("device");
  for (const char* set : {"5/4", "5/4,5/2", "LMS_SHAKE_M24_H5/LMOTS_SHAKE_N24_W2", "XMSS-SHA2_10_192",
                          small_set, "SLH-DSA-SHAKE-128f"}) {
    SCOPED_TRACE(set);
    shell("rm -rf keys other *.crt *.crl *.p7s k.csr");
    make_root(set);
    expect({"keygen", set, "--id", "k", "--out", "other"}, 0);
    expect({"csr", key, "--subject", "/CN={id}", "--out", "k.csr"}, 0, "Wrote 1 request");
    expect(issue + Words{"device.csr"}, 0, "Issued 'device.crt' for 'CN=device'");
    expect(revoke + Words{"--first", "--revoke", "device.crt", "--out", "1.crl"}, 0, "revokes 1 certificate");
    for (const char* file : {"root.crt", "k.csr", "device.crt", "1.crl"}) {
      for (const char* issuer : {"root.crt", "keys/k.pub", "k.csr"})
        expect({"verify", "--issuer", issuer, file}, 0);
      expect({"verify", "--issuer", "other/k.pub", file}, 1);
      spoil(file, "spoilt");
      expect({"verify", "--issuer", "root.crt", "spoilt"}, 1);
    }
    expect({"sign", key, "message", "--format", "cms", "--cert", "root.crt"}, 0, "message.p7s");
    expect({"verify", "root.crt", "message", "message.p7s"}, 0);
    expect({"verify", "root.crt", "device.csr", "message.p7s"}, 1, "it is for another file");
    expect({"verify", "other/k.pub", "message", "message.p7s"}, 1);
    shell("cat message | hashgrove verify root.crt - message.p7s");
  }
}

TEST_F(Certificates, StockOpenSslAcceptsAChainOfSlhDsaWithItsCrlAndCms) {
  make_root("SLH-DSA-SHA2-128f");
  shell(R"(hashgrove keygen SLH-DSA-SHAKE-192f --id middle --id signer --out lot
    hashgrove csr lot --subject '/O=Acme/CN={id}' --out requests
    openssl req -verify -noout -in requests/middle.csr
    hashgrove cert keys/k.key --ca root.crt --csr requests/middle.csr --kind ca --out middle.crt
    hashgrove cert lot/middle.key --ca middle.crt --csr requests/signer.csr --purpose codeSigning --out signer.crt
    verify() { openssl verify -x509_strict -check_ss_sig -CAfile root.crt -untrusted middle.crt "$@" signer.crt; }
    verify -purpose codesign
    hashgrove crl lot/middle.key --ca middle.crt --first --out 1.crl
    verify -crl_check -CRLfile 1.crl
    hashgrove crl lot/middle.key --ca middle.crt --previous 1.crl --revoke signer.crt --out 2.crl
    (verify -crl_check -CRLfile 2.crl 2>&1 || true) | grep 'certificate revoked'
    cat signer.crt middle.crt >chain.crt
    hashgrove sign lot/signer.key message --format cms --cert chain.crt
    openssl cms -verify -binary -inform DER -in message.p7s -content message -CAfile root.crt -purpose codesign)");
}

TEST_F(Certificates, TakeOnlyTheSubjectAndTheKeyFromARequest) {
  make_root("5/4");
  EXPECT_THAT(openssl("x509 -text -in root.crt"),
              ::testing::AllOf(HasSubstr("CA:TRUE"), HasSubstr("Certificate Sign, CRL Sign")));
  make_request_of_openssl("greedy",
                          "-addext basicConstraints=CA:TRUE -addext subjectAltName=DNS:bank.example");
  expect(issue + Words{"greedy.csr"}, 0, "Left out: the alternative names");
  const std::string plain = openssl("x509 -text -in greedy.crt");
  EXPECT_THAT(plain, ::testing::AllOf(HasSubstr("CA:FALSE"), HasSubstr("Authority Key Identifier"),
                                      ::testing::Not(HasSubstr("bank.example"))));
  expect(issue + Words{"greedy.csr", "--copy-san", "--crl-url", "http://ca.example/a,b.crl", "--out",
                       "named.crt"},
         0);
  EXPECT_THAT(openssl("x509 -text -in named.crt"),
              ::testing::AllOf(HasSubstr("CA:FALSE"), HasSubstr("DNS:bank.example"),
                               HasSubstr("URI:http://ca.example/a,b.crl")));
  expect(issue + Words{"greedy.csr", "--kind", "ca", "--out", "ca.crt"}, 0);
  EXPECT_THAT(openssl("x509 -text -in ca.crt"), HasSubstr("CA:TRUE, pathlen:0"));
}

TEST_F(Certificates, AMistakeSpendsNoIndex) {
  make_root("5/4");
  shell(R"(hashgrove keygen SLH-DSA-SHA2-128f --id k --out other
    hashgrove cert other/k.key --subject /O=Acme/CN=root --out other.crt
    hashgrove crl other/k.key --ca other.crt --first --out other.crl
    openssl req -new -newkey rsa:1024 -noenc -keyout weak.pem -subj /CN=weak -out weak.csr)");
  expect({"cert", key, "--subject", "/CN=leaf", "--kind", "end-entity", "--out", "leaf.crt"}, 0,
         "with index 1");
  make_request_of_openssl("good");
  make_request_of_openssl("nul", "-addext subjectAltName=DER:3005820361000a");
  make_request_of_openssl("curve", "-pkeyopt ec_param_enc:explicit");
  spoil("good.csr", "forged.csr");
  const Words request = {"csr", key, "--out", "k.csr", "--subject"};
  const Words cms = {"sign", key, "message", "--format", "cms"};
  for (const auto& [command, cause] : std::vector<std::pair<Words, std::string>>{
           {request + Words{"CN=x"}, "must have the form /O=Acme/CN=name"},
           {request + Words{"/CN=x, O=y"}, "slashes go between its parts"},
           {request + Words{"/Colour=red"}, "'Colour=red' is not TYPE=VALUE"},
           {request + Words{"/CN="}, "its CN is empty"},
           {request + Words{"/CN={name}"}, "only {id} is filled in"},
           {request + Words{"/C=Norway"}, "'Norway' cannot be a countryName"},
           {request + Words{"/C=D1"}, "cannot be a countryName"},
           {request + Words{"/CN=x", "--san", "DNS:a..b"}, "as an alternative name"},
           {{"cert", key, "--subject", "/CN=x", "--out", "-"}, "only to a file"},
           {issue + Words{"nul.csr", "--copy-san"}, "are malformed"},
           {issue + Words{"curve.csr"}, "spells its curve out"},
           {revoke + Words{"--out", "1.crl", "--first", "--reason", "superseded"}, "nothing to revoke"},
           {request + Words{"/CN=x", "--san", "DNS:a,DNS:b"}, "as an alternative name"},
           {{"cert", key, "--subject", "/CN=x", "--out", "root.crt"}, "never replaced"},
           {{"cert", key, "--subject", "/CN=x", "--out", "x.crt", "--purpose", "sha256"},
            "not an extended key usage"},
           {issue + Words{"good.csr", "forged.csr"}, "'forged.csr' as a request: its signature is invalid"},
           {issue + Words{"weak.csr"}, "its key is too short"},
           {issue + Words{"other.crt", "--out", "x.crt"}, "it is a certificate"},
           {issue + Words{"message"}, "not a certificate, a request or a CRL"},
           {issue + Words{"good.csr", "--days", "9000"}, "would outlast"},
           {{"cert", key, "--ca", "other.crt", "--csr", "good.csr"}, "the certificate of another key"},
           {{"cert", key, "--ca", "leaf.crt", "--csr", "good.csr"}, "not an authority's"},
           {revoke + Words{"--out", "1.crl"}, "name the previous one"},
           {revoke + Words{"--out", "1.crl", "--previous", "other.crl"}, "was not issued under"},
           {revoke + Words{"--out", "1.crl", "--first", "--revoke", "other.crt"}, "was not issued under"},
           {revoke + Words{"--out", "1.crl", "--first", "--revoke-serial", "xyz"}, "not a serial number"},
           {cms + Words{"--cert", "other.crt"}, "the certificate of another key"},
           {cms, "and --cert go together"}})
    expect(command, 2, cause);
  EXPECT_FALSE(exists(scratch / "good.crt"));
  EXPECT_EQ(sign_into("next"), "2");
}

TEST_F(Certificates, ACrlKeepsWhatWasRevoked) {
  make_root("5/4");
  expect(revoke + Words{"--first", "--revoke-serial", "0a:0b", "--reason", "keyCompromise", "--out", "1.crl"},
         0);
  expect(revoke + Words{"--previous", "1.crl", "--revoke-serial", "A0B", "--revoke-serial", "serial=FF",
                        "--reason", "superseded", "--out", "2.crl"},
         0, "CRL number 2, which revokes 2 certificates");
  EXPECT_THAT(openssl("crl -text -in 2.crl"),
              ::testing::ContainsRegex("FF.*Superseded.*0A0B.*Key Compromise"));
  expect(revoke + Words{"--previous", "1.crl", "--out", "3.crl"}, 2, "2.crl' is a later CRL");
  expect(revoke + Words{"--first", "--out", "3.crl"}, 2, "is a later CRL");
}

TEST_F(Certificates, CmsUnderARenewedCertificateIsMadeAgain) {
  make_root("5/4");
  expect({"cert", key, "--subject", "/CN=root/1.3.6.1.4.1.37244.2.1=FFF1", "--out", "renewed.crt"}, 0,
         "37244.2.1=");
  const Words sign = {"sign", key, "message", "--out-dir", "out", "--replace", "--format", "cms", "--cert"};
  expect(sign + Words{"root.crt"}, 0, "with index 2");
  expect(sign + Words{"root.crt"}, 0, "already");
  expect(sign + Words{"renewed.crt"}, 0, "with index 3");
}

TEST_F(Certificates, AnIdStaysOneValue) {
  expect({"keygen", "SLH-DSA-SHA2-128f", "--id", "a,O=Evil+OU=x", "--id", "Zürich {id}", "--pack", "--out",
          "lot"},
         0);
  expect({"csr", "lot", "--subject", R"(/O=A\/S/CN={id})", "--out", "requests"}, 0, "Wrote 2 requests");
  const std::string options = " -subject -nameopt sep_multiline,utf8";
  EXPECT_EQ(openssl("req -in 'requests/a,O=Evil+OU=x.csr'" + options),
            "subject=\n    O=A/S\n    CN=a,O=Evil+OU=x\n");
  EXPECT_EQ(openssl("req -in 'requests/Zürich {id}.csr'" + options),
            "subject=\n    O=A/S\n    CN=Zürich {id}\n");
}

TEST_F(Certificates, ABatchSpendsOneIndexOfEachKeyOnce) {
  make_root("SLH-DSA-SHA2-128f");
  for (const Words& form : {Words{}, Words{"--part-size", "2"}}) {
    shell("rm -rf lot requests issued one");
    expect(Words{"keygen", "5/4,5/2", "--count", "5", "--out", "lot"} + form, 0);
    const Words request = {"csr", "lot", "--subject", "/CN={id}", "--out", "requests"};
    expect(request, 2, "--unused");
    expect(request + Words{"--unused"}, 0, "Wrote 5 requests");
    shell("rm requests/key-000003.csr");
    expect(request, 0, "Wrote 1 request to 'requests'; 4 had been there already");
    expect({"csr", "lot", "--subject", "/O=new/CN={id}", "--out", "requests"}, 1, "is not this request");
    expect({"verify", "--issuer", "requests/key-000003.csr", "requests/key-000003.csr"}, 0, "index 1");
    expect({"sign", "lot", "--id", "key-000005", "message", "--replace"}, 0, "with index 1");
    // Another account must not take them for unused.
    expect({"csr", "lot", "--subject", "/CN={id}", "--out", "one", "--unused", "--ledger", "other.db"}, 1,
           "NOT written: 5 requests");
    expect(issue + Words{"requests", "--out", "issued"}, 0, "'issued/key-000005.crt'");
    expect(issue + Words{"requests", "--out", "issued"}, 0, "Had issued 'issued/key-000001.crt'");
    for (const Words& other : {Words{"--days", "30"}, Words{"--purpose", "codeSigning"}})
      expect(issue + Words{"requests", "--out", "issued"} + other, 2, "is not this certificate");
    expect({"check", "lot"}, 0);
  }
}

TEST_F(Certificates, AKeyForAPreHashSignsOnlyWithIt) {
  make_root("SLH-DSA-SHA2-128f", {"--prehash", "SHA2-256"});
  EXPECT_THAT(openssl("x509 -text -in root.crt"),
              HasSubstr("Signature Algorithm: SLH-DSA-SHA2-128f-WITH-SHA256"));
  expect(revoke + Words{"--first", "--out", "1.crl"}, 0);
  expect({"verify", "--issuer", "root.crt", "1.crl"}, 0);
  expect({"verify", "--issuer", "keys/k.pub", "1.crl"}, 1, "it has a pre-hash");
}

TEST_F(Certificates, AreReadHoweverTheyWereSaved) {
  make_root("SLH-DSA-SHA2-128f");
  make_request_of_openssl("device");
  for (const std::string& saved : as_people_save(read_text(scratch / "device.csr"))) {
    shell("rm -f saved.crt");
    write_text(scratch / "saved.csr", saved);
    expect(issue + Words{"saved.csr"}, 0, "CN=device");
  }
  shell("openssl req -x509 -key device.pem -subj /CN=classic -outform DER -out classic.der");
  expect({"verify", "--issuer", "classic.der", "classic.der"}, 0);
  expect({"verify", "--issuer", "classic.der", "root.crt"}, 1);
}

// Requests that are only staged count too.
TEST_F(SlowCertificates, AKillAtAnyFileOperationOfABatchRepeatsNoIndex) {
  for (const Words& form : {Words{}, Words{"--pack"}}) {
    unsigned call = 1;
    for (bool is_killed = true; is_killed && !HasFailure(); ++call) {
      SCOPED_TRACE("call " + std::to_string(call));
      shell("rm -rf lot state first second");
      expect(Words{"keygen", "5/1", "--count", "2", "--out", "lot"} + form, 0);
      const Words request = {"csr", "lot", "--unused", "--backend", "portable", "--subject"};
      is_killed =
          run(request + Words{"/O=1/CN={id}", "--out", "first"}, disk("kill", std::to_string(call))).status ==
          128 + SIGKILL;
      expect(request + Words{"/O=2/CN={id}", "--out", "second"}, 0, "Wrote 2 requests");
      std::map<std::string, std::set<Bytes>> signed_by;  // by the one-time key
      for (const char* folder : {"first", "second"}) {
        if (!exists(scratch / folder)) continue;
        for (const auto& [name, text] : files_in(scratch / folder)) {
          if (!text.ends_with("REQUEST-----\n")) continue;
          const SignedObject object = SignedObject::parse(as_bytes(text));
          const VerifyingKey own = VerifyingKey::of(X509_REQ_get_X509_PUBKEY(object.request.get()));
          const Verdict verdict = object.verify(own);
          EXPECT_TRUE(verdict.valid && verdict.index) << name;
          signed_by[to_hex(own.hash_based.value_or(PublicKey()).raw) +
                    std::to_string(verdict.index.value_or(0))]
              .insert(object.der);
        }
      }
      for (const auto& [one_time_key, requests] : signed_by) EXPECT_EQ(requests.size(), 1U);
    }
    EXPECT_GT(call, 15U);
  }
}

}  // namespace
}  // namespace hashgrove::testing
