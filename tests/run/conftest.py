import signal

import pytest
from runs import Receiver, started

# A background job or `nohup` ignores these. Children inherit that, but not a handler.
for number in [signal.SIGHUP, signal.SIGINT, signal.SIGQUIT]:
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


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
