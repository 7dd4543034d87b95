"""Exceptions and warnings. A value of the wrong type is a TypeError, as anywhere in Python."""

from collections.abc import Mapping

# What helps, in this package's terms. A hint applies to a code, and if a field is named, only with that field.
_GIVE_INDEX = "activate_from() takes that index"
_HINTS = [
    ("BACKEND_UNAVAILABLE", "", "describe_backends() shows what this machine offers"),
    ("UNKNOWN_SET", "", "set_names() lists the sets"),
    ("SET_NEEDED", "", "give params="),
    ("INVALID_MANIFEST", "header", "for a header, give id_column="),
    ("INVALID_MANIFEST", "id_column", "give id_column="),
    ("INVALID_MANIFEST", "unused_column", "to pass over the column, give ignored_columns="),
    ("INVALID_MANIFEST", "encoding", "give encoding=, such as 'windows-1252'"),
    ("RAW_KEY_AMBIGUOUS", "", "give family=, params= or bare="),
    ("OTHER_BATCH", "", "repeat the call that began it, or choose another folder"),
    ("OTHER_BATCH", "earlier_batch", "a new batch needs excluded=, so that no id gets a second key"),
    ("ID_NEEDED", "", "name the key with id="),
    ("RECIPIENT_NEEDED", "", "recipients= takes the FILE.pub that make_identity(FILE) writes"),
    ("IDENTITY_NEEDED", "", "identity= names a private key that opens it"),
    ("IDENTITY_NEEDED", "passphrase", "or give passphrase="),
    ("PASSPHRASE_NEEDED", "", "give passphrase= or ask_passphrase="),
    ("QUORUM_NEEDED", "", "give more_identities= or fragments="),
    ("SIGNATURE_EXISTS", "", "remove it, choose another name, or give replace=True"),
    ("CACHE_DAMAGED", "", "use a sound copy of the key, or give rebuild=True to sign from its seed"),
    ("KEY_INACTIVE", "", "if it has never signed, call activate_unused()"),
    ("KEY_USE_UNKNOWN", "", "if no copy of it has ever signed, give unused=True; otherwise name its ledger="),
    ("KEY_IN_DOUBT", "", _GIVE_INDEX),
    ("LEDGER_DAMAGED", "", _GIVE_INDEX),
    ("LEDGER_COPIED", "", _GIVE_INDEX),
    ("LEDGER_UNUSABLE", "", "name one with ledger="),
    ("LEDGER_RELEASED", "", "call adopt_ledger() in the one place where it is to go on"),
    ("TLS_MISMATCH", "authority", "give its authority with ca="),
    ("UNAUTHENTICATED", "", "check token_file=, or certificate= and private_key="),
]


class Error(Exception):
    """What every failure of an operation derives from.

    code: the stable name of what went wrong, such as "KEY_INACTIVE". The manual's page Errors lists them.
    message: for people; it may be reworded, and never holds a secret.
    fields: values that go with the code, such as "id".
    """

    def __init__(self, message: str, code: str, fields: Mapping[str, str] | None = None) -> None:
        self.message = message
        self.code = code
        self.fields = dict(fields or {})
        super().__init__(message, code, self.fields)

    def __str__(self) -> str:
        hints = [hint for code, field, hint in _HINTS if code == self.code and (not field or field in self.fields)]
        return "; ".join([self.message, *hints])


class InputError(Error, ValueError):
    """The request, or a file that it names, cannot be used."""


class WrongPassphrase(InputError):
    """The passphrase does not open what it was given for."""


class MachineError(Error):
    """A disk, a device or the server failed, or `should_stop` ended the operation."""


class MismatchError(Error):
    """Two computations that must agree did not. Nothing that depends on them was released."""


class HashgroveWarning(UserWarning):
    """Something that a person should know, such as that a key has few signatures left."""
