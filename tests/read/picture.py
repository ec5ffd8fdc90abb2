"""Runs the demo, and prints what `spansink show` makes of it as an SVG picture.

Usage: picture.py DEMO SPANSINK
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path

COLUMNS = 92
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 22, 20
BACKGROUND, PLAIN = "#161b22", "#e6edf3"
COLOURS = {"2": "#8b949e", "31": "#ff7b72", "32": "#3fb950", "33": "#d29922", "36": "#39c5cf"}
BOLD = "1"

# Lines are drawn rather than typeset, so that they join in any font. Each is a list of
# rectangles: left and right in cells, top and bottom in pixels.
UPRIGHT = (0.44, 0.56, 0, CELL_HEIGHT)
BRANCH = (0.44, 1.0, 10.5, 11.5)
SHAPES: dict[str, list[tuple[float, float, float, float]]] = {
    "━": [(0.0, 1.0, 7, 15)],
    "╸": [(0.0, 0.5, 7, 15)],
    "╺": [(0.5, 1.0, 7, 15)],
    "─": [(0.0, 1.0, 10.5, 11.5)],
    "│": [UPRIGHT],
    "├": [UPRIGHT, BRANCH],
    "└": [(0.44, 0.56, 0, 11.5), BRANCH],
}
# A colour code, a run of one shape, a word or a space.
PIECE = re.compile(rf"\x1b\[(\d+)m|(([{''.join(SHAPES)}])\3*)|([^ \x1b]+| )")


def show(demo: Path, spansink: Path) -> str:
    environment = {"COLUMNS": str(COLUMNS), "CLICOLOR_FORCE": "1"}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.check_output([demo], cwd=folder)
        command = [str(spansink), "show", "traces"]
        return subprocess.check_output(command, cwd=folder, env=environment, encoding="utf-8")


def draw_line(line: str, top: float) -> Iterator[str]:
    left, colour, weight = float(MARGIN), PLAIN, "normal"
    for code, shapes, shape, word in PIECE.findall(line):
        if code == BOLD:
            weight = "bold"
        elif code:
            colour, weight = COLOURS.get(code, PLAIN), "normal" if code == "0" else weight
        for start, end, upper, lower in SHAPES.get(shape, []):
            width = (len(shapes) - 1 + end - start) * CELL_WIDTH
            yield (
                f'<rect x="{left + start * CELL_WIDTH:.1f}" y="{top + upper:g}" width="{width:.1f}"'
                f' height="{lower - upper:g}" fill="{colour}" shape-rendering="crispEdges"/>'
            )
        if word.strip():
            yield (
                f'<text x="{left:.1f}" y="{top + 16:g}" fill="{colour}" font-weight="{weight}">'
                f"{escape(word)}</text>"
            )
        left += len(shapes + word) * CELL_WIDTH


def draw(lines: list[str]) -> Iterator[str]:
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}"'
        f' viewBox="0 0 {width:.0f} {height}" font-size="14" role="img"'
        ' font-family="Menlo, DejaVu Sans Mono, Liberation Mono, Courier New, monospace">'
    )
    yield "<title>An agent's trace as spansink show prints it</title>"
    yield f'<rect width="100%" height="100%" rx="8" fill="{BACKGROUND}"/>'
    for number, line in enumerate(lines):
        yield "".join(draw_line(line, MARGIN + number * CELL_HEIGHT))
    yield "</svg>"


if __name__ == "__main__":
    output = show(*(Path(argument).resolve() for argument in sys.argv[1:]))
    print("\n".join(draw(["\x1b[2m$\x1b[0m spansink show traces", *output.splitlines()])))
