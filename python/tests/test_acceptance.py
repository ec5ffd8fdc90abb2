"""The lines that every language has to meet."""

import os
import shutil
import stat
from pathlib import Path

import pytest
from spansink import FileSpanExporter, LockedError, OpenTelemetryConfig, Sink, read
from support import (
    FORMATS,
    ROOT,
    SET_UP,
    collector,
    file_sink,
    flattened,
    names_in,
    python,
    requests_in,
    script,
    tracer_of,
)

CASE = ROOT / "tests/relay/corpus/02-tool-calls"
EVENTS = (CASE / "events.atof.jsonl").read_text(encoding="utf-8").splitlines()


def by_id(path):
    return {
        span.span_id: (span.name, span.trace_id, span.parent_span_id, span.status, span.attributes)
        for span in read(path).spans
    }


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize("projection", ["full", "gen_ai", "openinference"])
def test_projected_spans_are_written_in_both_formats(file_format, projection):
    with file_sink(format=file_format, type=projection) as sink:
        for event in EVENTS:
            sink.emit(event)
    expected = by_id(CASE / "expected" / f"{projection}.jsonl")
    assert by_id("traces") == expected
    assert len(flattened(requests_in(sink.paths[0]))) == len(expected) > 0


def test_an_existing_configuration_round_trips_byte_for_byte():
    shutil.copy(CASE / "plugins.toml", "plugins.toml")
    original = Path("plugins.toml").read_bytes()
    with Sink.from_plugins_toml(Path("plugins.toml")) as sink:
        assert [path.stem for path in sink.paths] == ["full", "gen_ai", "openinference"]
    assert Path("plugins.toml").read_bytes() == original

    edit = ["-m", "spansink", "plugins", "edit", "plugins.toml"]
    python(*edit, "--set", "file_sinks[0].service_name=other")
    assert Path("plugins.toml").read_bytes() == original.replace(b'"corpus"', b'"other"', 1)
    python(*edit, "--set", "file_sinks[0].service_name=corpus")
    assert Path("plugins.toml").read_bytes() == original


def test_endpoints_and_file_sinks_get_the_same_spans():
    with collector() as server:
        files = [OpenTelemetryConfig.file_sink("traces", format=name) for name in FORMATS]
        with Sink(OpenTelemetryConfig(server.url), files) as sink:
            tracer_of(sink.span_processor()).start_span("from the SDK").end()
            for event in EVENTS:
                sink.emit(event)
    sent = flattened(server.requests)
    assert len(sent) > 1
    assert [flattened(requests_in(path)) for path in sink.paths] == [sent, sent]
    assert [stats.delivered for stats in sink.stats()] == [len(sent)] * 3


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("endpoint", "http://127.0.0.1:0"),
        ("transport", "http_binary"),
        ("timeout_millis", 1000),
        ("headers", {"a": "b"}),
        ("header_env", {"a": "B"}),
    ],
)
def test_endpoint_only_options_are_refused_by_name(option, value):
    refusal = f"^{option} does not apply"
    with pytest.raises(ValueError, match=refusal):
        OpenTelemetryConfig.file_sink("traces", **{option: value})
    with pytest.raises(ValueError, match=refusal):
        FileSpanExporter("traces", **{option: value})
    config = OpenTelemetryConfig.file_sink("traces")
    with pytest.raises(ValueError, match=refusal):
        setattr(config, option, value)
    assert config == OpenTelemetryConfig.file_sink("traces")
    assert os.listdir() == []


def test_output_is_owner_only():
    mask = os.umask(0)
    try:
        with file_sink("a/b") as sink:
            modes = [stat.S_IMODE(os.stat(path).st_mode) for path in ["a", "a/b", *sink.paths]]
    finally:
        os.umask(mask)
    assert modes == [0o700, 0o700, 0o600]


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_output_is_confined(link):
    outside = Path("outside").absolute()
    outside.write_text("kept")
    os.mkdir("traces")
    link(outside, "traces/run.jsonl")
    with pytest.raises(OSError, match="run.jsonl"):
        file_sink(filename="run.jsonl", mode="overwrite")
    with pytest.raises(ValueError, match="filename"):
        file_sink(filename="../outside")
    assert outside.read_text() == "kept"


def test_output_is_durable_once_flushed(slow_disk):
    work = """
        tracer.start_span("flushed").end()
        os.write(2, b"flushing\\n")
        sink.flush()
        os.write(2, b"flushed\\n")
        os._exit(0)
    """
    steps = python(script(SET_UP, work), env=slow_disk).stderr.split()
    assert steps[-3:] == ["flushing", "synced", "flushed"]
    assert names_in() == ["flushed"]


def test_two_sinks_on_one_path_are_rejected():
    config = OpenTelemetryConfig.file_sink("traces", filename="run.jsonl")
    with pytest.raises(ValueError, match="both write to .*run.jsonl"):
        Sink(config, config)
    with Sink(config):
        with pytest.raises(LockedError, match="filename"):
            Sink(config)
        assert "LockedError" in python(script(SET_UP), status=1).stderr
    Sink(config).shutdown()
