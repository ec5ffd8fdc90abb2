"""A program for `opentelemetry-instrument` that ends as many spans as its argument says."""

import sys

from opentelemetry import trace

tracer = trace.get_tracer("agent")
for index in range(int(sys.argv[1])):
    tracer.start_span("step", attributes={"index": index}).end()
