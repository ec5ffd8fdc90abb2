"""Times the Python package beside the SDK's own file exporter and beside reading by hand.

Usage: bench.py DIRECTORY [WORKLOAD...], where DIRECTORY is on a real disk.
"""

import gc
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import by_hand
import spansink
from opentelemetry.exporter.otlp.json.file.trace_exporter import FileSpanExporter as PeerExporter
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from workloads import WORKLOADS, renew_texts, spans_of

ROUNDS = 5
BATCH = 512
PEER = "otlp-json-file, no sync"

Spans = list[ReadableSpan]


def timed(work: Callable[[], object]) -> float:
    gc.collect()
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def through_exporter(exporter: SpanExporter, spans: Spans) -> None:
    for start in range(0, len(spans), BATCH):
        exporter.export(spans[start : start + BATCH])


def through_processor(processor: SpanProcessor, spans: Spans) -> None:
    for span in spans:
        processor.on_end(span)
    processor.force_flush()


def open_writer(who: str, route: str, path: Path, count: int) -> SpanExporter | SpanProcessor:
    if who == "peer":
        exporter = PeerExporter(str(path))
        # With room for every span, since it would otherwise drop some.
        room = max(count, 2048)
        return exporter if route == "exporter" else BatchSpanProcessor(exporter, room)
    if route == "exporter":
        return spansink.FileSpanExporter(path.parent, filename=path.name, format=who)
    config = spansink.OpenTelemetryConfig.file_sink(path.parent, filename=path.name, format=who)
    return spansink.Sink(config).span_processor()


def write(who: str, route: str, spans: Spans, scratch: Path) -> float:
    path = scratch / who
    path.unlink(missing_ok=True)
    renew_texts(spans)
    writer = open_writer(who, route, path, len(spans))
    through = through_exporter if route == "exporter" else through_processor
    seconds = timed(partial(through, writer, spans))
    writer.shutdown()
    assert sum(1 for _ in spansink.iter_spans(path)) == len(spans)
    if who == "peer":
        # Or its unsynced pages would burden the next contender's sync.
        path.unlink()
    return seconds


def plain_write(source: Path, batches: int) -> float:
    data, path = memoryview(source.read_bytes()), source.with_name("plain")
    size = -(-len(data) // batches)

    def work() -> None:
        for start in range(0, len(data), size):
            file.write(data[start : start + size])
            getattr(os, "fdatasync", os.fsync)(file.fileno())

    with path.open("wb", buffering=0) as file:
        seconds = timed(work)
    path.unlink()
    return seconds


def touch(attribute_tables: list[dict[str, object]]) -> int:
    return sum(1 for table in attribute_tables for _ in table.items())


def read_ours(path: Path) -> int:
    spans = spansink.read(path).spans
    events = [event.attributes for span in spans for event in span.events]
    return touch([span.attributes for span in spans] + events)


def read_by_hand(path: Path) -> int:
    spans = by_hand.read(path)
    events = [event["attributes"] for span in spans for event in span.get("events", ())]
    return touch([span["attributes"] for span in spans] + events)


def rates(count: int, contenders: dict[str, Callable[[], float]]) -> dict[str, float]:
    rounds = [{name: run() for name, run in contenders.items()} for _ in range(ROUNDS)]
    return {name: count / median(one[name] for one in rounds) for name in contenders}


def report(case: str, **figures: object) -> None:
    print(json.dumps({"case": case, "unit": "spans/s", **figures}), flush=True)


def measure(workload: str, scratch: Path) -> None:
    spans = spans_of(workload)
    # The collector would otherwise walk these in whichever contender allocates most.
    gc.freeze()
    count = len(spans)
    formats = ["json_lines", "proto"] if workload in ("small", "llm") else ["json_lines"]
    for route in ("exporter", "processor"):
        contenders = {who: partial(write, who, route, spans, scratch) for who in ["peer", *formats]}
        for name in formats:
            contenders[f"disk {name}"] = partial(plain_write, scratch / name, -(-count // BATCH))
        rate = rates(count, contenders)
        for name in formats:
            beside = {"peer_name": PEER, "peer": rate["peer"], "disk": rate[f"disk {name}"]}
            report(f"{route}, {workload}, {name}", ours=rate[name], target=5, **beside)

    path = scratch / "json_lines"
    assert read_ours(path) == read_by_hand(path) >= 8 * count
    readers = {"ours": read_ours, "peer": read_by_hand}
    rate = rates(count, {who: partial(timed, partial(read, path)) for who, read in readers.items()})
    report(f"read, {workload}", peer_name="json.loads and hand decoding", target=2, **rate)
    gc.unfreeze()


if __name__ == "__main__":
    for chosen in sys.argv[2:] or WORKLOADS:
        with tempfile.TemporaryDirectory(dir=sys.argv[1]) as directory:
            measure(chosen, Path(directory))
