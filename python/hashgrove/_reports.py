"""The call that a report gives for repeating its check."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from .options import Events

UNSAID = {"passphrase", "more_passphrases", "report", "report_signer", *Events.__annotations__}


def with_report_command(operation: str, given: Mapping[str, Any]) -> Mapping[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, bytes | bytearray | memoryview):
            return bytes(value)
        # Any other iterable is left as it is, to be taken or refused.
        is_list = isinstance(value, list | tuple | Iterator)
        return [plain(item) for item in value] if is_list else value

    if given["report"] is None:
        return given
    arguments = {**given, **given["options"]}
    del arguments["options"]
    said = {name: plain(value) for name, value in arguments.items() if name not in UNSAID and value is not None}
    command = f"hashgrove.{operation}({', '.join(f'{name}={value!r}' for name, value in said.items())})"
    return {**arguments, **said, "report_command": command}
