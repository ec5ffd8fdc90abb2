import pytest
from runs import Receiver, started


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
