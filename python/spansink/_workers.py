"""Empties Relay's queue before a child lets its parent think it is done.

A pool's worker may be terminated once it has sent a result, and a forked child ends by `os._exit`,
which runs no exit handlers. Neither moment has a hook, so in children two functions are wrapped.
"""

import functools
import math
import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from . import _process, _relay

if TYPE_CHECKING:
    from ._sink import Sink

_RESULT_SENDERS = {
    ("multiprocessing.pool", "worker"),
    ("concurrent.futures.process", "_sendback_result"),
}
# A watchdog may call `os._exit` because the disk is stuck.
_EXIT_MILLIS = 30_000

_sinks: "weakref.WeakSet[Sink]" = weakref.WeakSet()


def guard(sink: "Sink") -> None:
    _sinks.add(sink)
    if _process.is_worker() or _process.may_vanish:
        _guard_child()


def _guard_child() -> None:
    if _sinks:
        _shut_down_before_exit()
        if "multiprocessing.util" in sys.modules or _process.is_worker():
            _drain_before_results()


@functools.cache
def _shut_down_before_exit() -> None:
    end = os._exit

    @functools.wraps(end)
    def wrapper(status: int) -> None:
        try:
            if _sinks and _relay.is_loaded():
                with _reporting():
                    _relay.drain(_EXIT_MILLIS)
                for sink in list(_sinks):
                    with _reporting():
                        sink._sink.shutdown(_EXIT_MILLIS)
        finally:
            # Not even a `KeyboardInterrupt` may send a forked child on into its parent's code.
            end(status)

    wrapper.__module__ = "os"  # Where `pickle` looks for it.
    os._exit = wrapper  # type: ignore[assignment]


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001
        print(f"spansink: {error}", file=sys.stderr, flush=True)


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


os.register_at_fork(after_in_child=_guard_child)
