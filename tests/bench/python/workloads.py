"""Seeded spans, made by the SDK, as it hands them to a processor."""

import random
from collections.abc import Callable

from opentelemetry.sdk.trace import ReadableSpan, Span, SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context

PROSE = [f"{word} " for word in ("the", "model", "said", "that", "a", "function", "returns")]
PROSE += ["results, ", "with ", "each ", "request ", "and ", "then ", "checks ", "its ", "answer. "]
PROSE += ["Please ", "explain ", "why ", "this ", '"quoted" ', "done.\n", "naïve ", "café ", "→ "]
CJK = ["模型", "は回答を", "確認します。", "요청을 ", "处理中，", "東京", "\n"]
ESCAPES = ['{"a":', '"b\\n"', "\n", "\t", "\\\\", "\x1b[0m", "C:\\x", "}"]

_random = random.Random()


def text(words: list[str], size: int) -> str:
    mean = len("".join(words).encode()) / len(words)
    return "".join(_random.choices(words, k=round(size / mean)))


def add_texts(span: Span, words: list[str], size: int = 4096) -> None:
    for key in ("gen_ai.input.messages", "gen_ai.output.messages"):
        span.set_attribute(key, text(words, size))


def add_attributes(span: Span, count: int) -> None:
    for index in range(count):
        value = index if index % 2 else text(PROSE, 20)
        span.set_attribute(f"llm.input_messages.{index}.content", value)


def add_events(span: Span, count: int) -> None:
    for index in range(count):
        span.add_event("llm.chunk", {"index": index, "delta": text(PROSE, 12)})


def add_anything(span: Span) -> None:
    match _random.randrange(10):
        case 0 | 1:
            add_texts(span, _random.choice([PROSE, CJK, ESCAPES]), _random.randrange(8000))
        case 2:
            add_attributes(span, _random.randrange(60))
        case 3:
            add_events(span, _random.randrange(12))
        case 4:
            span.set_status(StatusCode.ERROR, text(PROSE, 200))
        case 5:
            span.add_link(span.get_span_context())
        case 6:
            span.set_attribute("embedding", [_random.random() for _ in range(64)])


#: By name: how many spans and scopes there are, and what a span has besides 8 scalar attributes.
WORKLOADS: dict[str, tuple[int, int, Callable[[Span], None]]] = {
    "small": (10_240, 1, lambda span: None),
    "llm": (4096, 1, lambda span: add_texts(span, PROSE)),
    "mixed": (4096, 5, add_anything),
    "1 MB strings": (16, 1, lambda span: span.set_attribute("document", text(PROSE, 1_000_000))),
    "500 attributes": (256, 1, lambda span: add_attributes(span, 492)),
    "100 events": (256, 1, lambda span: add_events(span, 100)),
    "200 scopes": (4096, 200, lambda span: None),
    "CJK text": (2048, 1, lambda span: add_texts(span, CJK)),
    "escape-heavy text": (2048, 1, lambda span: add_texts(span, ESCAPES)),
    "one span": (1, 1, lambda span: None),
}


class Keeper(SpanProcessor):
    def __init__(self) -> None:
        self.spans: list[ReadableSpan] = []

    def on_end(self, span: ReadableSpan) -> None:
        self.spans.append(span)


def spans_of(workload: str) -> list[ReadableSpan]:
    count, scopes, add = WORKLOADS[workload]
    _random.seed(7)
    provider = TracerProvider(span_limits=SpanLimits(max_span_attributes=500))
    provider.add_span_processor(keeper := Keeper())
    tracers = [provider.get_tracer(f"library-{index}", "1.0") for index in range(scopes)]
    root = None
    for index in range(count):
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": "demo-model",
            "gen_ai.response.id": f"response-{_random.getrandbits(32):012x}",
            "gen_ai.usage.input_tokens": _random.randrange(1, 9000),
            "gen_ai.usage.output_tokens": _random.randrange(1, 900),
            "gen_ai.request.temperature": _random.random(),
            "gen_ai.request.stream": _random.random() < 0.5,
            "step": index,
        }
        parent = root if index % 20 else None
        span = _random.choice(tracers).start_span("chat", parent, SpanKind.CLIENT, attributes)
        if parent is None:
            root = set_span_in_context(span)
        assert isinstance(span, Span)
        add(span)
        span.end()
    return keeper.spans


def renew_texts(spans: list[ReadableSpan]) -> None:
    """A `str` remembers its UTF-8 form, which would spare every round but the first that work."""
    for owner in [*spans, *(event for span in spans for event in span.events)]:
        values = vars(vars(owner)["_attributes"])["_dict"]
        for key, value in values.items():
            if isinstance(value, str) and not value.isascii():
                values[key] = value.encode().decode()
