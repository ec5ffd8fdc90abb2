"""Seeded random runs through real Relay: its file sinks and ours must agree."""

import os
import shutil
import subprocess
import sys

import pytest
from projected import HERE, assert_same_spans, project

# Where spansink differs from Relay by accident of Relay's; docs/relay.md lists them.
DEPARTURES = {
    56: "in the event, a part's unknown `type` has replaced the annotation's",
    **dict.fromkeys([68, 73, 188, 228], "Relay writes a token count past 2**63 as a negative one"),
}
SEEDS = [
    pytest.param(
        seed,
        marks=pytest.mark.xfail(seed in DEPARTURES, reason=DEPARTURES.get(seed, ""), strict=True),
    )
    for seed in range(int(os.environ.get("RELAY_SEEDS", "10")))
]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_run_gives_the_spans_that_relay_gives(seed, tmp_path):
    subprocess.run(
        [sys.executable, HERE / "relay_run.py", tmp_path, str(seed)], check=True, timeout=120
    )
    recorded = tmp_path / str(seed)

    result = project(tmp_path, recorded / "atof" / "events.jsonl", recorded / "plugins.toml")

    # Relay drops the scope that began before its sinks in silence.
    assert result.returncode == 1, result.stderr
    assert result.stderr.count(b"1 span lost for") == 6
    assert b"1 end without a start" in result.stderr
    assert assert_same_spans(tmp_path / "out", recorded / "out") > 300
    shutil.rmtree(tmp_path)
