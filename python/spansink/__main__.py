"""The `spansink` command."""

import signal
import sys

from ._native import run_command


def main() -> int:
    # Undo Python's own signal set-up, which the command's children would inherit in part.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    return run_command(["spansink", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
