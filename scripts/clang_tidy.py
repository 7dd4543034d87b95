"""Usage: clang_tidy.py BUILD ARM-COMPILER SOURCE...

Runs clang-tidy over the sources, and fails if it finds anything. On x86-64, the code for ARM is read with the headers
of that cross compiler. On ARM, that argument is empty, and the code for x86-64 is left out.

Most of its time for one file goes to the headers. So the files that the build compiles in one group are joined
into one, and the findings are given back their own places. The texts are joined, and not included, because the
path analysis and several checks read only the main file. Tests get no path analysis; see tests/.clang-tidy.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The check for repeated includes starts afresh after any #undef.
BETWEEN_FILES = "#undef HASHGROVE_NEXT_FILE\n"

# The path analysis gets a third of its usual steps for each function, which saves a third of the time.
ANALYSIS = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=75000"]
QUIETER = ["-Wno-unknown-warning-option", "-Wno-sign-conversion", "-fno-caret-diagnostics"]


@dataclass
class Unit:
    sources: list[Path]
    flags: list[str]

    def text(self) -> str:
        return "".join(source.read_text(encoding="utf-8") + BETWEEN_FILES for source in self.sources)

    def place_of(self, line: int) -> str:
        for source in self.sources:
            count = source.read_text(encoding="utf-8").count("\n") + 1
            if line <= count:
                break
            line -= count
        return f"{source}:{line}"


def sources_of(compiled: Path) -> list[Path]:
    if compiled.parent.name != "Unity":
        return [compiled.resolve()]
    names = re.findall(r'^#include "(.+)"$', compiled.read_text(encoding="utf-8"), re.MULTILINE)
    # CMake gives them from the source folder, which is on the include path, from its own, or in full.
    return [
        next(path for base in (ROOT, compiled.parent) if (path := base / name).exists()).resolve() for name in names
    ]


def flags_of(command: str, compiled: Path, build: Path) -> list[str]:
    """Without GCC's own parameters. nvcc's sources are read as the host's side of CUDA."""
    words = shlex.split(command)
    if compiled.suffix != ".cu":
        return [word for word in words[1 : words.index("-o")] if not word.startswith(("--param", "-fno-schedule"))]
    toolkit = next(build.glob("env/targets/*-linux"))
    return [word for word in words if word.startswith(("-D", "-I", "-std"))] + [
        "-xcuda",
        "--cuda-host-only",
        "-nocudalib",
        "-Wno-unknown-cuda-version",
        f"--cuda-path={toolkit}",
        f"-isystem{toolkit}/include/cccl",
        f"-isystem{build}/lint/units",
    ]


def units_built_elsewhere(left: set[Path], build: Path, arm_compiler: str) -> list[Unit]:
    """Takes from `left` the Python binding, and the code for other processors."""

    def take(*folders: str) -> list[Path]:
        taken = sorted(source for source in left if source.parent.name in folders)
        left.difference_update(taken)
        return taken

    own = ["-std=c++20", f"-I{ROOT}", f"-I{ROOT}/include"]
    python = [f"-isystem{sysconfig.get_path('include')}", f"-isystem{sysconfig.get_path('purelib')}/nanobind/include"]
    units = [Unit(binding, own + python + system_flags(build))] if (binding := take("native")) else []
    for source in take("arm", "x86"):
        if arm_compiler:
            target = ["--target=aarch64-conda-linux-gnu", "-march=armv8.2-a+sha2+sha3"]
            units.append(Unit([source], own + target + system_flags(build, Path(arm_compiler))))
    return units


def units_for(build: Path, sources: list[Path], arm_compiler: str) -> list[Unit]:
    """A source that is compiled again under a sanitizer keeps its plain command."""
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    left = {source.resolve() for source in sources}
    system = system_flags(build)
    units = []
    for entry in sorted(entries, key=lambda entry: "-fsanitize" in entry["command"]):
        compiled = Path(entry["file"])
        if not compiled.exists():  # Protobuf has yet to write it.
            continue
        own = [source for source in sources_of(compiled) if source in left]
        left.difference_update(own)
        if own:
            units.append(Unit(own, flags_of(entry["command"], compiled, build) + system))
    units += units_built_elsewhere(left, build, arm_compiler)
    # Such as the stand-ins for what this build has.
    for source in sorted(left):
        neighbours = (unit for unit in units if unit.sources[0].suffix == source.suffix)
        units.append(Unit([source], next(unit.flags for unit in neighbours if unit.sources[0].parent == source.parent)))
    return units


def system_flags(build: Path, compiler: Path | None = None) -> list[str]:
    """The same system and C++ libraries as the build has."""

    def ask(option: str) -> Path:
        return Path(subprocess.check_output([compiler or build / "env/bin/g++", option], text=True).strip())

    return [
        f"--sysroot={ask('-print-sysroot')}",
        f"--gcc-install-dir={ask('-print-libgcc-file-name').parent}",
        f"-isystem{build}/env/include",
        f"-idirafter{ask('-print-file-name=include')}",
    ]


def main(build: Path, arm_compiler: str, sources: list[Path]) -> bool:
    folder = build / "lint/units"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "tests").mkdir(parents=True)
    shutil.copy(ROOT / "tests/.clang-tidy", folder / "tests")
    (folder / "curand_mtgp32_kernel.h").touch()  # Clang's CUDA includes it, and nothing here needs cuRAND.
    common = ANALYSIS + QUIETER

    def passes(number: int, unit: Unit) -> bool:
        first = unit.sources[0].relative_to(ROOT)
        joined = folder / ("tests" if first.parts[0] == "tests" else "") / f"{number}{first.suffix}"
        joined.write_text(unit.text(), encoding="utf-8")
        start = time.monotonic()
        command = ["clang-tidy", "--quiet", str(joined), "--", *unit.flags, *common]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        findings = re.sub(re.escape(str(joined)) + r":(\d+)", lambda at: unit.place_of(int(at[1])), done.stdout)
        print(f"{time.monotonic() - start:5.0f} s  {first}, of {len(unit.sources)}\n{findings}", end="", flush=True)
        return done.returncode == 0

    # The longest first, so that no core waits for another at the end.
    units = sorted(units_for(build, sources, arm_compiler), key=lambda unit: -len(unit.text()))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(passes, range(len(units)), units)))


if __name__ == "__main__":
    given = [Path(name) for name in sys.argv[3:] if name.endswith((".cpp", ".cu"))]
    sys.exit(0 if main(Path(sys.argv[1]).resolve(), sys.argv[2], given) else 1)
