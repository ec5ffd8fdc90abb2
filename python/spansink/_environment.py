"""The variables that ask for recording without code changes."""

import os

DIRECTORY = "SPANSINK_OUTPUT_DIRECTORY"
CONFIG = "SPANSINK_CONFIG"
#: Set by the first process, so that Python subprocesses know to write files of their own.
OWNER = "SPANSINK_OWNER_PID"


def names_a_destination() -> bool:
    return bool(os.environ.get(DIRECTORY) or os.environ.get(CONFIG))
