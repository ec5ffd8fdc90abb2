"""The variables that ask for recording without code changes."""

import os

DIRECTORY = "SPANSINK_OUTPUT_DIRECTORY"
CONFIG = "SPANSINK_CONFIG"
#: The configuration that an ancestor process has opened, whose files are not ours to write.
OPENED = "SPANSINK_CONFIG_OPENED"


def names_a_destination() -> bool:
    return bool(os.environ.get(DIRECTORY) or os.environ.get(CONFIG))
