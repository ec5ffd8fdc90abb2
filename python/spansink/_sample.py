"""A span with something different in every field, by which the SDK's layout is checked."""

from opentelemetry.attributes import BoundedAttributes
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util import BoundedList
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import (
    Link,
    SpanContext,
    SpanKind,
    Status,
    StatusCode,
    TraceFlags,
    TraceState,
)


def sample_span() -> ReadableSpan:
    def attributes(dropped: int) -> BoundedAttributes:
        bounded = BoundedAttributes(attributes={"text": "a", "numbers": (1, dropped)})
        bounded.dropped = dropped
        return bounded

    def context(number: int, is_remote: bool) -> SpanContext:
        state = TraceState([("vendor", str(number))])
        return SpanContext(number, number + 1, is_remote, TraceFlags(1), state)

    return ReadableSpan(
        "span",
        context=context(30, False),
        parent=context(40, True),
        resource=Resource({"service.name": "sample"}),
        attributes=attributes(3),
        events=BoundedList.from_seq(1, [Event("event", attributes(1), 10)] * 5),
        links=BoundedList.from_seq(1, [Link(context(20, False), attributes(2))] * 6),
        kind=SpanKind.CLIENT,
        status=Status(StatusCode.ERROR, "description"),
        start_time=50,
        end_time=60,
        instrumentation_scope=InstrumentationScope("scope"),
    )
