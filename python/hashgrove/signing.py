"""Signing and verifying, under the same ledger and markers as `hashgrove sign`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import NoReturn, cast

from ._calls import ignore, run
from ._native import SignerHandle
from .errors import InputError
from .options import (
    Buffer,
    Events,
    Hardware,
    KeyAccess,
    Opening,
    RawKey,
    Rebuilding,
    SignatureForm,
    SigningOptions,
    StrPath,
    Unpack,
    takes,
)
from .records import ChainVerdict, HistoryEntry, KeyInfo, KeyStatus, LedgerChange, Signature, SignedFile, Verdict


class _SigningFiles(Rebuilding, SigningOptions, total=False):
    pass


class _Verifying(SignatureForm, RawKey, Events, total=False):
    pass


@takes(KeyAccess)
def status(key: StrPath, **options: Unpack[KeyAccess]) -> KeyStatus:
    """Whether a key can sign here, and how often. It needs no secret, and changes nothing.

    Ask it to tell why a Signer was refused. Never answer a refusal by activating the key again.
    """
    return cast(KeyStatus, run("status", locals()))


@takes(KeyAccess)
def activate_unused(key: StrPath, **options: Unpack[Opening]) -> KeyStatus:
    """Enters an XMSS, LMS or HSS key in the ledger, once in its life. It does nothing for SLH-DSA.

    You vouch that no copy of the key has ever signed.
    """
    return cast(KeyStatus, run("activate_unused", locals()))


@takes(KeyAccess)
def activate_from(key: StrPath, index: int, **options: Unpack[Opening]) -> KeyStatus:
    """Enters a key that has signed before. An index that is known to be spent is refused.

    You vouch that it has never signed with `index` or a higher one, and will sign nowhere else.
    """
    return cast(KeyStatus, run("activate_from", locals()))


@takes(KeyAccess)
def retire(key: StrPath, **options: Unpack[Opening]) -> KeyStatus:
    """A stateful key then never signs, is activated or is exported again. It needs no secret."""
    return cast(KeyStatus, run("retire", locals()))


def release_ledger(ledger: StrPath | None = None) -> LedgerChange:
    """Prepares a ledger, by default the user's, for a move to another disk. It signs nowhere until it is adopted."""
    return cast(LedgerChange, run("release_ledger", locals()))


def adopt_ledger(ledger: StrPath | None = None) -> LedgerChange:
    """Lets a released ledger sign again, in its new place."""
    return cast(LedgerChange, run("adopt_ledger", locals()))


def ledger_history(
    ledger: StrPath | None = None, visit: Callable[[HistoryEntry], object] | None = None, known_head: str | None = None
) -> ChainVerdict:
    """Gives each entry of a ledger's history to `visit`, and says whether any was changed or removed.

    Whoever can write to the ledger can also compute a new chain. Only a `known_head` from an earlier verdict shows that.
    """
    given = {"ledger": ledger, "known_head": known_head}
    return cast(ChainVerdict, run("ledger_history", given, visit=ignore if visit is None else visit))


class Signer:
    """Signs with one key. It holds the seed, out of Python's reach, until it is closed or dropped.

    Threads may share one, and then take turns. Any number of Signers, in any processes, may share a key and a ledger.
    A copy of one would copy its indices. So it cannot be pickled, and a forked process must make its own.
    """

    @takes(KeyAccess, Hardware, Events)
    def __init__(self, key: StrPath, **options: Unpack[Rebuilding]) -> None:
        """A stateful key must be active in the ledger. The events hold for all of the Signer's calls."""
        self._handle = SignerHandle()
        self._process = os.getpid()
        self._events = {name: value for name, value in options.items() if name in Events.__annotations__}
        run("Signer", {"signer": self._handle, "key": key, "options": options})

    @takes(SigningOptions, SignatureForm)
    def sign(self, message: Buffer, **options: Unpack[SigningOptions]) -> Signature:
        """The index is durably spent before the signature exists, and the signature has been verified."""
        return cast(Signature, self._run("sign", message=message, options=options))

    @takes(SigningOptions, SignatureForm)
    def sign_file(self, file: StrPath, **options: Unpack[SigningOptions]) -> Signature:
        """As sign, for a file of any size."""
        return cast(Signature, self._run("sign_file", file=file, options=options))

    def reserve(self, count: int) -> None:
        """Spends indices for the next `count` signatures in one commit. Those that go unused are lost."""
        self._run("reserve", count=count)

    def close(self) -> None:
        """Wipes the seed, at once or when the calls of other threads have ended."""
        self._handle.close()

    def __enter__(self) -> Signer:  # noqa: PYI034 - Python 3.10 has no Self
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Signer cannot be pickled or copied; pass the key's path, and make one where it is needed")

    def _run(self, operation: str, **given: object) -> object:
        if os.getpid() != self._process:
            raise InputError(
                "a Signer cannot be used after a fork, which copies its indices; make a new one", "BAD_USAGE"
            )
        return run(operation, {"signer": self._handle, **given, **self._events})


@takes(KeyAccess, SigningOptions, SignatureForm, Hardware, Events)
def sign_files(
    key: StrPath,
    files: Iterable[StrPath],
    *,
    out: StrPath | None = None,
    out_folder: StrPath | None = None,
    replace: bool = False,
    cms_certificate: StrPath | None = None,
    **options: Unpack[_SigningFiles],
) -> list[SignedFile]:
    """Signs each FILE into FILE.sig. SLH-DSA signs many files at once, and so faster than a Signer.

    What can be found wrong is found before any index is spent. A file that fails later is an InputError once the others
    are signed. When it is repeated, it passes over files that have their signatures.

    out, out_folder: where the signature of a single file goes, or those of many.
    replace: write over an earlier signature of the same size.
    cms_certificate: the key's own. Each signature is then a detached CMS SignedData, by default in FILE.p7s.
    """
    given = dict(locals())
    signed: list[SignedFile] = []
    if failed := run("sign_files", given, on_signature=signed.append):
        raise InputError(f"{failed} of the files could not be signed, as the warnings have said", "FILE_UNUSABLE")
    return signed


@takes(SignatureForm)
def verify(
    public_key: StrPath | KeyInfo, message: Buffer, signature: Signature | Buffer, **options: Unpack[SignatureForm]
) -> bool:
    """Whether the signature is valid. Any bytes may be given as the signature.

    public_key: a file in PEM or DER, a certificate, a .key file, a raw LMS or HSS key's file, or a key from list_keys.
    """
    signature = signature.bytes if isinstance(signature, Signature) else signature
    return cast(bool, run("verify", locals()))


@takes(SignatureForm)
def verify_file(
    public_key: StrPath, file: StrPath, signature: Signature | Buffer, **options: Unpack[SignatureForm]
) -> bool:
    """As verify, for a file of any size. The public key is a file too."""
    signature = signature.bytes if isinstance(signature, Signature) else signature
    return cast(bool, run("verify_file", locals()))


@takes(SignatureForm, RawKey)
def verify_signature_file(
    file: StrPath,
    signature: StrPath,
    *,
    public_key: StrPath,
    id: str | None = None,
    backend: str | None = None,
    **options: Unpack[_Verifying],
) -> Verdict:
    """As verify_file, with a reason. The signature is in a file, and is a raw one or CMS SignedData.

    With `id`, the public key may be a batch or a folder of .key files.
    """
    return cast(Verdict, run("verify_signature_file", locals()))
