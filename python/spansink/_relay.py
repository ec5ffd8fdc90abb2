"""NeMo Relay calls subscribers later, from a queue of its own, which a flush has to cover too."""

import atexit
import json
import sys
import threading
from typing import Any

from . import _native

# Relay's barrier also waits for tool and LLM calls under way, one of which may be our caller. So
# the wait ends as well once Relay has been silent for this long.
_PATIENCE_SECONDS = 1.0

_events_seen = 0


def as_json(event: Any) -> str | bytes:
    """The JSON text of an event object, a mapping or text."""
    global _events_seen
    _events_seen += 1
    if isinstance(event, str | bytes):
        return event
    if hasattr(event, "to_json"):
        return str(event.to_json())
    return json.dumps(event)


def drain() -> None:
    """Waits until Relay, if it is in use, has handed over the events emitted so far."""
    subscribers = sys.modules.get("nemo_relay.subscribers")
    if subscribers is None:
        return
    drained = threading.Event()

    def barrier() -> None:
        try:
            subscribers.flush()
        finally:
            drained.set()

    # On another thread, since Relay refuses to block one that runs an event loop.
    _native.call_in_thread(barrier)
    seen = None
    while seen != _events_seen:
        seen = _events_seen
        if drained.wait(_PATIENCE_SECONDS):
            return


atexit.register(drain)
