"""Copies a compilation database, with one command for each source file.

A unity build's command is given to each file that it includes. A file that is also built with a
sanitizer keeps its first command, or clang-tidy would read it again. GCC's own parameters are left out.
"""

import json
import re
import sys
from pathlib import Path


def sources_of(compiled: str) -> list[str]:
    if Path(compiled).parent.name != "Unity":
        return [compiled]
    text = Path(compiled).read_text(encoding="utf-8")
    return re.findall(r'^#include "(.+)"$', text, re.MULTILINE)


def main(source: Path, target: Path) -> None:
    first: dict[str, dict[str, str]] = {}
    for entry in json.loads(source.read_text(encoding="utf-8")):
        for file in sources_of(entry["file"]):
            command = re.sub(r" --param=\S+", "", entry["command"]).replace(entry["file"], file)
            first.setdefault(file, {**entry, "file": file, "command": command})
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(json.dumps(list(first.values())), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
