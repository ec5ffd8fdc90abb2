"""Recording without code changes: the entry points that the SDK and its launcher load."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Sequence
from typing import Any

from opentelemetry import trace
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from . import _native, _process
from ._config import validate
from ._environment import CONFIG, DIRECTORY, OPENED, names_a_destination
from ._errors import ConfigError, Error
from ._sink import Sink


def attach() -> None:
    """Adds a lossless processor to the global provider, if the environment names a destination."""
    if not names_a_destination():
        return
    if any("from multiprocessing.resource_tracker import" in word for word in sys.orig_argv):
        return
    try:
        _attached_sink()
    except Error as error:
        # The launcher would log an exception and then run the program unrecorded.
        print(f"spansink: {error}", file=sys.stderr, flush=True)
        os._exit(2)


@functools.cache
def _attached_sink() -> Sink:
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        trace.set_tracer_provider(TracerProvider())
    provider = trace.get_tracer_provider()
    if not isinstance(provider, TracerProvider):
        raise ConfigError(f"the global tracer provider, a {type(provider)}, is not the SDK's")
    configs, as_child = [], _process.is_worker()
    if path := _pinned_path(CONFIG):
        configs += _native.read_plugins_toml(path)
        as_child |= os.environ.get(OPENED) == path
        os.environ[OPENED] = path
    if path := _pinned_path(DIRECTORY):
        configs.append(validate("file_sink", {"output_directory": path}))
    sink = Sink._open(configs, as_child)
    provider.add_span_processor(sink.span_processor())
    return sink


def _pinned_path(variable: str) -> str | None:
    """The variable's path, made absolute for subprocesses that start somewhere else."""
    if not os.environ.get(variable):
        return None
    os.environ[variable] = os.path.join(os.getcwd(), os.environ[variable])
    return os.environ[variable]


class NamedExporter(SpanExporter):
    """The exporter called `spansink`.

    Declarative configuration passes options, and gets a `FileSpanExporter`. `OTEL_TRACES_EXPORTER`
    passes none and wraps the result in a processor that drops spans, so in that case the spans
    go through a processor of ours and this exporter has nothing to do.
    """

    def __new__(cls, **options: Any) -> Any:
        if options:
            from ._sdk import FileSpanExporter

            return FileSpanExporter(options.pop("output_directory", None), **options)
        has_provider = isinstance(trace.get_tracer_provider(), TracerProvider)
        if not (has_provider and names_a_destination()):
            raise ConfigError(
                f"the spansink exporter needs {DIRECTORY} or {CONFIG}, "
                "or in a configuration file the option output_directory"
            )
        attach()
        return super().__new__(cls)

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        return SpanExportResult.SUCCESS

    def shutdown(self) -> None:
        pass
