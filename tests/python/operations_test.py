"""Each operation, beside the command that shares its files."""

import dataclasses
import inspect
import io
import json
import logging
import pickle
import re
import shutil
from pathlib import Path

import hashgrove
import pyhsslms
import pytest
from conftest import CHEAP_KDF, CHECKOUT, SMALL, STATELESS, command, make
from cryptography import x509
from tqdm import tqdm


def test_every_operation_of_the_library_is_here_and_documented():
    declared = set()
    for header in [
        "audit",
        "batch",
        "cluster",
        "common",
        "custody",
        "interchange",
        "keygen",
        "pki",
        "service",
        "signing",
    ]:
        text = (CHECKOUT / f"include/hashgrove/{header}.hpp").read_text()
        declared |= set(re.findall(r"^(?:\[\[nodiscard\]\] )?[\w:<>]+ (\w+)\(", text, re.MULTILINE))
    assert len(declared) > 50
    # Iteration takes the place of the first, strings that of the second, and the import does the third.
    for name in declared - {"for_each_key", "name_of", "prepare_process", "version"}:
        assert inspect.getdoc(getattr(hashgrove, name, None) or getattr(hashgrove.Client, name)), name
    assert "part_size" in hashgrove.make_batch.__doc__


def test_another_implementation_accepts_a_signature(key):
    signature = hashgrove.Signer(key, identity="me").sign(b"firmware")
    public = pyhsslms.HssPublicKey.deserialize(hashgrove.inspect(key).key.public_key)
    assert signature.index == 0
    assert public.verify(b"firmware", bytes(signature))
    assert not public.verify(b"firmwarf", bytes(signature))


def test_the_package_and_the_command_share_batches_and_the_ledger(key):
    Path("image").write_bytes(b"firmware")
    assert "with index 0" in command("sign", key, "image", "--identity", "me").stdout
    with hashgrove.Signer(Path(key), identity=Path("me")) as signer:
        signature = signer.sign_file("image")
    assert (signature.index, hashgrove.status(key).signatures_left) == (1, 1022)
    Path("second.sig").write_bytes(bytes(signature))
    assert command("verify", "keys/a.pub", "image", "second.sig").returncode == 0
    verdict = hashgrove.verify_signature_file("image", "image.sig", public_key="keys", id="a")
    assert verdict and verdict.index == 0
    assert not hashgrove.verify_signature_file("image", "image.sig", public_key="keys/b.pub")
    assert command("keygen", SMALL, "--count", 5, "--to", "me.pub", "--out", "more").returncode == 0
    assert make("more", count=5).earlier == 5
    with pytest.raises(hashgrove.InputError, match="closed"):
        signer.sign(b"")


@pytest.mark.parametrize("params", [SMALL, "XMSSMT-SHA2_20/4_256", STATELESS])
def test_a_signature_verifies_against_each_form_of_the_key(params):
    make(params=params)
    hashgrove.activate_unused("keys/a.key", identity="me")
    signature = hashgrove.Signer("keys/a.key", identity="me").sign(memoryview(bytearray(b"-x-"))[1:2])
    first, second = hashgrove.list_keys("keys")
    Path("x").write_bytes(b"x")
    assert all(hashgrove.verify(each, b"x", signature) for each in (first, "keys/a.pub", Path("keys/a.key")))
    assert hashgrove.verify_file("keys/a.pub", "x", bytes(signature))
    assert not hashgrove.verify(second, b"x", signature)
    assert not hashgrove.verify(first, b"x", b"")


def test_a_context_and_a_prehash_reach_slh_dsa():
    make(params=STATELESS)
    form = {"context": b"boot", "prehash": "SHA2-256"}
    signer = hashgrove.Signer("keys", id="a", identity="me")
    signature = signer.sign(b"x", deterministic=True, **form)
    assert signature == signer.sign(b"x", deterministic=True, **form) != signer.sign(b"x", **form)
    assert hashgrove.verify("keys/a.pub", b"x", signature, **form)
    assert not hashgrove.verify("keys/a.pub", b"x", signature, context=b"boot")


def test_a_signer_warns_once_that_few_signatures_are_left():
    make()
    hashgrove.activate_from("keys/a.key", 25, identity="me")
    notes = []
    signer = hashgrove.Signer("keys/a.key", identity="me", on_note=notes.append)
    assert [signer.sign(b"").index for _ in range(7)] == list(range(25, 32))
    assert [note.text for note in notes if note.is_warning] == [
        "Warning: this key has only 3 signatures left. Prepare its successor."
    ]
    with pytest.raises(hashgrove.InputError) as raised:
        signer.sign(b"")
    assert raised.value.code == "KEY_EXHAUSTED"


