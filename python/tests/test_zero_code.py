"""Programs that know nothing of spansink."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from support import BIN, ROOT, names_in, run, script

LAUNCHER = BIN / "opentelemetry-instrument"
NO_COLLECTOR = {f"OTEL_{signal}_EXPORTER": "none" for signal in ("TRACES", "METRICS", "LOGS")}
APP = """
    from opentelemetry import trace
    tracer = trace.get_tracer("app")
"""
ONE_SPAN = "tracer.start_span('span').end()"
ENTRY = "[[components.config.opentelemetry.file_sinks]]\noutput_directory = 'traces'\n"


def instrument(*parts, status=0, **variables):
    environment = {**os.environ, **NO_COLLECTOR, **variables}
    return run(LAUNCHER, sys.executable, script(APP, *parts), env=environment, status=status)


def test_naming_a_directory_records_a_burst_whole():
    burst = "for _ in range(10_000): tracer.start_span('span', attributes={'a': 'b' * 999}).end()"
    assert instrument(burst, SPANSINK_OUTPUT_DIRECTORY="traces").stderr == ""
    assert names_in() == ["span"] * 10_000


@pytest.mark.parametrize(
    "variables",
    [{"OTEL_PYTHON_CONFIGURATOR": "no configurator"}, {"OTEL_TRACES_EXPORTER": "spansink"}],
    ids=["without a distribution", "with the exporter named too"],
)
def test_each_span_is_recorded_once(variables):
    instrument(ONE_SPAN, SPANSINK_OUTPUT_DIRECTORY="traces", **variables)
    assert names_in() == ["span"]


def test_workers_and_subprocesses_write_beside_a_configured_file():
    Path("plugins.toml").write_text(ENTRY + "filename = 'run.jsonl'\nmode = 'overwrite'\n")
    script(APP, ONE_SPAN, name="tool.py")
    work = """
        import multiprocessing, subprocess, sys
        def task(index):
            tracer.start_span("task").end()

        if __name__ == "__main__":
            tracer.start_span("parent").end()
            subprocess.run([sys.executable, "tool.py"], check=True)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pool.map(task, range(2))
    """
    assert instrument(work, SPANSINK_CONFIG="plugins.toml").stderr == ""
    assert names_in() == ["parent", "span", "task", "task"]
    assert len(os.listdir("traces")) == 3


def test_a_program_does_not_start_if_it_cannot_be_recorded():
    Path("plugins.toml").write_text(ENTRY + "format = 'xml'\n")
    done = instrument("print('ran')", SPANSINK_CONFIG="plugins.toml", status=2)
    assert done.stdout == ""
    assert "file_sinks[0].format" in done.stderr


def test_nothing_is_recorded_unless_asked_for():
    assert instrument(ONE_SPAN).stderr == ""
    assert os.listdir() == ["app.py"]


@pytest.mark.parametrize(
    ("variables", "exporter"),
    [
        ({"SPANSINK_OUTPUT_DIRECTORY": "traces"}, "none"),
        ({"SPANSINK_CONFIG": "a", "OTEL_TRACES_EXPORTER": "console"}, "console"),
        ({"SPANSINK_CONFIG": "a", "OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:0"}, ""),
        ({}, ""),
    ],
)
def test_the_default_exporter_is_turned_off_only_if_no_other_is_asked_for(variables, exporter):
    # A shell, so that no SDK starts.
    shown = run(LAUNCHER, "sh", "-c", "echo $OTEL_TRACES_EXPORTER", env={**os.environ, **variables})
    assert shown.stdout.strip() == exporter


def test_declarative_configuration_finds_the_exporter():
    shutil.copy(ROOT / "python/examples/otel.yaml", ".")
    instrument(ONE_SPAN, OTEL_CONFIG_FILE="otel.yaml")
    assert names_in() == ["span"]


def test_check_shows_a_span_cut_by_the_sdks_limit_and_the_documented_variable_lifts_it():
    wide = "tracer.start_span('wide', attributes={f'key{n}': n for n in range(200)}).end()"
    instrument(wide, SPANSINK_OUTPUT_DIRECTORY="cut")
    assert "attributes: 72" in run(BIN / "spansink", "check", "cut", status=1).stdout
    instrument(wide, SPANSINK_OUTPUT_DIRECTORY="whole", OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT="10000")
    run(BIN / "spansink", "check", "whole")
