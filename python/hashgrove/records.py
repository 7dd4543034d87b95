"""What operations report and return. Times are texts as in RFC 3339, and a text that does not apply is empty.

A record that gives a verdict is true only if all is well, so `if hashgrove.check(...)` means what it says.
"""

import builtins
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, slots=True)
class Note:
    """Sentences for a person. `code` is empty, or marks the note for a program."""

    text: str
    code: str
    fields: dict[str, str]
    is_warning: bool


@dataclass(frozen=True, slots=True)
class Progress:
    """Of one stage of the work.

    stage: the set whose trees are being built, "rebuilding", "copying" or "signing".
    done: in keys or signatures, of which a tall one is done by degrees.
    """

    stage: str
    done: float
    total: int


@dataclass(frozen=True, slots=True)
class KeyInfo:
    """A key's id, its set's canonical name, and its public key as its standard encodes it. LMS is in HSS form."""

    id: str
    params: str
    public_key: bytes


@dataclass(frozen=True, slots=True)
class Finding:
    """Something that is wrong with one key or file.

    condition: such as "missing", "damaged" or "foreign", as `hashgrove check` names them.
    params: of a missing key, when list_missing finds it.
    """

    id: str
    condition: str
    problem: str
    params: str


@dataclass(frozen=True, slots=True)
class PassphraseQuestion:
    """A request for "the passphrase of `subject`".

    is_optional: the operation goes on if the answer is None.
    attempt: up to 3; the earlier answers were wrong.
    """

    purpose: Literal["open_identity", "open_keys", "begin_sealing", "go_on_sealing", "open_maker"]
    subject: str
    is_optional: bool
    attempt: int


@dataclass(frozen=True, slots=True)
class BatchOutline:
    """What a batch is to hold. `keys` is 0 if none was begun, as when the excluded batches have every id."""

    keys: int
    params: list[str]
    parts: int
    is_packed: bool
    has_shares: bool
    has_passphrase: bool
    first_id: str
    first_is_stateful: bool
    first_has_own_recipient: bool
    quorum: int


@dataclass(frozen=True, slots=True)
class BatchResult:
    """True if the batch is complete. The counts are those of the shard, if there is one.

    made, earlier: by this call, and by other calls or commands.
    missing: since the call was stopped; repeat it to make them.
    problems: keys that were taken away, and damaged or foreign files; check() names them.
    made_in_all: by all shards so far.
    makers: the fingerprints of those whose statements the batch has.
    """

    made: int
    earlier: int
    missing: int
    problems: int
    backend: str
    batch: BatchOutline
    made_in_all: int
    seconds: float
    makers: list[str]

    @property
    def complete(self) -> bool:
        return self.missing == 0 and self.problems == 0

    def __bool__(self) -> bool:
        return self.complete


@dataclass(frozen=True, slots=True)
class BatchPlan:
    """What is left to do. `work` is in SHA-256 compressions, and `seconds` is an estimate."""

    batch: BatchOutline
    keys_to_make: int
    keys_of_sets: dict[str, int]
    parts_to_make: int
    work: float
    seconds: float
    files: int
    disk_bytes: int
    free_bytes: int | None
    fits: bool


@dataclass(frozen=True, slots=True)
class Listing:
    """How many keys a batch is to hold, how many were sound, and how many were missing or unsound."""

    keys: int
    listed: int
    problems: int


@dataclass(frozen=True, slots=True)
class StatementInfo:
    """What a maker has signed. Its lists have every value that occurs among the keys.

    maker: the fingerprint of the key that signed; `subject` is only what its own certificate claims.
    recipients: those that all keys have.
    job_id, tenant: empty unless a server signed.
    """

    maker: str
    subject: str
    batch_id: str
    keys: int
    root: str
    time: str
    recipients: list[str]
    has_other_recipients: bool
    quorum: int
    params: list[str]
    checks: list[str]
    backends: list[str]
    check_backends: list[str]
    generators: list[str]
    job_id: str
    tenant: str
    resealed_from: list[str]


