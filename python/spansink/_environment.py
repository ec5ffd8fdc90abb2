"""The variables that ask for recording without code changes."""

import os

DIRECTORY = "SPANSINK_OUTPUT_DIRECTORY"
CONFIG = "SPANSINK_CONFIG"
#: One to a line, the files and configurations that ancestor processes have opened.
OPENED = "SPANSINK_OPENED"


def names_a_destination() -> bool:
    return bool(os.environ.get(DIRECTORY) or os.environ.get(CONFIG))
