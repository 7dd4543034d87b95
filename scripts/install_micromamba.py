"""Installs micromamba from conda-forge into the folder given, on a machine with no conda tool."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def install_micromamba(prefix: Path) -> None:
    cache = prefix.with_name("bootstrap") / "cache"
    records = await solve(
        ["conda-forge"],
        ["micromamba"],
        gateway=Gateway(cache_dir=cache),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, target_prefix=prefix, cache_dir=cache, show_progress=False)
    # Rattler's threads now and then crash an interpreter that shuts down around them.
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(install_micromamba(Path(sys.argv[1])))
