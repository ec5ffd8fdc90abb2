"""NeMo Relay calls subscribers later, from a queue of its own, which a flush has to cover too."""

import atexit
import json
import math
import sys
import threading
import time
from collections.abc import Mapping
from typing import Any

from . import _native
from ._errors import InputError

_PATIENCE_SECONDS = 1.0

# The latest event that any sink was given, and the thread on which Relay calls subscribers.
_latest: object = None
_relay_thread: int | None = None


def as_json(event: Any) -> str | bytes:
    """The JSON text of an event object, a mapping or text."""
    global _latest, _relay_thread
    _latest = event
    if isinstance(event, str | bytes):
        return event
    if hasattr(event, "to_json"):
        _relay_thread = threading.get_ident()
        return str(event.to_json())
    try:
        return json.dumps(event, default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"the event cannot be written as JSON: {error}") from None


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)


def _is_inside_a_subscriber() -> bool:
    # A thread that Python did not start is a "dummy" to it.
    is_relays = threading.get_ident() == _relay_thread
    return is_relays and threading.current_thread().name.startswith("Dummy-")


def drain(timeout_millis: float | None = None) -> float | None:
    """Waits until Relay has handed over the events emitted so far. Returns the time left."""
    subscribers = sys.modules.get("nemo_relay.subscribers")
    if subscribers is None or _is_inside_a_subscriber():
        return timeout_millis
    deadline = time.monotonic() + (math.inf if timeout_millis is None else timeout_millis / 1000)
    began = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() + 1))
    drained = threading.Event()

    def barrier() -> None:
        try:
            subscribers.flush()
        finally:
            drained.set()

    # On another thread, since Relay refuses to block one that runs an event loop.
    _native.call_in_thread(barrier)
    seen = _latest
    while not drained.wait(min(_PATIENCE_SECONDS, deadline - time.monotonic())):
        if time.monotonic() >= deadline:
            raise TimeoutError("events are still in NeMo Relay's queue")
        # The barrier also waits for tool and LLM calls under way, which may be waiting for us.
        # The queue is through as well if it has gone silent, or has reached later events.
        if _latest is seen or getattr(_latest, "timestamp", "") >= began:
            break
        seen = _latest
    return None if timeout_millis is None else (deadline - time.monotonic()) * 1000


atexit.register(drain)
