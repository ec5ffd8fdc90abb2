"""Where spans go, and what is reported when a destination fails."""

import os
import resource
import socket
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from runs import (
    PROGRAMS,
    PROTOBUF,
    ExportTraceServiceRequest,
    Receiver,
    encoded,
    names,
    run,
    shell,
    write_config,
)

AGENT = [sys.executable, PROGRAMS / "agent.py"]
needs_prlimit = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")


def limit_files(receiver, size=resource.RLIM_INFINITY):
    """Writes past this size fail, as on a full disk."""
    resource.prlimit(receiver.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def endpoint(other):
    [(header, token)] = other.credential.items()
    return f'endpoint = "{other.url}"\nheaders = {{ {header} = "{token}" }}'


def test_the_output_directory_may_lie_above():
    os.mkdir("below")
    assert run(AGENT, options=["-o", "../new/traces"], cwd="below").status == 0
    assert names("new/traces") == ["search", "answer"]


def test_the_format_can_be_protobuf():
    assert run(AGENT, options=["-o", "traces", "--format", "proto"]).status == 0
    [path] = Path("traces").glob("*.otlp.pb")
    record = path.read_bytes()
    message = ExportTraceServiceRequest.FromString(
        record[4 : 4 + int.from_bytes(record[:4], "big")]
    )
    assert message.resource_spans[0].scope_spans[0].spans[0].name == "search"


def test_a_configuration_sends_to_each_file_and_endpoint(receiver):
    files = 'output_directory = "a"', 'output_directory = "b"'
    result = run(AGENT, options=write_config(*files, endpoint=endpoint(receiver)))
    assert names("a") == names("b") == names() == ["search", "answer"]
    assert (result.status, result.stderr.count("2 spans"), result.stderr.count("\n")) == (0, 3, 1)


def test_with_only_an_endpoint_the_answer_waits_for_it(receiver):
    forwarding = Receiver(options=write_config(endpoint=endpoint(receiver)))
    assert forwarding.post(encoded("forwarded")).status == 200
    assert names() == ["forwarded"]
    assert f"1 span sent to {receiver.url}" in forwarding.finish().stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--output"),
        (["-o", "traces", "--config", "plugins.toml"], "cannot be used with"),
        (["--config", "plugins.toml", "--format", "proto"], "cannot be used with"),
        (["--config", "missing.toml"], "missing.toml"),
        (["--config", "plugins.toml"], "file_sinks[0].format"),
        (["-o", "plugins.toml/traces"], "plugins.toml"),
        (["-o", "missing/../traces"], "missing/.."),
    ],
)
def test_the_command_does_not_start_without_a_usable_destination(options, cause):
    write_config('output_directory = "traces"\nformat = "xml"')
    result = run(shell("echo started"), options=options)
    assert (result.status, result.stdout) == (2, "")
    assert cause in result.stderr


@needs_prlimit
def test_a_failed_write_is_retryable_and_a_retry_makes_it_good(receiver):
    body = encoded("retried")
    limit_files(receiver, 10)
    response = receiver.post(body)
    assert (response.status, response.getheader("Retry-After")) == (503, "1")
    assert receiver.call(body) == grpc.StatusCode.UNAVAILABLE
    limit_files(receiver)
    assert receiver.post(body).status == 200
    result = receiver.finish()
    assert (result.status, names()) == (0, ["retried"])
    assert result.stderr.endswith("none lost after retries\n")


@needs_prlimit
def test_spans_that_never_come_back_are_lost_once(receiver):
    body = encoded("lost", "lost")
    limit_files(receiver, 10)
    assert [receiver.post(body).status for _ in range(3)] == [503] * 3
    limit_files(receiver)
    assert receiver.post(encoded("other", "other")).status == 200
    result = receiver.finish()
    assert (result.status, names()) == (1, ["other"] * 2)
    assert ", 2 lost: " in result.stderr and "too large" in result.stderr


def test_a_failing_command_keeps_its_status_when_spans_are_lost():
    result = run(shell(f"{AGENT[0]} {AGENT[1]}; rm traces/*; exit 7"))
    assert result.status == 7
    assert "0 spans" in result.stderr and ", 2 lost: " in result.stderr


