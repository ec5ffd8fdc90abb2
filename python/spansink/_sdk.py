"""The SDK's two extension points. They report failures by result and log, never by exception."""

from __future__ import annotations

import decimal  # noqa: F401 - for huge integers; importing it at a span's end may be too late.
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult
from opentelemetry.trace import TraceFlags

from . import _native, _process
from ._config import validate
from ._errors import LostError
from ._sample import sample_span
from ._sink import Sink

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._options import FileSettings, StrPath

_logger = logging.getLogger("spansink")

_native.try_direct_access(sample_span())


class SinkSpanProcessor(SpanProcessor):
    """Hands a provider's spans to a `Sink`. When the queue is full, ending a span waits.

    Shutting it down flushes the sink, which stays open for as long as something else holds it.
    """

    def __init__(self, sink: Sink) -> None:
        self._sink = sink._sink.another_handle()

    def on_end(self, span: ReadableSpan) -> None:
        try:
            if not span.context.trace_flags & TraceFlags.SAMPLED:
                return
        except (AttributeError, TypeError):
            pass  # Made by hand. It is written, or else counted as lost.
        if _process.may_vanish:
            # The core has warned of a loss, and the next flush reports it.
            with suppress(LostError):
                self._sink.export([span])
        else:
            self._sink.push(span)

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        """False if spans were lost since the last flush, or are still on their way."""
        return _succeeds(lambda: self._sink.flush(timeout_millis))

    def shutdown(self) -> None:
        _succeeds(self._sink.release)


class FileSpanExporter(SpanExporter):
    """An SDK exporter that writes one file. `export` returns once its spans are durable.

    The SDK's `BatchSpanProcessor` drops spans in a burst; `Sink.span_processor` does not.
    """

    def __init__(self, output_directory: StrPath, **options: Unpack[FileSettings]) -> None:
        config = validate("file_settings", {"output_directory": output_directory, **options})
        self._sink = _native.Sink([config], _process.is_worker())

    @classmethod
    def _open(cls, config: _native.Config, as_child: bool) -> FileSpanExporter:
        exporter = cls.__new__(cls)
        exporter._sink = _native.Sink([config], as_child)
        return exporter

    @property
    def path(self) -> Path:
        """The absolute path of the file that this process writes."""
        return Path(self._sink.paths()[0])

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        is_durable = _succeeds(lambda: self._sink.export(list(spans)))
        return SpanExportResult.SUCCESS if is_durable else SpanExportResult.FAILURE

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        """False if spans were lost since the last flush."""
        return _succeeds(lambda: self._sink.flush(timeout_millis))

    def shutdown(self, timeout_millis: float | None = None) -> None:
        _succeeds(lambda: self._sink.shutdown(timeout_millis))


def _succeeds(work: Callable[[], None]) -> bool:
    try:
        work()
    except Exception as error:  # noqa: BLE001
        _logger.error("%s", error)
        return False
    return True
