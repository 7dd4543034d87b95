"""Copies the licences of the conda packages whose code is in an archive or a wheel."""

import json
import shutil
import sys
from pathlib import Path

# No file in the archive names these: they are compiled in, or reached through another package's link.
UNNAMED = {"cccl", "cli11", "cuda-cudart-static", "libgomp", "nlohmann_json"}
PUBLIC_DOMAIN = {"libsqlite"}


def copy_licences(environment: Path, libraries: set[str], folder: Path) -> None:
    bundled = {f"lib/{name}" for name in libraries}
    folder.mkdir(parents=True, exist_ok=True)
    rows = ["package\tversion\tlicence\n"]
    for record in sorted((environment / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text(encoding="utf-8"))
        name = package["name"]
        if name.split("_linux-")[0] not in UNNAMED and bundled.isdisjoint(package["files"]):
            continue
        rows.append(f"{name}\t{package['version']}\t{package['license']}\n")
        extracted = Path(package["extracted_package_dir"])
        texts = [extracted / "info/licenses", extracted / "share/licenses"]
        for each in filter(Path.is_dir, texts):
            shutil.copytree(each, folder / name, dirs_exist_ok=True)
        if name not in PUBLIC_DOMAIN and not (folder / name).exists():
            print(f"package: no licence text for {name} in {extracted}", file=sys.stderr)
    (folder / "packages.tsv").write_text("".join(rows), encoding="utf-8")
