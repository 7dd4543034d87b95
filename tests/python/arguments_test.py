"""A bad argument is named, and nothing is written or spent."""

import asyncio
import itertools
import os
from pathlib import Path

import hashgrove
import numpy
import pytest
from conftest import SMALL, make
from hashgrove import InputError, MachineError, options


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"ids": "ab"}, TypeError, "ids must be a list, not str"),
        ({"ids": {"a", "b"}}, TypeError, "ids must be a list, which has an order, not set"),
        ({"ids": 5}, TypeError, "ids must be a list, not int"),
        ({"ids": ["a", 7]}, TypeError, "each of ids must be a str, not int"),
        ({"ids": []}, InputError, "empty"),
        ({"ids": ["a", "a"]}, InputError, "'a'"),
        ({"ids": ["../a"]}, InputError, "../a"),
        ({"ids": ["a\0b"]}, InputError, r"a\\x00b"),
        ({"ids": ["\ud800"]}, InputError, "each of ids is not valid Unicode"),
        ({"ids": itertools.repeat("a")}, InputError, "the limit is 10000000"),
        ({"ids": (str(1 // n) for n in (1, 0))}, ZeroDivisionError, "by zero"),
        ({"count": -1}, InputError, "count is negative"),
        ({"count": 0}, InputError, "key"),
        ({"count": 2**64}, InputError, "count is far too large"),
        ({"count": 10**7 + 1}, InputError, "to 10000000 keys"),
        ({"count": 2.0}, TypeError, "count must be an int, not float"),
        ({"count": True}, TypeError, "count must be an int, not bool"),
        ({"count": 1, "ids": ["a"]}, InputError, "not both"),
        ({"params": None}, InputError, "give params="),
        ({"params": "XMSS-99"}, InputError, "set_names"),
        ({"recipients": "me.pub"}, TypeError, "recipients must be a list, not str"),
        ({"recipients": [None]}, TypeError, "each of recipients must be a path, not None"),
        ({"recipients": None}, InputError, "recipients= takes"),
        ({"recipients": [], "passphrase": "and a recovery key"}, InputError, "recipients is an empty list"),
        ({"share_recipients": []}, InputError, "share_recipients is an empty list"),
        ({"ids": {"a": "10/8"}}, TypeError, "ids must be a list, not dict"),
        ({"ids": numpy.array([["a"], ["b"]])}, TypeError, "ids must be a list, not numpy.ndarray"),
        ({"folder": "~/keys"}, InputError, "expanduser"),
        ({"ask_passphrase": input}, TypeError, "a new one is given as passphrase="),
        ({"id_column": "serial"}, InputError, "but no manifest"),
        ({"on_key": asyncio.sleep}, TypeError, "nothing would await it"),
        ({"recipients": ["nobody.pub"]}, InputError, "nobody.pub"),
        ({"recipents": ["me.pub"]}, TypeError, r"make_batch\(\) got an unexpected keyword argument 'recipents'"),
        ({"folder": ""}, InputError, "folder is an empty path"),
        ({"folder": "keys\0more"}, InputError, "null character"),
        ({"folder": None}, TypeError, "folder must be a path, not None"),
        ({"manifest": 3}, TypeError, "manifest must be a path, not int"),
        ({"pack": "no"}, TypeError, "pack must be True or False, not str"),
        ({"check": "never"}, InputError, "never"),
        ({"shard": (2, 2)}, InputError, "no shard 2 of 2"),
        ({"shard": "0/2"}, TypeError, "shard must be a tuple of two"),
        ({"maker": 1}, TypeError, "maker must be a path or a MakerKey"),
        ({"passphrase": ""}, InputError, "empty"),
        ({"passphrase": 1234}, TypeError, "passphrase must be a str, bytes or a Passphrase, not int"),
        ({"threads": 5000}, InputError, "too many"),
        ({"backend": "gpu"}, InputError, "unknown back end"),
        ({"on_key": []}, TypeError, "on_key must be a function, not list"),
        ({"progress": True}, TypeError, "progress must be a tqdm bar"),
    ],
)
def test_make_batch_refuses(given, error, message):
    before = sorted(os.listdir())
    with pytest.raises(error, match=message):
        make(**given)
    assert sorted(os.listdir()) == before


def test_every_keyword_of_the_types_is_one_that_the_library_takes():
    def blank(*groups):
        return dict.fromkeys(name for group in groups for name in group.__annotations__)

    assert hashgrove.make_batch("keys", SMALL, **blank(options.BatchOptions) | {"count": 1, "recipients": ["me.pub"]})
    access = blank(options.Rebuilding) | {"identity": "me", "id": "key-000001"}
    assert hashgrove.inspect("keys", id="key-000001", **blank(options.RawKey)).record
    assert hashgrove.export_key("keys", "raw", **access).public_key
    hashgrove.activate_unused("keys/key-000001.key", identity="me")
    assert hashgrove.Signer("keys", **access).sign(b"", **blank(options.SigningOptions)).index == 0


def test_a_refused_message_spends_no_index(key):
    signer = hashgrove.Signer(key, identity="me")
    for message in ("firmware", 5, [1, 2], None, numpy.str_("hi"), numpy.int64(5), numpy.array([b"a"], object)):
        with pytest.raises(TypeError, match="message must be bytes"):
            signer.sign(message)
    with pytest.raises(InputError, match="only SLH-DSA"):
        signer.sign(b"", context=b"x")
    with pytest.raises(InputError, match="absent"):
        signer.sign_file("absent")
    with pytest.raises(TypeError, match="unexpected keyword argument 'signer'"):
        signer.sign(b"", signer=None)
    assert signer.sign(b"").index == 0


def test_only_true_vouches_that_a_key_is_unused():
    make()
    with pytest.raises(TypeError, match="unused must be True or False"):
        hashgrove.export_key("keys/a.key", "hash-sigs", "k.prv", identity="me", unused="no")
    with pytest.raises(TypeError, match="index must be an int, not None"):
        hashgrove.activate_from("keys/a.key", None, identity="me")
    with pytest.raises(InputError, match="ledger is an empty path"):
        hashgrove.activate_unused("keys/a.key", identity="me", ledger="")
    assert hashgrove.status("keys/a.key").state == "inactive"


def test_a_path_that_is_not_utf8_comes_back_as_it_went():
    folder = Path(os.fsdecode(b"caf\xe9"))
    make(folder)
    assert hashgrove.check(folder).checked == folder.absolute()
    with pytest.raises(InputError, match=r"caf\\xe9"):
        hashgrove.status(folder / "absent.key")


def test_a_missing_back_end_is_the_machines_fault():
    if next(each for each in hashgrove.describe_backends() if each.name == "cuda").is_available:
        assert make(backend="cuda").backend == "cuda"
        return
    with pytest.raises(MachineError) as raised:
        make(backend="cuda")
    assert raised.value.code == "BACKEND_UNAVAILABLE"


def test_a_pattern_that_matches_nothing_turns_no_check_off():
    make()
    for report in (None, "r.json"):
        with pytest.raises(InputError, match="makers is an empty list"):
            hashgrove.check("keys", makers=Path().glob("*.crt"), report=report)
    with pytest.raises(InputError, match="ids is an empty list"):
        hashgrove.prove("keys", [], "proofs")


def test_none_does_not_pass_for_what_is_needed():
    with pytest.raises(TypeError, match="format must be a str, not None"):
        hashgrove.export_key("k.key", None)
    with pytest.raises(TypeError, match="public_key must be a path, not None"):
        hashgrove.verify_signature_file("file", "file.sig", public_key=None)


def test_paths_mean_what_they_did_at_the_call(monkeypatch):
    start = Path.cwd()
    hashgrove.make_identity("locked", "long enough")
    make(recipients=["locked.pub"])
    os.mkdir("elsewhere")
    wander = {"identity": "locked", "ask_passphrase": lambda _: monkeypatch.chdir("elsewhere") or "long enough"}
    hashgrove.export_key("keys/a.key", "hash-sigs", "k.prv", unused=True, **wander)
    assert (os.listdir(), (start / "k.prv").exists(), len(list(start.glob("keys/*.exported")))) == ([], True, 1)


def test_numpys_values_are_taken_where_they_mean_the_same(key):
    assert make("more", ids=numpy.array(["a", "b"]), threads=numpy.int64(1)).made == 2
    signature = hashgrove.Signer(key, identity="me").sign(numpy.array([104, 105], numpy.uint8))
    assert hashgrove.verify(key, b"hi", signature)


def test_a_secret_in_the_place_of_its_file_is_not_shown(key):
    identity, token = Path("me").read_text(), "hgt_" + "a" * 64
    for secret, call in (
        (identity.splitlines()[1][:40], lambda: hashgrove.Signer(key, identity=identity)),
        ("correct horse", lambda: hashgrove.Passphrase.load("correct horse")),
        (token, hashgrove.Client("127.0.0.1:1", token_file=token).list_jobs),
    ):
        with pytest.raises(InputError) as raised:
            call()
        assert secret not in repr(raised.value)


def test_errors_that_are_kept_hold_no_descriptors():
    before = len(os.listdir("/proc/self/fd"))
    kept = [pytest.raises(InputError, hashgrove.status, "absent.key") for _ in range(20)]
    assert len(kept) == 20 and len(os.listdir("/proc/self/fd")) <= before
