"""Programs that know nothing of spansink."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from support import BIN, ROOT, names_in, python, run, script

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


def declared(processor, options="output_directory: traces", settings=""):
    exporter = f"exporter: {{spansink: {{{options}}}}}"
    processors = f"[{{{processor}: {{{settings}{exporter}}}}}]"
    Path("otel.yaml").write_text(
        f"file_format: '1.0'\ntracer_provider: {{processors: {processors}}}"
    )
    return {"OTEL_CONFIG_FILE": "otel.yaml"}


BURST = "for _ in range(500): tracer.start_span('span').end()"
SMALL_QUEUE = "max_queue_size: 50, max_export_batch_size: 50, "


def test_a_declared_batch_processor_loses_nothing_in_a_burst(slow_disk):
    variables = declared("batch", settings=SMALL_QUEUE)
    instrument(BURST, LD_PRELOAD=slow_disk["LD_PRELOAD"], **variables)
    assert names_in() == ["span"] * 500


def test_a_configuration_that_the_program_applies_itself_is_lossless_too(slow_disk):
    declared("batch", settings=SMALL_QUEUE)
    configure = """
        from opentelemetry.configuration import configure_sdk, load_config_file
        configure_sdk(load_config_file("otel.yaml"))
    """
    python(script(APP, configure, BURST), env=slow_disk)
    assert names_in() == ["span"] * 500


def test_a_declared_exporter_without_options_takes_the_variable():
    instrument(ONE_SPAN, SPANSINK_OUTPUT_DIRECTORY="traces", **declared("batch", options=""))
    assert names_in() == ["span"]


@pytest.mark.parametrize("processor", ["simple", "batch"])
def test_a_subprocess_writes_beside_a_declared_file(processor):
    script(APP, ONE_SPAN, name="tool.py")
    work = "import subprocess, sys; subprocess.run([sys.executable, 'tool.py'], check=True)"
    variables = declared(processor, "output_directory: traces, filename: run.jsonl")
    instrument(ONE_SPAN, work, **variables)
    assert names_in() == ["span"] * 2


def test_a_program_does_not_start_if_its_declared_exporter_is_wrong():
    variables = declared("batch", "output_directory: traces, format: xml")
    done = instrument("print('ran')", status=2, **variables)
    assert (done.stdout, "format" in done.stderr) == ("", True)


def test_an_instrumentation_that_fails_does_not_stop_the_recording():
    Path("broken-1.dist-info").mkdir()
    Path("broken-1.dist-info/METADATA").write_text("Name: broken\nVersion: 1\n")
    entry_point = "[opentelemetry_instrumentor]\nbroken = broken:Instrumentor\n"
    Path("broken-1.dist-info/entry_points.txt").write_text(entry_point)
    script("raise RuntimeError('out of order')", name="broken.py")
    assert "out of order" in instrument(ONE_SPAN, SPANSINK_OUTPUT_DIRECTORY="traces").stderr
    assert names_in() == ["span"]


def test_the_sdks_limits_cut_a_span_only_if_they_are_set_and_then_check_shows_it():
    wide = """
        with tracer.start_as_current_span("wide") as span:
            for n in range(200):
                span.set_attribute(f"key{n}", n)
                span.add_event("event")
                span.add_link(span.get_span_context())
    """
    instrument(wide, SPANSINK_OUTPUT_DIRECTORY="cut", OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT="128")
    assert "attributes: 72" in run(BIN / "spansink", "check", "cut", status=1).stdout
    instrument(wide, SPANSINK_OUTPUT_DIRECTORY="whole")
    run(BIN / "spansink", "check", "whole")
