"""Unchanged programs on the official SDKs and on Relay."""

import shlex
import socket
import sys
from pathlib import Path

import pytest
from runs import PROGRAMS, ROOT, finish, names, python, run, shell, spans, start

PYTHON = [
    str(Path(sys.executable).with_name("opentelemetry-instrument")),
    sys.executable,
    str(PROGRAMS / "instrumented.py"),
]
NODE = ["node", str(PROGRAMS / "node/agent.js")]
GO = [str(ROOT / "target/test-run/go-agent")]
AGENT = [sys.executable, str(PROGRAMS / "agent.py")]
# More than the SDKs' own queues hold.
BURST = 3000


def indexes(directory="traces"):
    return sorted(int(span["attributes"][0]["value"]["intValue"]) for span in spans(directory))


@pytest.mark.parametrize(
    ("program", "protocol", "compression"),
    [
        pytest.param(PYTHON, None, None, id="python-default"),
        pytest.param(PYTHON, "grpc", "gzip", id="python-grpc-gzip"),
        pytest.param(PYTHON, "http/protobuf", "deflate", id="python-http-deflate"),
        pytest.param(NODE, None, None, id="node-default"),
        pytest.param(NODE, "http/json", "gzip", id="node-json-gzip"),
        pytest.param(NODE, "grpc", None, id="node-grpc"),
        pytest.param(GO, None, None, id="go-default"),
        pytest.param(GO, "http/protobuf", "gzip", id="go-http-gzip"),
        pytest.param(GO, "grpc", "gzip", id="go-grpc-gzip"),
    ],
)
def test_every_span_of_a_burst_is_captured_once(program, protocol, compression):
    env = {"OTEL_EXPORTER_OTLP_PROTOCOL": protocol, "OTEL_EXPORTER_OTLP_COMPRESSION": compression}
    result = run([*program, str(BURST)], env={name: env[name] for name in env if env[name]})
    [path] = Path("traces").iterdir()
    assert (result.status, result.stderr) == (0, f"spansink: {BURST:,} spans in {path}\n")
    assert indexes() == list(range(BURST))


def test_node_can_flush_a_backlog_of_more_than_thirty_usual_batches():
    Path("start.sh").write_text(f"{shlex.join(NODE)} 16500\n")
    assert run(["sh", "start.sh"]).status == 0
    assert indexes() == list(range(16500))


def test_a_receiver_that_stalls_past_the_sdks_usual_timeout_costs_no_span():
    stall = shell('kill -STOP $PPID; (sleep 12; kill -CONT $PPID) & exec "$@"')
    env = {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}
    assert run([*stall, "sh", *GO, str(BURST)], env=env).status == 0
    assert indexes() == list(range(BURST))


def test_a_span_keeps_more_than_the_usual_128_attributes_events_and_links():
    long_span = """
with tracer.start_as_current_span("long") as span:
    for index in range(300):
        span.set_attribute(str(index), index)
        span.add_event("event")
        span.add_link(span.get_span_context())
"""
    assert run(python(Path(AGENT[1]).read_text() + long_span)).status == 0
    assert [len(spans()[-1][part]) for part in ["attributes", "events", "links"]] == [300] * 3


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_a_certificate_for_another_collector_does_not_stop_go(protocol):
    certificate = str(PROGRAMS / "authority.pem")
    env = {"OTEL_EXPORTER_OTLP_CERTIFICATE": certificate, "OTEL_EXPORTER_OTLP_PROTOCOL": protocol}
    assert run([*GO, "2"], env=env).status == 0
    assert indexes() == [0, 1]


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_relay_exports_to_the_receiver(protocol):
    Path("relay.toml").write_text('version = 1\n[[components]]\nkind = "observability"\n')
    command = [sys.executable, PROGRAMS / "relay_agent.py", "relay.toml", "20"]
    result = run(command, env={"OTEL_EXPORTER_OTLP_PROTOCOL": protocol, "HOME": str(Path.cwd())})
    assert result.status == 0, result.stderr
    assert len(spans()) == 20


@pytest.mark.parametrize("program", [AGENT, [*PYTHON, "2"]], ids=["http", "grpc"])
def test_an_inherited_proxy_and_endpoint_get_nothing(program):
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        url = f"http://127.0.0.1:{elsewhere.getsockname()[1]}"
        urls = ["http_proxy", "HTTPS_PROXY", "OTEL_EXPORTER_OTLP_ENDPOINT"]
        env = {**dict.fromkeys(urls, url), "OTEL_EXPORTER_OTLP_INSECURE": "false"}
        assert run(program, env=env).status == 0
        assert len(spans()) == 2
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()


def test_the_children_of_the_command_write_to_the_same_file():
    script = f"{shlex.join(AGENT)} & {shlex.join(NODE)} 3 & {shlex.join(GO)} 4; wait"
    assert run(shell(script)).status == 0
    assert len(list(Path("traces").iterdir())) == 1
    assert sorted(names()) == ["answer", "search", *["step"] * 7]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can adopt orphans")
def test_a_process_that_outlives_the_command_is_captured():
    script = f"(while kill -0 $$; do sleep 0.05; done; {shlex.join(GO)} 4) 2>/dev/null &"
    result = run(shell(script), options=["-o", "traces", "--grace", "60"])
    assert result.stderr.startswith("spansink: 4 spans")
    assert "still run" not in result.stderr


def test_a_killed_program_leaves_the_spans_that_it_had_exported():
    wait_then_die = """
import glob, os, time
while b"answer" not in open(glob.glob("traces/*")[0], "rb").read():
    time.sleep(0.01)
os.kill(os.getpid(), 9)
"""
    result = run(python(Path(AGENT[1]).read_text() + wait_then_die))
    assert result.status == 137
    assert names() == ["search", "answer"]
    assert "2 spans" in result.stderr and "signal 9 killed the program" in result.stderr


def test_twenty_runs_side_by_side_keep_to_their_own_files():
    protocols = [{"OTEL_EXPORTER_OTLP_PROTOCOL": name} for name in ["grpc", "http/protobuf"]]
    counts = range(100, 120)
    runs = [start([*GO, str(count)], env=protocols[count % 2]) for count in counts]
    for count, result in zip(counts, map(finish, runs), strict=True):
        path = Path(result.stderr.split()[-1])
        assert (result.status, result.stderr) == (0, f"spansink: {count} spans in {path}\n")
        Path(str(count)).mkdir()
        path.rename(f"{count}/{path.name}")
        assert indexes(str(count)) == list(range(count))
