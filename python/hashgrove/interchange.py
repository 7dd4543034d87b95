"""Looking into key files, and moving keys to and from other programs' formats."""

from __future__ import annotations

from typing import cast

from ._calls import run, warn
from .options import Events, Hardware, KeyAccess, NewKeys, Opening, RawKey, Rebuilding, Sealing, StrPath, Unpack, takes
from .records import ExportFormat, ExportResult, ImportResult, KeyDetails


class _Inspecting(Opening, RawKey, total=False):
    pass


class _Exporting(Rebuilding, RawKey, total=False):
    pass


class _Importing(NewKeys, Hardware, Events, total=False):
    pass


@takes(KeyAccess, RawKey)
def inspect(key: StrPath, **options: Unpack[_Inspecting]) -> KeyDetails:
    """Describes a key, a public key or a certificate. It needs no secret."""
    return cast(KeyDetails, run("inspect", locals()))


def export_formats() -> list[ExportFormat]:
    """The formats of export_key. import_key reads the private ones."""
    return cast(list[ExportFormat], run("export_formats", locals()))


@takes(KeyAccess, RawKey, Hardware)
def export_key(
    key: StrPath,
    format: str,
    out: StrPath | None = None,
    *,
    bare: bool = False,
    symbol: str | None = None,
    prehash: str | None = None,
    unused: bool = False,
    again: bool = False,
    der: bool = False,
    **options: Unpack[_Exporting],
) -> ExportResult:
    """Writes a key in another program's format. No file is replaced.

    A private key goes unencrypted to the file `out`, and only there. A stateful one then signs here no more. A public key
    is also returned, and needs no `out`. For a whole batch's public keys, `out` is a folder.

    bare: LMS without HSS's level count.
    symbol: the name of the array in C.
    prehash: write the identifier of an SLH-DSA key that signs only with this pre-hash.
    unused: no copy has ever signed; a stateful key that the ledger lacks needs this.
    again: it was exported before, and that copy has never signed and never will.
    der: in place of PEM.
    """
    result: ExportResult = run("export_key", locals())
    if result.batch is not None and result.batch.problems > 0:
        warn(options, f"Of the batch's keys, {result.batch.problems} are missing or unsound.", "KEYS_UNSOUND")
    return result


@takes(NewKeys, Sealing, Hardware)
def import_key(
    file: StrPath,
    out: StrPath,
    *,
    format: str,
    id: str,
    params: str | None = None,
    public_key: StrPath | None = None,
    ledger: StrPath | None = None,
    **options: Unpack[_Importing],
) -> ImportResult:
    """Rebuilds another signer's private key, and seals it into the folder `out` as ID.key.

    It leaves `file` as it is. You must see to it that the other signer never uses the key again.

    params: for the formats whose files do not say the set.
    public_key: to compare with; by default NAME.pub, beside a NAME.prv that has none.
    ledger: it learns which indices are spent; by default the user's.
    """
    return cast(ImportResult, run("import_key", locals()))
