import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import hashgrove
import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
COMMAND = Path(sys.executable).with_name("hashgrove")
SMALL = "LMS_SHA256_H5_W1"
STATELESS = "SLH-DSA-SHA2-128f"
# Hours of work.
TALL = "LMS_SHA256_H25_W8"
CHEAP_KDF = {"memory_kib": 65536, "passes": 3}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has a folder of its own, with the identity `me`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    hashgrove.make_identity("me")


def make(folder="keys", params=SMALL, **options):
    if not {"count", "manifest"} & set(options):
        options.setdefault("ids", ["a", "b"])
    return hashgrove.make_batch(folder, params, **{"recipients": ["me.pub"], **options})


@pytest.fixture
def key():
    """An active one, with 1,024 signatures."""
    make(params="10/2")
    hashgrove.activate_unused("keys/a.key", identity="me")
    return "keys/a.key"


def command(*words):
    return subprocess.run([COMMAND, *map(str, words)], capture_output=True, text=True, check=False)


def start_script(text, *arguments, **options):
    # A shell's background job, as CI may be, inherits that Ctrl-C is ignored.
    start = "import hashgrove, os, signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    return subprocess.Popen(
        [sys.executable, "-c", start + textwrap.dedent(text), *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def finish(process):
    """The limit only keeps a hang from holding up the other tests."""
    try:
        return process.communicate(timeout=300)
    finally:
        process.kill()


def script(text, *arguments, **options):
    """What it prints, in an interpreter of its own. It must succeed, and say nothing else."""
    process = start_script(text, *arguments, **options)
    out, err = finish(process)
    assert (process.returncode, err) == (0, "")
    return out


def eventually(holds):
    deadline = time.monotonic() + 300
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def thread_count():
    return len(os.listdir("/proc/self/task"))
