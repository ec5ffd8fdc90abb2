"""`spansink project` on input that is odd, damaged or saved another way."""

import gzip
import json
import os
import random
import resource
import signal
import subprocess
import time

import pytest
from projected import CORPUS, SPANSINK, assert_same_spans, is_unfinished, project, read_spans

TYPES = ["full", "gen_ai", "openinference"]
SECOND = 10**9


@pytest.fixture
def here(tmp_path):
    sink = '[[components.config.opentelemetry.file_sinks]]\ntype = "{0}"\noutput_directory = "out"\nfilename = "{0}"\nmode = "overwrite"\n'
    (tmp_path / "plugins.toml").write_text("".join(map(sink.format, TYPES)))
    return tmp_path


def uuid(number):
    return f"00000000-0000-7000-8000-{number:012x}"


def event(phase, number, second=1, **members):
    kind = (
        {"kind": "mark"}
        if phase == "mark"
        else {"kind": "scope", "scope_category": phase, "category": "tool"}
    )
    common = {
        "uuid": uuid(number),
        "name": f"n{number}",
        "timestamp": f"1970-01-01T00:00:{second:02}Z",
    }
    return json.dumps(kind | common | members).encode() + b"\n"


def scope(number, **members):
    return event("start", number, **members) + event("end", number, 2, **members)


def run(here, events, **options):
    result = project(here, "-", input=events, **options)
    return result.returncode, result.stderr.decode()


def written(here, projection="full"):
    return {span["name"]: span for span in read_spans(here / "out" / projection).values()}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"secret\n", "is not JSON"),
        (event("start", 9).strip() + b"{}\n", "trailing characters"),
        (b'["secret"]\n', "is not a JSON object"),
        (event("start", 9, kind="secret"), '`kind` that is not "scope" or "mark"'),
        (event("secret", 9), '`scope_category` that is not "start" or "end"'),
        (event("start", 9, uuid=None), "has no `uuid`"),
        (event("start", 9, parent_uuid="secret"), "`parent_uuid` that is not a UUID"),
        (event("start", 9, timestamp="2026-01-01T00:00:00"), "RFC 3339 time with an offset"),
        (event("start", 9, name=["secret"]), "`name` that is not a string"),
    ],
)
def test_a_malformed_event_is_named_and_the_rest_is_projected(here, line, cause):
    status, messages = run(here, scope(1) + line + scope(2))
    assert status == 1
    assert "standard input, line 3: the event" in messages
    assert cause in messages
    assert "secret" not in messages
    assert written(here).keys() == {"n1", "n2"}


def test_a_torn_last_line_gives_the_earlier_spans_and_the_unfinished_scopes(here):
    events = (
        event("start", 1) + scope(2, parent_uuid=uuid(1)) + event("mark", 3, 5, parent_uuid=uuid(1))
    )
    last = event("end", 1, 9).replace(b"n1", "東京".encode())
    for cut in [1, 20, last.index("東".encode()) + 1, len(last) - 2]:
        status, messages = run(here, events + last[:cut])
        assert status == 1
        assert "line 5" in messages
        assert "torn" in messages
        assert "1 scope never ended" in messages
        spans = written(here)
        assert [is_unfinished(spans[name]) for name in ["n1", "n2"]] == [True, False]
        assert (spans["n1"]["end"], spans["n1"]["status"][0]) == (5 * SECOND, 2)
        assert [name for name, *_ in spans["n1"]["events"]] == ["n3"]
        for projection in TYPES:
            assert sum(map(is_unfinished, written(here, projection).values())) == 1


def test_unknown_members_and_categories_are_tolerated(here):
    assert run(here, scope(1, category="planner", atof_version="9", novel={"a": 1}))[0] == 0
    assert written(here)["n1"]["attributes"]["nemo_relay.scope_type"] == "unknown"
    assert written(here, "openinference")["n1"]["attributes"]["openinference.span.kind"] == "CHAIN"


def test_an_end_without_a_start_is_a_lost_span(here):
    status, messages = run(here, event("end", 7) + scope(1) + event("end", 8))
    assert status == 1
    assert messages.count("2 spans lost") == len(TYPES)
    assert f"scope {uuid(7)} has an end without a start" in messages
    assert written(here).keys() == {"n1"}


