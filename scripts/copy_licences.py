"""Copies the licences of the conda packages whose code is in the archive.

Usage: copy_licences.py ENVIRONMENT ARCHIVE-FOLDER
"""

import json
import shutil
import sys
from pathlib import Path

# No file in the archive names these: they are compiled in, or reached through another package's link.
UNNAMED = {"cccl", "cli11", "cuda-cudart-static_linux-64", "libgomp", "nlohmann_json"}
PUBLIC_DOMAIN = {"libsqlite"}


def main(environment: Path, archive: Path) -> None:
    bundled = {f"lib/{library.name}" for library in (archive / "lib").iterdir()}
    folder = archive / "share/licences"
    folder.mkdir()
    rows = ["package\tversion\tlicence\n"]
    for record in sorted((environment / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text(encoding="utf-8"))
        name = package["name"]
        if name not in UNNAMED and bundled.isdisjoint(package["files"]):
            continue
        rows.append(f"{name}\t{package['version']}\t{package['license']}\n")
        extracted = Path(package["extracted_package_dir"])
        texts = [extracted / "info/licenses", extracted / "share/licenses"]
        for each in filter(Path.is_dir, texts):
            shutil.copytree(each, folder / name, dirs_exist_ok=True)
        if name not in PUBLIC_DOMAIN and not (folder / name).exists():
            print(f"package: no licence text for {name} in {extracted}", file=sys.stderr)
    (folder / "packages.tsv").write_text("".join(rows), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
