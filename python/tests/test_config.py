import ast
import copy
import json
import os
import pickle
import typing
from pathlib import Path
from types import MappingProxyType

import pytest
import spansink
from spansink import FileSpanExporter, OpenTelemetryConfig, Sink, _native, _options, read
from support import ROOT, file_sink, tracer_of

CASES = json.loads((ROOT / "tests/option-cases.json").read_text(encoding="utf-8"))


def config_of(options):
    if "endpoint" in options and "output_directory" not in options:
        return OpenTelemetryConfig(**options)
    return OpenTelemetryConfig.file_sink(**{"output_directory": None, **options})


@pytest.mark.parametrize("case", CASES["accepted"], ids=lambda case: case["name"])
def test_shared_accepted_case_opens(case):
    with Sink(config_of(case["options"])) as sink:
        assert len(sink.stats()) == 1


@pytest.mark.parametrize("case", CASES["refused"], ids=lambda case: case["name"])
def test_shared_refused_case_names_its_options(case):
    with pytest.raises(ValueError) as refusal:
        config_of(case["options"])
    assert all(name in str(refusal.value) for name in case["names"])
    assert CASES["secret"] not in str(refusal.value)


@pytest.mark.parametrize(
    ("kind", "typed"),
    [
        ("file_sink", _options.FileSinkOptions),
        ("endpoint", _options.EndpointOptions),
        ("file_settings", _options.FileSettings),
    ],
)
def test_the_typed_options_are_those_of_the_schema(kind, typed):
    def check(hint, schema):
        if "enum" in schema:
            assert list(typing.get_args(hint)) == schema["enum"]
        elif "properties" in schema:
            hints = typing.get_type_hints(hint)
            assert hints.keys() == schema["properties"].keys()
            for name, inner in hints.items():
                check(inner, schema["properties"][name])
        elif inner := schema.get("items") or schema.get("additionalProperties"):
            check(typing.get_args(hint)[-1], inner)
        else:
            assert {"string": str, "integer": int}[schema["type"]] in (hint, *typing.get_args(hint))

    schema = json.loads(_native.option_schema(kind))
    [positional] = schema["required"]
    del schema["properties"][positional]
    check(typed, schema)


def test_the_stub_matches_the_native_module():
    def declared(node):
        named = (item for item in node.body if isinstance(item, ast.FunctionDef | ast.ClassDef))
        return {item.name: item for item in named if not item.name.startswith("_")}

    def public(thing):
        return {name for name in dir(thing) if not name.startswith("_") and not name.isupper()}

    stub = declared(ast.parse((ROOT / "python/spansink/_native.pyi").read_text()))
    assert stub.keys() == public(_native)
    for name, node in stub.items():
        assert declared(node).keys() == public(getattr(_native, name))


def test_every_public_name_exists():
    assert all(hasattr(spansink, name) for name in spansink.__all__)
    assert not hasattr(spansink, "Missing")


def test_options_are_read_and_assigned_as_attributes():
    config = OpenTelemetryConfig.file_sink(Path("traces"), filename=Path("run.otlp.pb"))
    assert (config.format, config.mode, config.service_name) == ("json_lines", "append", None)
    config.format = "proto"
    config.resource_attributes["team"] = "evals"
    with Sink(config) as sink:
        tracer_of(sink.span_processor()).start_span("span").end()
    assert sink.paths == [Path("traces/run.otlp.pb").resolve()]
    assert read("traces").spans[0].resource["team"] == "evals"


def test_a_misspelt_option_is_refused_with_a_suggestion():
    config = OpenTelemetryConfig.file_sink("traces")
    with pytest.raises(ValueError, match="fromat is not an option; did you mean format"):
        config.fromat = "proto"
    with pytest.raises(AttributeError, match="headers"):
        _ = config.headers
    with pytest.raises(ValueError, match="service_name"):
        FileSpanExporter("traces", service_name="agent")


def test_any_mapping_or_sequence_serves_as_a_table_or_list():
    given = OpenTelemetryConfig.file_sink(
        "traces", resource_attributes=MappingProxyType({"a": "b"}), mark_exclude_names=("c",)
    )
    plain = {"resource_attributes": {"a": "b"}, "mark_exclude_names": ["c"]}
    assert given == OpenTelemetryConfig.file_sink("traces", **plain)


@pytest.mark.parametrize("value", [object(), b"bytes", float("nan"), "\ud800", {("a",): "b"}])
def test_a_value_that_no_option_takes_is_refused_by_name(value):
    with pytest.raises(ValueError, match="^service_name "):
        file_sink(service_name=value)
    assert os.listdir() == []


def test_a_configuration_can_be_copied_and_sent_to_a_worker():
    config = OpenTelemetryConfig.file_sink(Path("traces"), format="proto")
    assert pickle.loads(pickle.dumps(config)) == config
    changed = copy.copy(config)
    changed.format = "json_lines"
    assert config.format == "proto"


def test_a_configuration_is_shown_without_its_credentials():
    shown = repr(OpenTelemetryConfig("http://127.0.0.1:0", headers={"authorization": "hunter2"}))
    assert "authorization" in shown
    assert "hunter2" not in shown


def test_a_sink_takes_only_configurations():
    with pytest.raises(TypeError, match="file_sink"):
        Sink("traces")
    with pytest.raises(TypeError, match="not dict"):
        Sink({"output_directory": "traces"})
    with pytest.raises(ValueError, match="at least one"):
        Sink([])


def test_a_faulty_plugins_file_is_refused_with_the_place_of_the_fault():
    entry = "[[components.config.opentelemetry.file_sinks]]\noutput_directory = 'out'\n"
    Path("plugins.toml").write_text(entry + "format = 'xml'\n")
    with pytest.raises(ValueError, match=r"file_sinks\[0\].format"):
        Sink.from_plugins_toml("plugins.toml")
