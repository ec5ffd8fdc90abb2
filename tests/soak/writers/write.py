"""A writer as ../harness.py describes."""

import itertools
import sys

from opentelemetry.sdk.trace import TracerProvider
from spansink import OpenTelemetryConfig, Sink

directory, file_format, run = sys.argv[1:]
sink = Sink(OpenTelemetryConfig.file_sink(directory, filename="out", format=file_format))
provider = TracerProvider()
provider.add_span_processor(sink.span_processor())
tracer = provider.get_tracer("soak")
for batch in itertools.count():
    for index in range(20):
        tracer.start_span(f"{run} {batch} {index}", attributes={"text": "x" * 8000}).end()
    sink.flush()
    print(f"{run} {batch}\n", end="", flush=True)
