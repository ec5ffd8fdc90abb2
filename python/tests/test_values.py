"""What the SDK's spans become."""

import collections
import enum
import json
import math
import random

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import (
    Link,
    NonRecordingSpan,
    SpanContext,
    SpanKind,
    StatusCode,
    TraceFlags,
    TraceState,
    set_span_in_context,
)
from spansink import FileSpanExporter, LostError, _native, _sample, read
from support import FORMATS, file_sink, flattened, requests_in, tracer_of

CONTEXT = SpanContext(1, 2, False, TraceFlags(1))


class Subclass(ReadableSpan):
    pass


def random_spans(seed):
    chance = random.Random(seed)

    def text():
        return "".join(chance.choices('ab "\\\n\0é\u2028東🙂', k=chance.randrange(6)))

    def value(depth):
        makers = [
            text,
            lambda: None,
            lambda: chance.random() < 0.5,
            lambda: chance.choice([0, -(2**63), 2**63 - 1, chance.getrandbits(40)]),
            lambda: chance.choice([0.0, 1.0, 1e300, 5e-324, -math.inf, chance.random()]),
            lambda: chance.randbytes(chance.randrange(5)),
            lambda: [value(depth + 1) for _ in range(chance.randrange(4))],
            lambda: attributes(depth + 1),
        ]
        return chance.choice(makers if depth < 3 else makers[:-2])()

    def attributes(depth=0):
        return {f"{index}{text()}": value(depth) for index in range(chance.randrange(7))}

    def context():
        state = TraceState([("a", "1"), ("b", "2")][: chance.randrange(3)])
        ids = chance.getrandbits(128), chance.getrandbits(64)
        return SpanContext(*ids, chance.random() < 0.5, TraceFlags(1), state)

    kept, tracers = InMemorySpanExporter(), []
    limits = SpanLimits(max_attributes=4, max_events=2, max_links=2)
    for url in ["", "https://example.com/resource"]:
        provider = TracerProvider(resource=Resource(attributes(), url), span_limits=limits)
        provider.add_span_processor(SimpleSpanProcessor(kept))
        tracers += [provider.get_tracer("a"), provider.get_tracer("b", "1", url, {"c": 1})]
    for _ in range(200):
        parent = chance.choice([None, set_span_in_context(NonRecordingSpan(context()))])
        links = [Link(context(), attributes()) for _ in range(chance.randrange(4))]
        kind = chance.choice(list(SpanKind))
        span = chance.choice(tracers).start_span(text(), parent, kind, attributes(), links)
        for _ in range(chance.randrange(4)):
            span.add_event(text(), attributes())
        code = chance.choice(list(StatusCode))
        span.set_status(code, text() if code is StatusCode.ERROR else None)
        span.end()
    return kept.get_finished_spans()


def exported(*spans, file_format="json_lines"):
    exporter = FileSpanExporter("traces", format=file_format)
    assert exporter.export(spans) is SpanExportResult.SUCCESS
    exporter.shutdown()
    return exporter.path


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize("span_class", [ReadableSpan, Subclass], ids=["fields", "properties"])
def test_spans_equal_what_the_official_encoder_gives(file_format, span_class):
    spans = random_spans(seed=1)
    for span in spans:
        span.__class__ = span_class
    ours = flattened(requests_in(exported(*spans, file_format=file_format)))
    theirs = flattened([encode_spans(spans)])
    assert len(ours) == 200
    assert sorted(ours, key=lambda it: it[0].span_id) == sorted(
        theirs, key=lambda it: it[0].span_id
    )


def test_private_fields_are_trusted_only_where_they_agree_with_the_properties():
    class Renamed(ReadableSpan):
        name = "other"

    sample = _sample.sample_span()
    assert _native.try_direct_access(sample)
    sample.__class__ = Renamed
    assert not _native.try_direct_access(sample)
    assert read(exported(sample)).spans[0].name == "other"


def test_attributes_that_another_processor_replaced_are_the_ones_written():
    span = _sample.sample_span()
    span._attributes = {"text": "redacted"}
    assert read(exported(span)).spans[0].attributes == {"text": "redacted"}


class Level(enum.IntEnum):
    HIGH = 3


class Unprintable:
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize("file_format", FORMATS)
def test_no_odd_value_costs_its_span(file_format):
    cases = {
        "none": (None, None),
        "bytes": (b"\0\xff", b"\0\xff"),
        "map": ({"a": {"b": [1, None, "c"]}}, {"a": {"b": [1, None, "c"]}}),
        "nan": (math.nan, math.nan),
        "infinities": ([math.inf, -math.inf], [math.inf, -math.inf]),
        "above": (2**63, "9223372036854775808"),
        "below": (-(2**63) - 1, "-9223372036854775809"),
        "huge": (10**5000, "1" + "0" * 5000),
        "surrogate": ("a\ud800b\udfff", "a\ufffdb\ufffd"),
        "controls": ("\0\u2028\x1b", "\0\u2028\x1b"),
        "member": (Level.HIGH, 3),
    }
    with file_sink(format=file_format) as sink:
        given = {key: value for key, (value, _) in cases.items()}
        span = tracer_of(sink.span_processor()).start_span("\udc80", attributes=given)
        span.add_event("\udc80", {"\udc80": 1})
        span.set_status(StatusCode.ERROR, "\udc80")
        span.end()
    assert len(flattened(requests_in(sink.paths[0]))) == 1
    [span] = read("traces").spans
    assert repr(span.attributes) == repr({key: kept for key, (_, kept) in cases.items()})
    assert span.name == span.error == span.events[0].name == "\ufffd"
    assert span.events[0].attributes == {"\ufffd": 1}


