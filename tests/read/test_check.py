import json
import subprocess

from commands import ROOT, line, span, spansink, write


def test_whole_evidence_passes(tmp_path):
    write(tmp_path / "a.jsonl", span(2, 1))
    write(tmp_path / "b.jsonl", span(1))
    result = spansink("check", "--strict", tmp_path)
    assert (result.returncode, result.stdout) == (0, b"complete: 2 spans in 1 trace\n")


def test_a_killed_run_fails_with_each_problem_and_its_place():
    whole = line(span(2, 1))
    result = spansink("check", "--json", "-", input=(whole + line(span(1))[:70]).encode())
    report = json.loads(result.stdout)
    assert (result.returncode, report["complete"], report["spans"]) == (1, False, 1)
    assert [(p["kind"], p["line"], p["offset"], p["span_id"]) for p in report["problems"]] == [
        ("torn_tail", 2, len(whole), None),
        ("missing_parent", 1, 0, "0000000000000002"),
        ("missing_root", 1, 0, None),
    ]


def test_only_strict_minds_a_departure():
    content = "".join(line(span(n, kind=kind)) for n, kind in [(1, 1), (2, "SPAN_KIND_CLIENT")])
    assert spansink("check", "-", input=content.encode()).returncode == 0
    result = spansink("check", "--strict", "--json", "-", input=content.encode())
    (departure,) = json.loads(result.stdout)["departures"]
    assert (result.returncode, departure["kind"], departure["line"]) == (1, "enum_name", 2)


def test_unusable_input_exits_with_2(tmp_path):
    assert spansink("check", tmp_path / "absent").returncode == 2
    assert spansink("check", "-", input=b'{"score": 1}').returncode == 2


def test_the_documented_scorer_scores_the_demo(tmp_path):
    examples = ROOT / "target" / "debug" / "examples"
    subprocess.check_output([examples / "agent"], cwd=tmp_path)
    lines = subprocess.check_output([examples / "score"], cwd=tmp_path, text=True).splitlines()
    assert lines[:3] == ["search_trains: ok", "get_weather: rate limited", "get_weather: ok"]
    assert (len(lines), lines[-1]) == (6, "198 tokens")


def test_a_run_without_any_span_is_incomplete(tmp_path):
    (tmp_path / "killed.jsonl").touch()
    result = spansink("check", "--json", tmp_path)
    [problem] = json.loads(result.stdout)["problems"]
    assert (result.returncode, problem["kind"]) == (1, "no_spans")
    assert problem["path"] == str(tmp_path / "killed.jsonl")
    assert spansink("check", "-", input=line().encode()).returncode == 1
    write(tmp_path / "other.jsonl", span(1))
    assert spansink("check", tmp_path).returncode == 0


def test_a_run_that_left_only_empty_files_is_seen_among_others(tmp_path):
    write(tmp_path / "whole" / "worker" / "b.jsonl", span(1))
    (tmp_path / "killed").mkdir()
    for empty in ["killed/a.jsonl", "killed/b.jsonl", "whole/a.jsonl", "whole/worker/a.jsonl"]:
        (tmp_path / empty).touch()
    result = spansink("check", "--json", "killed", "whole", cwd=tmp_path)
    found = [(each["kind"], each["path"]) for each in json.loads(result.stdout)["problems"]]
    assert (result.returncode, found) == (1, [("no_spans", "killed/a.jsonl")])
