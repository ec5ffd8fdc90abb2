"""Seeded random runs through real Relay: its file sinks and ours must agree."""

import os
import shutil
import subprocess
import sys

import pytest
from projected import HERE, assert_same_spans, project

# Accidents of Relay's that spansink does not copy; docs/relay.md lists them.
DEPARTURES = {
    52: "Relay takes an empty array for Gemini's `usageMetadata` object",
    129: "Relay writes a token count of 2**64 - 1 as -1",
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
