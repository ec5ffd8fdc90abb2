"""`plugins.toml` with real neighbours: NeMo Relay, gRPC's own server, and a forking program."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import pytest
import spansink
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as messages
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as service
from reference import SPANSINK

RELAY_PROGRAM = """
import asyncio, os
import nemo_relay as relay

async def main():
    host = await relay.plugin.initialize({"policy": {"unknown_field": "error"}}, "plugins.toml")
    relay.scope.pop(relay.scope.push("from relay", relay.ScopeType.Function))
    await relay.subscribers.flush_async()
    await host.close()
    # Relay sometimes crashes the interpreter's own shutdown.
    os._exit(0)

asyncio.run(main())
"""

FORKING_PROGRAM = """
import os, signal
from opentelemetry.sdk.trace import TracerProvider
from spansink import Sink

sink = Sink.from_plugins_toml("plugins.toml")
provider = TracerProvider()
provider.add_span_processor(sink.span_processor())
tracer = provider.get_tracer("test")
tracer.start_span("sent before").end()
sink.flush()
tracer.start_span("queued before").end()
child = os.fork()
signal.alarm(60)
tracer.start_span("parent" if child else "child").end()
assert not child or os.waitpid(child, 0)[1] == 0
sink.shutdown()
"""


def names(request):
    return [
        span.name
        for group in request.resource_spans
        for scope in group.scope_spans
        for span in scope.spans
    ]


def edit(folder, *flags):
    command = [SPANSINK, "plugins", "edit", "plugins.toml", *flags]
    subprocess.run(command, cwd=folder, check=True, timeout=60)


@pytest.fixture
def http_receiver():
    received = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            received.extend(names(messages.ExportTraceServiceRequest.FromString(body)))
            self.send_response(200)
            self.send_header("content-length", "0")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


@pytest.fixture
def grpc_receiver():
    received = []

    class Service(service.TraceServiceServicer):
        def Export(self, request, context):
            received.extend(names(request))
            return messages.ExportTraceServiceResponse()

    server = grpc.server(ThreadPoolExecutor(2))
    service.add_TraceServiceServicer_to_server(Service(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield f"http://127.0.0.1:{port}", received
    server.stop(None).wait(60)


def test_relay_runs_a_file_that_the_editor_made(tmp_path, http_receiver):
    url, received = http_receiver
    edit(
        tmp_path, "--add-file-sink=out", f"--add-endpoint={url}", "--set=file_sinks[0].format=proto"
    )
    subprocess.run([sys.executable, "-c", RELAY_PROGRAM], cwd=tmp_path, check=True, timeout=60)
    assert (
        [span.name for span in spansink.read(tmp_path / "out").spans] == received == ["from relay"]
    )


def test_a_forked_child_sends_its_own_spans_and_none_of_its_parents(
    tmp_path, http_receiver, grpc_receiver
):
    endpoints = [f"--add-endpoint={url}" for url, _ in (http_receiver, grpc_receiver)]
    edit(tmp_path, "--add-file-sink=out", *endpoints, "--set=traces[1].transport=grpc")
    subprocess.run([sys.executable, "-c", FORKING_PROGRAM], cwd=tmp_path, check=True, timeout=90)
    in_files = [span.name for span in spansink.read(tmp_path / "out").spans]
    for received in (in_files, http_receiver[1], grpc_receiver[1]):
        assert sorted(received) == ["child", "parent", "queued before", "sent before"]


def test_a_span_past_the_limit_of_grpcs_own_server_costs_only_itself(grpc_receiver):
    url, received = grpc_receiver
    spans = [
        {"traceId": "1" * 32, "spanId": str(number) * 16, "name": name, "traceState": "x" * size}
        for number, (name, size) in enumerate([("before", 0), ("huge", 5 << 20), ("after", 0)], 1)
    ]
    sink = spansink.Sink(spansink.OpenTelemetryConfig(url, transport="grpc", timeout_millis=30_000))
    sink.write(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}))
    with pytest.raises(spansink.LostError, match='1 span lost.*span "huge".*too large'):
        sink.shutdown()
    assert received == ["before", "after"]
