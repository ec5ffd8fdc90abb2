"""Endings that run no exit handlers: `SIGTERM` and `os._exit`."""

import signal

from support import SET_UP, names_in, python, script

# With this delay, only a flush can have written the span.
ONE_SPAN = (
    SET_UP.replace('mode="overwrite"', "scheduled_delay_millis=600_000")
    + """
import posix, signal, time
tracer.start_span("span").end()
"""
)
TERMINATE = "os.kill(os.getpid(), signal.SIGTERM); time.sleep(60)"


def test_a_handler_that_exits_keeps_every_span_on_sigterm():
    handler = "signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))"
    assert python(script(ONE_SPAN, handler, TERMINATE), status=143).stderr == ""
    assert names_in() == ["span"]


def test_a_sink_leaves_the_programs_endings_alone():
    check = "assert os._exit is posix._exit"
    python(script(ONE_SPAN, check, TERMINATE), status=-signal.SIGTERM)


def test_a_forked_childs_exit_keeps_its_status_and_can_be_pickled():
    work = """
        import pickle
        if os.fork() == 0:
            pickle.loads(pickle.dumps(os._exit))(3)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 3
    """
    python(script(ONE_SPAN, work))
    assert names_in() == ["span"]
