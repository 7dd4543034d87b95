"""Usage: count_instructions.py QEMU HASHGROVE-LEAVES

Prints the AArch64 instructions that each back end runs for one leaf, as a table for docs/performance.md.

qemu logs each block of instructions when it translates it, and again whenever it runs it. Two runs of the program
differ by one round of leaves, so all else cancels out.
"""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

BACKENDS = ["portable", "neon", "arm-sha2", "arm-sha3"]
SETS = ["XMSS-SHA2_10_256", "LMS_SHA256_H10_W4", "SLH-DSA-SHA2-128s", "SLH-DSA-SHA2-256s", "XMSS-SHA2_10_512"]
SETS += ["SLH-DSA-SHAKE-128s"]


def count(qemu: str, command: list[str]) -> tuple[int, int]:
    """All instructions of one run, and the leaves of a round."""
    sizes: dict[int, int] = {}
    total = 0
    block = None
    logged = [qemu, "-cpu", "neoverse-v1", "-d", "in_asm,exec,nochain", *command]
    with subprocess.Popen(logged, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        assert run.stdout and run.stderr
        for line in run.stderr:
            if line.startswith("Trace"):
                total += sizes[int(line.split("/")[1], 16)]
            elif line.startswith("IN:"):
                block = None
            elif address := re.match(r"0x([0-9a-f]+):(.*)", line):
                if block is None:
                    block = int(address[1], 16)
                    sizes[block] = 0
                sizes[block] += 1 if address[2].strip() else 0
            elif line.startswith("OBJD-T:") and block is not None:  # from a qemu without a disassembler
                sizes[block] += len(line.split()[1]) // 8
        return total, int(run.stdout.read())


def main(qemu: str, program: str) -> None:
    def for_each_leaf(params: str, backend: str) -> str:
        (fewer, leaves), (more, _) = (count(qemu, [program, backend, params, rounds]) for rounds in "12")
        return f"{float(f'{(more - fewer) / leaves:.3g}'):,.0f}"

    with ThreadPoolExecutor(2) as pool:
        cells = pool.map(lambda cell: for_each_leaf(*cell), product(SETS, BACKENDS))
        print("| instructions for one leaf |", " | ".join(f"`{name}`" for name in BACKENDS), "|")
        print("|---" * (1 + len(BACKENDS)) + "|")
        for params in SETS:
            print("|", params, "|", " | ".join(next(cells) for _ in BACKENDS), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
