import fcntl
import json
import os

import pytest
from commands import CORPUS, line, on_terminal, rows, span, spansink, write


def content(*paths):
    found = [{**row, "file": None} for row in rows(*paths)]
    return sorted(found, key=lambda row: (row["span_id"], row["name"], sorted(row["attributes"])))


def test_json_to_proto_to_json_loses_nothing(tmp_path):
    sources = sorted(CORPUS.glob("*/expected"))
    direct, proto, back = (tmp_path / name for name in ["direct.jsonl", "run.pb", "back.jsonl"])
    for inputs, output in [(sources, direct), (sources, proto), ([proto], back)]:
        assert spansink("convert", *inputs, "-o", output).returncode == 0
    assert proto.read_bytes()[0] == 0
    assert len(rows(back)) == 488
    assert content(back) == content(*sources)
    report = json.loads(spansink("check", "--strict", "--json", direct).stdout)
    # One of Relay's spans does, and its times are kept.
    assert [departure["kind"] for departure in report["departures"]] == ["ends_before_start"]


@pytest.mark.parametrize("output", ["-", "new/out.jsonl"])
def test_output_is_split_at_one_mebibyte(tmp_path, output):
    text = [("text", {"stringValue": "x" * 100_000})]
    source = write(tmp_path / "in.json", *(span(n, attributes=text) for n in range(1, 31)))
    result = spansink("convert", source, "-o", output, cwd=tmp_path)
    lines = (result.stdout or (tmp_path / output).read_bytes()).splitlines()
    assert sum(record.count(b'"spanId"') for record in lines) == 30
    assert 1_000_000 < max(map(len, lines)) < 1 << 20


def test_an_existing_file_is_replaced_only_when_told(tmp_path):
    source, output = write(tmp_path / "in.jsonl", span(1)), write(tmp_path / "out.jsonl", span(2))
    refused = spansink("convert", source, "-o", output)
    assert (refused.returncode, output.read_text()) == (2, line(span(2)))
    assert b"--force" in refused.stderr
    assert spansink("convert", source, "-o", output, "--force").returncode == 0
    assert ([row["name"] for row in rows(output)], output.stat().st_mode) == (["step 1"], 0o100600)


def test_an_input_is_never_the_output_by_any_path(tmp_path):
    source = write(tmp_path / "traces" / "in.jsonl", span(1))
    os.link(source, tmp_path / "hard")
    os.symlink(source, tmp_path / "soft")
    with source.open("rb") as reading, source.open("ab") as appending:
        for result in [
            spansink("convert", source.parent, "--force", "-o", source),
            spansink("convert", source, "--force", "-o", tmp_path / "hard"),
            spansink("convert", source, "--force", "-o", tmp_path / "soft"),
            spansink("convert", "-", "--force", "-o", source, stdin=reading),
            spansink("convert", source, "-o", "-", stdout=appending),
        ]:
            assert result.returncode == 2 and b"also an input" in result.stderr
    assert source.read_text() == line(span(1))


def test_a_file_that_a_sink_holds_is_not_replaced(tmp_path):
    source, output = write(tmp_path / "in.jsonl", span(1)), write(tmp_path / "out.jsonl", span(2))
    with output.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert spansink("convert", source, "-o", output, "--force").returncode == 2
    assert output.read_text() == line(span(2))


def test_a_failure_leaves_everything_as_it_was(tmp_path):
    source, output = write(tmp_path / "in.jsonl", span(1)), write(tmp_path / "out.jsonl", span(2))
    result = spansink("convert", source, "-", "-o", output, "--force", input=b"not a trace")
    assert (result.returncode, output.read_text()) == (2, line(span(2)))
    assert sorted(tmp_path.iterdir()) == [source, output]


@pytest.mark.parametrize("output", ["-", "out.jsonl"])
def test_a_span_that_otlp_cannot_hold_is_named_and_costs_no_other(tmp_path, output):
    source = write(tmp_path / "in.jsonl", span(1, spanId="not an id"), span(2))
    result = spansink("convert", source, "-o", output, cwd=tmp_path)
    assert result.returncode == 1 and b'"step 1"' in result.stderr
    assert b"step 2" in (result.stdout or (tmp_path / output).read_bytes())


def test_protobuf_is_not_printed_to_a_terminal(tmp_path):
    source = write(tmp_path / "in.jsonl", span(1))
    assert "redirect" in on_terminal("convert", source, "-o", "-", "--format", "proto")


def test_the_outputs_name_never_belies_its_content(tmp_path):
    source = write(tmp_path / "in.jsonl", span(1))
    result = spansink("convert", source, "-o", tmp_path / "out.jsonl.GZ")
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [source])
    assert b"does not compress" in result.stderr
    spansink("convert", source, "-o", tmp_path / "out.binpb")
    record = (tmp_path / "out.binpb").read_bytes()
    assert int.from_bytes(record[:4], "big") == len(record) - 4
