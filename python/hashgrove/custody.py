"""Evidence of who made keys, and opening keys together."""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

from ._calls import run
from .options import Events, KeyAccess, Opening, Secret, StrPath, Unpack, takes
from .records import CopyResult, PassedOn


def make_maker(file: StrPath, name: str, passphrase: Secret | None = None, **options: Unpack[Events]) -> str:
    """Writes a new ML-DSA-65 key with a self-signed certificate for `name` to `file`. Returns the fingerprint.

    The certificate alone goes to `file`.crt. No file is replaced.
    """
    return cast(str, run("make_maker", locals()))


def prove(batch: StrPath, ids: Iterable[str] | None, out: StrPath, **options: Unpack[Events]) -> CopyResult:
    """Writes ID.proof and ID.pub into `out` for those keys of a batch, or for all if `ids` is None.

    A proof shows who made its key, without the rest of the batch and without any secret.
    """
    return cast(CopyResult, run("prove", locals()))


@takes(KeyAccess)
def pass_fragments(key: StrPath, to: StrPath, out: StrPath, **options: Unpack[Opening]) -> PassedOn:
    """Writes one recipient's fragments of keys with a quorum into the new file `out`, sealed to the public key `to`.

    With enough such files, the holder of that identity can open those keys from then on.
    """
    return cast(PassedOn, run("pass_fragments", locals()))
