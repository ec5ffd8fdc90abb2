import json
import os
from pathlib import Path

import pytest
from spansink import Event, FileSpanExporter, Link, Scope, Usage, iter_spans, read
from spansink._sample import sample_span
from support import FORMATS, ROOT, file_sink, python, tracer_of


def write_run(file_format="json_lines"):
    chat = {"gen_ai.request.model": "demo", "gen_ai.usage.input_tokens": 7}
    tool = {"gen_ai.tool.name": "search", "gen_ai.tool.call.arguments": '{"query": "mars"}'}
    with file_sink(format=file_format) as sink:
        tracer = tracer_of(sink.span_processor())
        with tracer.start_as_current_span("agent"):
            tracer.start_span("chat", attributes=chat).end()
            with pytest.raises(OSError), tracer.start_as_current_span("tool", attributes=tool):
                raise OSError("offline")
        tracer.start_span("other").end()
    return sink.paths[0]


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_run_has_its_traces_calls_errors_and_usage(file_format):
    write_run(file_format)
    run = read(Path("traces"))
    assert repr(run) == "<Run spans=4 traces=2 problems=0>"
    assert run.complete
    chat, tool, agent, other = run.spans
    trace = run.traces[0]
    assert (trace.trace_id, trace.roots) == (agent.trace_id, [agent])
    assert trace.end_time_unix_nano - trace.start_time_unix_nano == agent.duration_nano
    assert trace.spans == [agent, chat, tool]
    assert (agent.children, agent.parent, agent.parent_span_id) == ([chat, tool], None, None)
    assert (chat.parent, chat.depth) == (agent, 1)
    assert len({chat.parent, tool.parent, other}) == 2

    [call], [llm] = trace.tool_calls, trace.llm_calls
    assert (call.span, call.name, call.arguments) == (tool, "search", {"query": "mars"})
    assert call.error == tool.error == "OSError: offline"
    assert (llm.span, llm.model) == (chat, "demo")
    assert llm.usage == trace.usage == Usage(7, 0, 7, 0, 0)
    assert trace.errors == [tool]

    assert run.find("other") == [other]
    assert trace.find("other") == []
    assert run.find(error=True) == run.find(attributes={"gen_ai.tool.name": None}) == [tool]
    assert run.find(attributes={"gen_ai.usage.input_tokens": 7}) == [chat]
    assert run.find(attributes={"gen_ai.usage.input_tokens": 8}) == []


def test_a_span_has_every_field_as_a_plain_value():
    exporter = FileSpanExporter("traces")
    exporter.export([sample_span()])
    [span] = read("traces").spans
    expected = {
        "trace_id": f"{30:032x}",
        "span_id": f"{31:016x}",
        "parent_span_id": f"{41:016x}",
        "name": "span",
        "kind": "client",
        "start_time_unix_nano": 50,
        "end_time_unix_nano": 60,
        "status": "error",
        "status_message": "description",
        "attributes": {"text": "a", "numbers": [1, 3]},
        "events": [Event("event", 10, {"text": "a", "numbers": [1, 1]})],
        "links": [Link(f"{20:032x}", f"{21:016x}", "", {"text": "a", "numbers": [1, 2]})],
        "trace_state": "vendor=30",
        "flags": 0x300,
        "dropped_attributes_count": 3,
        "dropped_events_count": 4,
        "dropped_links_count": 5,
        "service_name": "sample",
        "resource": {"service.name": "sample"},
        "scope": Scope("scope", "", {}),
        "file": Path("traces", exporter.path.name),
    }
    assert {name: getattr(span, name) for name in expected} == expected
    assert span.to_dict() == json.loads(python("-m", "spansink", "spans", "traces").stdout)


def test_a_torn_file_gives_its_whole_spans_and_a_problem_with_a_place():
    path = write_run()
    size = path.stat().st_size
    with path.open("a") as file:
        file.write('{"resourceSpans":[{')
    run, stream = read(path), iter_spans(path)
    assert [span.to_dict() for span in stream] == [span.to_dict() for span in run.spans]
    assert (len(run.spans), run.complete, stream.problems) == (4, False, run.problems)
    [problem] = run.problems
    assert (problem.kind, problem.path, problem.offset) == ("torn_tail", path, size)
    assert str(problem).startswith(f"{path}:{problem.line}: torn tail")


def test_a_streamed_span_says_that_it_has_no_tree():
    span = next(iter_spans(write_run()))
    with pytest.raises(AttributeError, match="use read"):
        _ = span.children


@pytest.mark.parametrize("reader", [read, lambda path: list(iter_spans(path))])
def test_unusable_input_raises_and_names_the_file(reader):
    with pytest.raises(OSError, match="missing"):
        reader("missing")
    Path("other.jsonl").write_text('{"hello": 1}\n')
    with pytest.raises(ValueError, match="other.jsonl"):
        reader("other.jsonl")


def test_ctrl_c_interrupts_a_long_read():
    os.symlink(write_run(), "run.jsonl")
    code = """if True:
        import signal, subprocess, spansink
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        endless = subprocess.Popen(["yes", open("run.jsonl").readline().strip()], stdout=-1)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        spansink.read(f"/dev/fd/{endless.stdout.fileno()}")
    """
    assert "KeyboardInterrupt" in python("-c", code, status=-2).stderr


def test_the_files_of_other_tools_read_the_same_whole_and_streamed():
    samples = ROOT.parent / "shared/otlp/samples"
    if not samples.exists():
        pytest.skip("../shared/otlp/samples is absent")
    for path in samples.glob("*.[jp]*"):
        whole = [repr(span.attributes) for span in read(path).spans]
        assert whole == [repr(span.attributes) for span in iter_spans(path)] != []


def test_paths_may_come_as_a_list():
    with file_sink("one") as sink:
        tracer_of(sink.span_processor()).start_span("first").end()
    write_run()
    assert [span.name for span in read(sink.paths).spans] == ["first"]
    assert len(list(iter_spans([*sink.paths, "traces"]))) == 5
    with pytest.raises(ValueError, match="at least one path"):
        read([])
