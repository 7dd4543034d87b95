"""What pip calls to build the wheel.

It has scripts/wheel.sh fetch the compilers and build the library, as ./run does. scikit-build-core then builds
the binding with the same compiler, and packs it. The setting `release` asks for code for every GPU.
"""

import os
import platform
import subprocess
import sys
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import build_sdist

__all__ = ["build_sdist", "build_wheel", "prepare_metadata_for_build_wheel"]

ROOT = Path(__file__).resolve().parents[1]

# With these, pip hides the installed packages from a build, and ./run may need them.
UNWANTED = {"PYTHONPATH", "PYTHONNOUSERSITE"}
# These would bring in another environment's libraries.
FOREIGN = ("CPPFLAGS", "CXXFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "CMAKE_ARGS", "CMAKE_PREFIX_PATH")


def wheel_tag() -> str:
    """The compilers have glibc 2.28, and the wheel carries every library that manylinux does not promise."""
    own = f"cp3{sys.version_info.minor}"
    # nanobind has a stable ABI from 3.12 on, but not for a Python without the GIL.
    python = "cp312-abi3" if sys.version_info >= (3, 12) and not sys.abiflags else f"{own}-{own}{sys.abiflags}"
    return f"{python}-manylinux_2_28_{platform.machine()}"


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    """pip asks this first, when there is no CMake yet."""
    return build.prepare_metadata_for_build_wheel(metadata_directory, {"wheel.cmake": "false", "wheel.platlib": "true"})


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, list[str] | str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    settings = dict(config_settings or {})
    release = ["--release"] if settings.pop("release", "false") == "true" else []
    printed = subprocess.check_output(
        [ROOT / "scripts/wheel.sh", *release],
        env={name: value for name, value in os.environ.items() if name not in UNWANTED},
        text=True,
    )
    environment, library, compiler_cache = printed.splitlines()
    for name in FOREIGN:
        os.environ.pop(name, None)
    os.environ.update(
        PATH=f"{environment}/bin:{os.environ['PATH']}",
        CXX=f"{environment}/bin/g++",
        CMAKE_EXECUTABLE=f"{environment}/bin/cmake",
        CMAKE_CXX_COMPILER_LAUNCHER="ccache",
        CCACHE_DIR=compiler_cache,
    )
    settings |= {"cmake.define.hashgrove_ROOT": library, "cmake.define.HASHGROVE_ENVIRONMENT": environment}
    settings["wheel.tags"] = [wheel_tag()]
    return build.build_wheel(wheel_directory, settings)