def test_events_that_cost_no_span_are_counted_and_reported(here):
    events = event("start", 1, name="replaced") + scope(1) + event("end", 1, 3) * 2
    status, messages = run(here, events + event("mark", 2, timestamp="1969-12-31T23:59:59Z"))
    assert status == 0
    for report in ["1 repeated start", "2 repeated ends", "1 event dated before 1970"]:
        assert report in messages
    assert written(here)["n1"]["end"] == 2 * SECOND


def test_a_scope_whose_times_otlp_cannot_hold_is_lost_once_or_unfinished(here):
    early, late = {"timestamp": "1969-01-01T00:00:00Z"}, {"timestamp": "2600-01-01T00:00:00Z"}
    events = scope(1, **early) + event("start", 2, **late) + event("end", 2)
    status, messages = run(here, events + event("start", 3) + event("end", 3, **late))
    assert (status, messages.count("2 spans lost")) == (1, len(TYPES))
    assert {name: is_unfinished(span) for name, span in written(here).items()} == {"n3": True}


def test_a_long_line_of_a_file_is_read_and_one_past_the_limit_is_not_held(here):
    with (here / "events").open("wb") as file:
        file.write(event("start", 1, padding=" " * (9 << 20)))
        file.seek(300 << 20, os.SEEK_CUR)
        file.write(b"\n" + event("end", 1))

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (250 << 20, 250 << 20))

    result = project(here, "events", preexec_fn=cap)
    assert result.returncode == 1
    assert b"line 2: the event is larger than the limit of 256 MiB" in result.stderr
    assert not is_unfinished(written(here)["n1"])


def test_every_span_event_is_kept_unless_the_environment_sets_a_limit(here):
    marks = b"".join(event("mark", 10 + index, parent_uuid=uuid(1)) for index in range(300))
    for variables, kept in [({}, 300), ({"OTEL_SPAN_EVENT_COUNT_LIMIT": "5"}, 5)]:
        run(here, event("start", 1) + marks + event("end", 1), env=os.environ | variables)
        span = written(here)["n1"]
        assert (len(span["events"]), span["dropped_events"]) == (kept, 300 - kept)


def test_scopes_that_the_environments_sampler_drops_are_reported(here):
    _, messages = run(here, scope(1), env=os.environ | {"OTEL_TRACES_SAMPLER": "always_off"})
    assert "1 scope gave no span because of OTEL_TRACES_SAMPLER" in messages
    assert written(here) == {}


def test_the_resource_comes_from_the_environment_when_nothing_is_configured(here):
    run(
        here,
        scope(1),
        env=os.environ | {"OTEL_SERVICE_NAME": "ferry", "OTEL_RESOURCE_ATTRIBUTES": "zone=north"},
    )
    assert written(here)["n1"]["resource"] == {"service.name": "ferry", "zone": "north"}


def test_a_repeated_key_is_written_once_with_its_later_value(here):
    run(here, event("start", 1, metadata={"a": 1}) + event("end", 1, metadata={"a": 2}))
    assert (here / "out" / "openinference").read_text().count('"openinference.metadata.a"') == 1
    assert written(here, "openinference")["n1"]["attributes"]["metadata"] == '{"a":2}'


def test_facts_in_the_profile_come_before_those_in_the_metadata(here):
    members = {
        "category_profile": {"provider": "near", "tool_type": "near"},
        "metadata": {"provider": "far", "tool_type": "far"},
    }
    run(here, scope(1, category="llm", **members) + scope(2, **members))
    spans = written(here, "gen_ai")
    assert spans["chat"]["attributes"]["gen_ai.provider.name"] == "near"
    assert spans["execute_tool n2"]["attributes"]["gen_ai.tool.type"] == "near"


def test_reasoning_tokens_stated_outside_geminis_response_are_added_to_its_output(here):
    answer = {"candidates": [{"index": 0}], "usageMetadata": {"candidatesTokenCount": 3}}
    stated = {"gen_ai.usage.reasoning.output_tokens": 4}
    run(here, scope(1, category="llm", data=answer, metadata=stated))
    attributes = written(here, "gen_ai")["chat"]["attributes"]
    assert attributes["gen_ai.usage.output_tokens"] == ("intValue", "7")


