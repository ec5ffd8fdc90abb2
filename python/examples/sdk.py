"""Records the spans of the OpenTelemetry SDK."""

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from spansink import OpenTelemetryConfig, Sink, read

sink = Sink(OpenTelemetryConfig.file_sink("traces"))
provider = TracerProvider()
provider.add_span_processor(sink.span_processor())
trace.set_tracer_provider(provider)

with trace.get_tracer("demo").start_as_current_span("hello", attributes={"answer": 42}):
    pass

sink.flush()
for span in read("traces").spans:
    print(span.name, span.attributes)
