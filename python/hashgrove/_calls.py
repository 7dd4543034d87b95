"""Runs an operation, and brings its events to the caller's functions."""

import inspect
import logging
import os
import sys
import warnings
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from typing import Any

from . import _tasks
from ._native import Task
from .errors import HashgroveWarning, InputError
from .options import Events, ProgressBar
from .records import Note, Progress

QUESTIONS = {"ask_passphrase", "broadcast", "send", "try_to_receive", "receive", "abort"}
# These open nothing but a maker or the default identity.
SEALING = {"make_identity", "make_maker", "make_batch", "plan_batch", "import_key", "submit", "plan_submission"}
POLL_SECONDS = 0.1

logger = logging.getLogger("hashgrove")


def log_or_warn(note: Note) -> None:
    if not note.is_warning:
        logger.info("%s", note.text)
        return
    level = 0
    while sys._getframe(level).f_globals.get("__package__") == __package__ and sys._getframe(level).f_back:
        level += 1
    warnings.warn(note.text.removeprefix("Warning: "), HashgroveWarning, stacklevel=level + 1)


def warn(options: Mapping[str, Any], text: str, code: str) -> None:
    """For what the command says by its exit status, and a program could overlook in a result."""
    on_note = options.get("on_note")
    (log_or_warn if on_note is None else on_note)(Note(text, code, {}, True))


def showing_on(bar: ProgressBar) -> Callable[[Progress], None]:
    shown = None

    def show(progress: Progress) -> None:
        nonlocal shown
        if shown != (progress.stage, progress.total):
            shown = (progress.stage, progress.total)
            bar.reset(total=progress.total)
            bar.set_description(progress.stage)
        bar.n = int(progress.done) if progress.total >= 100 or progress.done.is_integer() else round(progress.done, 2)
        bar.refresh()

    return show


class Call:
    """`given` has a function's arguments by name, with its other keywords under "options".

    The `own` listeners hear their events before the caller's do.
    """

    def __init__(self, operation: str, given: Mapping[str, Any], **own: Callable[[Any], object]) -> None:
        arguments = dict(given)
        for name, value in arguments.pop("options", {}).items():
            if name in arguments:
                raise TypeError(f"{operation}() got an unexpected keyword argument {name!r}")
            arguments[name] = value
        events = {name: value for name in Events.__annotations__ if (value := arguments.pop(name, None)) is not None}
        opens = operation not in SEALING or arguments.get("maker") or arguments.get("use_default_identity")
        if "ask_passphrase" in events and not opens:
            raise TypeError(f"{operation}() would never call ask_passphrase; a new one is given as passphrase=")
        self.listeners = {kind: [listener] for kind, listener in own.items()}
        if (bar := events.pop("progress", None)) is not None:
            if isinstance(bar, type) or not hasattr(bar, "refresh"):
                raise TypeError(f"progress must be a tqdm bar, not {type(bar).__name__}; on_progress takes a function")
            self.listeners["on_progress"] = [showing_on(bar)]
        for kind, listener in {"on_note": log_or_warn, **events}.items():
            if inspect.iscoroutinefunction(listener):
                raise TypeError(f"{kind} must be a plain function, since nothing would await it")
            if not callable(listener):
                raise TypeError(f"{kind} must be a function, not {type(listener).__name__}")
            self.listeners.setdefault(kind, []).append(listener)
        self.should_stop: Any = self.listeners.pop("should_stop", [bool])[0]
        self.operation = operation
        self.process = os.getpid()
        _tasks.require_sound_process(needs_grpc="address" in arguments)
        self.task = Task(operation, arguments, list(self.listeners))

    def events(self) -> Generator[tuple[str, Any], None, None]:
        """Runs the operation, and yields each event that the listeners have heard. Any exception abandons it."""
        self._require_own_process()
        try:
            if self.should_stop():
                self.task.stop()
            _tasks.start(self.task, self.operation)
            has_ended = False
            while not has_ended:
                _tasks.wait(self.task, POLL_SECONDS)
                has_ended, events = self.task.take()
                for kind, payload in events:
                    for listener in self.listeners[kind]:
                        answer = listener(payload)
                    if kind in QUESTIONS:
                        self.task.answer(answer)
                    yield kind, payload
                    self._require_own_process()
                if not has_ended and self.should_stop():
                    self.task.stop()
        finally:
            if os.getpid() == self.process:
                _tasks.finish(self.task)
        _tasks.leave_if_exiting()

    def wait(self) -> None:
        with closing(self.events()) as events:
            for _ in events:
                pass

    def _require_own_process(self) -> None:
        if os.getpid() != self.process:
            raise InputError(f"{self.operation}() cannot go on in a forked process", "BAD_USAGE")


def run(operation: str, given: Mapping[str, Any], **own: Callable[[Any], object]) -> Any:
    call = Call(operation, given, **own)
    call.wait()
    return call.task.result()


def load_passphrase(path: object) -> object:
    """For Passphrase.load, which may have to wait for a pipe."""
    return run("load_passphrase", locals())


def ignore(_: object) -> None:
    pass
