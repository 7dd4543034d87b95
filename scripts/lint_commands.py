"""Copies a compilation database, keeping only the first command for each file.

clang-tidy would otherwise read a file again for each sanitizer that it is built with.
"""

import json
import sys
from pathlib import Path


def main(source: Path, target: Path) -> None:
    first: dict[str, object] = {}
    for command in json.loads(source.read_text(encoding="utf-8")):
        first.setdefault(command["file"], command)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(json.dumps(list(first.values())), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
