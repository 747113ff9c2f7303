import os
import re

import pytest
from hypothesis import settings
from support.index import LoopbackIndex
from support.lab import Lab

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A working folder with its own caches, and none of this machine's index settings."""
    for name in list(os.environ):
        if re.match(r"UV_|PIP_|GITHUB_|SMOKEGRID_", name):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SMOKEGRID_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv-cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    (tmp_path / "work").mkdir()
    return Lab(tmp_path / "work")


@pytest.fixture
def index(lab):
    """Serves the lab's wheels on loopback."""
    server = LoopbackIndex(lab.wheels)
    yield server
    server.close()
