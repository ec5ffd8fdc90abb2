"""However a process starts or ends, its spans are on disk, once."""

import os
import subprocess
import sys
import time

import pytest
from spansink import read
from support import SET_UP, names_in, python, script


@pytest.mark.parametrize(
    ("ending", "status"), [("", 0), ("raise RuntimeError", 1), ("sys.exit(3)", 3)]
)
def test_a_script_that_never_shuts_down_keeps_its_spans(ending, status):
    set_up = SET_UP.replace("TracerProvider()", "TracerProvider(shutdown_on_exit=False)")
    work = "for _ in range(100): tracer.start_span('span').end()"
    python(script(set_up, work, ending), status=status)
    assert names_in() == ["span"] * 100


def test_spans_from_exit_handlers_and_late_threads_are_kept():
    first = """
        import atexit, threading
        atexit.register(lambda: tracer.start_span("handler").end())
        def late():
            threading.main_thread().join()
            tracer.start_span("thread").end()
    """
    python(script(first, SET_UP, "threading.Thread(target=late).start()"))
    assert names_in() == ["handler", "thread"]


def test_200_interpreters_exit_without_a_crash_or_hang():
    # Each run is forked before spansink is imported, to save the SDK's import time. It then ends
    # as any interpreter does, some with daemon threads still inside the sink.
    runs = """
        import dataclasses, gc, os, pathlib, sys, threading, time
        from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
        import opentelemetry.sdk.trace.export
        gc.freeze()

        def run(index):
            from spansink import OpenTelemetryConfig, Sink
            sink = Sink(OpenTelemetryConfig.file_sink("traces"))
            provider = TracerProvider(shutdown_on_exit=index % 2 == 0)
            provider.add_span_processor(sink.span_processor())
            tracer = provider.get_tracer("test")

            class Slow(ReadableSpan):
                @property
                def name(self):
                    is_busy.set()
                    time.sleep(0.001)
                    return "busy"

            def busy(processor):
                while True:
                    processor.on_end(Slow("", resource=provider.resource))
                    if index % 2:
                        sink.flush()

            if index % 3 == 0:
                is_busy = threading.Event()
                threading.Thread(target=busy, args=[sink.span_processor()], daemon=True).start()
                is_busy.wait()
            tracer.start_span(f"run {index}").end()
            sys.exit()

        for index in range(0, 200, 2):
            children = [os.fork() or run(index + offset) for offset in range(2)]
            assert [os.waitpid(child, 0)[1] for child in children] == [0, 0]
    """
    assert python(script(runs)).stderr == ""
    names = [span.name for span in read("traces").spans if span.name != "busy"]
    assert sorted(names) == sorted(f"run {index}" for index in range(200))


@pytest.mark.parametrize("leave", ["os._exit(0)", "sys.exit()", "os.kill(os.getpid(), 9)"])
def test_a_forked_child_writes_its_own_spans_beside_its_parents(leave):
    work = f"""
        tracer.start_span("before").end()
        if os.fork() == 0:
            tracer.start_span("child").end()
            {leave}
        os.wait()
        tracer.start_span("after").end()
    """
    python(script(SET_UP, work))
    assert names_in() == ["after", "before", "child"]
    assert sorted(name[:4] for name in os.listdir("traces")) == ["run-", "run."]


def test_forking_while_other_threads_write_neither_hangs_nor_repeats_a_span():
    work = """
        import itertools, threading
        done, numbers = threading.Event(), itertools.count()
        def busy():
            while not done.is_set():
                tracer.start_span(f"parent {next(numbers)}").end()
                done.wait(0.0001)

        threading.Thread(target=busy).start()
        for index in range(30):
            if os.fork() == 0:
                tracer.start_span(f"child {index}").end()
                os._exit(0)
            os.wait()
        done.set()
    """
    python(script(SET_UP, work))
    names = names_in()
    assert len(set(names)) == len(names) > 30
    assert sum(name.startswith("child") for name in names) == 30


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pool_keeps_every_span_of_its_tasks_once(method):
    work = f"""
        import multiprocessing
        def task(index):
            tracer.start_span(f"task {{index}}").end()

        if __name__ == "__main__":
            tracer.start_span("parent").end()
            with multiprocessing.get_context({method!r}).Pool(2) as pool:
                pool.map(task, range(8))
    """
    assert python(script(SET_UP, work)).stderr == ""
    assert names_in() == ["parent"] + [f"task {index}" for index in range(8)]


def test_a_worker_that_first_imports_spansink_in_its_task_keeps_its_spans():
    script(SET_UP, name="tracing.py")
    work = """
        import multiprocessing
        def task(index):
            from tracing import tracer
            tracer.start_span("task").end()

        with multiprocessing.get_context("fork").Pool(2) as pool:
            pool.map(task, range(8))
    """
    python(script(work))
    assert names_in() == ["task"] * 8


def test_kill_9_keeps_every_span_that_ended_more_than_250_ms_earlier():
    work = """
        import itertools, time
        for index in itertools.count():
            tracer.start_span(str(index)).end()
            print(time.time_ns(), flush=True)
            time.sleep(0.005)
    """
    with subprocess.Popen([sys.executable, script(SET_UP, work)], stdout=subprocess.PIPE) as child:
        ends = [int(child.stdout.readline()) for _ in range(120)]
        killed = time.time_ns()
        child.kill()
    due = {str(index) for index, end in enumerate(ends) if killed - end > 250_000_000}
    assert due
    assert due <= {span.name for span in read("traces").spans}
