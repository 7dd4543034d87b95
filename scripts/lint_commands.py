"""Usage: lint_commands.py DATABASE NEW_DATABASE SOURCE...

Writes a compilation database for clang-tidy, and prints what to give it so that each source is read.

A source of the product is read alone, since the path analysis passes over included files. Tests get no
path analysis, and are read in their unity groups. That is several times quicker, but misses the checks that
read only the main file (unused declarations, C headers, redundant #if). A file that is also built with a
sanitizer keeps its first command. GCC's own parameters are left out.
"""

import json
import re
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1] / "tests"


def sources_of(compiled: str) -> list[str]:
    if Path(compiled).parent.name != "Unity":
        return [compiled]
    text = Path(compiled).read_text(encoding="utf-8")
    return re.findall(r'^#include "(.+)"$', text, re.MULTILINE)


def main(database: Path, new_database: Path, sources: list[Path]) -> None:
    commands: dict[str, dict[str, str]] = {}
    units: dict[Path, str] = {}
    for entry in json.loads(database.read_text(encoding="utf-8")):
        for file in sources_of(entry["file"]):
            source = Path(file).resolve()
            unit = units.setdefault(source, entry["file"] if source.is_relative_to(TESTS) else file)
            command = re.sub(r" --param=\S+", "", entry["command"]).replace(entry["file"], unit)
            commands.setdefault(unit, {**entry, "file": unit, "command": command})
    new_database.parent.mkdir(parents=True, exist_ok=True)
    new_database.write_text(json.dumps(list(commands.values())), encoding="utf-8")
    print(*dict.fromkeys(units.get(source.resolve(), str(source)) for source in sources), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), [Path(name) for name in sys.argv[3:] if name.endswith(".cpp")])