def test_a_retired_key_signs_no_more_with_its_reserved_indices(key):
    signer = hashgrove.Signer(key, identity="me")
    signer.reserve(1024)
    assert signer.sign(b"").index == 0
    hashgrove.retire(key)
    with pytest.raises(hashgrove.InputError) as raised:
        signer.sign(b"")
    assert raised.value.code == "KEY_RETIRED"


def test_sign_files_passes_over_what_is_signed(key):
    files = [Path("one"), Path("two")]
    for file in files:
        file.write_text(file.name)
    assert [each.index for each in hashgrove.sign_files(key, files[:1], identity="me")] == [0]
    again = hashgrove.sign_files(key, files, identity="me")
    assert [(each.earlier, each.signature_file.name) for each in again] == [(True, "one.sig"), (False, "two.sig")]


def test_a_keys_life_is_in_the_ledger(key):
    signer = hashgrove.Signer(key, identity="me")
    signer.reserve(10)
    assert (signer.sign(b"").index, hashgrove.status(key).next_index) == (0, 10)
    signer.close()
    assert hashgrove.activate_from("keys/b.key", 7, identity="me").next_index == 7
    assert hashgrove.release_ledger().changed and hashgrove.adopt_ledger().changed
    assert hashgrove.retire(key).state == "retired"
    entries = []
    assert hashgrove.ledger_history(visit=entries.append)
    assert [entry.event for entry in entries if entry.id == "a"] == ["activated", "reserved", "signed", "retired"]
    assert not hashgrove.ledger_history(known_head="0" * 64)


def test_a_manifest_a_plan_shards_and_unpacking():
    Path("lot.csv").write_text("serial;note\nZürich 1;x\n007;y\n", encoding="utf-16")
    order = {"manifest": "lot.csv", "id_column": "serial", "part_size": 1, "recipients": ["me.pub"]}
    plan = hashgrove.plan_batch("lot", SMALL, **order)
    assert (plan.keys_to_make, list(plan.keys_of_sets.values()), Path("lot").exists()) == (2, [2], False)
    assert hashgrove.make_batch("lot", SMALL, shard=(1, 2), **order).made == 1
    with pytest.warns(hashgrove.HashgroveWarning, match="not both"):
        assert [finding.id for finding in hashgrove.list_missing("lot")] == ["007"]
    assert hashgrove.make_batch("lot", SMALL, **order).complete
    assert hashgrove.unpack("lot", ["007"], "one").written == 1
    assert hashgrove.unpack_all("lot", "all").written == 2
    assert hashgrove.check("all", identity="me").rebuilt == 2


def test_a_damaged_batch_never_passes_silently():
    make(ids=["a", "b", "c"])
    Path("keys/b.key").write_text("{")
    listed = []
    with pytest.raises(hashgrove.InputError, match="b.key") as raised:
        listed.extend(key.id for key in hashgrove.list_keys("keys"))
    assert (listed, raised.value.code) == (["a", "c"], "BATCH_DAMAGED")
    findings = []
    assert len(list(hashgrove.list_keys("keys", on_finding=findings.append))) == 2
    assert [(finding.id, finding.condition) for finding in findings] == [("b", "damaged")]
    result = hashgrove.check("keys")
    assert not result and result.problems == {"damaged": 1}
    with pytest.warns(hashgrove.HashgroveWarning, match="unsound") as warned:
        assert not make(ids=["a", "b", "c"])
    assert warned[-1].filename.endswith("conftest.py")
    with pytest.warns(hashgrove.HashgroveWarning, match="unsound"):
        hashgrove.export_key("keys", "pem", "public")


def test_passphrases_resealing_and_handing_over():
    Path("saved").write_text("\ufeffpässword one\r\n")
    hashgrove.make_batch("keys", SMALL, ids=["a"], passphrase="pa\u0308ssword one", **CHEAP_KDF)
    assert hashgrove.check("keys", passphrase=hashgrove.Passphrase.load("saved")).rebuilt == 1
    answers = {1: "wrong", 2: "pässword one".encode()}
    opening = {"ask_passphrase": lambda question: answers[question.attempt], "on_note": lambda _: None}
    assert hashgrove.reseal("keys", "new", new_passphrase="another one", recipients=["me.pub"], **opening, **CHEAP_KDF)
    with pytest.raises(hashgrove.WrongPassphrase):
        hashgrove.check("new", passphrase="pässword one")
    assert hashgrove.check("new", passphrase="another one").opened == 1
    assert hashgrove.hand_over("new", "away").written == 1
    assert hashgrove.activate_unused("away/a.key", identity="me", ledger="there.db").state == "active"


