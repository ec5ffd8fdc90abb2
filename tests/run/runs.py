"""Starting `spansink run`, talking to its receiver, and reading its files without spansink."""

import http.client
import itertools
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import grpc
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(__file__).parent / "programs"
SPANSINK = os.environ.get("SPANSINK_PROGRAM", str(ROOT / "target/debug/spansink"))
PATIENCE = 60
PROTOBUF, JSON = "application/x-protobuf", "application/json"

span_ids = itertools.count(1)
started = []


def environment(**variables):
    """Only traces are exported, and no setting of the person who runs the tests gets in."""
    return {
        "PATH": os.environ["PATH"],
        "OTEL_METRICS_EXPORTER": "none",
        "OTEL_LOGS_EXPORTER": "none",
        "OTEL_NODE_RESOURCE_DETECTORS": "none",
        **variables,
    }


def python(code):
    return [sys.executable, "-c", code]


def shell(script):
    return ["sh", "-c", script]


def start(command, options=("-o", "traces"), env=None, launcher=(SPANSINK,), **popen):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    arguments = [*launcher, "run", *options, "--", *command]
    env = environment(**env or {})
    popen.update(pipes, env=env, text=True, start_new_session=True)
    started.append(subprocess.Popen(arguments, **popen))
    return started[-1]


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str


def finish(process, stdin=""):
    stdout, stderr = process.communicate(stdin, timeout=PATIENCE)
    return Result(process.returncode, stdout, stderr)


def run(command, **how):
    return finish(start(command, **how))


def spans(directory="traces"):
    return [
        span
        for path in sorted(Path(directory).glob("*.jsonl"))
        for line in path.read_bytes().splitlines()
        for resource in json.loads(line)["resourceSpans"]
        for scope in resource["scopeSpans"]
        for span in scope["spans"]
    ]


def names(directory="traces"):
    return [span["name"] for span in spans(directory)]


def request(*names, padding=0):
    message = ExportTraceServiceRequest()
    group = message.resource_spans.add().scope_spans.add()
    for name in names:
        span_id = next(span_ids).to_bytes(8, "big")
        span = group.spans.add(name=name, trace_id=b"t" * 16, span_id=span_id)
        if padding:
            span.attributes.add(key="padding").value.string_value = "x" * padding
    return message


def encoded(*names, padding=0):
    return request(*names, padding=padding).SerializeToString()


def as_json(name):
    span = {"name": name, "traceId": "ab" * 16, "spanId": f"{next(span_ids):016x}"}
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).encode()


def write_config(*file_sinks, endpoint=None):
    section = "components.config.opentelemetry"
    text = f'version = 1\n[[components]]\nkind = "observability"\n[{section}]\nenabled = true\n'
    text += "".join(f"[[{section}.file_sinks]]\n{sink}\n" for sink in file_sinks)
    if endpoint:
        text += f'[[{section}.traces]]\ntype = "full"\n{endpoint}\n'
    Path("plugins.toml").write_text(text)
    return ["--config", "plugins.toml"]


class Receiver:
    """A run whose command only tells its variables and waits, so that the test is the client."""

    TELL = 'echo "$OTEL_EXPORTER_OTLP_TRACES_ENDPOINT $OTEL_EXPORTER_OTLP_TRACES_HEADERS"; cat'

    def __init__(self, **how):
        self.process = start(shell(self.TELL), **how)
        self.url, header = self.process.stdout.readline().split()
        self.address = self.url.removeprefix("http://")
        self.credential = dict([header.split("=")])

    def connect(self):
        return http.client.HTTPConnection(self.address, timeout=PATIENCE)

    def post(self, body, content_type=PROTOBUF, headers=(), path="/v1/traces", credential=None):
        credential = self.credential if credential is None else credential
        headers = {"Content-Type": content_type, **credential, **dict(headers)}
        connection = self.connect()
        connection.request("POST", path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def call(self, message, signal="trace.v1.Trace", credential=None, **options):
        """Gives the gRPC status code."""
        credential = self.credential if credential is None else credential
        with grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)]) as channel:
            export = channel.unary_unary(f"/opentelemetry.proto.collector.{signal}Service/Export")
            try:
                export(message, metadata=list(credential.items()), timeout=PATIENCE, **options)
            except grpc.RpcError as error:
                return error.code()
        return grpc.StatusCode.OK

    def finish(self):
        return finish(self.process)
