"""Delivers spans before the endings that run no exit handlers.

Python has no hook for `os._exit` or `os.exec*`, so they are wrapped once a sink is open.
"""

import functools
import os
import sys
from typing import Any

from . import _native, _process, _relay

# The other `os.exec*` functions call these two.
_ENDINGS = ("_exit", "execv", "execve")
# Within the native half's grace, which also covers the flush.
_DRAIN_MILLIS = 3000

_is_guarded = False


def guard() -> None:
    global _is_guarded
    watch_sigterm()
    if not _is_guarded:
        _is_guarded = True
        for name in _ENDINGS:
            _settle_before(name)
        os.register_at_fork(after_in_child=_watch_in_child)


def watch_sigterm() -> None:
    _native.watch_sigterm(_drain if _relay.is_loaded() else None)


def _watch_in_child() -> None:
    # Only Relay's events can be on their way in a child. A `preexec_fn` may need to be its
    # process's only thread.
    if _relay.is_loaded() and _process.caller(1)[0] != "subprocess":
        watch_sigterm()


def _settle_before(name: str) -> None:
    ending = getattr(os, name)

    @functools.wraps(ending)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        try:
            # For a child this is the ordinary way out, so it gets the patience of a script's end.
            _drain(None if _process.may_vanish else _DRAIN_MILLIS)
        finally:
            # A child's spans are delivered already, and asking would give it a file.
            if name == "_exit" or not _process.may_vanish:
                _native.settle_open_sinks(is_certain=name == "_exit")
            # Not even a `KeyboardInterrupt` may send a forked child on into its parent's code.
            ending(*arguments, **options)

    wrapper.__module__ = "os"  # Where `pickle` looks for it.
    if ending in os.supports_fd:
        os.supports_fd.add(wrapper)
    setattr(os, name, wrapper)


def _drain(timeout_millis: float | None = _DRAIN_MILLIS) -> None:
    try:
        _relay.drain(timeout_millis, barrier_seconds=0.05)
    except TimeoutError as error:
        print(f"spansink: the process ends while {error}", file=sys.stderr, flush=True)
