"""NeMo Relay calls subscribers later, from a queue of its own, which a flush has to cover too."""

import atexit
import os
import sys
import threading
import time
from contextlib import ExitStack
from typing import Any

from . import _native

# How long a wait without a timeout bears a queue that stands still, perhaps because of the caller.
_STALL_SECONDS = 30.0
# How long Relay's own barrier has before a marker is sent after it.
_BARRIER_SECONDS = 1.0
_MARKER_OBSERVERS = ("subscriber", "event_metadata_injector", "mark_sanitize_guardrail")

#: When a sink last took an event; infinite while one is taking it, which may wait for a full queue.
last_progress = 0.0


def is_loaded() -> bool:
    return "nemo_relay.subscribers" in sys.modules


def is_inside_a_subscriber() -> bool:
    """Whether this is the thread that works through Relay's queue."""
    # A thread that Python did not start is a "dummy" to it, and only the system knows its name.
    if not threading.current_thread().name.startswith("Dummy-"):
        return False
    import ctypes

    name = ctypes.create_string_buffer(64)
    thread = ctypes.c_void_p(threading.get_ident())
    ctypes.CDLL(None).pthread_getname_np(thread, name, ctypes.c_size_t(len(name)))
    return name.value.startswith(b"nemo-relay-subs")


def drain(timeout_millis: float | None = None) -> float | None:
    """Waits until Relay has handed over the events emitted so far. Returns the time left."""
    if not is_loaded() or is_inside_a_subscriber():
        return timeout_millis
    relay = sys.modules["nemo_relay"]
    began = time.monotonic()
    drained = threading.Event()

    def seconds_left() -> float:
        now = time.monotonic()
        if timeout_millis is None:
            return max(began, last_progress) + _STALL_SECONDS - now
        return began + timeout_millis / 1000 - now

    def barrier() -> None:
        relay.subscribers.flush()
        drained.set()

    # On another thread, since Relay refuses to block one that runs an event loop.
    _native.call_in_thread(barrier)
    is_marked = False
    while not drained.wait(min(_BARRIER_SECONDS, seconds_left())):
        if seconds_left() <= 0:
            raise TimeoutError("events are still in NeMo Relay's queue")
        if not is_marked:
            # The barrier also waits for tool and LLM calls under way, which may be waiting for us.
            _native.call_in_thread(lambda: _send_marker(relay, drained))
            is_marked = True
    return None if timeout_millis is None else seconds_left() * 1000


def _send_marker(relay: Any, arrived: threading.Event) -> None:
    """Queues a mark that nobody else sees. The queue keeps order, so its arrival is proof.

    It needs a new thread, whose scope stack is empty, and for which alone the gates are shut.
    """
    thread = threading.get_ident()
    gates = relay.runtime_registrations

    def gate(*_: object) -> str | None:
        return "spansink's own marker" if threading.get_ident() == thread else None

    with ExitStack() as opening:
        kinds = map(gates.RuntimeRegistrationKind, _MARKER_OBSERVERS)
        for index, observer in enumerate(gates.list_runtime_registrations(kinds)):
            name = f"spansink-{thread}-{index}"
            gates.register_conditional_middleware_guardrail(
                name, {observer.kind}, observer.effective_name, gate
            )
            opening.callback(gates.deregister_conditional_middleware_guardrail, name)
        root = relay.scope.get_handle()
        relay.scope_local.register_subscriber(root, "spansink", lambda _: arrived.set())
        relay.scope.event("spansink.flush")


def _forget_progress() -> None:
    """A child lacks the thread that may have been inside `emit`."""
    global last_progress
    last_progress = 0.0


atexit.register(drain)
os.register_at_fork(after_in_child=_forget_progress)
