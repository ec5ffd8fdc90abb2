import os
import sys

import pytest
from support import ROOT, run


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in os.environ.copy():
        if name.startswith(("OTEL_", "SPANSINK_")):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def slow_disk_library(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the slow disk is a library that only Linux preloads")
    library = tmp_path_factory.mktemp("slow_disk") / "slow_disk.so"
    run("cc", "-shared", "-fPIC", "-o", library, ROOT / "python/tests/slow_disk.c")
    return library


@pytest.fixture
def slow_disk(slow_disk_library):
    """The environment of a process whose syncs are slow."""
    return {**os.environ, "LD_PRELOAD": str(slow_disk_library)}