def test_makers_proofs_quorums_and_a_report():
    maker = hashgrove.make_maker("maker", "Acme", passphrase="of the maker")
    hashgrove.make_identity("you")
    signer = hashgrove.MakerKey("maker", passphrase="of the maker")
    assert make(recipients=["me.pub", "you.pub"], quorum=2, maker=signer).makers == [maker]
    with pytest.raises(hashgrove.InputError) as raised:
        hashgrove.check("keys", identity="me")
    assert raised.value.code == "QUORUM_NEEDED"
    assert hashgrove.pass_fragments("keys", "me.pub", "yours", identity="you").keys == 2
    result = hashgrove.check(
        Path("keys"),
        makers=iter(["maker.crt"]),
        identity="me",
        fragments=["yours"],
        report="r.json",
        report_signer=signer,
    )
    assert (result.maker, result.rebuilt, result.statements[0].maker) == ("verified", 2, maker)
    report = Path("r.json").read_text()
    assert "of the maker" not in report + repr(signer) and Path("r.json.cms").exists()
    assert eval(json.loads(report)["command"]) == result
    assert hashgrove.prove("keys", ["b"], "proofs").written == 1
    assert hashgrove.check("proofs/b.pub", makers=[maker]).maker == "verified"


def test_a_key_goes_out_to_another_signer_and_comes_back(key):
    assert hashgrove.export_key(key, "raw").public_key == hashgrove.inspect(key).key.public_key
    assert "hash-sigs" in [each.name for each in hashgrove.export_formats() if each.is_private]
    exported = hashgrove.export_key(key, "hash-sigs", "k.prv", identity="me")
    assert (exported.public_key, exported.next_index, hashgrove.status(key).state) == (b"", 0, "exported")
    options = {"format": "hash-sigs", "id": "k", "recipients": ["me.pub"], "on_note": lambda _: None}
    imported = hashgrove.import_key("k.prv", "back", public_key="keys/a.pub", ledger="other.db", **options)
    assert imported.was_compared and hashgrove.inspect(imported.file).record.signatures == 1024


def test_requests_certificates_and_a_crl():
    make(params=STATELESS)
    own = {"identity": "me"}
    [root] = hashgrove.issue_certificates("keys/a.key", subject="/CN=Root", out="root.crt", days=100, **own)
    assert hashgrove.make_requests("keys", "asked", subject="/CN={id}", **own).written == 2
    issued = hashgrove.issue_certificates("keys/a.key", authority=root.file, requests=["asked"], out="out", **own)
    assert x509.load_pem_x509_certificate(issued[1].file.read_bytes()).subject.rfc4514_string() == "CN=b"
    crl = hashgrove.issue_crl("keys/a.key", authority="root.crt", out="1.crl", is_first=True, serials=["0a"], **own)
    assert (crl.number, crl.entries) == (1, 1)
    assert hashgrove.verify_issued("1.crl", public_key="root.crt").kind == "CRL"
    assert not hashgrove.verify_issued(issued[0].file, public_key="keys/b.pub")


def test_the_back_ends_agree_and_cuda_is_among_them():
    backends = {each.name: each for each in hashgrove.describe_backends()}
    assert set(hashgrove.backend_names()) <= set(backends)
    assert backends["cuda"].is_available or "driver" in backends["cuda"].detail
    assert hashgrove.describe_sets("10/8")[0].signatures == 1024 and STATELESS in hashgrove.set_names()
    rows = []
    result = hashgrove.crosscheck([SMALL], emit="answers", report="r.json", on_comparison=rows.append)
    assert result and len(rows) == len(result.rows) > 2
    assert repr(result.seed) in json.loads(Path("r.json").read_text())["command"]
    assert hashgrove.run_known_answers(["answers"]).matched == 1
    assert hashgrove.cpu_quota() is None or hashgrove.cpu_quota().cpus > 0


def test_the_first_releases_files_open():
    shutil.copytree(CHECKOUT / "tests/data/format-1", "old")
    for batch in ("keys", "hss", "slh-dsa", "shares"):
        result = hashgrove.check(Path("old", batch), identity="old/test-identity.pem")
        assert result and result.rebuilt > 0


def test_progress_fills_a_tqdm_bar_and_notes_are_logged(caplog):
    shown = io.StringIO()
    made = []
    with caplog.at_level(logging.INFO, "hashgrove"), tqdm(file=shown) as bar:
        make(count=300, progress=bar, on_key=made.append)
    assert (bar.n, bar.total, len(made)) == (300, 300, 300)
    assert "300/300" in shown.getvalue() and "Recipient: " in caplog.text


def test_results_and_errors_travel_between_processes():
    result = make()
    assert pickle.loads(pickle.dumps(result)) == result and dataclasses.asdict(result)["batch"]["keys"] == 2
    with pytest.raises(hashgrove.InputError, match="call activate_unused") as raised:
        hashgrove.Signer("keys/a.key", identity="me")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.code, error.fields["id"], str(error)) == ("KEY_INACTIVE", "a", str(raised.value))
