"""The keywords that several operations share. None stands for a keyword's default."""

import inspect
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict, TypeVar

from ._native import Passphrase
from .records import Finding, KeyInfo, Note, PassphraseQuestion, Progress, SignedFile

if sys.version_info >= (3, 11):
    from typing import Unpack as Unpack  # noqa: PLC0414 - the other modules take it from here
elif TYPE_CHECKING:
    from typing_extensions import Unpack as Unpack  # noqa: PLC0414
else:
    Unpack = None  # Annotations are not evaluated.

StrPath = str | os.PathLike[str]
Secret = str | bytes | Passphrase
Buffer = bytes | bytearray | memoryview


@dataclass(frozen=True)
class MakerKey:
    """Who signs a statement or a report. A path will do where only `key` is needed.

    key: a private key with its certificate, in PEM or PKCS#12, or an OpenSSL store URI.
    certificate: if `key` does not have it.
    """

    key: StrPath
    certificate: StrPath | None = None
    passphrase: Secret | None = field(default=None, repr=False)


class ProgressBar(Protocol):
    """What `progress=` needs of a bar, as tqdm has it."""

    n: Any

    def reset(self, total: float | None = None) -> object: ...
    def set_description(self, desc: str | None = None) -> object: ...
    def refresh(self) -> object: ...


class Events(TypedDict, total=False):
    """Events. Each function runs on the calling thread, and what it raises ends the operation.

    progress: a tqdm bar.
    on_progress: hears a Progress, up to ten times a second.
    on_note: hears each Note. Without it, notes go to the logger "hashgrove", and warnings to the warnings module.
    on_key: hears each key that has been made or copied, and is durable.
    on_finding: hears of each damaged, missing or foreign key.
    on_signature: hears of each file that sign_files has signed.
    on_comparison: hears each row of a cross-check, and each known answer.
    should_stop: asked ten times a second. A batch then ends as incomplete, and other work with the code STOPPED.
    ask_passphrase: gives a passphrase that opens something, if one is needed. It is never asked for a new one.
    """

    progress: ProgressBar | None
    on_progress: Callable[[Progress], object] | None
    on_note: Callable[[Note], object] | None
    on_key: Callable[[KeyInfo], object] | None
    on_finding: Callable[[Finding], object] | None
    on_signature: Callable[[SignedFile], object] | None
    on_comparison: Callable[[Mapping[str, Any]], object] | None
    should_stop: Callable[[], bool] | None
    ask_passphrase: Callable[[PassphraseQuestion], Secret | None] | None


class Hardware(TypedDict, total=False):
    """Where to hash.

    backend: one that describe_backends() lists; by default "auto".
    threads: by default it follows OMP_NUM_THREADS, the CPU affinity and any CPU quota.
    """

    backend: str | None
    threads: int | None


class KeyAccess(TypedDict, total=False):
    """What it takes to use keys. Without an identity or a passphrase, the user's default identity is tried.

    id: picks one key of a batch, or of a folder of .key files.
    identity: a file, or an OpenSSL store URI.
    passphrase: that of the key, or of the identity if that is encrypted.
    ledger: by default the user's. It must be on a local disk.
    more_identities, more_passphrases, fragments: for keys with a quorum.
    """

    id: str | None
    identity: StrPath | None
    passphrase: Secret | None
    ledger: StrPath | None
    more_identities: Iterable[StrPath] | None
    more_passphrases: Iterable[Secret] | None
    fragments: Iterable[StrPath] | None


class Sealing(TypedDict, total=False):
    """Who is to open the keys that are written.

    recipients: public keys or certificates.
    quorum: it takes so many recipients together to open a key.
    kdf, memory_kib, passes: how a passphrase becomes a key.
    """

    recipients: Iterable[StrPath] | None
    quorum: int | None
    kdf: Literal["argon2id", "lyra2", "lyra2-blake2b"] | None
    memory_kib: int | None
    passes: int | None


class NewKeys(Sealing, total=False):
    """Of new keys, which need a recipient or a passphrase.

    passphrase: it opens the keys, beside any recipients.
    use_default_identity: if nobody else is named, seal to the user's, which is made if there is none.
    cache_nodes: of each key's tree cache: a power of two, or 0 for none.
    """

    passphrase: Secret | None
    use_default_identity: bool | None
    cache_nodes: int | None


class BatchOptions(NewKeys, Hardware, Events, total=False):
    """What a batch holds. Give one of count, ids and manifest.

    count: the keys are named key-000001 and on.
    manifest: a file with a list of ids, or CSV or JSON Lines that may also give each key's set and recipient.
    id_column, ignored_columns, encoding: how to read the manifest.
    excluded: earlier batches, whose ids are left out.
    check: by default every tree is built twice.
    pack, part_size: put many keys in each file, and at most so many.
    share_recipients: one for each share of a stateful key's indices.
    shard: (index, count) makes only that part of the batch, for workers that never talk.
    maker: it signs a statement for the batch. Every run and shard of the batch needs it.
    """

    count: int | None
    ids: Iterable[str] | None
    manifest: StrPath | None
    id_column: str | None
    ignored_columns: Iterable[str] | None
    encoding: str | None
    excluded: Iterable[StrPath] | None
    check: Literal["twice", "cross", "sample"] | None
    pack: bool | None
    part_size: int | None
    share_recipients: Iterable[StrPath] | None
    shard: tuple[int, int] | None
    maker: StrPath | MakerKey | None


class SignatureForm(TypedDict, total=False):
    """What a signer and a verifier must agree on.

    context: SLH-DSA's context string.
    bare: an LMS signature without HSS's level count.
    prehash: the hash of HashSLH-DSA, such as "SHA2-256".
    is_digest: what is given is that digest already.
    internal: SLH-DSA's internal interface, for known answers.
    """

    context: Buffer | None
    bare: bool | None
    prehash: str | None
    is_digest: bool | None
    internal: bool | None


class SigningOptions(SignatureForm, total=False):
    """How to sign.

    deterministic: SLH-DSA adds no fresh randomness.
    cross_check: SLH-DSA builds each tree's second copy on another back end if True, and on other lanes by default.
        False builds none, so a fault of the machine may allow forgery.
    rebuild: if the key's tree cache is damaged, build the tree from the seed, and do not refuse.
    """

    deterministic: bool | None
    cross_check: bool | None
    rebuild: bool | None


class RawKey(TypedDict, total=False):
    """What a raw public key's bytes do not say.

    family: of a stateful key.
    params: SLH-DSA needs it.
    """

    family: Literal["xmss", "xmss-mt", "hss"] | None
    params: str | None


class Opening(KeyAccess, Events, total=False):
    pass


class Rebuilding(Opening, Hardware, total=False):
    pass


Function = TypeVar("Function", bound=Callable[..., Any])


def takes(*groups: type) -> Callable[[Function], Function]:
    """Adds the description of those keywords to a function's docstring, so that help() shows them."""

    def describe(function: Function) -> Function:
        function.__doc__ = "\n\n".join(inspect.cleandoc(each.__doc__ or "") for each in (function, *groups))
        return function

    return describe