def test_deleting_the_file_loses_its_spans_but_repeats_none(receiver):
    receiver.post(encoded("deleted"))
    next(Path("traces").iterdir()).unlink()
    assert receiver.post(encoded("kept", "kept")).status == 200
    result = receiver.finish()
    assert (result.status, names()) == (1, ["kept"] * 2)
    assert ", 1 lost: " in result.stderr


@needs_prlimit
def test_one_failing_file_causes_no_duplicates_in_another():
    os.mkdir("full")
    Path("full/old.jsonl").write_text('{"resourceSpans":[]}\n' * 1000)
    files = 'output_directory = "full"\nfilename = "old.jsonl"', 'output_directory = "traces"'
    receiver = Receiver(options=write_config(*files))
    limit_files(receiver, 10_000)
    assert receiver.post(encoded("once")).status == 200
    result = receiver.finish()
    assert (result.status, names(), names("full")) == (1, ["once"], [])
    assert "0 spans in full/old.jsonl, 1 lost" in result.stderr


@needs_prlimit
def test_a_retry_for_the_file_is_not_sent_to_the_endpoint_again(receiver):
    both = Receiver(options=write_config('output_directory = "a"', endpoint=endpoint(receiver)))
    body = encoded("once")
    limit_files(both, 10)
    assert both.post(body).status == 503
    limit_files(both)
    assert both.post(body).status == 200
    assert (both.finish().status, names("a"), names()) == (0, ["once"], ["once"])


def test_an_endpoint_beside_a_file_does_not_delay_answers_but_can_fail_the_run():
    with socket.create_server(("127.0.0.1", 0)) as slow:
        url = f"http://127.0.0.1:{slow.getsockname()[1]}"
        settings = f'endpoint = "{url}"\ntimeout_millis = 600_000'
        receiver = Receiver(options=write_config('output_directory = "traces"', endpoint=settings))
        assert receiver.post(encoded("once")).status == 200
        with slow.accept()[0] as connection:
            connection.recv(1)
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
            result = receiver.finish()
    assert (result.status, names()) == (1, ["once"])
    assert f"0 spans sent to {url}" in result.stderr and ", 1 lost: " in result.stderr


@pytest.mark.parametrize("program", ["./script", "script"])
@pytest.mark.parametrize("shebang", ["#! /missing/python -u\n", "#!/bin/sh\r\n", "#!./script\n"])
def test_a_script_without_its_interpreter_overwrites_nothing(program, shebang):
    Path("script").write_text(shebang)
    Path("script").chmod(0o700)
    Path("old.jsonl").write_text("{}\n")
    options = write_config('output_directory = "."\nfilename = "old.jsonl"\nmode = "overwrite"')
    result = run([program], options=options, env={"PATH": os.getcwd()})
    assert (result.status, Path("old.jsonl").read_text()) == (2, "{}\n")
    assert "its interpreter" in result.stderr


@pytest.mark.parametrize(("status", "rejected"), [(200, 1), (400, 3), (401, 3)])
def test_what_a_collector_rejects_is_a_partial_success_and_a_loss(status, rejected):
    answer = ExportTraceServiceResponse(partial_success={"rejected_spans": 1}).SerializeToString()

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.send_header("Content-Type", PROTOBUF)
            self.send_header("Content-Length", len(answer))
            self.end_headers()
            self.wfile.write(answer)

    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        Thread(target=server.handle_request, daemon=True).start()
        settings = f'endpoint = "http://127.0.0.1:{server.server_port}"'
        receiver = Receiver(options=write_config(endpoint=settings))
        response = receiver.post(encoded("a", "b", "c"))
    assert response.status == 200
    partial = ExportTraceServiceResponse.FromString(response.body).partial_success
    result = receiver.finish()
    assert (partial.rejected_spans, result.status) == (rejected, 1)
    assert result.stderr.count("lost") == 1 and f", {rejected} lost: " in result.stderr


def test_a_collector_that_took_nothing_and_may_recover_causes_a_retry():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = f'endpoint = "http://127.0.0.1:{silent.getsockname()[1]}"\ntimeout_millis = 100'
        receiver = Receiver(options=write_config(endpoint=settings))
        assert receiver.post(encoded("a", "b")).status == 503
        assert ", 2 lost: " in receiver.finish().stderr
