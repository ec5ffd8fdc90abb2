"""Runs writers, and checks their files without spansink's reader.

`WRITER DIRECTORY FORMAT RUN` appends to `DIRECTORY/out` until it is killed. It ends batches of 20
spans named `RUN BATCH INDEX`, and prints `RUN BATCH` after each successful flush.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
FORMATS = ["json_lines", "proto"]
BATCH = 20
WRITERS = {
    "rust": [ROOT / "target/debug/soak-rust"],
    "c": [ROOT / "target/c-debug/soak-c"],
    "go": [ROOT / "target/c-debug/soak-go"],
    "python": [sys.executable, HERE / "writers/write.py"],
    "node": ["node", HERE / "writers/write.js"],
}


def start(language, directory, file_format, run, wrapper=(), **variables):
    environment = os.environ | {"NODE_PATH": str(ROOT / "node/node_modules")}
    environment |= {name: str(value) for name, value in variables.items()}
    command = [*wrapper, *WRITERS[language], directory, file_format, str(run)]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def kill(writer):
    """Gives the lines that it had printed and that were not read yet."""
    assert writer.poll() is None, "the writer ended by itself"
    writer.kill()
    writer.wait()
    with writer.stdout:
        return [line for line in writer.stdout if line.endswith("\n")]


def span_names(path, file_format, may_be_torn=False):
    with open(path, "rb") as file:
        if file_format == "json_lines":
            for line in file:
                if not line.endswith(b"\n"):
                    assert may_be_torn
                    return
                for resource in json.loads(line)["resourceSpans"]:
                    for scope in resource["scopeSpans"]:
                        yield from (span["name"] for span in scope["spans"])
        while prefix := file.read(4):
            length = int.from_bytes(prefix, "big")
            message = file.read(length)
            if len(prefix) < 4 or len(message) < length:
                assert may_be_torn
                return
            for resource in ExportTraceServiceRequest.FromString(message).resource_spans:
                for scope in resource.scope_spans:
                    yield from (span.name for span in scope.spans)


def assert_holds(path, file_format, lines):
    """No span is repeated or out of order, and every acknowledged batch is whole."""
    latest, sizes = {}, Counter()
    for name in span_names(path, file_format, may_be_torn=True):
        run, batch, index = name.split()
        position = int(batch), int(index)
        assert position > latest.get(run, (-1, 0)), name
        latest[run] = position
        sizes[f"{run} {batch}\n"] += 1
    acknowledged = [line for line in lines if not line.startswith("failed")]
    assert acknowledged
    assert [line for line in acknowledged if sizes[line] != BATCH] == []
    print(f"{len(acknowledged) * BATCH:,} acknowledged spans read back")
