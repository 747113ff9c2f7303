import os
import re

import pytest
from hypothesis import settings
from support.index import LoopbackIndex
from support.lab import Lab

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def open_lab(folder, monkeypatch):
    for name in list(os.environ):
        if re.match(r"UV_|PIP_|GITHUB_|SMOKEGRID_", name):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SMOKEGRID_CACHE_DIR", str(folder / "cache"))
    monkeypatch.setenv("UV_CACHE_DIR", str(folder / "uv-cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("UV_CREDENTIALS_DIR", str(folder / "credentials"))
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    (folder / "work").mkdir()
    return Lab(folder / "work")


@pytest.fixture(scope="session", autouse=True)
def shared_bytecode(tmp_path_factory):
    """Each of the many commands that the tests start would otherwise compile its libraries anew."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        if "PYTHONPYCACHEPREFIX" not in os.environ:
            patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
        yield


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A working folder with its own caches, and none of this machine's index settings."""
    return open_lab(tmp_path, monkeypatch)


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory):
    """A lab for the tests of one file that all look at the same run."""
    with pytest.MonkeyPatch.context() as patch:
        yield open_lab(tmp_path_factory.mktemp("shared"), patch)


@pytest.fixture
def index(lab):
    """Serves the lab's wheels on loopback."""
    server = LoopbackIndex(lab.wheels)
    yield server
    server.close()
