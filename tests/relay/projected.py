"""Runs `spansink project`, and reads spans in a form that can be compared with Relay's."""

import json
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
CORPUS = HERE / "corpus"
SPANSINK = os.environ.get("SPANSINK", HERE.parents[1] / "target" / "debug" / "spansink")

# These describe the SDK that wrote the file.
SDK_KEYS = {"telemetry.sdk.name", "telemetry.sdk.language", "telemetry.sdk.version"}
RELAY_EVENT_LIMIT = 128


def project(directory, events, config="plugins.toml", **options):
    command = [SPANSINK, "project", "--config", config, events]
    return subprocess.run(
        command, cwd=directory, capture_output=True, check=False, timeout=60, **options
    )


def typed(value):
    ((kind, inner),) = value.items()
    if kind == "arrayValue":
        return [typed(item) for item in inner.get("values", [])]
    # Text keeps 3 apart from 3.0 and True, and 0.0 from -0.0.
    return (
        inner
        if kind == "stringValue"
        else (kind, str(float(inner) if kind == "doubleValue" else inner))
    )


def attributes(owner):
    """Of a repeated key, the later value."""
    return {pair["key"]: typed(pair["value"]) for pair in owner.get("attributes", [])}


def comparable(span, resource, scope):
    status = span.get("status", {})
    return {
        "name": span.get("name", ""),
        "trace": span["traceId"],
        "parent": span.get("parentSpanId", ""),
        "trace_state": span.get("traceState", ""),
        "flags": span["flags"],
        "kind": span["kind"],
        "start": int(span.get("startTimeUnixNano", 0)),
        "end": int(span.get("endTimeUnixNano", 0)),
        "status": (status.get("code", 0), status.get("message", "")),
        "attributes": attributes(span),
        "events": [
            (event.get("name", ""), int(event["timeUnixNano"]), attributes(event))
            for event in span.get("events", [])
        ],
        "dropped_events": span.get("droppedEventsCount", 0),
        "links": span.get("links", []),
        "resource": {
            key: value for key, value in attributes(resource).items() if key not in SDK_KEYS
        },
        "scope": scope.get("name", ""),
    }


def read_spans(path):
    """A file's spans by span id."""
    spans = {}
    for line in Path(path).read_bytes().splitlines():
        for group in json.loads(line)["resourceSpans"]:
            for inner in group["scopeSpans"]:
                for span in inner["spans"]:
                    assert span["spanId"] not in spans
                    spans[span["spanId"]] = comparable(
                        span, group["resource"], inner.get("scope", {})
                    )
    return spans


def is_unfinished(span):
    return "spansink.unfinished" in span["attributes"]


def as_relay_would(spans):
    """Undoes the differences that are deliberate."""
    finished = {key: dict(span) for key, span in spans.items() if not is_unfinished(span)}
    for span in finished.values():
        span["dropped_events"] += len(span["events"][RELAY_EVENT_LIMIT:])
        span["events"] = span["events"][:RELAY_EVENT_LIMIT]
    return finished


def differences(ours, theirs, place=""):
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in sorted(ours.keys() | theirs.keys()):
            yield from differences(ours.get(key), theirs.get(key), f"{place}/{key}")
    elif ours != theirs:
        yield f"{place}\n  spansink: {ours!r:.1500}\n  relay:    {theirs!r:.1500}"


def assert_same_spans(our_directory, relay_directory):
    """Compares every file that Relay wrote, and gives the number of spans in them."""
    count, found = 0, []
    for path in sorted(relay_directory.iterdir()):
        ours, theirs = as_relay_would(read_spans(our_directory / path.name)), read_spans(path)
        found += differences(ours, theirs, path.name)
        count += len(theirs)
    assert not found, f"{len(found)} differences:\n" + "\n".join(found[:10])
    return count
