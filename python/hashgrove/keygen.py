"""Making identities and batches of keys. The folders are those of `hashgrove keygen`, so either finishes the other's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, cast

from ._calls import run, warn
from .options import BatchOptions, Events, Hardware, NewKeys, Sealing, Secret, StrPath, Unpack, takes
from .records import BatchPlan, BatchResult


def make_identity(file: StrPath, passphrase: Secret | None = None, **options: Unpack[Events]) -> str:
    """Writes a new ML-KEM-1024 key to `file`, and its public half to `file`.pub. Returns the fingerprint.

    It is encrypted if there is a passphrase. No file is replaced. Back it up: keys that are sealed to it are lost
    without it.
    """
    return cast(str, run("make_identity", locals()))


@takes(BatchOptions, NewKeys, Sealing, Hardware, Events)
def make_batch(folder: StrPath, params: str | None = None, **options: Unpack[BatchOptions]) -> BatchResult:
    """Makes the keys that `folder` lacks, of the set `params`, in any spelling that `hashgrove params` takes.

    No file is replaced, and no id gets two keys. After Ctrl-C or a crash, the same call finishes the batch.
    """
    return warn_of_problems(run("make_batch", locals()), options)


@takes(BatchOptions, NewKeys, Sealing, Hardware, Events)
def plan_batch(folder: StrPath, params: str | None = None, **options: Unpack[BatchOptions]) -> BatchPlan:
    """What make_batch would have left to do, given the same arguments. It writes nothing."""
    return cast(BatchPlan, run("plan_batch", locals()))


def warn_of_problems(result: BatchResult, options: Mapping[str, Any]) -> BatchResult:
    if result.problems > 0:
        text = f"Of the batch's keys, {result.problems} are taken away or unsound; check() names them."
        warn(options, text, "KEYS_UNSOUND")
    return result
