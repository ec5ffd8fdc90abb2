"""Runs benchmark suites and prints their rows as one table.

`make bench-NAME` prints one JSON object per row:

- `case`, `unit` and `ours`: what was measured, and spansink's median;
- `peer_name` and `peer`: what it was measured beside;
- `lower_is_better`: true for times and sizes;
- `target`: the least acceptable advantage over the peer, as a ratio;
- `disk`: the same figure for a plain write and sync of the same bytes;
- `limit`: for a row without a peer, the most that `ours` may be.
"""

import json
import subprocess
import sys
from typing import Any

Row = dict[str, Any]

DISK_SHARE_THAT_PASSES = 0.85
HEADINGS = ["Suite", "Case", "Unit", "spansink", "Peer", "", "Ratio", "Target", "Of disk", "Met"]


def measure(suite: str) -> list[Row]:
    print(f"measuring {suite}", file=sys.stderr)
    command = ["make", "--silent", "--no-print-directory", f"bench-{suite}"]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def advantage(row: Row, over: str) -> float | None:
    if row.get(over) is None:
        return None
    ratio: float = row["ours"] / row[over]
    return 1 / ratio if row.get("lower_is_better") else ratio


def verdict(row: Row) -> str:
    if row.get("limit") is not None:
        return "yes" if row["ours"] <= row["limit"] else "NO"
    if row.get("target") is None:
        return ""
    if (advantage(row, "peer") or 0) >= row["target"]:
        return "yes"
    return "disk" if (advantage(row, "disk") or 0) >= DISK_SHARE_THAT_PASSES else "NO"


def figure(value: float | None, pattern: str = "") -> str:
    if value is None:
        return ""
    return (pattern or ("{:,.0f}" if value >= 100 else "{:.3g}")).format(value)


def cells(suite: str, row: Row) -> list[str]:
    return [
        suite,
        row["case"],
        row["unit"],
        figure(row["ours"]),
        figure(row.get("peer")),
        row.get("peer_name") or "",
        figure(advantage(row, "peer"), "{:.2f}x"),
        figure(row.get("target"), "{:.3g}x") or figure(row.get("limit"), "≤ {:g}"),
        figure(advantage(row, "disk"), "{:.0%}"),
        verdict(row),
    ]


def main(suites: list[str]) -> None:
    rows = [cells(suite, row) for suite in suites for row in measure(suite)]
    widths = [max(map(len, column)) for column in zip(HEADINGS, *rows, strict=True)]
    for line in [HEADINGS, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |")


if __name__ == "__main__":
    main(sys.argv[1:])
