"""Threads, forks and ranks. No index may sign twice, and nothing may hang."""

import copy
import pickle
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import hashgrove
import pytest
from conftest import SMALL, TALL, make, script


def test_other_threads_run_while_keys_are_made():
    begun, enough = threading.Event(), threading.Event()
    with ThreadPoolExecutor() as pool:
        tall = pool.submit(make, "tall", TALL, on_progress=lambda _: begun.set(), should_stop=enough.is_set)
        assert begun.wait(300)
        assert make().complete and not tall.done()
        enough.set()
        assert tall.result().missing == 2


def test_threads_never_share_an_index(key):
    signers = [hashgrove.Signer(key, identity="me") for _ in range(2)]
    signers[0].reserve(20)
    with ThreadPoolExecutor(8) as pool:
        signatures = list(pool.map(lambda n: signers[n % 2].sign(bytes([n])), range(100)))
    assert sorted(each.index for each in signatures) == list(range(100))
    assert all(hashgrove.verify("keys/a.pub", bytes([n]), each) for n, each in enumerate(signatures))


def test_threads_that_make_one_batch_give_each_id_one_key():
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: make(count=200, part_size=10), range(4)))
    assert sum(result.made for result in results) == 200 and hashgrove.check("keys", identity="me")


def test_events_come_on_the_calling_thread_and_may_call_the_package():
    seen = []
    make(on_key=lambda key: seen.append((threading.get_ident(), hashgrove.status("keys", id=key.id).state)))
    assert seen == [(threading.get_ident(), "inactive")] * 2


def test_a_thread_with_a_small_stack_can_call():
    assert "made=1" in script(f"""
        import threading
        threading.stack_size(128 * 1024)
        threading.Thread(target=lambda: print(hashgrove.make_batch("k", "{SMALL}", count=1, recipients=["me.pub"]))).start()
    """)


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.copy, copy.deepcopy])
def test_a_signer_and_a_passphrase_cannot_be_copied(key, duplicate):
    for secret in (hashgrove.Signer(key, identity="me"), hashgrove.Passphrase("correct horse")):
        with pytest.raises(TypeError, match="cannot be pickled"):
            duplicate(secret)
        assert "horse" not in repr(secret)


def test_a_forked_child_cannot_use_its_parents_signer_and_can_make_its_own(key):
    out = script(f"""
        signer = hashgrove.Signer("{key}", identity="me")
        signer.reserve(5)
        if os.fork() == 0:
            try:
                signer.sign(b"child")
            except hashgrove.InputError as error:
                print("after a fork" in str(error))
            signer.close()
            del signer
            print(hashgrove.Signer("{key}", identity="me").sign(b"child").index)
            sys.exit()
        assert os.wait()[1] == 0
        print(signer.sign(b"parent").index)
    """)
    assert out.split() == ["True", "5", "0"]


def test_forked_workers_make_keys_of_their_own_after_the_parent_has():
    assert "20" in script(f"""
        import multiprocessing
        def keys_in(folder):
            hashgrove.make_batch(folder, "{SMALL}", count=4, recipients=["me.pub"], threads=2)
            return [key.public_key for key in hashgrove.list_keys(folder)]
        first = keys_in("first")
        with multiprocessing.get_context("fork").Pool(4) as pool:
            print(len(set(sum(pool.map(keys_in, "abcd"), first))))
    """)


FORKING = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # of Python's own, about threads
        def in_child(call):
            if os.fork() == 0:
                try:
                    print(bool(call()), flush=True)
                except hashgrove.InputError as error:
                    print(error, flush=True)
                os._exit(0)
            os.wait()
