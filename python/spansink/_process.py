"""What kind of process this is. A child may be killed as soon as it seems to be done."""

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


def is_resource_tracker() -> bool:
    """Whether this is the helper process of `multiprocessing`, which runs none of the program."""
    return any("from multiprocessing.resource_tracker import" in word for word in sys.orig_argv)


def caller(depth: int) -> tuple[str, str]:
    """The module and function so many calls above the one that asks."""
    try:
        frame = sys._getframe(depth + 1)
    except ValueError:
        return "", ""
    return frame.f_globals.get("__name__", ""), frame.f_code.co_name


def _note_fork() -> None:
    global may_vanish
    may_vanish = True


os.register_at_fork(after_in_child=_note_fork)