@dataclass(frozen=True, slots=True)
class CheckResult:
    """True if nothing is wrong.

    could_open: an identity or a passphrase was at hand.
    problems: how many findings there were of each condition.
    maker: "unchecked" if there is a statement but no maker was named, since anyone can sign one.
    first_findings, first_keys: up to 1,000, and up to 100 sound ones.
    """

    keys: int
    could_open: bool
    opened: int
    rebuilt: int
    problems: dict[str, int]
    maker: Literal["none", "unchecked", "verified", "failed"]
    statements: list[StatementInfo]
    first_findings: list[Finding]
    first_keys: list[KeyInfo]
    backends: list[str]
    checked: Path
    expected_makers: list[str]
    opened_by: list[str]

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True, slots=True)
class CopyResult:
    """True if every key's files are there.

    written, earlier, left: by this call, there already, and neither.
    unvouched: stateful keys or shares that may have another copy by now.
    is_batch: whether the copies form one.
    """

    written: int
    earlier: int
    left: int
    problems: int
    unvouched: int
    is_batch: bool

    def __bool__(self) -> bool:
        return self.left == 0 and self.problems == 0


@dataclass(frozen=True, slots=True)
class KeyStatus:
    """Whether a key can sign through a ledger.

    state: "inactive" does not prove that it has never signed. "elsewhere" means that another ledger or copy may have.
    signatures_left: of an active key, or of a stateless one that `is_counted`.
    explanation, code: why it is elsewhere, exported or retired.
    """

    state: Literal["stateless", "inactive", "elsewhere", "active", "exhausted", "exported", "retired"]
    signatures_left: int
    explanation: str
    code: str
    key: KeyInfo
    next_index: int | None
    ledger: Path | None
    is_counted: bool


@dataclass(frozen=True, slots=True)
class LedgerChange:
    """`changed` is false if the ledger needed no adoption."""

    ledger: Path
    changed: bool


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    """One step in a ledger's history.

    event: "signed", "reserved", "activated", "handed_over", "exported", "retired" or "carried_over".
    index: the one that signed; for other events, the next index before them.
    digest: the SHA-256, in hex, of the message that was signed.
    """

    number: int
    time: str
    user: str
    event: str
    id: str
    public_key: bytes
    first_index: int
    index: int
    next_index: int
    digest: str
    link: str


@dataclass(frozen=True, slots=True)
class ChainVerdict:
    """True if the hash chain is whole. One of `heads`, kept elsewhere, later shows whether it was rewritten."""

    entries: int
    heads: list[str]
    problems: list[str]
    since_known_head: int | None

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True, slots=True)
class Signature:
    """`bytes(signature)` is the signature as its standard encodes it. Only that of a stateful key has an index."""

    bytes: builtins.bytes = field(repr=False)
    index: int | None

    def __bytes__(self) -> builtins.bytes:
        return self.bytes


@dataclass(frozen=True, slots=True)
class SignedFile:
    """If `earlier`, the file had a valid signature already, and `signature` is empty."""

    file: Path
    signature_file: Path
    signature: bytes = field(repr=False)
    earlier: bool
    index: int | None
    signatures_left: int | None


@dataclass(frozen=True, slots=True)
class Verdict:
    """True if the signature is valid. Otherwise `reason` says what is wrong with it."""

    valid: bool
    reason: str
    index: int | None

    def __bool__(self) -> bool:
        return self.valid


@dataclass(frozen=True, slots=True)
class IssuedVerdict(Verdict):
    """A Verdict on a certificate, a request or a CRL."""

    kind: Literal["certificate", "request", "CRL"]


@dataclass(frozen=True, slots=True)
class KeyRange:
    """The whole key, or one share of its indices, with its recipients' fingerprints."""

    first_index: int
    end_index: int
    recipients: list[str]


@dataclass(frozen=True, slots=True)
class RecordDetails:
    """A .key file without its secrets.

    signatures: how many the set allows.
    status: of a stateful key, a single share, or a key whose signatures are counted.
    quorum: 0 if any one recipient opens it.
    spent_below: the next index with which it was imported.
    """

    range: KeyRange
    shares: list[KeyRange]
    signatures: int
    is_stateful: bool
    status: KeyStatus | None
    check: str
    backend: str
    check_backend: str
    generator: str
    create_time: str
    passphrase_costs: str
    passphrase_fingerprint: str
    format: int
    quorum: int
    spent_below: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "signatures", int(self.signatures))


@dataclass(frozen=True, slots=True)
class KeyDetails:
    """Only a key of hashgrove's own has a `record`. A recipient's public key has only a `fingerprint`."""

    key: KeyInfo
    record: RecordDetails | None
    fingerprint: str


