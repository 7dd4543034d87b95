"""Listing, checking and copying keys that have been made."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import closing
from typing import Any, cast

from ._calls import Call, ignore, run
from ._reports import with_report_command
from .errors import InputError
from .options import Events, Hardware, KeyAccess, MakerKey, Opening, Rebuilding, Sealing, Secret, StrPath, Unpack, takes
from .records import CheckResult, CopyResult, Finding, KeyInfo


class _Resealing(Opening, Sealing, total=False):
    pass


@takes(Events)
def list_keys(folder: StrPath, **options: Unpack[Events]) -> Generator[KeyInfo, None, None]:
    """Yields each sound key of a batch as it is read, so a batch of any size takes little memory. It needs no secret.

    A missing or damaged key goes to on_finding. Without that, it is an InputError once the sound keys are yielded.
    """
    first_problem: list[Finding] = []

    def keep_first(finding: Finding) -> None:
        first_problem[:] = first_problem or [finding]

    call = Call("list_keys", {"folder": folder, "options": options}, on_key=ignore, on_finding=keep_first)

    def keys() -> Generator[KeyInfo, None, None]:
        listing = yield from _payloads(call, "on_key")
        if first_problem and options.get("on_finding") is None:
            text = f"{listing.problems} of the batch's keys or files are missing or unsound: {first_problem[0].problem}"
            raise InputError(text, "BATCH_DAMAGED", {"id": first_problem[0].id})

    return keys()


def list_missing(folder: StrPath, **options: Unpack[Events]) -> Generator[Finding, None, object]:
    """Yields each id of a batch that has never had a key."""
    call = Call("list_missing", {"folder": folder, "options": options}, on_finding=ignore)
    return _payloads(call, "on_finding")


@takes(KeyAccess, Hardware, Events)
def check(
    key: StrPath,
    *,
    sample: int | None = None,
    makers: Iterable[StrPath] | None = None,
    recipients: Iterable[StrPath] | None = None,
    proof: StrPath | None = None,
    report: StrPath | None = None,
    report_signer: StrPath | MakerKey | None = None,
    **options: Unpack[Rebuilding],
) -> CheckResult:
    """Says whether a batch, a part or a key is complete and undamaged. The result is false if it is not.

    If something at hand opens the keys, it also rebuilds them from their seeds.

    sample: open every key, but rebuild only this many, chosen at random.
    makers: certificates, public keys or fingerprints. One of them must have signed for each key.
    recipients: named as makers are. No key may be sealed to another.
    proof: for one key, if that is not ID.proof beside it.
    report: a new file for an auditor: an HTML page if it ends in .html, and otherwise JSON.
    report_signer: its detached signature goes to `report`.cms.
    """
    return cast(CheckResult, run("check", with_report_command("check", locals())))


@takes(Events)
def unpack(batch: StrPath, ids: Iterable[str], out: StrPath, **options: Unpack[Events]) -> CopyResult:
    """Writes those keys of a packed batch into `out`, as ID.key and ID.pub. It needs no secret.

    No file is replaced, and the same call finishes what was interrupted. A key that cannot be copied goes to
    on_finding; without that, it is an InputError once the others are written.
    """
    return cast(CopyResult, run("unpack", locals()))


def unpack_all(batch: StrPath, out: StrPath, **options: Unpack[Events]) -> CopyResult:
    """As unpack, for every key."""
    return cast(CopyResult, run("unpack_all", locals()))


@takes(KeyAccess)
def hand_over(key: StrPath, out: StrPath, **options: Unpack[Opening]) -> CopyResult:
    """Copies a batch, a folder of .key files or one key for another machine, and ends their signing here.

    It goes about that as unpack does.
    """
    return cast(CopyResult, run("hand_over", locals()))


@takes(KeyAccess, Sealing)
def reseal(
    key: StrPath,
    out: StrPath,
    *,
    new_passphrase: Secret | None = None,
    share_recipients: Iterable[StrPath] | None = None,
    maker: StrPath | MakerKey | None = None,
    earlier_makers: Iterable[StrPath] | None = None,
    **options: Unpack[_Resealing],
) -> CopyResult:
    """Writes keys again, for other recipients or `new_passphrase`. The originals stay, so this revokes nothing.

    It goes about that as unpack does.

    share_recipients: one for each share, if the keys are in shares.
    maker: it signs for the copies, and so takes only keys that it made itself, or that one of `earlier_makers` did.
    """
    return cast(CopyResult, run("reseal", locals()))


def _payloads(call: Call, wanted: str) -> Generator[Any, None, Any]:
    with closing(call.events()) as events:
        for kind, payload in events:
            if kind == wanted:
                yield payload
    return call.task.result()
