"""What the library and this machine offer, and showing that they compute rightly."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import cast

from ._calls import run
from ._reports import with_report_command
from .options import Buffer, Events, Hardware, MakerKey, StrPath, Unpack, takes
from .records import BackendInfo, CrosscheckResult, KnownAnswerResult, SetInfo


class _Computing(Hardware, Events, total=False):
    pass


@takes(Hardware)
def describe_sets(filter: str = "", **options: Unpack[Hardware]) -> list[SetInfo]:
    """The sets whose names contain `filter`, and the one that it spells. It times each kind of tree among them."""
    return cast(list[SetInfo], run("describe_sets", locals()))


def set_names() -> list[str]:
    """All sets but those of HSS with several levels, which are composed by name."""
    return cast(list[str], run("set_names", locals()))


def describe_backends() -> list[BackendInfo]:
    """Tries each back end, and also "auto" and "cpu"."""
    return cast(list[BackendInfo], run("describe_backends", locals()))


def backend_names() -> list[str]:
    """The back ends of this kind of machine, whether it has them or not."""
    return cast(list[str], run("backend_names", locals()))


@takes(Events)
def crosscheck(
    sets: Iterable[str] | None = None,
    *,
    count: int | None = None,
    required: Iterable[str] | None = None,
    skipped: Iterable[str] | None = None,
    seed: Buffer | None = None,
    emit: StrPath | None = None,
    threads: int | None = None,
    report: StrPath | None = None,
    report_signer: StrPath | MakerKey | None = None,
    **options: Unpack[Events],
) -> CrosscheckResult:
    """Gives the same throwaway seeds to every back end, and compares every node. The result is false if any differs.

    sets, count: by default one key of a small set for each kind of tree.
    required, skipped: back ends that must take part, and those that are left out.
    seed: that of an earlier result, to repeat it.
    emit: a new file for the throwaway seeds and their public keys, as known answers.
    report: a new file for an auditor: an HTML page if it ends in .html, and otherwise JSON.
    report_signer: its detached signature goes to `report`.cms.
    """
    if report is not None and seed is None:
        seed = os.urandom(16)  # so that the report's call repeats this run
    return cast(CrosscheckResult, run("crosscheck", with_report_command("crosscheck", locals())))


@takes(Hardware, Events)
def run_known_answers(
    files: Iterable[StrPath], *, only: Iterable[str] | None = None, **options: Unpack[_Computing]
) -> KnownAnswerResult:
    """Computes keys, signatures and exports from the seeds in files of JSON Lines, and compares them with their answers.

    only: keep the lines whose params contain all of these.
    """
    return cast(KnownAnswerResult, run("run_known_answers", locals()))
