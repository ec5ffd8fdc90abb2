"""What the tests share. Files are decoded here with the official protobuf classes."""

import base64
import json
import subprocess
import sys
import textwrap
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from spansink import OpenTelemetryConfig, Sink

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
FORMATS = ["json_lines", "proto"]

SET_UP = """
import os, sys
from opentelemetry.sdk.trace import TracerProvider
from spansink import OpenTelemetryConfig, Sink

sink = Sink(OpenTelemetryConfig.file_sink("traces", filename="run.jsonl", mode="overwrite"))
provider = TracerProvider()
provider.add_span_processor(sink.span_processor())
tracer = provider.get_tracer("test")
"""


def file_sink(directory="traces", **options):
    return Sink(OpenTelemetryConfig.file_sink(directory, **options))


def tracer_of(processor, **options):
    provider = TracerProvider(shutdown_on_exit=False, **options)
    provider.add_span_processor(processor)
    return provider.get_tracer("test")


def script(*parts, name="app.py"):
    Path(name).write_text("\n".join(map(textwrap.dedent, parts)))
    return name


def run(*command, status=0, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, check=False, **options
    )
    assert done.returncode == status, done.stderr
    return done


def python(*arguments, **options):
    return run(sys.executable, *arguments, **options)


def requests_in(path):
    data = Path(path).read_bytes()
    if str(path).endswith(".jsonl"):
        for line in data.splitlines():
            request = json.loads(line, object_hook=_ids_as_base64)
            yield json_format.ParseDict(request, ExportTraceServiceRequest())
        return
    while data:
        end = 4 + int.from_bytes(data[:4], "big")
        yield ExportTraceServiceRequest.FromString(data[4:end])
        data = data[end:]


def _ids_as_base64(members):
    for key in members.keys() & {"traceId", "spanId", "parentSpanId"}:
        members[key] = base64.b64encode(bytes.fromhex(members[key])).decode()
    return members


def _unordered(resource):
    return {pair.key: pair.value for pair in resource.attributes}


def flattened(requests):
    """Each span with its resource and scope, however they were grouped."""
    return [
        (span, _unordered(resource.resource), resource.schema_url, scope.scope, scope.schema_url)
        for request in requests
        for resource in request.resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]


def names_in(directory="traces"):
    """The sorted names of the spans in a directory of JSON lines files."""
    return sorted(
        span["name"]
        for path in Path(directory).iterdir()
        for line in path.read_bytes().splitlines()
        for resource in json.loads(line)["resourceSpans"]
        for scope in resource["scopeSpans"]
        for span in scope["spans"]
    )


@contextmanager
def collector():
    """An OTLP/HTTP receiver on a free loopback port. It answers while `may_answer` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            server.requests.append(ExportTraceServiceRequest.FromString(body))
            server.was_called.set()
            server.may_answer.wait()
            self.send_response(200)
            self.send_header("content-length", "0")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests = []
        server.was_called, server.may_answer = threading.Event(), threading.Event()
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.may_answer.set()
            server.shutdown()