@dataclass(frozen=True, slots=True)
class ExportFormat:
    """`is_binary` is about a public format."""

    name: str
    is_private: bool
    is_binary: bool


@dataclass(frozen=True, slots=True)
class ExportResult:
    """It never holds a private key.

    public_key: in the format, if there was one key and the format is public.
    batch: if there were many.
    next_index: at which the other signer goes on with a stateful key.
    """

    is_private: bool
    public_key: bytes
    batch: Listing | None
    cache_file: Path | None
    next_index: int | None


@dataclass(frozen=True, slots=True)
class ImportResult:
    """The key, and its new file.

    next_index: of a stateful key, which can never be activated below it.
    was_compared: with a public key that came with it.
    is_outdated: the ledger knows of later indices, or has closed the key.
    """

    key: KeyInfo
    file: Path
    next_index: int | None
    was_compared: bool
    is_outdated: bool


@dataclass(frozen=True, slots=True)
class IssuedCertificate:
    """`serial` is in hex. If `earlier`, its request had the certificate already."""

    file: Path
    subject: str
    serial: str
    not_after: str
    index: int | None
    earlier: bool


@dataclass(frozen=True, slots=True)
class IssuedCrl:
    """`entries` counts the certificates that it revokes, with those of the previous list."""

    number: int
    entries: int
    next_update: str
    index: int | None

    def __post_init__(self) -> None:
        object.__setattr__(self, "number", int(self.number))


@dataclass(frozen=True, slots=True)
class PassedOn:
    """Each share counts as a key. The other two are fingerprints."""

    keys: int
    officer: str
    passed_to: str


@dataclass(frozen=True, slots=True)
class SetInfo:
    """A parameter set.

    work: to build one key once, in SHA-256 compressions; `seconds` is an estimate of that on `backend`.
    listed_in: standards.
    """

    params: str
    is_stateful: bool
    signature_count_bits: int
    signatures: int
    public_key_bytes: int
    signature_bytes: int
    seed_bytes: int
    work: int
    seconds: float
    backend: str
    listed_in: list[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "signatures", int(self.signatures))


@dataclass(frozen=True, slots=True)
class BackendInfo:
    """`detail` says what it runs on, or else why it is unavailable."""

    name: str
    is_available: bool
    detail: str


@dataclass(frozen=True, slots=True)
class TreePlace:
    """Where two back ends part ways: the lowest node that differs."""

    key: int
    tree: Literal["top", "fors"]
    level: int
    index: int
    expected: bytes
    actual: bytes


@dataclass(frozen=True, slots=True)
class Comparison:
    """How one back end did on one set. `difference` is empty if it agrees."""

    params: str
    backend: str
    is_baseline: bool
    nodes: int
    seconds: float
    difference: str
    compared_with: str
    place: TreePlace | None


@dataclass(frozen=True, slots=True)
class CrosscheckResult:
    """True if all back ends agree. `seed` repeats the run, whose keys are thrown away."""

    seed: bytes
    rows: list[Comparison]
    all_agree: bool
    keys_of_each_set: int

    def __bool__(self) -> bool:
        return self.all_agree


@dataclass(frozen=True, slots=True)
class KnownAnswerResult:
    """Counts of lines, where `computed` ones had nothing to compare. True if none differed or was unusable."""

    matched: int
    differed: int
    computed: int
    unusable: int

    def __bool__(self) -> bool:
        return self.differed == 0 and self.unusable == 0


@dataclass(frozen=True, slots=True)
class CpuQuota:
    """`group` is equal for the processes of a node that share the quota."""

    cpus: int
    group: int


@dataclass(frozen=True, slots=True)
class SubmitResult:
    """True if all keys are here. A job that was stopped, or that is in trouble, stays on the server."""

    keys: BatchResult
    was_stopped: bool
    jobs_in_trouble: int

    def __bool__(self) -> bool:
        return self.keys.complete and not self.was_stopped and self.jobs_in_trouble == 0


@dataclass(frozen=True, slots=True)
class JobInfo:
    """A job on a server."""

    job_id: str
    request_id: str
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    params: str
    check: str
    recipients: list[str]
    count: int
    keys_made: int
    total_work: int
    completed_work: int
    stored_bytes: int
    create_time: str
    end_time: str
    expire_time: str
    blocked_reason: str
    error: str
    warning: str
    tenant: str
