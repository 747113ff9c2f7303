"""What goes to a node, with the node's process run directly, and runs that reach no cluster."""

import shutil
import socket
import sys
from importlib.util import find_spec

import msgspec
import pytest
from support.cluster import LOOPBACK

from smokegrid.cli.main import main
from smokegrid.matrix.cells import list_cells
from smokegrid.matrix.load import load_matrix
from smokegrid.probing.host import this_platform
from smokegrid.resolve.bundle import open_bundle
from smokegrid.runner.cluster import messages as m
from smokegrid.runner.cluster import relay
from smokegrid.runner.cluster.cargo import pack_cargo
from smokegrid.runner.cluster.hold import folders_of
from smokegrid.runner.cluster.needs import gpu_needs
from smokegrid.runner.options import RunOptions

BACKEND = """
    import shutil, tarfile

    def build_sdist(out, config_settings=None):
        with tarfile.open(f"{out}/own-1.0.tar.gz", "w:gz") as archive:
            archive.add(".", "own-1.0")
        return "own-1.0.tar.gz"

    def build_wheel(out, config_settings=None, metadata_directory=None):
        shutil.copy("own-1.0-py3-none-any.whl", out)
        return "own-1.0-py3-none-any.whl"
"""
PROJECT = """
    project = { name = "own", version = "1.0" }
    build-system = { requires = [], build-backend = "backend", backend-path = ["."] }
"""


@pytest.fixture
def on_a_node(lab, tmp_path, monkeypatch):
    """Runs a matrix's first cell with none of the driver's files or settings left."""

    def ask(request):
        reply = relay.relay(m.code_digest(), msgspec.msgpack.encode(request), False)
        return msgspec.msgpack.decode(reply, type=m.Reply)

    def run(matrix):
        cargo = pack_cargo(matrix, RunOptions(), lab.root / "scratch")
        for name in ("NETRC", "TOKEN", "UV_INDEX"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("SMOKEGRID_CACHE_DIR", str(tmp_path / "a node's cache"))
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "nothing"))
        monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "the node's own, and not there"))
        for sha, name in ask(cargo.stock).files:
            with open(cargo.sources[sha], "rb") as file:
                data = file.read()
            ask(m.Piece(sha, name, 0, data))
            ask(m.Piece(sha, name, len(data), b""))
        assert ask(cargo.stock) == m.Lacking([])
        for path in lab.root.iterdir():
            if path.is_dir() and path != lab.wheels:
                shutil.rmtree(path)
        return ask(m.Run(cargo.job, list(folders_of(cargo.stock)), list_cells(matrix)[0])).result

    yield run
    while relay._servers:
        process, log = relay._servers.popitem()[1]
        process.communicate()
        log.close()


def test_a_project_a_netrc_login_and_passed_variables_arrive(lab, index, on_a_node, monkeypatch):
    lab.wheel("lib")
    lab.write("own/backend.py", BACKEND)
    lab.write("own/pyproject.toml", PROJECT)
    shutil.move(lab.wheel("own", requires=["lib"]), lab.root / "own")
    index.login = "user:pass/word"
    netrc = lab.write("home/netrc", "machine 127.0.0.1 login user password pass/word")
    monkeypatch.setenv("NETRC", str(netrc))
    monkeypatch.setenv("TOKEN", "from the driver")
    text = """
        requires = ["./own"]
        pass-env = ["TOKEN"]
        checks.both = "import lib, own, os; assert os.environ['TOKEN'] == 'from the driver'"
    """
    result = on_a_node(load_matrix(str(lab.matrix(text, index=index))))
    assert (result.verdict, result.installed) == ("pass", {"lib": "1.0", "own": "1.0"})


