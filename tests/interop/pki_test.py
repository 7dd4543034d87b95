"""Real peers verify our requests, certificates, CRLs and CMS, and we verify theirs."""

from peers import HSS_SETS, LMS_SETS, SLH_DSA_SETS, Interop, JavaInterop

ISSUED = ("root.crt", "k.csr", "k.crt", "1.crl", "2.crl")


def issue_everything(test):
    """The key is a root, and also its own device, which the second CRL revokes."""
    test.hashgrove("cert", "k.key", "--subject", "/O=Acme/CN=root", "--out", "root.crt")
    test.hashgrove("csr", "k.key", "--subject", "/O=Acme/CN={id}", "--san", "DNS:{id}.example", "--out", "k.csr")
    as_root = ("k.key", "--ca", "root.crt")
    test.hashgrove("cert", *as_root, "--csr", "k.csr", "--copy-san")
    test.hashgrove("crl", *as_root, "--first", "--out", "1.crl")
    test.hashgrove("crl", *as_root, "--previous", "1.crl", "--revoke", "k.crt", "--out", "2.crl")
    test.sign("--format", "cms", "--cert", "k.crt")


def make_stranger(test, name):
    test.hashgrove("keygen", name, "--id", "s", "--out", "stranger")
    test.hashgrove("activate", "stranger/s.key", "--unused")
    test.hashgrove("cert", "stranger/s.key", "--subject", "/O=Acme/CN=root", "--out", "stranger.crt")


class OpenSslPki(Interop):
    def openssl(self, words, status=0):
        return self.call("OPENSSL", *words.split(), status=status)

    def test_verifies_ours(self):
        for _ in self.each_key([name for name in SLH_DSA_SETS if name.endswith(("f", "SHA2-128s"))]):
            issue_everything(self)
            self.openssl("req -verify -noout -in k.csr")
            chain = "verify -x509_strict -check_ss_sig -CAfile root.crt -crl_check -CRLfile"
            self.openssl(f"{chain} 1.crl k.crt")
            self.openssl(f"{chain} 2.crl k.crt", status=2)
            self.assertIn(b"certificate revoked", self.last_errors)
            cms = "cms -verify -binary -inform DER -in ours -CAfile root.crt -content"
            self.openssl(f"{cms} message")
            self.openssl(f"{cms} other", status=4)

    def test_makes_what_we_verify(self):
        (self.folder / "index").touch()
        (self.folder / "ca.cnf").write_text("[ca]\ndefault_ca=ca\ndatabase=index\ndefault_md=default\n")
        for name, digest in (("SLH-DSA-SHA2-128f", "sha256"), ("SLH-DSA-SHAKE-256f", "sha512")):
            self.openssl(f"req -new -newkey {name} -noenc -keyout key -subj /CN=theirs -out csr")
            self.openssl("req -x509 -key key -in csr -out crt")
            self.openssl("ca -gencrl -config ca.cnf -keyfile key -cert crt -crldays 1 -out crl")
            self.openssl(f"cms -sign -binary -md {digest} -signer crt -inkey key -in message -out theirs -outform PEM")
            for issued in ("csr", "crt", "crl"):
                self.hashgrove("verify", "--issuer", "crt", issued)
            self.we_verify("theirs", public_key="crt")


class BouncyCastlePki(JavaInterop):
    main_class = "BouncyCastlePki"

    def it_verifies_what_we_issue(self, name):
        issue_everything(self)
        make_stranger(self, name)
        for issued in ISSUED:
            self.assertEqual(self.ask("issued", (), "root.crt", issued), "valid", (name, issued))
            self.assertEqual(self.ask("issued", (), "stranger.crt", issued), "invalid", (name, issued))

    def test_verifies_ours_in_lms_hss_and_slh_dsa(self):
        for name in self.each_key([*LMS_SETS, *HSS_SETS, "SLH-DSA-SHA2-128f", "SLH-DSA-SHAKE-192f"]):
            self.it_verifies_what_we_issue(name)
            self.assertEqual(self.ask("cms", (), "k.crt", "message", "ours"), "valid", name)
            self.assertIn("DigestMismatch", self.ask("cms", (), "k.crt", "other", "ours"), name)

    def test_verifies_ours_in_xmss_where_it_knows_the_identifiers(self):
        for name in self.each_key(["XMSS-SHA2_10_256", "XMSSMT-SHA2_20/4_256", "XMSSMT-SHAKE256_20/4_256"]):
            self.it_verifies_what_we_issue(name)

    def test_makes_what_we_verify_and_a_request_that_we_answer(self):
        for _ in self.each_key(["5/4"]):
            self.hashgrove("cert", "k.key", "--subject", "/CN=root", "--out", "root.crt")
        for algorithm in ("LMS", "HSS", "XMSS", "XMSSMT", "SLH-DSA"):
            signatures = () if algorithm.startswith("XMSS") else ("message", "with", "without")
            self.assertEqual(self.ask("make", (algorithm,), "crt", "csr", "crl", *signatures), "made", algorithm)
            for issued in ("crt", "csr", "crl"):
                self.hashgrove("verify", "--issuer", "crt", issued)
                self.hashgrove("verify", "--issuer", "root.crt", issued, status=1)
            for signature in signatures[1:]:
                self.we_verify(signature, public_key="crt")
            self.hashgrove("cert", "k.key", "--ca", "root.crt", "--csr", "csr", "--out", algorithm)
            self.assertEqual(self.ask("issued", (), "root.crt", algorithm), "valid")


class Jdk(Interop):
    def test_validates_a_path_in_hss_with_its_crl(self):
        for name in self.each_key(["10/4", "5/8,5/4"]):
            issue_everything(self)
            make_stranger(self, name)
            self.call("NEW_JAVA", "JdkPki", "root.crt", "k.crt", "1.crl")
            self.call("NEW_JAVA", "JdkPki", "stranger.crt", "k.crt", "1.crl", status=1)
            self.call("NEW_JAVA", "JdkPki", "root.crt", "k.crt", "2.crl", status=1)
            self.assertIn(b"has been revoked", self.last_errors)
