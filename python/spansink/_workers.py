"""Empties Relay's queue before a pool's worker sends a result, by which its parent thinks it done.

There is no public hook for that moment, so a function is wrapped, in workers that have a sink.
"""

import functools
import math
import os
import sys
from typing import Any

from . import _process, _relay

_RESULT_SENDERS = {
    ("multiprocessing.pool", "worker"),
    ("concurrent.futures.process", "_sendback_result"),
}


@functools.cache
def guard() -> None:
    os.register_at_fork(after_in_child=_guard_in_child)
    if _process.is_worker():
        _drain_before_results()


def _guard_in_child() -> None:
    if "multiprocessing.util" in sys.modules:
        _drain_before_results()


@functools.cache
def _drain_before_results() -> None:
    from multiprocessing.reduction import ForkingPickler

    # The queue's `put` is bound before any user code runs, and takes a lock once it has pickled.
    dumps = vars(ForkingPickler)["dumps"].__func__

    @functools.wraps(dumps)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        if _relay.is_loaded() and _process.caller(2) in _RESULT_SENDERS:
            # In a worker, each `emit` returns only once its spans are durable.
            _relay.drain(math.inf)
        return dumps(*arguments, **options)

    ForkingPickler.dumps = classmethod(wrapper)  # type: ignore[method-assign, assignment]
