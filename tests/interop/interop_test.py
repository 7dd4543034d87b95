"""Real peers verify our signatures and sign with our exports. './run test interop' runs this."""

import ctypes
import os
import shutil
from pathlib import Path

import pyhsslms
from Crypto.Hash import SHA3_384, SHA256, SHA512, SHAKE128, SHAKE256
from Crypto.PublicKey import SLHDSA
from Crypto.Signature import slhdsa
from peers import HSS_SETS, LMS_SETS, SLH_DSA_SETS, Interop, JavaInterop


class BouncyCastle(JavaInterop):
    main_class = "BouncyCastlePeer"

    def it_verifies(self, algorithms, name):
        self.sign()
        self.assertEqual(self.ask("verify", algorithms, "der", "message", "ours"), "valid", name)
        self.assertEqual(self.ask("verify", algorithms, "der", "other", "ours"), "invalid", name)

    def test_verifies_xmss(self):
        digests = {"SHA2_%s_256": "SHA256", "SHA2_%s_512": "SHA512", "SHAKE_%s_256": "SHAKE128"}
        digests |= {"SHAKE_%s_512": "SHAKE256", "SHAKE256_%s_256": "SHAKE256"}
        for pattern, digest in digests.items():
            for family, shape, index in (("XMSS", "10", 1023), ("XMSSMT", "20/4", 555_555)):
                for name in self.each_key([f"{family}-{pattern % shape}"], index):
                    self.it_verifies((family, f"{family}-{digest}"), name)

    def test_verifies_lms_and_hss(self):
        for name in self.each_key(LMS_SETS + HSS_SETS, 31):
            self.it_verifies(("LMS", "LMS"), name)

    def test_signs_with_lms_exports_from_the_next_index(self):
        for first in (0, 29):
            for name in self.each_key(LMS_SETS, first):
                self.it_signs_on(first, name)

    def test_signs_with_hss_exports_across_lower_trees(self):
        for first in (0, 30, 32, 991, 1021):
            for name in self.each_key(HSS_SETS, first):
                self.it_signs_on(first, name)

    def it_signs_on(self, first, name):
        self.export("bouncycastle")
        self.assertEqual(self.ask("sign", ("LMS", "LMS"), "bouncycastle", "message", "a", "b", "c"), "signed", name)
        self.assertEqual([self.we_verify(signature) for signature in "abc"], [first, first + 1, first + 2], name)

    def test_verifies_and_signs_slh_dsa(self):
        algorithms = ("SLH-DSA", "SLH-DSA")
        for name in self.each_key(["SLH-DSA-SHA2-128s", "SLH-DSA-SHA2-256f", "SLH-DSA-SHAKE-192f"]):
            self.it_verifies(algorithms, name)
            self.export("pkcs8", "--der")
            self.assertEqual(self.ask("sign", algorithms, "pkcs8", "message", "theirs"), "signed", name)
            self.we_verify("theirs")

    def test_makes_keys_and_signatures_that_we_read(self):
        for algorithms in (("XMSS", "XMSS-SHA256"), ("XMSSMT", "XMSSMT-SHA256"), ("LMS", "LMS"), ("SLH-DSA",) * 2):
            self.assertEqual(self.ask("keygen", algorithms, "der", "message", "theirs"), "signed")
            self.we_verify("theirs")

    def test_makes_and_uses_keys_that_go_on_here(self):
        for algorithm, next_index in (("LMS", 3), ("HSS", 3), ("SLH-DSA", -1)):
            self.enter_new_folder()
            name = "SLH-DSA" if algorithm == "SLH-DSA" else "LMS"
            self.assertEqual(self.ask("keygen", (algorithm, name), "der", "message", "a", "b", "c"), "signed")
            self.it_goes_on_here("der.private", "bouncycastle", "der", next_index)

    def test_makes_xmss_keys_that_we_refuse_with_the_reason(self):
        for algorithm in ("XMSS", "XMSSMT"):
            self.assertEqual(self.ask("keygen", (algorithm, f"{algorithm}-SHA256"), "der", "message", "a"), "signed")
            self.hashgrove("import", "der.private", "--format", "bouncycastle", "--id", "k", "--out", "new", status=2)
            self.assertIn(b"in an older way", self.last_errors)


class OpenSsl(Interop):
    def pkeyutl(self, *arguments, status=0):
        return self.call("OPENSSL", "pkeyutl", "-pkeyopt", "context-string:ours", *arguments, status=status)

    def test_verifies_and_signs_the_same_bytes_in_every_set(self):
        for name in self.each_key(SLH_DSA_SETS):
            self.sign("--context", "ours")
            verify = ("-verify", "-pubin", "-inkey", "k.pub", "-sigfile", "ours", "-in")
            self.pkeyutl(*verify, "message")
            self.pkeyutl(*verify, "other", status=1)
            self.export("pkcs8")
            theirs = self.pkeyutl("-sign", "-inkey", "pkcs8", "-in", "message", "-pkeyopt", "deterministic:1")
            self.assertEqual(self.sign("--context", "ours", "--deterministic"), theirs, name)

    def test_makes_keys_certificates_and_hedged_signatures_that_we_read(self):
        self.call("OPENSSL", "genpkey", "-algorithm", "SLH-DSA-SHAKE-128f", "-out", "key", "-outpubkey", "public")
        for form in ("PEM", "DER"):
            self.call("OPENSSL", "x509", "-new", "-key", "key", "-subj", "/CN=test", "-outform", form, "-out", form)
        self.pkeyutl("-sign", "-inkey", "key", "-in", "message", "-out", "theirs")
        for public_key in ("public", "PEM", "DER"):
            self.we_verify("theirs", "--context", "ours", public_key=public_key)

    def test_makes_a_key_that_goes_on_here(self):
        self.call("OPENSSL", "genpkey", "-algorithm", "SLH-DSA-SHAKE-192f", "-out", "theirs", "-outpubkey", "pem")
        self.it_goes_on_here("theirs", "pkcs8", "pem", -1)