def test_a_local_index_and_an_override_by_path_arrive(lab, on_a_node):
    wheel = lab.wheel("lib", requires=["dep<1"])
    page = lab.write("simple/lib/index.html", f'<a href="{wheel.name}">{wheel.name}</a>')
    shutil.move(wheel, page.parent)
    (lab.root / "dist").mkdir()
    shutil.move(dep := lab.wheel("dep"), lab.root / "dist")
    text = f"""
        index-url = "simple"
        imports = ["lib", "dep"]
        overrides = ["dep @ {(lab.root / "dist" / dep.name).as_uri()}"]
        axes.lib = ["1.0"]
    """
    page = lab.write("simple/dep/index.html", '<a href="dep-0.1-py3-none-any.whl">dep</a>')
    shutil.move(lab.wheel("dep", "0.1", requires=["lib<1"]), page.parent)
    result = on_a_node(load_matrix(str(lab.write("matrix.toml", text))))
    assert (result.verdict, result.installed) == ("pass", {"lib": "1.0", "dep": "1.0"}), result


def test_a_bundle_arrives(lab, on_a_node):
    lab.wheel("lib")
    lab.matrix('imports = ["lib"]\naxes.lib = ["1.0"]')
    lab.cli("bundle", "matrix.toml", "--out", "bundle", status=0)
    shutil.rmtree(lab.wheels)
    assert on_a_node(open_bundle(lab.root / "bundle", this_platform())[0]).verdict == "pass"


def test_a_node_with_another_smokegrid_or_none_says_so(lab, monkeypatch):
    assert "is not the same code" in relay.relay("another", b"request", False)
    bare = lab.write("python", f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"')
    bare.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(bare))
    assert "No module named 'smokegrid'" in relay.relay(m.code_digest(), b"request", False)


def test_a_report_beside_the_probes_is_no_change_to_them(lab):
    lab.write("test_it.py", "def test_it(cell): pass")
    matrix = load_matrix(str(lab.matrix('probes = ["test_it.py"]\nrequires = ["lib"]')))
    before = pack_cargo(matrix, RunOptions(), lab.root).job.probes
    for name in ("results.json", "table.md", "index.html"):
        lab.write(f"reports/matrix/{name}", "{}")
    assert pack_cargo(matrix, RunOptions(), lab.root).job.probes == before
    lab.write("kernel.py", "")
    assert pack_cargo(matrix, RunOptions(), lab.root).job.probes != before


@pytest.mark.parametrize(("level", "needs"), [("run", [">=9.0", ""]), ("compile", [">=9.0"])])
def test_the_probes_that_need_a_gpu_are_found(lab, level, needs):
    probes = """
        import pytest

        def test_import(cell): pass

        @pytest.mark.needs(capability="9.0")
        def test_hopper(cell): pass

        @pytest.mark.parametrize("x", [pytest.param(1, marks=pytest.mark.level("r" + "un"))])
        def test_computed(cell, x): pass
    """
    lab.write("test_it.py", probes)
    matrix = load_matrix(str(lab.matrix('probes = ["test_it.py"]\nrequires = ["lib"]')))
    assert gpu_needs(matrix.probes, level, lab.root) == needs


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--ray", "local"], "expected auto, HOST:PORT"),
        (["--ray", "http://127.0.0.1:8265"], "expected auto, HOST:PORT"),
        (["--ray", "127.0.0.1:99999"], "expected auto, HOST:PORT"),
        (["--ray", "127.0.0.1:1", "--platform", "linux-arm64"], "did you mean 'linux-aarch64'"),
        (["--ray", "127.0.0.1:1", "--env", "env"], "takes no --ray"),
        (["--platform", "linux-aarch64"], "--platform needs --ray"),
        (["--ray", "127.0.0.1:1"], "install smokegrid[ray]"),
    ],
)
def test_bad_flags_and_a_missing_ray_are_named(lab, monkeypatch, capsys, flags, words):
    monkeypatch.setitem(sys.modules, "ray", None)
    matrix = lab.matrix('imports = ["lib"]\nrequires = ["lib"]')
    assert main(["run", str(matrix), "--out", str(lab.root / "out"), *flags]) == 2
    assert words in capsys.readouterr().err


@pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")
def test_a_cluster_that_is_not_there_leaves_cells_undecided(lab):
    lab.matrix('imports = ["lib"]\naxes.lib = ["1", "2"]')
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        cells = lab.run("matrix.toml", "--ray", address, env=LOOPBACK, status=3)
    reason = "the Ray cluster cannot be reached: Connection refused"
    assert [(x["verdict"], x["reason"]) for x in cells] == [("undecided", reason)] * 2