def test_text_of_any_length_and_width_is_written_and_read_unchanged():
    chance = random.Random(2)
    alphabets = ["ab", "abcdefgé", "abcdefg→", "\ufeff東\uffff\0", "aé東🙂\U0010ffff", "a\ud800"]
    lengths = [0, 1, 255, 256, 257, 16_384, 16_385, 50_000, *chance.sample(range(5000), 20)]
    texts = ["".join(chance.choices(alphabet, k=k)) for alphabet in alphabets for k in lengths]
    # Long text is converted in pieces, which may differ in width.
    letters = "aé東🙂\ud800"
    texts += [first * 20_000 + second * 40_000 for first in letters for second in letters]
    path = exported(ReadableSpan("", CONTEXT, attributes={"a": texts}), file_format="proto")
    expected = [text.replace("\ud800", "\ufffd") for text in texts]
    [(span, *_)] = flattened(requests_in(path))
    assert [item.string_value for item in span.attributes[0].value.array_value.values] == expected
    assert read(path).spans[0].attributes == {"a": expected}


def test_values_nested_past_24_levels_become_json_text():
    def nested(levels, value):
        return value if levels == 0 else {"a": nested(levels - 1, value)}

    with file_sink() as sink:
        tracer_of(sink.span_processor()).start_span("deep", None, attributes=nested(41, 1)).end()
    assert len(flattened(requests_in(sink.paths[0]))) == 1
    text = json.dumps(nested(16, 1), separators=(",", ":"))
    assert read("traces").spans[0].attributes == nested(25, text)


def test_a_span_made_by_hand_survives_what_the_sdk_would_have_cleaned():
    cycle, deep = [], []
    cycle += [cycle, cycle]
    for _ in range(100_000):
        deep = [deep]
    attributes = {
        "cycle": cycle,
        "deep": deep,
        "unprintable": Unprintable(),
        "containers": collections.UserDict({1: collections.deque([2j])}),
    }
    span = ReadableSpan(42, CONTEXT, attributes=attributes, start_time=1.5e18, end_time=-1)
    [span] = read(exported(span)).spans
    assert (span.name, span.start_time_unix_nano, span.end_time_unix_nano) == ("42", 15 * 10**17, 0)
    assert "<too deep>" in str(span.attributes.pop("deep"))
    assert span.attributes == {
        "cycle": ["<cycle>", "<cycle>"],
        "unprintable": "<unprintable Unprintable>",
        "containers": {"1": ["2j"]},
    }


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (
            lambda: ReadableSpan("bad", SpanContext(1, 2**64, False, TraceFlags(1))),
            '"bad".*span id',
        ),
        (lambda: ReadableSpan("bad", CONTEXT, attributes={"a": ["x" * 2**28]}), "256 MiB"),
        (object, "attribute"),
    ],
)
def test_one_bad_span_is_reported_and_never_costs_its_batch(make, cause, caplog):
    good = ReadableSpan("good", CONTEXT)
    exporter = FileSpanExporter("traces")
    assert exporter.export([good, make(), good]) is SpanExportResult.FAILURE
    assert "1 span lost" in caplog.text
    assert exporter.export([good]) is SpanExportResult.SUCCESS
    assert exporter.force_flush() is False
    assert len(read("traces").spans) == 3

    with pytest.raises(LostError, match=cause), file_sink() as sink:
        sink.span_processor().on_end(make())


def test_an_interrupt_during_conversion_is_raised_once_the_span_is_queued():
    class Interrupted(ReadableSpan):
        def __getattribute__(self, name):
            if name == "status" and interrupts:
                raise interrupts.pop()
            return super().__getattribute__(name)

    interrupts = [KeyboardInterrupt]
    with file_sink() as sink, pytest.raises(KeyboardInterrupt):
        sink.span_processor().on_end(Interrupted("kept", CONTEXT))
    assert [span.name for span in read("traces").spans] == ["kept"]


def test_short_lived_resources_are_never_taken_for_each_other():
    with file_sink() as sink:
        processor = sink.span_processor()
        for index in range(5000):
            processor.on_end(ReadableSpan(str(index), CONTEXT, resource=Resource({"n": index})))
    assert sorted((int(span.name), span.resource["n"]) for span in read("traces").spans) == [
        (index, index) for index in range(5000)
    ]
