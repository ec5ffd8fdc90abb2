"""Empties Relay's queue before a `multiprocessing` worker lets its parent think it is done.

A worker may be terminated once it has sent a result, and a forked one runs no exit hooks. There is
no public hook for either moment, so two functions are wrapped, in workers that have a sink.
"""

import functools
import math
import os
import sys
from typing import Any

from . import _relay

_RESULT_SENDERS = {
    ("multiprocessing.pool", "worker"),
    ("concurrent.futures.process", "_sendback_result"),
}
_PROCESS_BODY = {("multiprocessing.process", "_bootstrap")}

_has_sink = False
_is_guarded = False


def note_sink(in_worker: bool) -> None:
    global _has_sink
    _has_sink = True
    if in_worker:
        _guard()


def _note_fork() -> None:
    if _has_sink and "multiprocessing.util" in sys.modules:
        _guard()


def _guard() -> None:
    global _is_guarded
    if _is_guarded:
        return
    _is_guarded = True
    from multiprocessing import reduction, util

    # The queue's `put` is bound before any user code runs, and takes a lock once it has pickled.
    _drain_before(reduction.ForkingPickler, "dumps", _RESULT_SENDERS, depth=2)
    # The last thing that a process does, after it has joined its threads.
    _drain_before(util, "_flush_std_streams", _PROCESS_BODY, depth=1)


def _drain_before(owner: object, name: str, callers: set[tuple[str, str]], depth: int) -> None:
    """Wraps a function, for the calls that have one of `callers` so many frames up."""
    original = vars(owner)[name]
    function = getattr(original, "__func__", original)

    @functools.wraps(function)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        if "nemo_relay" in sys.modules and _caller(depth + 1) in callers:
            # In a worker, each `emit` returns only once its spans are durable.
            _relay.drain(math.inf)
        return function(*arguments, **options)

    setattr(owner, name, classmethod(wrapper) if isinstance(original, classmethod) else wrapper)


def _caller(depth: int) -> tuple[str, str] | None:
    try:
        frame = sys._getframe(depth)
    except ValueError:
        return None
    return frame.f_globals.get("__name__", ""), frame.f_code.co_name


os.register_at_fork(after_in_child=_note_fork)
