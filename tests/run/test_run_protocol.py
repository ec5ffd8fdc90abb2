"""What the receiver takes and refuses."""

import gzip
import json
import random
import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from runs import JSON, PROTOBUF, Receiver, as_json, encoded, names, request, spans

LIMIT = 256 << 20
GZIP = {"Content-Encoding": "gzip"}


def in_chunks(body):
    return (body[at : at + 7] for at in range(0, len(body), 7))


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    ("content_type", "encode", "answer"),
    [(PROTOBUF, encoded, b""), ("Application/JSON; charset=utf-8", as_json, b"{}")],
)
def test_a_request_is_in_the_file_when_answered(
    receiver, content_type, encode, answer, compressed, chunked
):
    body = gzip.compress(encode("sent")) if compressed else encode("sent")
    body = in_chunks(body) if chunked else body
    response = receiver.post(body, content_type, GZIP if compressed else {})
    assert (response.status, response.body) == (200, answer)
    assert content_type.lower().startswith(response.getheader("Content-Type"))
    assert names() == ["sent"]


def test_an_empty_request_succeeds_and_writes_nothing(receiver):
    assert receiver.post(b"").status == 200
    assert receiver.post(b"{}", JSON).status == 200
    assert receiver.call(b"") == grpc.StatusCode.OK
    assert (receiver.finish().status, names()) == (0, [])


def test_a_request_past_the_collectors_limits_is_taken(receiver):
    body = encoded("large", padding=21 << 20)
    assert receiver.post(gzip.compress(body, 1), headers=GZIP).status == 200
    assert receiver.call(body) == grpc.StatusCode.OK
    sizes = [len(span["attributes"][0]["value"]["stringValue"]) for span in spans()]
    assert sizes == [21 << 20] * 2


def test_concurrent_requests_are_each_written_once(receiver):
    sent = [f"span {index}" for index in range(200)]
    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(lambda name: receiver.post(encoded(name)).status, sent)) == {200}
    assert sorted(names()) == sorted(sent)


def test_only_this_runs_token_is_taken_and_strangers_cannot_fail_the_run(receiver):
    other = Receiver(options=["-o", "other"])
    other.finish()
    [(header, token)] = receiver.credential.items()
    for credential in [{}, other.credential, {header: token[:-1]}, {header: ""}]:
        body = encoded("forged", padding=4 << 20)
        assert receiver.post(body, credential=credential).status == 401
        assert receiver.call(body, credential=credential) == grpc.StatusCode.UNAUTHENTICATED
    result = receiver.finish()
    assert (result.status, names()) == (0, [])
    assert "8 requests refused for lack of the token" in result.stderr
    assert token not in result.stderr


def short_id(*names):
    message = request(*names)
    message.resource_spans[0].scope_spans[0].spans[0].span_id = b"short"
    return message.SerializeToString()


@pytest.mark.parametrize(
    ("how", "status", "cause"),
    [
        ({"body": encoded("a", "b")[:-3]}, 400, "not an OTLP trace request"),
        ({"body": as_json("a")[:-3], "content_type": JSON}, 400, "not an OTLP trace request"),
        ({"body": b'{"hello": 1}', "content_type": JSON}, 400, "not an OTLP trace request"),
        ({"body": short_id("a")}, 400, "span id of 5 bytes"),
        ({"body": gzip.compress(encoded("a"))[:-3], "headers": GZIP}, 400, "cannot decompress"),
        ({"body": encoded("a"), "content_type": "text/plain"}, 415, "text/plain"),
        ({"body": encoded("a"), "headers": {"Content-Encoding": "br"}}, 415, "compression"),
        ({"body": encoded("a"), "path": "/api/traces"}, 404, "/api/traces"),
        ({"body": b"", "headers": {"Content-Length": LIMIT + 1}}, 413, "256 MiB"),
        ({"body": gzip.compress(bytes(1 << 20)) * 257, "headers": GZIP}, 413, "256 MiB"),
    ],
)
def test_a_bad_request_changes_nothing_and_is_reported(receiver, how, status, cause):
    response = receiver.post(**how)
    if how.get("content_type") == JSON:
        message = json.loads(response.body)["message"]
    else:
        message = Status.FromString(response.body).message
    assert response.status == status and cause in message
    assert receiver.post(encoded("good")).status == 200
    result = receiver.finish()
    assert (result.status, names()) == (1, ["good"])
    assert f"1 request refused and lost: {message}" in result.stderr


