"""The life of the operations' threads, through interruptions, forks and the interpreter's exit."""

import atexit
import os
import select
import threading
import time

from ._native import Task
from .errors import InputError

# How long to wait for an abandoned operation. Nearly all stop sooner. One that is stuck, as in a read from a silent
# pipe, is left behind. The library then stops it before its next step that cannot be undone.
GRACE_SECONDS = 4

_LISTINGS = ("list_keys", "list_missing")

_unjoined: dict[Task, str] = {}  # with their operations' names
_deadlines: dict[Task, float] = {}  # of those that are abandoned
_is_exiting = False
# A fork copies no thread. In the child, what other threads had locked stays locked, and gRPC waits for its own.
_forked_during: str | None = None
_has_used_grpc = False
_parent_used_grpc = False


def _refuse_after_fork(cause: str) -> InputError:
    remedy = 'start processes with multiprocessing\'s "spawn" or "forkserver", or fork earlier'
    return InputError(f"this process was forked {cause}; {remedy}", "BAD_USAGE")


def require_sound_process(needs_grpc: bool) -> None:
    global _has_used_grpc
    if _forked_during is not None:
        raise _refuse_after_fork(f"while {_forked_during}() was running, so it cannot use hashgrove")
    if needs_grpc and _parent_used_grpc:
        raise _refuse_after_fork("after a Client was used, so it cannot use one")
    _has_used_grpc = _has_used_grpc or needs_grpc


def start(task: Task, operation: str) -> None:
    _join_those_that_ended()
    _unjoined[task] = operation
    task.start()


def wait(task: Task, seconds: float) -> None:
    """Waits until the task has events, or has ended. Other threads run meanwhile, and signals are handled."""
    if (descriptor := task.fileno()) >= 0:
        readable = select.poll()
        readable.register(descriptor, select.POLLIN)
        readable.poll(1000 * seconds)


def finish(task: Task) -> None:
    """Joins the task's thread. A task that has not ended is abandoned first."""
    while not task.try_to_join():
        task.abandon()
        if time.monotonic() > _deadlines.setdefault(task, time.monotonic() + GRACE_SECONDS):
            return
        time.sleep(0.005)
    _unjoined.pop(task, None)
    _deadlines.pop(task, None)


def leave_if_exiting() -> None:
    """A daemon thread whose operation was abandoned for the exit ends silently, as such threads do."""
    if _is_exiting and threading.current_thread().daemon:
        raise SystemExit


def _join_those_that_ended() -> None:
    for task in list(_unjoined):
        if task.has_ended():
            finish(task)


def _is_at_rest(task: Task, operation: str) -> bool:
    """A listing that waits for its reader holds no lock that another operation needs."""
    return operation in _LISTINGS and task.is_waiting_to_tell()


def _before_fork() -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    for task, operation in list(_unjoined.items()):
        while operation in _LISTINGS and time.monotonic() < deadline:
            if task.has_ended() or _is_at_rest(task, operation):
                break
            time.sleep(0.005)
    _join_those_that_ended()


def _in_forked_child() -> None:
    global _forked_during, _parent_used_grpc
    _parent_used_grpc = _has_used_grpc
    for task, operation in _unjoined.items():
        if not _is_at_rest(task, operation):
            _forked_during = operation
    _unjoined.clear()


def _before_exit() -> None:
    global _is_exiting
    _is_exiting = True
    for task in list(_unjoined):
        task.abandon()
    for task in list(_unjoined):
        finish(task)


os.register_at_fork(before=_before_fork, after_in_child=_in_forked_child)
atexit.register(_before_exit)
