"""Real NeMo Relay, each time in a process of its own.

`posix._exit` ends even a child with no help from spansink. Every program that has used Relay's async
functions ends so, because Relay's threads can then crash an interpreter that finalizes.
"""

import json
import textwrap
import uuid
from datetime import datetime, timezone
from pathlib import Path
from types import MappingProxyType

import pytest
from spansink import read
from support import ROOT, file_sink, names_in, python, script

SUBSCRIBE = """
    import asyncio, os, posix, time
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
        "with sink: work()\nposix._exit(0)",
        "work(); sink.flush(); posix._exit(0)",
        "async def main():\n with sink: work()\nasyncio.run(main()); posix._exit(0)",
    ],
    ids=["script ends", "sink closes", "flush", "inside an event loop"],
)
def test_events_still_in_relays_queue_are_not_lost(ending):
    python(script(SUBSCRIBE, ending))
    assert names_in() == ["step"] * 50
    assert read("traces").complete


OPEN_SCOPE = "nemo_relay.scope.push('open', nemo_relay.ScopeType.Agent)"


def assert_all_steps_and_the_open_scope_are_kept():
    assert names_in() == ["open"] + ["step"] * 50
    assert [problem.kind for problem in read("traces").problems] == ["unfinished_span"]


def test_the_end_of_a_script_keeps_queued_events_and_open_scopes():
    python(script(SUBSCRIBE, "work()", OPEN_SCOPE))
    assert_all_steps_and_the_open_scope_are_kept()


@pytest.mark.parametrize(("ending", "status"), [("", 0), ("os._exit(3)", 3)])
def test_a_forked_child_keeps_queued_events_and_open_scopes(ending, status):
    fork = f"""
        if os.fork():
            assert os.waitstatus_to_exitcode(os.wait()[1]) == {status}
            posix._exit(0)
    """
    python(script(SUBSCRIBE, fork, "work()", OPEN_SCOPE, ending))
    assert_all_steps_and_the_open_scope_are_kept()


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_process_keeps_queued_events_and_open_scopes(method):
    main = f"""
        import multiprocessing
        def task():
            work()
            {OPEN_SCOPE}

        if __name__ == "__main__":
            child = multiprocessing.get_context("{method}").Process(target=task)
            child.start()
            child.join()
            assert child.exitcode == 0
    """
    python(script(SUBSCRIBE, main))
    assert_all_steps_and_the_open_scope_are_kept()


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
        posix._exit(0)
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
            posix._exit(0)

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
            posix._exit(7)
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


WORKERS = {
    "pool": "with context.Pool(2) as pool: pool.map(task, range(2))",
    "executor": """
        pool = ProcessPoolExecutor(2, context)
        list(pool.map(task, range(2)))
        for child in context.active_children(): child.kill()
    """,
}


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
@pytest.mark.parametrize("workers", WORKERS)
def test_scopes_that_ended_in_a_worker_are_not_lost(workers, method):
    main = f"""
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        context = multiprocessing.get_context("{method}")
        def task(index):
            work()

        if __name__ == "__main__":
            exec({textwrap.dedent(WORKERS[workers])!r})
    """
    python(script(SUBSCRIBE, main))
    assert names_in() == ["step"] * 100


def test_a_sink_that_a_pool_task_opens_loses_no_scopes():
    main = f"""
        import multiprocessing
        def task():
            exec({textwrap.dedent(SUBSCRIBE) + "work()"!r}, {{}})

        with multiprocessing.get_context("fork").Pool(1) as pool:
            pool.apply(task)
    """
    python(script(main))
    assert names_in() == ["step"] * 50


STALL = """
    def stall(event):
        if event.name == "stall":
            time.sleep(2.2)
    nemo_relay.subscribers.register("stall", stall)
"""


def test_a_flush_outlasts_a_subscriber_that_stalls():
    work = "nemo_relay.scope.event('stall'); work(); sink.flush(); posix._exit(0)"
    python(script(SUBSCRIBE, STALL, work))
    assert names_in().count("step") == 50


def test_a_flush_in_a_tool_outlasts_a_stall_and_shows_nobody_an_event_of_its_own():
    work = """
        seen = set()
        def sanitize(event, fields):
            seen.add(event.name)
            return fields
        nemo_relay.subscribers.register("watch", lambda event: seen.add(event.name))
        nemo_relay.guardrails.register_mark_sanitize("watch", 1, sanitize)

        async def search(arguments):
            scope = nemo_relay.scope.get_handle()
            nemo_relay.scope_local.register_subscriber(scope, "own", lambda e: seen.add(e.name))
            with nemo_relay.scope.scope("stall", nemo_relay.ScopeType.Agent):
                work()
            sink.flush()
            print(len(read("traces").find("step")))
            return nemo_relay.ToolExecutionResult({})

        async def main():
            await nemo_relay.tools.execute("search", {}, search)

        asyncio.run(main())
        nemo_relay.scope.event("later")
        sink.shutdown()
        print(*sorted(seen), flush=True)
        posix._exit(0)
    """
    stall = STALL.replace('"stall":', '"stall" and event.scope_category == "start":')
    assert python(script(SUBSCRIBE, stall, work)).stdout == "50\nlater search stall step\n"


def test_a_flush_without_a_timeout_fails_when_relays_queue_stands_still():
    work = """
        import spansink
        spansink._relay._STALL_SECONDS = 0.1
        nemo_relay.subscribers.register("stuck", lambda event: time.sleep(60))
        work()
        try:
            sink.flush()
        except TimeoutError:
            posix._exit(7)
    """
    python(script(SUBSCRIBE, work), status=7)


def test_a_subscriber_may_flush():
    work = """
        nemo_relay.subscribers.deregister("file")
        nemo_relay.subscribers.register("own", lambda e: (sink.emit(e.to_dict()), sink.flush()))
        work()
        sink.shutdown(20_000)
    """
    assert python(script(SUBSCRIBE, work)).stderr == ""
    assert names_in() == ["step"] * 50


@pytest.mark.parametrize("event", ["Unwritable()", "{'kind': 'scope'}"], ids=["object", "dict"])
def test_an_event_refused_inside_a_subscriber_fails_the_flush(event):
    work = f"""
        class Unwritable:
            def to_json(self):
                raise RuntimeError("no JSON")

        nemo_relay.subscribers.register("own", lambda _: sink.emit({event}))
        nemo_relay.scope.event("any")
        sink.flush()
    """
    failure = python(script(SUBSCRIBE, work), status=1).stderr.splitlines()
    assert any("LostError" in line and "cannot convert an event" in line for line in failure)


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