"""


def test_a_child_that_is_forked_in_the_midst_of_an_operation_refuses():
    out = script(f"""{FORKING}
        done = []
        fork = lambda _: done or done.append(in_child(hashgrove.set_names))
        hashgrove.make_batch("k", "{TALL}", count=1, recipients=["me.pub"], on_progress=fork, should_stop=lambda: done)
    """)
    assert "forked while make_batch() was running" in out


def test_a_listing_goes_on_in_the_parent_alone():
    make(count=6000, pack=True, check="sample")
    out = script(f"""{FORKING}
        keys = hashgrove.list_keys("keys")
        next(keys)
        in_child(lambda: hashgrove.check("keys", id="key-000002", identity="me"))
        in_child(lambda: next(keys))
        print(len(list(keys)))
    """)
    assert out.splitlines() == ["True", "list_keys() cannot go on in a forked process", "5999"]


def test_no_core_is_dumped_while_a_seed_is_held(key):
    out = script(f"""
        import ctypes
        dumpable = lambda *_: print(ctypes.CDLL(None).prctl(3))
        dumpable()
        with hashgrove.Signer("{key}", identity="me"):
            dumpable()
        dumpable()
        done = []
        stop = dict(on_progress=lambda _: done or done.append(dumpable()), should_stop=lambda: done)
        hashgrove.make_batch("k", "{TALL}", count=1, recipients=["me.pub"], **stop)
        dumpable()
    """)
    assert out.split() == ["1", "0", "1", "0", "1"]


class Rank:
    rank_on_node, ranks_on_node, own_cpus = 0, 1, 1

    def __init__(self, number, inboxes):
        self.number, self.inboxes, self.size, self.aborted = number, inboxes, len(inboxes), []

    def broadcast(self, message):
        if self.number > 0:
            return self.receive()
        for other in range(1, self.size):
            self.send(other, message)
        return message

    def send(self, to, message):
        self.inboxes[to].put((self.number, message))

    def try_to_receive(self):
        return None if self.inboxes[self.number].empty() else self.inboxes[self.number].get()

    def receive(self):
        return self.inboxes[self.number].get(timeout=300)[1]

    def abort(self, error):
        self.aborted.append(error)


def test_ranks_make_one_batch():
    inboxes = [queue.Queue() for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        followers = [pool.submit(hashgrove.follow_batch, Rank(number, inboxes)) for number in (1, 2)]
        result = hashgrove.lead_batch(Rank(0, inboxes), "keys", SMALL, count=300, part_size=10, recipients=["me.pub"])
        assert [each.result() for each in followers] == [None, None]
    assert result.made == 300 and hashgrove.check("keys", identity="me")


def test_a_rank_that_fails_in_python_aborts_the_cluster():
    def fail(_):
        raise ZeroDivisionError

    for order, error in (({"count": "many"}, TypeError), ({"count": 1, "on_progress": fail}, ZeroDivisionError)):
        rank = Rank(0, [queue.Queue()])
        with pytest.raises(error) as raised:
            hashgrove.lead_batch(rank, "keys", TALL, recipients=["me.pub"], **order)
        assert rank.aborted == [raised.value]


def test_a_passphrase_comes_through_a_pipe_from_another_thread_and_survives_a_fork():
    hashgrove.make_identity("locked", "long enough")
    make(recipients=["locked.pub"])
    out = script(f"""{FORKING}
        import pathlib, threading
        os.mkfifo("pipe")
        threading.Timer(0.1, pathlib.Path("pipe").write_text, ["long enough"]).start()
        passphrase = hashgrove.Passphrase.load("pipe")
        in_child(lambda: hashgrove.check("keys", identity="locked", passphrase=passphrase).opened)
    """)
    assert out == "True\n"


def test_a_forked_child_gets_no_seed(key):
    out = script(f"""{FORKING}
        import ctypes, re
        def secret_pages():
            maps = re.findall(r"^(\\w+)-(\\w+) rw-p .*?^VmFlags:([^\\n]*)", open("/proc/self/smaps").read(), re.M | re.S)
            spans = [(int(start, 16), int(end, 16)) for start, end, flags in maps if " dd" in flags]
            return b"".join(ctypes.string_at(start, end - start) for start, end in spans).strip(b"\\0")
        signer = hashgrove.Signer("{key}", identity="me")
        print(bool(secret_pages()), flush=True)
        in_child(secret_pages)
    """)
    assert out.split() == ["True", "False"]
