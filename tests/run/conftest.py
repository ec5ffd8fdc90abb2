import pytest
from runs import Receiver


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def receiver():
    receiver = Receiver()
    yield receiver
    receiver.process.kill()
    receiver.process.wait()
