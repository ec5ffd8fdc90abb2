"""Writes OpenTelemetry traces to local files as standard OTLP, durably and privately."""

from typing import TYPE_CHECKING

from ._config import OpenTelemetryConfig
from ._errors import ClosedError, ConfigError, Error, InputError, IoError, LockedError, LostError
from ._native import VERSION, Span
from ._read import Run, SpanIterator, Trace, iter_spans, read
from ._records import DestinationStats, Event, Link, LlmCall, Problem, Scope, ToolCall, Usage
from ._sink import Sink

if TYPE_CHECKING:
    from ._sdk import FileSpanExporter, SinkSpanProcessor
else:

    def __getattr__(name):
        # The SDK is slow to import, and readers, Relay users and the command do without it.
        if name in ("FileSpanExporter", "SinkSpanProcessor"):
            from . import _sdk

            return getattr(_sdk, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__version__ = VERSION
__all__ = [
    "ClosedError",
    "ConfigError",
    "DestinationStats",
    "Error",
    "Event",
    "FileSpanExporter",
    "InputError",
    "IoError",
    "Link",
    "LlmCall",
    "LockedError",
    "LostError",
    "OpenTelemetryConfig",
    "Problem",
    "Run",
    "Scope",
    "Sink",
    "SinkSpanProcessor",
    "Span",
    "SpanIterator",
    "ToolCall",
    "Trace",
    "Usage",
    "iter_spans",
    "read",
]
