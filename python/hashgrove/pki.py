"""X.509 requests, certificates and CRLs, signed through the ledger like any other message.

Whatever can be found wrong is found before an index is spent, and no file is ever replaced.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

from ._calls import run
from .options import Events, Hardware, KeyAccess, Rebuilding, StrPath, Unpack, takes
from .records import CopyResult, IssuedCertificate, IssuedCrl, IssuedVerdict


@takes(KeyAccess, Hardware, Events)
def make_requests(
    key: StrPath,
    out: StrPath,
    *,
    subject: str,
    alternatives: Iterable[str] | None = None,
    unused: bool = False,
    prehash: str | None = None,
    **options: Unpack[Rebuilding],
) -> CopyResult:
    """Writes a PKCS#10 request for a key, or for each key of a batch. Each costs a stateful key one index.

    out: a folder for each ID.csr. For one key, a name in .csr, .pem or .req is the file.
    subject, alternatives: as in "/O=Acme/CN={id}" and "DNS:{id}.example.com", where {id} is the key's id.
    unused: activate stateful keys that the ledger lacks. You vouch that no copy of them has ever signed.
    prehash: as in export_key.
    """
    return cast(CopyResult, run("make_requests", locals()))


@takes(KeyAccess, Hardware)
def issue_certificates(
    key: StrPath,
    *,
    subject: str | None = None,
    alternatives: Iterable[str] | None = None,
    authority: StrPath | None = None,
    requests: Iterable[StrPath] | None = None,
    out: StrPath | None = None,
    is_authority: bool | None = None,
    path_length: int | None = None,
    days: int | None = None,
    never_expires: bool = False,
    copy_names: bool = False,
    purposes: Iterable[str] | None = None,
    crl_url: str | None = None,
    prehash: str | None = None,
    **options: Unpack[Rebuilding],
) -> list[IssuedCertificate]:
    """With a `subject`, writes the key's own self-signed certificate. Otherwise it signs `requests` as `authority`.

    authority: the key's own certificate.
    requests: of any algorithm. A folder stands for its .csr files.
    out: a new file, or for several requests a folder. By default each NAME.crt lies beside its request.
    is_authority, path_length: by default only a self-signed one is an authority, and has no limit.
    days: by default 20 years for a self-signed one; otherwise 10 for an authority and 1 for any other.
    never_expires: in place of days.
    crl_url: where the issuer's CRL is published.
    copy_names: take the alternative names that a request asks for.
    purposes: extended key usages, such as "codeSigning", or object identifiers.
    """
    given = dict(locals())
    issued: list[IssuedCertificate] = []
    run("issue_certificates", given, issued=issued.append)
    return issued


@takes(KeyAccess, Hardware)
def issue_crl(
    key: StrPath,
    *,
    authority: StrPath,
    out: StrPath,
    previous: StrPath | None = None,
    is_first: bool = False,
    certificates: Iterable[StrPath] | None = None,
    serials: Iterable[str] | None = None,
    reason: str | None = None,
    days: int | None = None,
    **options: Unpack[Rebuilding],
) -> IssuedCrl:
    """Writes a list of revoked certificates.

    authority: the key's own certificate.
    previous, is_first: give one, so that a forgotten list cannot take back what was revoked.
    certificates, serials: to revoke, as files or as numbers in hex, for the `reason` as RFC 5280 spells it.
    days: until the next list is due; by default 30.
    """
    return cast(IssuedCrl, run("issue_crl", locals()))


def verify_issued(file: StrPath, *, public_key: StrPath, id: str | None = None) -> IssuedVerdict:
    """Whether a certificate, a request or a CRL was signed by that key, which may be of any algorithm.

    It checks no date, no usage and no chain.
    """
    return cast(IssuedVerdict, run("verify_issued", locals()))
