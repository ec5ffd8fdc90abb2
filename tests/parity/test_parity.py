"""One fixed trace, written from each language, reads back equal."""

import base64
import json
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

HERE = Path(__file__).resolve().parent
TARGET = HERE.parents[1] / "target"
PROGRAMS = {
    "rust": [TARGET / "debug/parity-rust"],
    "c": [TARGET / "c-debug/parity-c"],
    "go": [TARGET / "c-debug/parity-go"],
    "python": [sys.executable, HERE / "python/write.py"],
    "node": ["node", HERE / "node/write.js"],
}
TRACE_ID = "0102030405060708090a0b0c0d0e0f10"
HAS_REMOTE_BIT, IS_REMOTE = 0x100, 0x200
RESOURCE = {"attributes": {"service.name": {"stringValue": "parity"}}}
SCOPE = {"name": "parity", "version": "1.0"}
ROOT = {
    "traceId": TRACE_ID,
    "spanId": "11" * 8,
    "flags": HAS_REMOTE_BIT,
    "name": "invoke_agent planner",
    "kind": 1,
    "startTimeUnixNano": "1800000000000000001",
    "endTimeUnixNano": "1800000002000000002",
    "attributes": {
        "text": {"stringValue": 'say "hi"\n東京 🙂'},
        "count": {"intValue": "42"},
        "ratio": {"doubleValue": 0.25},
        "done": {"boolValue": True},
        "tags": {"arrayValue": {"values": [{"stringValue": "a"}, {"stringValue": "b"}]}},
        "sizes": {"arrayValue": {"values": [{"intValue": "1"}, {"intValue": "2"}]}},
    },
    "status": {"code": 1},
}
CHILD = {
    "traceId": TRACE_ID,
    "spanId": "22" * 8,
    "parentSpanId": "11" * 8,
    "flags": HAS_REMOTE_BIT,
    "name": "execute_tool search",
    "kind": 3,
    "startTimeUnixNano": "1800000000250000000",
    "endTimeUnixNano": "1800000000750000000",
    "attributes": {"infinite": {"doubleValue": "Infinity"}, "empty": {"stringValue": ""}},
    "events": [
        {
            "timeUnixNano": "1800000000500000000",
            "name": "retry",
            "attributes": {"attempt": {"intValue": "2"}},
        }
    ],
    "links": [
        {
            "traceId": "aa" * 16,
            "spanId": "bb" * 8,
            "flags": HAS_REMOTE_BIT | IS_REMOTE,
            "attributes": {"why": {"stringValue": "cause"}},
        }
    ],
    "status": {"code": 2, "message": "timed out"},
}


def comparable(members):
    if "attributes" in members:
        members["attributes"] = {pair["key"]: pair["value"] for pair in members["attributes"]}
    if "flags" in members:
        members["flags"] &= ~0xFF
    return members


def with_hex_ids(members):
    ids = members.keys() & {"traceId", "spanId", "parentSpanId"}
    return comparable(members | {name: base64.b64decode(members[name]).hex() for name in ids})


def requests(data, file_format):
    if file_format == "json_lines":
        yield from (json.loads(line, object_hook=comparable) for line in data.splitlines())
        return
    while data:
        end = 4 + int.from_bytes(data[:4], "big")
        message = ExportTraceServiceRequest.FromString(data[4:end])
        text = json.dumps(MessageToDict(message, use_integers_for_enums=True))
        yield json.loads(text, object_hook=with_hex_ids)
        data = data[end:]


@pytest.mark.parametrize("file_format", ["json_lines", "proto"])
@pytest.mark.parametrize("language", PROGRAMS)
def test_each_language_writes_the_same_trace(tmp_path, language, file_format):
    subprocess.run([*PROGRAMS[language], tmp_path, file_format], check=True)
    [file] = tmp_path.iterdir()
    written = [
        (resource["resource"], scope["scope"], span)
        for request in requests(file.read_bytes(), file_format)
        for resource in request["resourceSpans"]
        for scope in resource["scopeSpans"]
        for span in scope["spans"]
    ]
    written.sort(key=lambda entry: entry[2]["spanId"])
    assert written == [(RESOURCE, SCOPE, ROOT), (RESOURCE, SCOPE, CHILD)]
    subprocess.run([TARGET / "debug/spansink", "check", "--strict", file], check=True)
