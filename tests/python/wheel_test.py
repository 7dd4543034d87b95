"""The wheel as a user gets it."""

import itertools
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import hashgrove
import pytest
from conftest import CHECKOUT, COMMAND, command, script

PACKAGE = Path(hashgrove.__file__).parent
USES = {
    "hashgrove": "hashgrove.make_batch('keys', '5/1', count=1, recipients=['me.pub']); assert hashgrove.check('keys', identity='me')",
    "ssl": "ssl.create_default_context(); assert ssl.RAND_bytes(8)",
    "cryptography.fernet": "cryptography.fernet.Fernet(cryptography.fernet.Fernet.generate_key()).encrypt(b'')",
    "grpc": "grpc.server(None)",
}


@pytest.mark.parametrize("order", list(itertools.permutations(USES)), ids="-".join)
def test_it_works_beside_other_copies_of_its_libraries_in_any_order(order):
    lines = [f"import {name}" for name in order] + [USES[name] for name in order] + ["print('done')"]
    done = subprocess.run([sys.executable, "-c", "\n".join(lines)], capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr, done.returncode) == ("done\n", "", 0)


def test_it_takes_no_symbol_from_another_copy_even_if_that_is_global():
    """The dynamic linker says where it found each symbol."""
    text = f"""
import ctypes, os
for name in ("libstdc++.so.6", "libcrypto.so.3", "libsqlite3.so.0", "libz.so.1"):
    ctypes.CDLL(name, os.RTLD_GLOBAL)
import hashgrove
{USES["hashgrove"]}
"""
    environment = os.environ | {"LD_DEBUG": "bindings"}
    log = subprocess.run(
        [sys.executable, "-c", text], env=environment, capture_output=True, text=True, check=True
    ).stderr
    bindings = re.findall(r"binding file (\S+) \[\d+\] to (\S+) \[\d+\]: normal symbol `([^']+)", log)
    ours = [(Path(to).name, name) for by, to, name in bindings if str(PACKAGE) in by and str(PACKAGE) not in to]
    assert len(ours) > 500
    system = r"(libc|libm|libdl|librt|libpthread|libresolv|libgcc_s|ld-linux-\S+)\.so|(lib)?python"
    assert [each for each in ours if not re.match(system, each[0])] == []


def test_auditwheel_agrees_with_its_tag():
    wheel = os.environ["HASHGROVE_WHEEL"]
    assert wheel.endswith(f"-manylinux_2_28_{platform.machine()}.whl")
    said = subprocess.check_output([sys.executable, "-m", "auditwheel", "show", wheel], text=True)
    assert int(re.search(r'platform tag: "manylinux_2_(\d+)', " ".join(said.split()))[1]) <= 28


def test_it_has_types_licences_and_the_command():
    assert (PACKAGE / "py.typed").exists() and (PACKAGE / "_native.pyi").exists()
    assert {"openssl", "libgrpc", "nanobind"} <= set(os.listdir(PACKAGE / "share/licences"))
    assert command("--version").stdout.split() == ["hashgrove", hashgrove.__version__]
    assert subprocess.check_output([sys.executable, "-m", "hashgrove", "--version"], text=True).startswith("hashgrove")
    assert command("sign").returncode == 2 and COMMAND.is_file()


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_examples_run(page):
    blocks = re.findall(r"^```python\n(.*?)^```", (CHECKOUT / page).read_text(), re.MULTILINE | re.DOTALL)
    os.remove("me")
    os.remove("me.pub")
    # client_test.py has a server.
    text = "".join(block for block in blocks if "Client(" not in block)
    assert "make_batch" in text
    assert script(text + "print('done')", env=os.environ | {"TQDM_DISABLE": "1"}).endswith("done\n")
