import os

import pytest
from support.index import LoopbackIndex
from support.wheels import build_wheel


@pytest.fixture
def serve(lab, monkeypatch):
    """Starts indexes that hold given versions of ``app``, and makes the lab the working folder.

    A request for any other host goes to a proxy that refuses it, which is ``serve.fence``.
    """
    servers = []

    def start(*versions, tls=None):
        folder = lab.root / f"index-{len(servers)}"
        folder.mkdir()
        for version in versions:
            build_wheel(folder, "app", version)
        servers.append(LoopbackIndex(folder, tls))
        return servers[-1]

    start.fence = start()
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HTTPS_PROXY", start.fence.root)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("NETRC", str(lab.root / "netrc"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(lab.root.parent / "system"))
    monkeypatch.chdir(lab.root)
    yield start
    for server in servers:
        server.close()
