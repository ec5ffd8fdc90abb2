"""Runs the program, and makes trace files for it."""

import fcntl
import json
import os
import pty
import struct
import subprocess
import termios
from pathlib import Path

ROOT = Path(__file__).parents[2]
CORPUS = ROOT / "tests" / "relay" / "corpus"
SPANSINK = os.environ.get("SPANSINK", ROOT / "target" / "debug" / "spansink")
ENVIRONMENT = {"TERM": "xterm-256color"}


def spansink(*arguments, env=(), **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    environment = {**ENVIRONMENT, **dict(env)}
    return subprocess.run(
        [SPANSINK, *arguments], env=environment, timeout=120, check=False, **options
    )


def rows(*paths):
    return [json.loads(line) for line in spansink("spans", *paths).stdout.splitlines()]


def open_terminal(columns):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    return ours, theirs


def on_terminal(*arguments, columns=80):
    ours, theirs = open_terminal(columns)
    process = subprocess.Popen(
        [SPANSINK, *arguments], stdout=theirs, stderr=theirs, env=ENVIRONMENT
    )
    os.close(theirs)
    output = b""
    try:
        while piece := os.read(ours, 65536):
            output += piece
    except OSError:
        pass  # Linux's way of saying that the other side has closed.
    os.close(ours)
    process.wait()
    return output.decode().replace("\r\n", "\n")


def span(number, parent=0, trace=1, attributes=(), **members):
    return {
        "traceId": f"{trace:02x}" * 16,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": f"step {number}",
        "startTimeUnixNano": str(1_800_000_000_000_000_000 + number * 1_000_000),
        "endTimeUnixNano": str(1_800_000_000_000_000_000 + (number + 5) * 1_000_000),
        "attributes": [{"key": key, "value": value} for key, value in attributes],
        **members,
    }


def line(*spans):
    request = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
    return json.dumps(request, separators=(",", ":")) + "\n"


def write(path, *spans):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(line(*spans))
    return path
