"""Recording without code changes: the entry points that the SDK and its launcher load."""

from __future__ import annotations

import functools
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any

from opentelemetry import trace
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from . import _native, _process
from ._config import validate
from ._environment import CONFIG, DIRECTORY, OPENED, names_a_destination
from ._errors import ConfigError, Error
from ._sdk import FileSpanExporter
from ._sink import Sink

_LAUNCHER = "opentelemetry.instrumentation.auto_instrumentation"
_DECLARATIVE = "opentelemetry.configuration"
_BATCH_OPTIONS = {
    "max_queue_size": "max_queue_size",
    "max_export_batch_size": "max_export_batch_size",
    "scheduled_delay_millis": "schedule_delay",
}
_OPENED_BY_ANCESTORS = os.environ.get(OPENED, "").split("\n")


def attach() -> None:
    """Adds a lossless processor to the global provider, if the environment names a destination."""
    if names_a_destination() and not _process.is_resource_tracker():
        with _fatal_under_the_launcher():
            if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
                trace.set_tracer_provider(TracerProvider())
            _attach_to(trace.get_tracer_provider())


class NamedExporter(SpanExporter):
    """The exporter called `spansink`.

    The SDK's batch processor drops spans in a burst. Where that is to wrap this exporter, the
    provider is given a processor of ours, and the exporter has nothing to do.
    """

    def __new__(cls, **options: Any) -> Any:
        if _process.is_resource_tracker():
            return super().__new__(cls)
        with _fatal_under_the_launcher():
            # Declarative configuration has no hook for processors, and publishes its provider last.
            provider = _local_of(_DECLARATIVE, "provider")
            if not options:
                _attach_to(provider or trace.get_tracer_provider())
                return super().__new__(cls)
            config = validate("file_settings", options)
            file = os.path.join(options["output_directory"], options.get("filename") or "")
            as_child = _is_child_for(os.path.abspath(file))
            batch = getattr(_local_of(_DECLARATIVE, "proc_config"), "batch", None)
            if batch is None or not isinstance(provider, TracerProvider):
                return FileSpanExporter._open(config, as_child)
            for ours, theirs in _BATCH_OPTIONS.items():
                options[ours] = getattr(batch, theirs, None)
            sink = Sink._open([validate("file_sink", options)], as_child)
            provider.add_span_processor(sink.span_processor())
            return super().__new__(cls)

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        return SpanExportResult.SUCCESS

    def shutdown(self) -> None:
        pass


@functools.cache
def _attach_to(provider: object) -> Sink:
    """The cache holds the sink, which so stays open for spans from late exit handlers."""
    if not names_a_destination():
        raise ConfigError(
            f"the spansink exporter needs {DIRECTORY} or {CONFIG}, "
            "or in a configuration file the option output_directory"
        )
    if not isinstance(provider, TracerProvider):
        raise ConfigError(f"the global tracer provider, a {type(provider)}, is not the SDK's")
    configs, as_child = [], _process.is_worker()
    if path := _pinned_path(CONFIG):
        configs += _native.read_plugins_toml(path)
        as_child = _is_child_for(path)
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


def _is_child_for(path: str) -> bool:
    """Whether what this path names is an ancestor's to write. If not, descendants learn it is ours."""
    if path in _OPENED_BY_ANCESTORS:
        return True
    os.environ[OPENED] = f"{os.environ.get(OPENED, '')}\n{path}".lstrip("\n")
    return _process.is_worker()


@contextmanager
def _fatal_under_the_launcher() -> Iterator[None]:
    """The launcher would log an exception and then run the program unrecorded."""
    try:
        yield
    except Error as error:
        if not any(_callers_in(_LAUNCHER)):
            raise
        print(f"spansink: {error}", file=sys.stderr, flush=True)
        os._exit(2)


def _local_of(package: str, name: str) -> Any:
    """The variable of this name in the nearest caller from a package, or `None`."""
    found = (frame.f_locals[name] for frame in _callers_in(package) if name in frame.f_locals)
    return next(found, None)


def _callers_in(package: str) -> Iterator[FrameType]:
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return (frame for frame in frames if frame.f_globals.get("__name__", "").startswith(package))
