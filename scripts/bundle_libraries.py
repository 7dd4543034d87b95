"""Makes a folder of programs independent of the conda environment that they were built in.

It copies their libraries into FOLDER/lib, and those libraries' licences into FOLDER/share/licences.

With --private, the copies and all that they define get new names. That is for a module that is loaded into another
program. The dynamic linker takes a library, or a symbol, of the same name from whoever loaded one first. So the
module could otherwise get the program's older OpenSSL or C++ library, or half of it, or force its own on the program.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from copy_licences import copy_licences

PREFIX = "hashgrove_"
# A process must have only one unwinder, and manylinux promises this one.
UNWINDER = "libgcc_s.so.1"


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, stderr=subprocess.STDOUT, env={"PATH": "/usr/bin:/bin"})


def libraries_of(files: list[Path]) -> dict[str, Path]:
    """By the names under which they are asked for. Those of the system are left out."""
    found = re.findall(r"^\s*(\S+) => (/.*) \(0x", output_of("ldd", *files), re.MULTILINE)
    return {name: Path(path) for name, path in found if not re.match(r"(/usr)?/lib(64)?/", path)}


def private_names(files: list[Path], libraries: list[Path], nm: Path) -> str:
    """A line for each symbol, with its old name and its new one."""

    def symbols(option: str, among: list[Path]) -> list[str]:
        rows = map(str.split, output_of(nm, "--dynamic", "--portability", option, *among).splitlines())
        return [row[0] for row in rows if row[1:] and row[1] != "A" and not row[-1].endswith(":")]

    # One library may bring its own copy of a function that another takes from the system.
    systems = {name.split("@")[0] for name in symbols("--undefined-only", files) if re.search("@(GLIBC|GCC)_", name)}
    defined = {name.split("@")[0] for name in symbols("--defined-only", libraries)}
    return "".join(f"{name} {PREFIX}{name}\n" for name in sorted(defined - systems))


def rename_versions(file: Path) -> None:
    """auditwheel takes the C++ library's versions for demands on the system. A new name must be as long as the old."""
    versions = re.compile(rb"\0(?:GLIBCXX|CXXABI)_[0-9.]+(?=\0)")
    file.write_bytes(versions.sub(lambda version: version[0].lower(), file.read_bytes()))


def bundle(environment: Path, folder: Path, private: bool) -> None:
    tools = environment / "bin"
    own = [*folder.glob("bin/*"), *folder.glob("*.so")]
    libraries = libraries_of(own)
    if private:
        libraries.pop(UNWINDER, None)
    names = {name: f"lib{PREFIX}{name.removeprefix('lib')}" if private else name for name in libraries}
    (folder / "lib").mkdir()
    copies = [Path(shutil.copyfile(path, folder / "lib" / names[name])) for name, path in libraries.items()]
    copy_licences(environment, set(libraries), folder / "share/licences")

    with tempfile.NamedTemporaryFile("w") as renaming:

        def rewrite(file: Path) -> None:
            file.chmod(0o755)
            output_of(tools / "strip", "--strip-unneeded", file)
            # RPATH, unlike RUNPATH, wins over the LD_LIBRARY_PATH that clusters' modules set.
            search = "$ORIGIN/lib" if file.parent == folder else "$ORIGIN/../lib"
            steps = [["--force-rpath", "--set-rpath", search]]
            if private:
                rename_versions(file)
                steps.append([word for pair in names.items() for word in ("--replace-needed", *pair)])
                steps.append(["--rename-dynamic-symbols", renaming.name])
                steps += [["--set-soname", file.name]] if file in copies else []
            for step in steps:
                output_of(tools / "patchelf", *step, file)

        if private:
            print(private_names(own + copies, copies, tools / "nm"), end="", file=renaming, flush=True)
        with ThreadPoolExecutor() as pool:
            list(pool.map(rewrite, own + copies))

    outside = [str(path) for path in libraries_of(own).values() if not path.resolve().is_relative_to(folder)]
    lacking = re.findall(r"^.*not found|^undefined symbol: (?!_?Py).*", output_of("ldd", "-r", *own), re.MULTILINE)
    if outside or lacking:
        sys.exit("\n".join([f"These are not in {folder}:", *outside, *lacking]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--private", action="store_true")
    parser.add_argument("environment", type=Path)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    bundle(options.environment.resolve(), options.folder.resolve(), options.private)
