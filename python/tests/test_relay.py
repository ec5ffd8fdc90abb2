"""Real NeMo Relay, each time in a process of its own."""

import json
import uuid
from datetime import datetime, timezone
from pathlib import Path
from types import MappingProxyType

import pytest
from spansink import read
from support import ROOT, file_sink, names_in, python, script

SUBSCRIBE = """
    import asyncio, os, time
    import nemo_relay
    from spansink import OpenTelemetryConfig, Sink, read

    # Holds Relay's queue back, so that events are still in it when the work is done.
    nemo_relay.subscribers.register("slow", lambda event: time.sleep(0.002))
    sink = Sink(OpenTelemetryConfig.file_sink("traces"))
    nemo_relay.subscribers.register("file", sink.emit)

    def work():
        for _ in range(50):
            with nemo_relay.scope.scope("step", nemo_relay.ScopeType.Agent):
                pass
"""


@pytest.mark.parametrize(
    "ending",
    [
        "work()",
        "with sink: work()\nos._exit(0)",
        "work(); sink.flush(); os._exit(0)",
        "async def main():\n with sink: work()\nasyncio.run(main()); os._exit(0)",
    ],
    ids=["script ends", "sink closes", "flush", "inside an event loop"],
)
def test_events_still_in_relays_queue_are_not_lost(ending):
    python(script(SUBSCRIBE, ending))
    assert names_in() == ["step"] * 50
    assert read("traces").complete


def test_a_scope_still_open_when_the_script_ends_is_written_as_unfinished():
    python(script(SUBSCRIBE, "nemo_relay.scope.push('open', nemo_relay.ScopeType.Agent)"))
    assert names_in() == ["open"]
    assert [problem.kind for problem in read("traces").problems] == ["unfinished_span"]


def test_a_tool_may_flush_the_sink_that_records_it():
    work = """
        async def search(arguments):
            work()
            sink.flush()
            print(len(read("traces").spans), flush=True)
            return nemo_relay.ToolExecutionResult({"hits": 2})

        async def main():
            await nemo_relay.tools.execute("search", {"query": "mars"}, search)

        with sink:
            asyncio.run(main())
        os._exit(0)
    """
    assert python(script(SUBSCRIBE, work)).stdout == "50\n"
    [call] = [call for trace in read("traces").traces for call in trace.tool_calls]
    assert (call.name, call.arguments, call.result) == ("search", {"query": "mars"}, {"hits": 2})


def test_a_tool_may_flush_while_other_events_keep_coming():
    work = """
        import threading
        def heartbeat():
            while True:
                nemo_relay.scope.event("heartbeat")
                time.sleep(0.05)

        async def search(arguments):
            threading.Thread(target=heartbeat, daemon=True).start()
            work()
            sink.flush()
            print(len(read("traces").find("step")), flush=True)
            os._exit(0)

        async def main():
            await nemo_relay.tools.execute("search", {}, search)

        asyncio.run(main())
    """
    assert python(script(SUBSCRIBE, work)).stdout == "50\n"


def test_a_flush_times_out_while_relay_is_stuck():
    work = """
        nemo_relay.subscribers.register("stuck", lambda event: time.sleep(60))
        work()
        try:
            sink.flush(timeout_millis=10)
        except TimeoutError:
            os._exit(7)
    """
    python(script(SUBSCRIBE, work), status=7)


def test_odd_values_in_a_dict_do_not_cost_its_span():
    start = {
        "kind": "scope",
        "scope_category": "start",
        "category": "tool",
        "attributes": [],
        "name": "odd",
        "uuid": uuid.UUID(int=2**100 + 1),
        "timestamp": datetime(2027, 1, 1, tzinfo=timezone.utc),
        "data": {"path": Path("a"), "surrogate": "\ud800", "nan": float("nan"), "big": 2**70},
    }
    with file_sink() as sink:
        sink.emit(start)
        sink.emit(MappingProxyType({**start, "scope_category": "end", "data": None}))
    [call] = read("traces").traces[0].tool_calls
    assert call.arguments == {"path": "a", "surrogate": "\ufffd", "nan": "NaN", "big": str(2**70)}


def test_a_pool_task_that_flushes_keeps_its_events():
    work = """
        import multiprocessing
        def task(index):
            work()
            sink.flush()

        with multiprocessing.get_context("fork").Pool(2) as pool:
            pool.map(task, range(2))
    """
    python(script(SUBSCRIBE, work))
    assert names_in() == ["step"] * 100


def test_an_event_may_be_a_dict_text_or_bytes():
    lines = (ROOT / "tests/relay/corpus/02-tool-calls/events.atof.jsonl").read_bytes().splitlines()
    files = []
    for form in [bytes, bytes.decode, json.loads]:
        with file_sink() as sink:
            for line in lines:
                sink.emit(form(line))
        files.append([(span.span_id, span.attributes) for span in read(*sink.paths).spans])
    assert files[0] == files[1] == files[2] != []


@pytest.mark.parametrize("event", ["{", {"kind": "scope"}, {(): 1}, None])
def test_a_malformed_event_is_refused(event):
    with file_sink() as sink, pytest.raises(ValueError):
        sink.emit(event)