class PyCryptodome(Interop):
    def it_verifies(self, name, signature, prepare=bytes):
        key = SLHDSA.construct(param_set=SLHDSA.ParamSet(name), pk=self.export("raw"))
        verifier = slhdsa.new(key, context=b"ours")
        verifier.verify(prepare(self.read("message")), signature)
        with self.assertRaises(ValueError, msg=name):
            verifier.verify(prepare(self.read("other")), signature)

    def test_verifies_and_signs_the_same_bytes_with_a_pre_hash(self):
        for name, hash_name, module in (
            ("SLH-DSA-SHA2-128s", "SHA2-256", SHA256),
            ("SLH-DSA-SHAKE-128f", "SHAKE-128", SHAKE128),
            ("SLH-DSA-SHA2-192f", "SHA3-384", SHA3_384),
            ("SLH-DSA-SHA2-256f", "SHA2-512", SHA512),
            ("SLH-DSA-SHAKE-256f", "SHAKE-256", SHAKE256),
        ):
            for _ in self.each_key([name]):
                form = ("--context", "ours", "--prehash", hash_name)
                self.it_verifies(name, self.sign(*form), module.new)
                key = SLHDSA.construct(param_set=SLHDSA.ParamSet(name), sk=self.export("fips-205"))
                theirs = slhdsa.new(key, context=b"ours", deterministic=True).sign(module.new(self.read("message")))
                self.assertEqual(self.sign(*form, "--deterministic"), theirs, name)

    def test_verifies_a_draft_set_with_and_without_a_pre_hash(self):
        fixtures = Path(__file__).resolve().parents[1] / "data/format-3"
        shutil.copy(fixtures / "keys/root.key", self.folder / "k.key")
        options = ("--context", "ours", "--identity", fixtures / "test-identity", "--no-cross-check")
        self.it_verifies("SLH-DSA-SHA2-128-24", self.sign(*options))
        self.it_verifies("SLH-DSA-SHA2-128-24", self.sign(*options, "--prehash", "SHA2-256"), SHA256.new)


class PyHssLms(Interop):
    def test_verifies_lms_and_hss(self):
        for name in self.each_key(LMS_SETS + HSS_SETS, 31):
            key = pyhsslms.HssPublicKey.deserialize(self.export("raw"))
            signature = self.sign()
            self.assertTrue(key.verify(self.read("message"), signature), name)
            self.assertFalse(key.verify(self.read("other"), signature), name)

    def sign_with(self, name, count):
        """Returns the index of the last signature."""
        key = pyhsslms.HssLmsPrivateKey(str(self.folder / name))
        for _ in range(count):
            (self.folder / "theirs").write_bytes(key.sign(self.read("message")))
        return self.we_verify("theirs", public_key=f"{name}.pub")

    def test_signs_with_exports_across_lower_trees(self):
        for name, first in (("5/1", 0), (LMS_SETS[4], 7), ("5/2,5/2", 0), ("5/2,5/2", 30), ("5/2,5/2,5/2", 1022)):
            for _ in self.each_key([name], first):
                self.hashgrove("export", "k.key", "--format", "pyhsslms", "--out", "moved.prv")
                self.assertEqual(self.sign_with("moved", 3), first + 2, name)

    def test_makes_and_uses_keys_that_go_on_here(self):
        for levels, used, next_index in ((1, 3, 3), (2, 3, 32), (2, 40, 64)):
            self.enter_new_folder()
            pyhsslms.HssLmsPrivateKey.genkey(str(self.folder / "made"), levels, lmots_type=pyhsslms.lmots_sha256_n32_w2)
            self.assertEqual(self.sign_with("made", used), used - 1)
            self.it_goes_on_here("made.prv", "pyhsslms", "made.pub", next_index)

    def test_makes_keys_and_signatures_that_we_read(self):
        key = pyhsslms.HssPrivateKey(levels=3, lmots_type=pyhsslms.lmots_sha256_n32_w2)
        (self.folder / "raw").write_bytes(key.publicKey().serialize())
        (self.folder / "theirs").write_bytes(key.sign(self.read("message")))
        self.assertEqual(self.we_verify("theirs", public_key="raw"), 0)


class MbedTls(Interop):
    def test_verifies_the_one_set_that_it_has(self):
        library = ctypes.CDLL(os.environ["MBED_TLS"])
        self.assertEqual(library.psa_crypto_init(), 0)

        def sized(data):
            return data, ctypes.c_size_t(len(data))

        for _ in self.each_key(["10/8"], 700):
            context = ctypes.create_string_buffer(1024)
            library.mbedtls_lms_public_init(context)
            self.assertEqual(library.mbedtls_lms_import_public_key(context, *sized(self.export("raw", "--bare"))), 0)
            signature = sized(self.sign("--bare"))
            self.assertEqual(library.mbedtls_lms_verify(context, *sized(self.read("message")), *signature), 0)
            self.assertNotEqual(library.mbedtls_lms_verify(context, *sized(self.read("other")), *signature), 0)
