"""The manual's examples are real: excerpts match their files, and commands run."""

import os
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "target" / "debug"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"<!-- (file|run|save):? ?(\S*) -->\n```\w*\n(.*?)^```", re.DOTALL | re.MULTILINE
)
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)")


def marked(page, *kinds):
    return [block for block in BLOCK.findall(page.read_text()) if block[0] in kinds]


def pages_with(*kinds):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if marked(page, *kinds)], ids=lambda page: page.name
    )


def unindented(text):
    return "\n".join(line.strip() for line in text.splitlines())


@pytest.fixture(scope="module")
def demo_traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    subprocess.run([BUILD / "examples" / "agent"], cwd=folder, check=True)
    return folder / "traces"


@pages_with("file")
def test_excerpts_match_their_files(page):
    for _, path, text in marked(page, "file"):
        assert unindented(text) in unindented((ROOT / path).read_text()), path


@pages_with("run")
def test_commands_run(page, demo_traces, tmp_path):
    shutil.copytree(demo_traces, tmp_path / "traces")
    programs = [BUILD, ROOT / ".venv" / "bin", os.environ["PATH"]]
    environment = os.environ | {"PATH": os.pathsep.join(map(str, programs))}
    for kind, name, text in marked(page, "run", "save"):
        if kind == "save":
            (tmp_path / name).write_text(text)
        else:
            command = ["bash", "-e", "-o", "pipefail", "-c", textwrap.dedent(text)]
            subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=120)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in LINK.findall(page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_exporter_example_reads_its_span_back(tmp_path):
    output = subprocess.check_output([BUILD / "examples" / "exporter"], cwd=tmp_path, text=True)
    assert output == "1 span, complete: true\n"
