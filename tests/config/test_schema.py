"""The editor schema, judged by an independent validator, and the page that is made from it."""

import json

import pytest
import reference
import tomllib
from jsonschema import Draft7Validator
from reference import ROOT

CASES = json.loads((ROOT / "tests" / "option-cases.json").read_text())
SINK = "[[components.config.opentelemetry.file_sinks]]\noutput_directory = 'out'\n"
TRACE = "[[components.config.opentelemetry.traces]]\nendpoint = 'http://127.0.0.1:0'\n"


@pytest.fixture(scope="module")
def validator():
    schema = reference.schema()
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def test_the_accepted_cases_fit_the_schema(validator):
    for case in CASES["accepted"]:
        entries = "traces" if "endpoint" in case["options"] else "file_sinks"
        config = {"opentelemetry": {"enabled": True, entries: [case["options"]]}}
        validator.validate({"components": [{"kind": "observability", "config": config}]})


def test_whole_files_fit_the_schema(validator):
    files = list((ROOT / "tests" / "relay" / "corpus").glob("*/plugins.toml"))
    assert files
    for file in [*files, ROOT / "core" / "cli" / "tests" / "plugins" / "relay.toml"]:
        validator.validate(tomllib.loads(file.read_text()))


@pytest.mark.parametrize("start", ["", "[[components]]\nkind = 'observability'\n"])
@pytest.mark.parametrize(
    "mistake",
    [
        "endpoint = 'http://127.0.0.1:0'",
        "rotation = {}",
        "format = 'jsonl'",
        "mode = true",
        "max_queue_size = 0",
        "resource_attributes = { replicas = 3 }",
        "attribute_mappings = [{ key = 'a' }]",
        "[[components.config.opentelemetry.file_sinks]]",
        TRACE,
        TRACE + "type = 'full'\nformat = 'proto'",
        TRACE + "type = 'full'\n" + TRACE.replace("traces", "endpoints") + "type = 'full'",
    ],
)
def test_an_editor_marks_a_mistake(validator, start, mistake):
    assert validator.is_valid(tomllib.loads(start + SINK))
    assert not validator.is_valid(tomllib.loads(start + SINK + mistake))


def test_the_reference_page_is_current():
    assert reference.PAGE.read_text() == reference.page(), "run `make reference`"
