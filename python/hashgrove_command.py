"""The `hashgrove` command. It stands outside the package, so that it need not load the library first."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "hashgrove", "bin", "hashgrove")
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, ["hashgrove", *sys.argv[1:]])
