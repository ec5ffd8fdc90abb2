"""Whether this process is a worker, which may be terminated or leave without running exit hooks."""

import os
import re
import sys

# How `multiprocessing` starts an interpreter. It says so itself only after the main module has run.
_WORKER_COMMAND = re.compile(r"from multiprocessing\.(spawn|forkserver) import (spawn_)?main;")

#: Whether each span has to be durable before its `end` returns.
may_vanish = False


def is_worker() -> bool:
    """Whether `multiprocessing` started this process. If so, it may vanish."""
    global may_vanish
    process = sys.modules.get("multiprocessing.process")
    found = (
        (process is not None and process.parent_process() is not None)
        or "--multiprocessing-fork" in sys.orig_argv
        or any(map(_WORKER_COMMAND.search, sys.orig_argv))
    )
    may_vanish |= found
    return found


def _note_fork() -> None:
    global may_vanish
    may_vanish = True


os.register_at_fork(after_in_child=_note_fork)
