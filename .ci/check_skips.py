"""Usage: check_skips.py RESULTS.xml...

Fails if CTest's results hold a skip that this machine gives no cause for. A test skips on its own word, so a
broken back end or a missing tool would otherwise pass unseen. Each cause is looked up here apart from the program.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree


def expected_reasons(results: Path) -> list[str]:
    """As regular expressions. The results lie in their build's folder."""
    cpu_flags = Path("/proc/cpuinfo").read_text(encoding="utf-8").split()
    settings = dict(
        re.findall(r"^(\w+):\w+=(.*)$", (results.parent / "CMakeCache.txt").read_text("utf-8"), re.MULTILINE)
    )
    is_arm = os.uname().machine == "aarch64"
    may_mount = subprocess.run(["unshare", "--map-root-user", "--mount", "true"], check=False).returncode == 0
    causes = {
        "no NVIDIA driver was found|driver shows no GPU": not any(map(os.path.exists, ("/dev/nvidiactl", "/dev/dxg"))),
        "this build leaves CUDA out": settings["HASHGROVE_CUDA"] == "OFF",
        "this build leaves MPI out": settings["HASHGROVE_MPI"] == "OFF",
        "lacks the SHA extensions": "sha_ni" not in cpu_flags,
        "lacks AVX-512F": "avx512f" not in cpu_flags,
        "lacks AVX2": "avx2" not in cpu_flags,
        "lacks the SHA-2 instructions": is_arm and "sha2" not in cpu_flags,
        "lacks the SHA-3 and SHA-512 instructions": is_arm and not {"sha3", "sha512"} <= set(cpu_flags),
        "may not mount a file system": not may_mount,
        "HASHGROVE_VECTORS names no folder": not os.path.exists(settings["HASHGROVE_VECTORS"]),
        "AddressSanitizer|the sanitizers add symbols": settings["HASHGROVE_SANITIZE"] == "ON",
    }
    return [reason for reason, holds in causes.items() if holds]


def unexpected_skips(results: Path) -> list[str]:
    expected = expected_reasons(results)
    skips = {
        test.attrib["name"]: test.findtext("system-out", "")
        for test in ElementTree.parse(results).iter("testcase")
        if test.attrib["status"] not in ("run", "fail")
    }
    return [f"{name}\n{said}" for name, said in skips.items() if not any(re.search(each, said) for each in expected)]


if __name__ == "__main__":
    found = [skip for name in sys.argv[1:] for skip in unexpected_skips(Path(name))]
    sys.exit("\n".join(["Skipped, though this machine should run them:", *found]) if found else 0)
