"""Endings that run no exit handlers: `SIGTERM`, `os._exit` and `os.exec*`."""

import signal

import pytest
from support import SET_UP, names_in, python, script

TERMINATED = -signal.SIGTERM
# With this delay, only a flush can have written the span.
ONE_SPAN = (
    SET_UP.replace('mode="overwrite"', "scheduled_delay_millis=600_000")
    + """
import ctypes, signal, threading, time
tracer.start_span("span").end()
def terminate():
    os.kill(os.getpid(), signal.SIGTERM)
"""
)


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("os._exit(3)", 3),
        ("os.execlp('sh', 'sh', '-c', 'exit 4')", 4),
        ("os.execvpe('sh', ['sh', '-c', 'exit 5'], os.environ)", 5),
        ("terminate(); time.sleep(600)", TERMINATED),
    ],
)
def test_an_abrupt_ending_keeps_its_status_and_the_spans(ending, status):
    assert python(script(ONE_SPAN, ending), status=status).stderr == ""
    assert names_in() == ["span"]


def test_sigterm_needs_no_gil():
    stuck = """
        holding_the_gil = ctypes.PyDLL(None)
        sys.setswitchinterval(1000)
        holding_the_gil.kill(os.getpid(), signal.SIGTERM)
        holding_the_gil.sleep(600)
    """
    assert python(script(ONE_SPAN, stuck), status=TERMINATED).stderr == ""
    assert names_in() == ["span"]


@pytest.mark.parametrize("ending", ["", "os._exit(0)"])
def test_a_program_that_runs_on_after_sigterm_still_ends_by_it(ending, slow_disk):
    work = "open('stall', 'w').close(); terminate(); os.remove('stall')"
    python(script(ONE_SPAN, work, ending), status=TERMINATED, env=slow_disk)
    assert names_in() == ["span"]


@pytest.mark.parametrize(
    ("ending", "status"), [("os._exit(3)", 3), ("terminate(); time.sleep(600)", TERMINATED)]
)
def test_a_stuck_disk_cannot_keep_a_process_from_ending(ending, status, slow_disk):
    done = python(script(ONE_SPAN, "open('stall', 'w')", ending), status=status, env=slow_disk)
    assert "spans still on their way" in done.stderr


@pytest.mark.parametrize("handler", ["signal.SIG_IGN", "lambda *_: None"])
@pytest.mark.parametrize("is_first", [True, False], ids=["set before", "set after"])
def test_the_programs_own_choice_for_sigterm_wins(handler, is_first):
    choice = f"import signal; assert signal.signal(signal.SIGTERM, {handler}) is signal.SIG_DFL"
    python(script(*([choice, ONE_SPAN] if is_first else [ONE_SPAN, choice]), "terminate()"))
    assert names_in() == ["span"]


def test_a_forked_child_has_no_extra_thread_and_is_terminated_alone():
    work = """
        if os.fork() == 0:
            if sys.platform == "linux":
                assert len(os.listdir("/proc/self/task")) == 1
            terminate()
        assert os.waitstatus_to_exitcode(os.wait()[1]) == -signal.SIGTERM
    """
    python(script(ONE_SPAN, work))
    assert names_in() == ["span"]


def test_a_failed_exec_leaves_the_sink_open_and_the_wrappers_can_be_pickled():
    work = """
        import pickle
        assert pickle.loads(pickle.dumps(os._exit)) is os._exit
        try:
            os.execv("missing", ["missing"])
        except FileNotFoundError:
            tracer.start_span("later").end()
    """
    python(script(ONE_SPAN, work))
    assert names_in() == ["later", "span"]
