import re
import unicodedata

import pytest
from commands import CORPUS, line, on_terminal, span, spansink, write

FAILED = {"code": 2, "message": "no route"}
COLOUR = re.compile(r"\x1b\[\d+m")


def shown(*arguments, **options):
    return spansink("show", *arguments, **options).stdout.decode()


def width(text):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


@pytest.fixture
def trace(tmp_path):
    tokens = [
        ("gen_ai.operation.name", {"stringValue": "chat"}),
        ("gen_ai.usage.input_tokens", {"intValue": "1200"}),
        ("gen_ai.usage.output_tokens", {"intValue": "30"}),
    ]
    root = span(1, endTimeUnixNano="1800000000011000000")
    spans = [span(6, 1, attributes=tokens), span(3, 2, status=FAILED), span(2, 1), root]
    return write(tmp_path / "a.jsonl", *spans, span(9, trace=0xAB))


def test_a_trace_is_a_tree_with_a_waterfall(trace):
    assert shown(trace, "--trace", "0101", env={"COLUMNS": "72"}) == (
        "trace 01010101010101010101010101010101  2027-01-15 08:00:00 UTC\n"
        "4 spans, 1 LLM call, 1 error, 1,200 → 30 tokens\n"
        "step 1         10.0 ms  ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━\n"
        "├─ step 2      5.00 ms     ━━━━━━━━━━━━━━╸\n"
        "│  └─ step 3   5.00 ms        ━━━━━━━━━━━━━━╸          ✗ no route\n"
        "└─ step 6      5.00 ms                ╺━━━━━━━━━━━━━━  1,200 → 30 tokens\n"
    )


def test_filters_keep_one_trace_or_the_paths_to_errors(trace):
    assert re.findall(r"step \d", shown(trace, "--errors")) == ["step 1", "step 2", "step 3"]
    assert re.findall(r"step \d", shown(trace, "--trace", "ABAB")) == ["step 9"]
    assert shown(trace, "--trace", "ab", "--errors") == "no errors in 1 trace\n"
    result = spansink("show", trace, "--trace", "ff")
    assert result.returncode == 2 and b"no spans" not in result.stderr


def test_attributes_are_shown_on_request(trace):
    assert "gen_ai" not in shown(trace)
    assert 'gen_ai.operation.name = "chat"' in shown(trace, "--attributes")


def test_problems_follow_the_trees(tmp_path):
    result = spansink("show", "-", input=(line(span(2, 1)) + '{"resourceSpans":[').encode())
    assert result.returncode == 1
    assert re.search(rb"step 2.*-:2: torn tail.*missing parent", result.stdout, re.DOTALL)


def test_colour_is_only_for_a_terminal(trace):
    assert "\x1b" not in shown(trace)
    assert COLOUR.search(on_terminal("show", trace))


@pytest.mark.parametrize("columns", [30, 47, 80, 200])
def test_no_line_is_wider_than_the_terminal(tmp_path, columns):
    long = {"name": "長い名前 " * 40, "status": {"code": 2, "message": "why " * 90}}
    deep = write(tmp_path / "deep.jsonl", *(span(n, n - 1, **long) for n in range(2, 130)))
    output = on_terminal("show", "-a", deep, CORPUS / "03-openai-chat/expected", columns=columns)
    assert max(map(width, COLOUR.sub("", output).splitlines())) <= columns


@pytest.mark.parametrize(
    "command",
    [["show", "--attributes"], ["check"], ["check", "--json"], ["spans"], ["convert", "-o", "-"]],
)
def test_control_characters_never_reach_the_terminal(tmp_path, command):
    hostile = "a\x1b]0;title\x07\x9b2J\r\x7f\u202eb"
    attributes = [(hostile, {"stringValue": hostile})]
    members = {"name": hostile, "status": {"code": 2, "message": hostile}}
    events = [{"name": hostile}]
    path = write(tmp_path / hostile, span(2, 1, attributes=attributes, events=events, **members))
    output = COLOUR.sub("", on_terminal(*command, path, columns=200))
    assert "title" in output
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", output)
