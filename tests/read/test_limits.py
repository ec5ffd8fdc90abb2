"""Hostile sizes, under a memory cap of 1 GiB."""

import json
import os
import resource
import select
import subprocess

import pytest
from commands import ENVIRONMENT, SPANSINK, line, open_terminal, span, spansink, write

CHAIN_LENGTH = int(os.environ.get("CHAIN_LENGTH", "5000"))
COMMANDS = [["check"], ["show"], ["spans"], ["convert", "-o", "-"]]


def capped(*arguments, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    return spansink(*arguments, preexec_fn=cap, **options)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_length_prefix_of_4_gib_is_refused(command):
    result = capped(*command, "-", input=b"\xff\xff\xff\xff\x0a\x01")
    assert result.returncode == 2 and b"limit of 256 MiB" in result.stderr


def test_an_endless_line_is_refused():
    endless = """printf '{"resourceSpans":[{"schemaUrl":"'; exec tr '\\0' x < /dev/zero"""
    with subprocess.Popen(endless, shell=True, stdout=subprocess.PIPE) as source:
        result = capped("check", "-", stdin=source.stdout)
    assert result.returncode == 2 and b"limit of 256 MiB" in result.stderr


def test_a_huge_last_line_costs_no_earlier_one(tmp_path):
    path = write(tmp_path / "a.jsonl", span(1))
    os.truncate(path, 50 << 30)
    result = capped("spans", path)
    assert (result.returncode, len(result.stdout.splitlines())) == (1, 1)
    assert b"limit of 256 MiB" in result.stderr


@pytest.mark.parametrize(
    ("start", "level"),
    [
        ("", "["),
        ("", '{"a":'),
        ('{"resourceSpans":[{"unknown":', "["),
        ('{"resourceSpans":[{"resource":{"attributes":[{"value":', '{"arrayValue":{"values":['),
    ],
)
def test_a_million_levels_of_nesting_are_refused(start, level):
    result = capped("check", "-", input=(start + level * 1_000_000).encode())
    assert result.returncode == (1 if start else 2)


@pytest.fixture(scope="module", params=["chain", "cycle"])
def linked(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("limits") / f"{request.param}.jsonl"
    first_parent = CHAIN_LENGTH if request.param == "cycle" else 0
    with path.open("w") as file:
        for start in range(1, CHAIN_LENGTH, 1000):
            file.write(line(*(span(n, n - 1 or first_parent) for n in range(start, start + 1000))))
    return path


def test_a_long_chain_or_cycle_of_parents_is_checked(linked):
    report = json.loads(capped("check", "--json", linked).stdout)
    kinds = [problem["kind"] for problem in report["problems"]]
    wanted = ["missing_root", "parent_cycle"] if linked.stem == "cycle" else []
    assert (report["spans"], kinds) == (CHAIN_LENGTH, wanted)


def test_a_long_chain_or_cycle_of_parents_is_shown_in_short_lines(linked):
    shown = capped("show", linked).stdout
    assert shown.count(b" ms  ") == CHAIN_LENGTH
    assert len(shown) < 200 * CHAIN_LENGTH


def test_long_work_shows_progress_on_a_terminal():
    ours, theirs = open_terminal(80)
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": theirs}
    piece = line(span(1, name="x" * 100_000)).encode()
    with subprocess.Popen([SPANSINK, "spans", "-"], env=ENVIRONMENT, **streams) as process:
        for _ in range(1000):
            process.stdin.write(piece)
            if select.select([ours], [], [], 0.02)[0]:
                break
        else:
            pytest.fail("no progress was shown")
        assert b"reading" in os.read(ours, 4096)
