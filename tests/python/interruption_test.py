"""Ctrl-C, a caller's exceptions, and leaving an iteration or the interpreter early.

The work would take hours, so a test that ends has seen it stop.
"""

import os
import signal
from pathlib import Path

import hashgrove
import pytest
from conftest import SMALL, TALL, eventually, finish, make, script, start_script, thread_count


def interrupt_when_ready(process):
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGINT)
    return finish(process)


@pytest.mark.parametrize(
    "call",
    [
        f"make_batch('keys', '{TALL}', count=1, recipients=['me.pub'], on_progress=ready)",
        f"crosscheck(['{TALL}'], on_progress=ready)",
        "run_known_answers(['tall.jsonl'], on_progress=ready)",
    ],
)
def test_ctrl_c_stops_the_work_and_leaves_no_thread(call):
    Path("tall.jsonl").write_text(f'{{"params": "{TALL}", "seed": "{"00" * 48}"}}')
    process = start_script(f"""
        import functools, time
        announce = functools.cache(lambda: print("ready", flush=True))
        ready = lambda progress: announce()
        try:
            hashgrove.{call}
        except KeyboardInterrupt:
            while len(os.listdir("/proc/self/task")) > 1:
                time.sleep(0.01)
            print("stopped")
    """)
    assert interrupt_when_ready(process) == ("stopped\n", "")


def test_an_interrupted_batch_keeps_its_keys_and_is_finished_by_the_same_call():
    order = {"params": "10/8", "count": 40, "threads": 1}

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        make(on_key=interrupt, **order)
    first = {file: file.read_bytes() for file in Path("keys").glob("*.key")}
    assert 0 < len(first) < 40
    result = make(**order)
    assert (result.complete, result.earlier) == (True, len(first))
    assert all(file.read_bytes() == saved for file, saved in first.items())


def test_should_stop_gives_an_incomplete_batch_or_the_code_stopped():
    seen = []
    result = make("tall", TALL, on_progress=seen.append, should_stop=lambda: bool(seen))
    assert (bool(result), result.missing) == (False, 2)
    make(pack=True)
    for call in (
        lambda **stop: hashgrove.check("keys", **stop),
        lambda **stop: list(hashgrove.list_keys("keys", **stop)),
        lambda **stop: hashgrove.unpack_all("keys", "loose", **stop),
        lambda **stop: hashgrove.export_key("keys", "pem", "public", **stop),
        lambda **stop: hashgrove.activate_unused("keys", id="a", identity="me", **stop),
        lambda **stop: hashgrove.retire("keys", id="a", **stop),
    ):
        with pytest.raises(hashgrove.MachineError) as raised:
            call(should_stop=lambda: True)
        assert raised.value.code == "STOPPED"
    assert hashgrove.unpack_all("keys", "loose")


def test_ctrl_c_ends_a_wait_that_the_library_cannot_stop():
    os.mkfifo("silent")
    process = start_script("hashgrove.make_batch('keys', '10/8', manifest='silent', recipients=['me.pub'])")
    with open("silent", "w"):
        process.send_signal(signal.SIGINT)
        _, err = finish(process)
    assert process.returncode == -signal.SIGINT and err.endswith("KeyboardInterrupt\n")


def test_an_exception_in_a_passphrase_question_reaches_the_caller():
    hashgrove.make_identity("locked", "long enough")
    make(recipients=["locked.pub"])
    with pytest.raises(ZeroDivisionError):
        hashgrove.check("keys", identity="locked", ask_passphrase=lambda _: 1 / 0)
    with pytest.raises(TypeError, match="result of ask_passphrase"):
        hashgrove.check("keys", identity="locked", ask_passphrase=lambda _: 5)


def test_a_listing_is_lazy_and_can_be_left(monkeypatch):
    make(count=12_000, pack=True, part_size=1000, check="sample")
    idle = thread_count()
    keys = hashgrove.list_keys("keys")
    assert next(keys).id == "key-000001"
    keys.close()
    eventually(lambda: thread_count() <= idle)

    keys = hashgrove.list_keys("keys")
    next(keys)
    monkeypatch.chdir("keys")
    Path("part-000012.jsonl").write_text("")  # It has not read so far.
    with pytest.raises(hashgrove.InputError, match="missing or unsound"):
        list(keys)


def test_python_exits_cleanly_with_work_under_way(key):
    make("many", SMALL, count=6000, pack=True, check="sample")
    process = start_script(f"""
        import threading
        signer = hashgrove.Signer("{key}", identity="me")
        keys = hashgrove.list_keys("many")
        next(keys)
        begun = threading.Event()
        options = dict(count=1, recipients=["me.pub"], on_progress=lambda _: begun.set())
        threading.Thread(target=hashgrove.make_batch, args=("tall", "{TALL}"), kwargs=options, daemon=True).start()
        begun.wait()
        sys.exit(7)
    """)
    assert (finish(process), process.returncode) == (("", ""), 7)


def test_signals_with_handlers_disturb_no_operation():
    assert "True" in script(f"""
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
        print(hashgrove.make_batch("keys", "{SMALL}", count=500, recipients=["me.pub"]).complete)
        signal.setitimer(signal.ITIMER_REAL, 0)
    """)


def test_an_operation_that_is_left_behind_does_nothing_that_cannot_be_undone(key, monkeypatch):
    writers = []

    def interrupt_once_it_reads():
        if thread_count() > idle:
            writers.append(os.open("slow", os.O_WRONLY))
            raise KeyboardInterrupt

    monkeypatch.setattr(hashgrove._tasks, "GRACE_SECONDS", 0.1)
    os.mkfifo("slow")
    idle = thread_count()
    with pytest.raises(KeyboardInterrupt):
        hashgrove.export_key(key, "hash-sigs", "k.prv", identity="slow", should_stop=interrupt_once_it_reads)
    os.write(writers[0], Path("me").read_bytes())
    os.close(writers[0])
    eventually(lambda: thread_count() <= idle)
    assert (hashgrove.status(key).state, Path("k.prv").exists()) == ("active", False)


def test_signing_a_huge_file_stops_before_it_spends_an_index(key):
    with open("huge", "wb") as huge:
        huge.truncate(2**40)
    asked = []
    with hashgrove.Signer(key, identity="me", should_stop=lambda: len(asked) > 3 or asked.append(0)) as signer:
        asked.clear()
        with pytest.raises(hashgrove.MachineError, match="stopped"):
            signer.sign_file("huge")
    assert hashgrove.status(key).next_index == 0
