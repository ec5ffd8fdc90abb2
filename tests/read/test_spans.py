import json
import re
import shutil
import subprocess

import duckdb
import pytest
from commands import CORPUS, ROOT, SPANSINK, line, rows, span, spansink, write

HERE = ROOT / "tests" / "read"


def test_values_are_native_and_a_repeated_key_appears_once(tmp_path):
    values = [
        ("twice", {"stringValue": "earlier"}),
        ("large", {"intValue": "9007199254740993"}),
        ("whole", {"doubleValue": 3}),
        ("nan", {"doubleValue": "NaN"}),
        ("bytes", {"bytesValue": "AQI="}),
        ("map", {"kvlistValue": {"values": [{"key": "list", "value": {"arrayValue": {}}}]}}),
        ("empty", {}),
        ("twice", {"boolValue": True}),
    ]
    output = spansink("spans", write(tmp_path / "a.jsonl", span(1, attributes=values))).stdout
    assert (
        b'"attributes":{"large":9007199254740993,"whole":3.0,"nan":"NaN","bytes":"AQI=",'
        b'"map":{"list":[]},"empty":null,"twice":true}'
    ) in output


def test_the_columns_are_the_documented_ones_even_for_an_empty_span(tmp_path):
    (row,) = rows(write(tmp_path / "a.jsonl", {}))
    section = (ROOT / "docs" / "cli.md").read_text().split("## `spans`")[1].split("\n## ")[0]
    cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    assert re.findall(r"`(\w+)`", cells) == list(row)
    assert ", ".join(row) in " ".join(spansink("spans", "--help").stdout.decode().split())


@pytest.mark.skipif(not shutil.which("jq"), reason="jq is not installed")
def test_rows_match_those_of_the_equivalent_jq_program():
    def without_times(text):
        def drop(members):
            return {key: value for key, value in members if not key.endswith("_nano")}

        return [json.loads(row, object_pairs_hook=drop) for row in text.splitlines()]

    files = sorted(CORPUS.glob("0[1-9]*/expected/*.jsonl"))
    theirs = subprocess.check_output(["jq", "-c", "-f", HERE / "spans.jq", *files])
    assert len(theirs) > 100_000
    assert without_times(spansink("spans", *files).stdout) == without_times(theirs)


def test_the_documented_duckdb_query_ranks_tools_over_many_runs(tmp_path, monkeypatch):
    def tool(number, name, run, **members):
        attributes = [("gen_ai.tool.name", {"stringValue": name})]
        return span(number, 1, trace=run, attributes=attributes, **members)

    for run in range(1, 41):
        search = tool(3, "search", run, status={"code": 2 if run % 4 == 0 else 1})
        spans = [span(1, trace=run), tool(2, "read", run), tool(4, "read", run), search]
        write(tmp_path / "runs" / str(run) / "trace.jsonl", *spans)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spans.jsonl").write_bytes(spansink("spans", "runs").stdout)
    result = duckdb.sql((HERE / "tools.sql").read_text()).fetchall()
    assert result == [("search", 40, 40, 10, 5.0), ("read", 40, 80, 0, 5.0)]


def test_damage_is_a_warning_and_the_rest_is_printed():
    result = spansink("spans", "-", input=(line(span(1)) + "junk\n" + line(span(2))).encode())
    assert (result.returncode, len(result.stdout.splitlines())) == (1, 2)
    assert b"-:2: damaged record" in result.stderr


def test_an_input_without_spans_is_never_quiet():
    for content in [b"", b'{"resourceLogs":[]}', b'{"resourceSpans":[{"misspelled":[]}]}']:
        assert b"found no spans" in spansink("spans", "-", input=content).stderr


@pytest.mark.parametrize(
    ("command", "status"),
    [(["spans"], 0), (["convert", "-o", "-"], 0), (["show"], 1), (["check"], 1)],
)
def test_a_closed_pipe_is_quiet_and_hides_no_verdict(tmp_path, command, status):
    path = write(tmp_path / "a.jsonl", *(span(n, n + 5000) for n in range(1, 2000)))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([SPANSINK, *command, path], **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", status)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completions_know_the_options(shell):
    assert b"strict" in spansink("completions", shell).stdout
