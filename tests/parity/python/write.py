"""Writes the trace of ../README.md through the Python SDK."""

import math
import sys

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.trace import (
    Link,
    SpanContext,
    SpanKind,
    StatusCode,
    TraceFlags,
    set_span_in_context,
)
from spansink import OpenTelemetryConfig, Sink

EPOCH = 1_800_000_000_000_000_000


class FixedIds(IdGenerator):
    span_ids = iter([0x1111111111111111, 0x2222222222222222])

    def generate_trace_id(self):
        return 0x0102030405060708090A0B0C0D0E0F10

    def generate_span_id(self):
        return next(self.span_ids)


directory, file_format = sys.argv[1:]
provider = TracerProvider(resource=Resource({"service.name": "parity"}), id_generator=FixedIds())
with Sink(OpenTelemetryConfig.file_sink(directory, format=file_format)) as sink:
    provider.add_span_processor(sink.span_processor())
    tracer = provider.get_tracer("parity", "1.0")

    root = tracer.start_span(
        "invoke_agent planner",
        start_time=EPOCH + 1,
        attributes={
            "text": 'say "hi"\n東京 🙂',
            "count": 42,
            "ratio": 0.25,
            "done": True,
            "tags": ["a", "b"],
            "sizes": [1, 2],
        },
    )
    cause = SpanContext(int("aa" * 16, 16), int("bb" * 8, 16), True, TraceFlags(TraceFlags.SAMPLED))
    child = tracer.start_span(
        "execute_tool search",
        context=set_span_in_context(root),
        kind=SpanKind.CLIENT,
        start_time=EPOCH + 250_000_000,
        attributes={"infinite": math.inf, "empty": ""},
        links=[Link(cause, {"why": "cause"})],
    )
    child.add_event("retry", {"attempt": 2}, EPOCH + 500_000_000)
    child.set_status(StatusCode.ERROR, "timed out")
    child.end(EPOCH + 750_000_000)
    root.set_status(StatusCode.OK)
    root.end(EPOCH + 2_000_000_002)
