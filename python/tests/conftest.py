import os

import pytest


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in os.environ.copy():
        if name.startswith(("OTEL_", "SPANSINK_")):
            monkeypatch.delenv(name)