DEEP = '{"content":' * 50_000 + "[]" + "}" * 50_000


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        (b"NaN", ("doubleValue", "nan")),
        (b"-Infinity", ("doubleValue", "-inf")),
        (b"[NaN, 1e999]", '["NaN","Infinity"]'),
        (b"-123456789012345678901234567890", "-123456789012345678901234567890"),
        (b"[18446744073709551616]", "[18446744073709551616]"),
        (b"7" * 5000, "7" * 5000),
        (rb'"a\ud800 \udc00 \ud83d\ude42 \\ud800"', "a\ufffd \ufffd 🙂 \\ud800"),
        (b'{"\xff":"\xc3"}', '{"\ufffd":"\ufffd"}'),
        (DEEP.encode(), DEEP),
        (json.dumps(DEEP).encode(), DEEP),
    ],
    ids=range(10),
)
def test_an_odd_value_costs_no_span(here, spelling, expected):
    assert run(here, scope(1, data={"content": "@"}).replace(b'"@"', spelling))[0] == 0
    assert written(here)["n1"]["attributes"]["nemo_relay.end.data.content"] == expected
    assert [len(written(here, projection)) for projection in TYPES] == [1, 1, 1]


def shuffled(value, dice):
    if isinstance(value, dict):
        return {key: shuffled(value[key], dice) for key in dice.sample(list(value), len(value))}
    return [shuffled(item, dice) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize(
    "case", ["03-openai-chat", "04-openai-responses", "05-anthropic", "13-odd-values"]
)
def test_events_saved_another_way_give_the_same_spans(tmp_path, case):
    lines = (CORPUS / case / "events.atof.jsonl").read_bytes().splitlines()
    respelt = (json.dumps(shuffled(json.loads(line), random.Random(1))) for line in lines)
    (tmp_path / "events").write_bytes(("\ufeff" + "\r\n \r\n".join(respelt)).encode())
    assert project(tmp_path, "events", CORPUS / case / "plugins.toml").returncode == 0
    assert assert_same_spans(tmp_path / "out", CORPUS / case / "expected") > 0


def test_the_wrong_input_is_refused_before_anything_is_overwritten(here):
    run(here, scope(1))
    (here / "events.gz").write_bytes(gzip.compress(scope(2)))
    (here / "out" / "gen_ai").write_bytes(scope(2))
    causes = {
        "missing": "cannot read",
        "out": "directory",
        "events.gz": "gzip -dc",
        "out/full": "holds spans",
        "out/gen_ai": "also a destination",
    }
    for name, cause in causes.items():
        result = project(here, name)
        assert result.returncode == 2
        assert cause in result.stderr.decode()
        assert written(here).keys() == {"n1"}


def test_a_pipe_is_projected_as_it_comes_and_a_signal_writes_its_open_scopes(here):
    command = [SPANSINK, "project", "--config", "plugins.toml", "-"]
    with subprocess.Popen(command, cwd=here, stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(event("start", 1) + scope(2))
        output, deadline = here / "out" / "full", time.monotonic() + 30
        while not (output.exists() and output.read_bytes().endswith(b"\n")):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM
    assert {name: is_unfinished(span) for name, span in written(here).items()} == {
        "n1": True,
        "n2": False,
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[[components]]\n" * 300, "line 1: the event is not JSON"),
        (b'{"score":1}\n', "has no `kind`"),
        (gzip.compress(scope(2), mtime=0), "gzip -dc"),
        (json.dumps(json.loads(event("start", 2)), indent=2).encode(), "jq -c"),
        (b"[" + event("start", 2).strip() + b"]", "jq -c"),
        (b"[\n" + event("start", 2).strip() + b",\n" + event("end", 2) + b"]", "jq -c"),
    ],
    ids=range(6),
)
def test_input_without_events_gets_one_error_and_overwrites_nothing(here, content, cause):
    run(here, scope(1))
    (here / "wrong").write_bytes(content)
    for result in [project(here, "wrong"), project(here, "-", input=content)]:
        [message] = result.stderr.decode().splitlines()
        assert result.returncode == 2 and cause in message
        assert written(here).keys() == {"n1"}


def test_lines_before_the_first_event_are_reported_and_an_empty_input_is_fine(here):
    status, messages = run(here, b"[INFO] starting\n" * 102 + scope(1))
    assert (status, written(here).keys()) == (1, {"n1"})
    assert "line 100:" in messages and "2 more malformed lines" in messages
    assert (run(here, b"\n")[0], written(here)) == (0, {})
