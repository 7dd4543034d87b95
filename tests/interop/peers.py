"""What the interop tests share."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

LMS_SETS = [
    "5/1",
    "10/2",
    "LMS_SHA256_M24_H5/LMOTS_SHA256_N24_W8",
    "LMS_SHAKE_M32_H5/LMOTS_SHAKE_N32_W4",
    "LMS_SHAKE_M24_H5/LMOTS_SHAKE_N24_W2",
]
HSS_SETS = ["5/8,5/8", "5/4,10/2,5/1", "SHAKE-256(192),HW(5,4),HW(5,2)"]
SLH_DSA_SETS = [
    f"SLH-DSA-{function}-{bits}{variant}"
    for function in ("SHA2", "SHAKE")
    for bits in (128, 192, 256)
    for variant in "sf"
]


class Interop(unittest.TestCase):
    """Each key gets a folder of its own, with `message` and `other` to sign."""

    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = {**os.environ, "XDG_CONFIG_HOME": str(self.scratch), "XDG_STATE_HOME": str(self.scratch)}
        self.enter_new_folder()

    def enter_new_folder(self):
        self.folder = Path(tempfile.mkdtemp(dir=self.scratch))
        (self.folder / "message").write_bytes(bytes(range(256)) * 300)
        (self.folder / "other").write_bytes(b"another message")

    def read(self, name):
        return (self.folder / name).read_bytes()

    def call(self, program, *arguments, status=0):
        command = [os.environ[program], *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, check=False)
        self.assertEqual(done.returncode, status, (command, done.stdout, done.stderr))
        self.last_errors = done.stderr
        return done.stdout

    def hashgrove(self, *arguments, status=0):
        return self.call("HASHGROVE", *arguments, status=status)

    def each_key(self, sets, first_index=0):
        """Yields each set's name, with its key active and `der` its public key."""
        for name in sets:
            self.enter_new_folder()
            self.hashgrove("keygen", name, "--id", "k", "--out", ".")
            self.hashgrove("activate", "k.key", "--from", first_index)
            self.export("der")
            yield name

    def export(self, format_name, *more):
        self.hashgrove("export", "k.key", "--format", format_name, "--out", format_name, *more)
        return self.read(format_name)

    def sign(self, *more):
        self.hashgrove("sign", "k.key", "message", "--out", "ours", "--replace", *more)
        return self.read("ours")

    def we_verify(self, signature, *more, public_key="der"):
        """Returns the signature's index, if it has one."""
        self.hashgrove("verify", public_key, "other", signature, *more, status=1)
        verdict = json.loads(self.hashgrove("verify", public_key, "message", signature, "--json", *more))
        return int(verdict.get("index", -1))

    def it_goes_on_here(self, private_key, format_name, public_key, next_index):
        """The index is -1 for a stateless key."""
        options = ("--format", format_name, "--public-key", public_key, "--id", "k", "--out", ".", "--json")
        self.assertEqual(
            int(json.loads(self.hashgrove("import", private_key, *options)).get("next_index", -1)), next_index
        )
        if next_index > 0:
            self.hashgrove("activate", "k.key", "--from", next_index - 1, status=2)
            self.hashgrove("activate", "k.key", "--from", next_index)
        self.sign()
        self.assertEqual(self.we_verify("ours", public_key=public_key), next_index)


class JavaInterop(Interop):
    """With a Java program that answers each line of words with one line."""

    main_class = ""

    @classmethod
    def setUpClass(cls):
        cls.java = cls.enterClassContext(
            subprocess.Popen(["java", cls.main_class], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )

    def ask(self, verb, algorithms, *files):
        print(verb, *algorithms, *(self.folder / name for name in files), sep="\t", file=self.java.stdin, flush=True)
        return self.java.stdout.readline().strip()
