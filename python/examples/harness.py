"""Runs an agent, makes its trace durable, reads it back and scores it."""

import json
import sys

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.trace import Tracer
from spansink import OpenTelemetryConfig, Sink, Trace, read

EXPECTED_TOOLS = ["search", "calculate"]
TOKEN_BUDGET = 1000


def run_agent(tracer: Tracer) -> None:
    """Stands in for a real agent: it plays a fixed plan, traced by the GenAI conventions."""
    plan = {"search": {"query": "radius of Mars"}, "calculate": {"expression": "2 * pi * 3390"}}
    with tracer.start_as_current_span("invoke_agent researcher"):
        for tool, arguments in plan.items():
            with tracer.start_as_current_span("chat demo-model") as span:
                span.set_attribute("gen_ai.operation.name", "chat")
                span.set_attribute("gen_ai.usage.input_tokens", 200)
                span.set_attribute("gen_ai.usage.output_tokens", 30)
            with tracer.start_as_current_span(f"execute_tool {tool}") as span:
                span.set_attribute("gen_ai.operation.name", "execute_tool")
                span.set_attribute("gen_ai.tool.name", tool)
                span.set_attribute("gen_ai.tool.call.arguments", json.dumps(arguments))


def score(trace: Trace) -> dict[str, bool]:
    return {
        "right_tools": [call.name for call in trace.tool_calls] == EXPECTED_TOOLS,
        "within_budget": trace.usage.total_tokens <= TOKEN_BUDGET,
        "no_errors": not trace.errors,
    }


def main() -> None:
    provider = TracerProvider()
    with Sink(OpenTelemetryConfig.file_sink("traces")) as sink:
        provider.add_span_processor(sink.span_processor())
        run_agent(provider.get_tracer("harness"))
        sink.flush()  # Raises if a span was lost.
        run = read(*sink.paths)

    if not run.complete:
        sys.exit("\n".join(map(str, run.problems)))
    for trace in run.traces:
        print(trace.trace_id, score(trace))


if __name__ == "__main__":
    main()
