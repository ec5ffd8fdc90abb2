"""Waits leave the interpreter free."""

import pytest
from spansink import OpenTelemetryConfig, Sink, read
from support import SET_UP, collector, names_in, python, script, tracer_of

# With so long a switch interval, the other thread runs only if the GIL is given up willingly.
ONLY_THE_OTHER_THREAD_CAN_END_THE_STALL = """
    import threading
    from spansink import FileSpanExporter, _sample

    def end_stall():
        go.acquire()
        os.remove("stall")

    span, exporter = _sample.sample_span(), FileSpanExporter("traces")
    large = type(span)("large", span.context, resource=span.resource, attributes={"a": b"x" * 2**22})
    processor = sink.span_processor()
    sys.setswitchinterval(1000)
    go = threading.Semaphore(0)
    threading.Thread(target=end_stall).start()
    os.close(os.open("stall", os.O_CREAT))
    go.release()
"""


@pytest.mark.parametrize(
    "work",
    [
        "processor.on_end(span); sink.flush()",
        "processor.on_end(span); sink.shutdown()",
        "processor.on_end(span); processor.force_flush()",
        "exporter.export([span])",
        "[processor.on_end(large) for _ in range(12)]",
    ],
)
def test_another_thread_makes_progress_while_the_disk_is_awaited(work, slow_disk):
    check = "assert not os.path.exists('stall')"
    set_up = SET_UP.replace('filename="run.jsonl"', 'format="proto"')
    python(script(set_up, ONLY_THE_OTHER_THREAD_CAN_END_THE_STALL, work, check), env=slow_disk)
    assert read("traces").spans


def test_another_thread_makes_progress_during_a_read():
    work = """
        import threading
        from spansink import iter_spans, read

        tracer.start_span("span").end()
        sink.flush()
        os.mkfifo("pipe")
        def feed():
            with open("pipe", "wb") as pipe:
                pipe.write(sink.paths[0].read_bytes())

        sys.setswitchinterval(1000)
        for spans in [lambda: read("pipe").spans, lambda: iter_spans("pipe")]:
            threading.Thread(target=feed).start()
            print([span.name for span in spans()])
    """
    assert python(script(SET_UP, work)).stdout.split() == ["['span']"] * 2


def test_spans_are_written_while_the_gil_is_never_given_up():
    work = """
        import ctypes, posix
        tracer.start_span("span").end()
        holding_the_gil = ctypes.PyDLL(None)
        file = holding_the_gil.open(b"traces/run.jsonl", os.O_RDONLY)
        sys.setswitchinterval(1000)
        while holding_the_gil.lseek(file, ctypes.c_long(0), os.SEEK_END) == 0:
            holding_the_gil.usleep(1000)
        posix._exit(0)
    """
    python(script(SET_UP, work))
    assert names_in() == ["span"]


def test_ctrl_c_interrupts_a_blocked_flush_and_loses_nothing(slow_disk):
    work = """
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        open("stall", "w").close()
        tracer.start_span("span").end()
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            sink.flush()
        except KeyboardInterrupt:
            print("interrupted with", sink.stats()[0].delivered)
        os.remove("stall")
    """
    assert python(script(SET_UP, work), env=slow_disk).stdout == "interrupted with 0\n"
    assert names_in() == ["span"]


def test_a_flush_that_times_out_says_so_and_can_be_repeated():
    with (
        collector() as server,
        Sink(OpenTelemetryConfig(server.url, timeout_millis=60_000)) as sink,
    ):
        server.may_answer.clear()
        processor = sink.span_processor()
        tracer_of(processor).start_span("span").end()
        assert processor.force_flush(10) is False
        with pytest.raises(TimeoutError):
            sink.flush(timeout_millis=10)
        server.may_answer.set()
        sink.flush()
        assert sink.stats()[0].delivered == 1
