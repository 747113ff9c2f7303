"""Fetching the emulator's packages, from a tiny channel on loopback."""

import hashlib
import io
import json
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from smokegrid.cli.main import main
from smokegrid.packages.conda import FetchError, conda_prefix

rattler = pytest.importorskip("rattler")


def build_package(folder, name, depends=()):
    """Write a conda package of one file, and return its entry in the channel's index."""
    record = {"name": name, "version": "1", "build": "0", "build_number": 0, "subdir": "linux-64"}
    record["depends"] = list(depends)
    files = {f"bin/{name}": "", "info/files": f"bin/{name}", "info/index.json": json.dumps(record)}
    path = folder / f"{name}-1-0.tar.bz2"
    with tarfile.open(path, "w:bz2") as archive:
        for member, text in files.items():
            info = tarfile.TarInfo(member)
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))
    return {path.name: record | {"sha256": hashlib.sha256(path.read_bytes()).hexdigest()}}


@pytest.fixture
def channel(lab):
    """The folder of a mirror that takes conda-forge's place."""
    folder = lab.write("channel/linux-64/repodata.json", "").parent
    packages = build_package(folder, "qemu", ["sysroot_big"]) | build_package(folder, "sysroot_big")
    lab.write("channel/linux-64/repodata.json", json.dumps({"packages": packages}))
    lab.write("channel/noarch/repodata.json", json.dumps({"packages": {}}))
    handler = partial(SimpleHTTPRequestHandler, directory=folder.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        original, mirror = rattler.Channel("conda-forge").base_url, server.server_port
        text = f'[mirrors]\n"{original}" = ["http://127.0.0.1:{mirror}/"]'
        lab.write("../config/rattler/config.toml", text)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield folder
        server.shutdown()


def test_two_runs_at_once_fetch_once_and_the_cache_command_removes_it(channel, capsys):
    finished = []
    fetch = partial(conda_prefix, "linux-64", "2.28", ["qemu"], finished.append)
    with ThreadPoolExecutor() as pool:
        first, second = (future.result() for future in [pool.submit(fetch), pool.submit(fetch)])
    assert [first] == [second] == finished
    assert [file.name for file in first.glob("bin/*")] == ["qemu"]

    assert main(["cache"]) == 0
    assert ["emulators", "1"] in [line.split()[:2] for line in capsys.readouterr().out.split("\n")]
    assert main(["cache", "clean", "emulators"]) == 0
    assert not first.exists()


def test_a_failed_fetch_leaves_nothing_and_the_next_one_works(channel, lab):
    package = channel / "qemu-1-0.tar.bz2"
    hidden = package.rename(lab.root / "hidden")
    with pytest.raises(FetchError, match="conda-forge did not give qemu"):
        conda_prefix("linux-64", "2.28", ["qemu"])
    assert not list(lab.root.parent.glob("cache/emulators/*/"))
    hidden.rename(package)
    assert (conda_prefix("linux-64", "2.28", ["qemu"]) / "bin/qemu").exists()
