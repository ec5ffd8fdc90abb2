import signal

import pytest
from runs import PATIENCE, Receiver, started

# A background job or `nohup` ignores these. Children inherit that, but not a handler.
for number in [signal.SIGHUP, signal.SIGINT, signal.SIGQUIT]:
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def time_limit():
    """Reading a pipe and waiting for a process to stop have no limit of their own."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test ran out of time"))
    signal.alarm(3 * PATIENCE)
    yield
    signal.alarm(0)


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    while started:
        with started.pop() as process:
            process.kill()


@pytest.fixture
def receiver():
    return Receiver()
