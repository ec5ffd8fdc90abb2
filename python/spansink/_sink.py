"""Opened destinations behind one handle."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native, _process, _relay, _workers
from ._config import OpenTelemetryConfig
from ._errors import InputError, LostError
from ._events import as_json
from ._records import DestinationStats

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._options import StrPath
    from ._sdk import SinkSpanProcessor


class Sink:
    """Sends every span to each of its destinations, and loses none in silence.

    Any thread may use it. Leaving a `with` block shuts it down, and a script that ends flushes it.
    A child process writes files of its own beside its parent's.
    """

    def __init__(self, *configs: OpenTelemetryConfig | Iterable[OpenTelemetryConfig]) -> None:
        """Opens every destination. If one fails, no existing file has changed."""
        validated = []
        for given in configs:
            is_single = isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable)
            several: Any = [given] if is_single else given
            for config in several:
                if not isinstance(config, OpenTelemetryConfig):
                    raise TypeError(
                        f"expected an OpenTelemetryConfig, not {type(config).__name__}, "
                        'such as OpenTelemetryConfig.file_sink("traces")'
                    )
                validated.append(config._validated())
        self._start(validated, _process.is_worker())

    @classmethod
    def from_plugins_toml(cls, path: StrPath) -> Sink:
        """Opens the file sinks and endpoints of a NeMo Relay `plugins.toml`."""
        return cls._open(_native.read_plugins_toml(path), _process.is_worker())

    @classmethod
    def _open(cls, configs: list[_native.Config], as_child: bool) -> Sink:
        sink = cls.__new__(cls)
        sink._start(configs, as_child)
        return sink

    def _start(self, configs: list[_native.Config], as_child: bool) -> None:
        self._sink = _native.Sink(configs, as_child)
        _workers.guard(self)

    def span_processor(self) -> SinkSpanProcessor:
        """A processor for `TracerProvider.add_span_processor`. It waits rather than drop a span."""
        from ._sdk import SinkSpanProcessor

        return SinkSpanProcessor(self)

    def emit(self, event: object) -> None:
        """Projects one NeMo Relay event, given as an event object, a dict or JSON text."""
        _relay.last_progress = math.inf
        try:
            self._sink.emit(as_json(event))
            self._settle_in_child()
        except InputError as error:
            # Relay only prints what a subscriber raises.
            if _relay.is_inside_a_subscriber():
                self._sink.count_lost(f"cannot convert an event from NeMo Relay: {error}")
            raise
        finally:
            _relay.last_progress = time.monotonic()

    def write(self, request: bytes | str) -> None:
        """Queues the spans of an encoded OTLP `ExportTraceServiceRequest`, protobuf or JSON."""
        self._sink.write(request)
        self._settle_in_child()

    def flush(self, timeout_millis: float | None = None) -> None:
        """Waits until every span so far is durable.

        Raises `LostError` if any was lost since the last flush, or `TimeoutError`.
        """
        self._sink.flush(_relay.drain(timeout_millis))

    def shutdown(self, timeout_millis: float | None = None) -> None:
        """Flushes and releases the destinations.

        Raises `LostError` if any span was ever lost, or `TimeoutError`.
        """
        self._sink.shutdown(_relay.drain(timeout_millis))

    def stats(self) -> list[DestinationStats]:
        """Each destination's counts in this process."""
        return [DestinationStats(*counts) for counts in self._sink.stats()]

    @property
    def paths(self) -> list[Path]:
        """The absolute paths of the files that this process writes."""
        return [Path(path) for path in self._sink.paths()]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()

    def _settle_in_child(self) -> None:
        if _process.may_vanish:
            # The next flush reports a loss too.
            with suppress(LostError):
                self._sink.export([])