def test_a_chunked_request_is_held_to_the_limit(receiver):
    assert receiver.post(bytes(1 << 20) for _ in range(257)).status == 413


def test_grpc_refusals_have_codes_that_are_not_retried(receiver):
    assert receiver.call(encoded("a")[:-3]) == grpc.StatusCode.INVALID_ARGUMENT
    assert receiver.call(bytes(LIMIT + 1)) == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert names() == []


def test_a_bad_span_is_rejected_without_its_batch(receiver):
    response = receiver.post(short_id("bad", "good"))
    partial = ExportTraceServiceResponse.FromString(response.body).partial_success
    assert (response.status, partial.rejected_spans) == (200, 1)
    result = receiver.finish()
    assert (result.status, names()) == (1, ["good"])
    assert '1 span refused and lost: span "bad"' in result.stderr


def test_other_signals_and_health_checks_do_not_fail_the_run(receiver):
    assert receiver.post(b"", path="/v1/metrics").status == 404
    assert receiver.call(b"", signal="logs.v1.Logs") == grpc.StatusCode.UNIMPLEMENTED
    connection = receiver.connect()
    connection.request("GET", "/", headers=receiver.credential)
    assert connection.getresponse().status == 405
    connection.close()
    assert receiver.finish().status == 0


def test_damaged_requests_are_taken_whole_or_not_at_all(receiver):
    generator = random.Random(9)
    statuses = set()
    for _ in range(150):
        content_type, encode = generator.choice([(PROTOBUF, encoded), (JSON, as_json)])
        body = bytearray(encode("a name of some length"))
        body[generator.randrange(len(body))] = generator.randrange(256)
        before = len(spans())
        status = receiver.post(body, content_type).status
        assert status == 200 or len(spans()) == before
        statuses.add(status)
    assert statuses == {200, 400}
    assert f" {len(spans())} spans in " in receiver.finish().stderr


def send_and_leave(receiver, body, length):
    connection = receiver.connect()
    headers = {"Content-Type": PROTOBUF, "Content-Length": length, **receiver.credential}
    connection.request("POST", "/", body, headers)
    connection.close()


def test_requests_whose_client_left_without_an_answer_are_written(receiver):
    for _ in range(30):
        body = encoded("unanswered")
        send_and_leave(receiver, body, len(body))
    assert (receiver.finish().status, len(spans())) == (0, 30)


def test_a_request_that_was_cut_short_is_a_loss(receiver):
    body = encoded("cut")
    send_and_leave(receiver, body, len(body) + 1)
    result = receiver.finish()
    assert (result.status, names()) == (1, [])
    assert "cut short" in result.stderr


def test_a_stalled_upload_holds_up_no_other_request_and_can_still_finish(receiver):
    body = encoded("stalled", padding=15 << 20)
    headers = {"Content-Type": PROTOBUF, "Content-Length": len(body), **receiver.credential}
    stalled = receiver.connect()
    stalled.request("POST", "/", body[:100], headers)
    assert receiver.post(encoded("prompt")).status == 200
    stalled.send(body[100:])
    assert stalled.getresponse().status == 200
    stalled.close()
    assert (receiver.finish().status, names()) == (0, ["prompt", "stalled"])


def test_an_idle_connection_cannot_hold_up_the_end(receiver):
    host, port = receiver.address.split(":")
    assert host == "127.0.0.1"
    with socket.create_connection((host, port)):
        assert receiver.finish().status == 0
