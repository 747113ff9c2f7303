"""What reaches a Ray node, with the node's part run in this process, and runs that reach none."""

import os
import pickle
import shutil
import socket
import sys
from contextlib import closing
from importlib.util import find_spec

import pytest
from support.cluster import LOOPBACK

from smokegrid.cli.main import main
from smokegrid.engine.evaluator import Evaluator, Pending
from smokegrid.engine.options import EngineOptions
from smokegrid.engine.probing.gpu_needs import gpu_needs
from smokegrid.engine.ray.connection import call_on_node
from smokegrid.engine.ray.transfer import MissingFiles, TaskPacker, unpack
from smokegrid.matrix.bundle import open_bundle
from smokegrid.matrix.cells import EVERY_CELL, cases_of, list_cells
from smokegrid.matrix.load import load_matrix
from smokegrid.model.errors import UndecidedError
from smokegrid.system.cache import harness_digest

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


def first_case(matrix):
    return next(cases_of(matrix, list_cells(matrix, EVERY_CELL)))


@pytest.fixture
def pack(tmp_path_factory):
    """Gives a matrix's first task, as a node gets it, and where the driver has its files."""

    def pack(matrix):
        packer = TaskPacker(tmp_path_factory.mktemp("driver"))
        task = packer.pack(first_case(matrix), EngineOptions())
        return pickle.loads(pickle.dumps(task)), packer.paths

    return pack


def nothing_stored(sha256):
    return None


def stored_from(paths):
    return lambda sha256: [paths[sha256].read_bytes()]


@pytest.fixture
def on_a_node(lab, pack, tmp_path, monkeypatch):
    """Runs a matrix's first cell with none of the driver's files or settings left."""

    def run(matrix):
        task, paths = pack(matrix)
        for name in ("NETRC", "TOKEN", "UV_INDEX"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("SMOKEGRID_CACHE_DIR", str(tmp_path / "a node's cache"))
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "nothing"))
        monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "the node's own, and not there"))
        unpack(task, stored_from(paths))
        for path in lab.root.iterdir():
            if path.is_dir() and path != lab.wheels:
                shutil.rmtree(path)
        case, settings = unpack(task, nothing_stored)
        for name, value in task.pass_env.items():
            monkeypatch.setenv(name, value)
        with closing(Evaluator(task.options, lambda _: settings)) as evaluator:
            result = evaluator.resolve(case, True)
            return evaluator.probe(result) if isinstance(result, Pending) else result

    return run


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
    assert on_a_node(open_bundle(lab.root / "bundle", None, EVERY_CELL)[0]).verdict == "pass"


def test_probes_arrive_with_their_package_links_tools_and_inputs(lab, on_a_node):
    lab.wheel("lib")
    lab.write("checks/__init__.py", "")
    lab.write("checks/empty.txt", "")
    lab.write("checks/tool.sh", "#!/bin/sh\n").chmod(0o755)
    lab.write("checks/settings.toml", "")
    lab.write("elsewhere/linked.txt", "linked")
    (lab.root / "checks/shared").symlink_to(lab.root / "elsewhere")
    probe = """
        import pathlib, subprocess
        import checks

        def test_it(cell):
            here = pathlib.Path(__file__).resolve().parent
            assert (here / "shared/linked.txt").read_text() == "linked"
            assert (here / "settings.toml").exists()
            subprocess.run([here / "tool.sh"], check=True)
            cell.run("import lib")
    """
    lab.write("checks/test_it.py", probe)
    text = """
        requires = ["lib"]
        probes = ["checks/test_it.py"]
        probe-inputs = ["checks/settings.toml"]
    """
    result = on_a_node(load_matrix(str(lab.matrix(text))))
    assert result.verdict == "pass", result.reason


def test_a_commands_working_folder_arrives(lab, on_a_node):
    lab.wheel("lib")
    lab.write("project/suite/run.py", "import lib")
    text = """
        find-links = ["../wheels"]
        no-index = true
        requires = ["lib"]
        commands.suite = "python suite/run.py"
    """
    result = on_a_node(load_matrix(str(lab.write("project/matrix.toml", text))))
    assert result.verdict == "pass", result.reason


def test_a_node_lacks_only_what_is_new(lab, pack):
    lab.wheel("lib")
    matrix = load_matrix(str(lab.matrix('imports = ["lib"]\nrequires = ["lib"]')))
    task, paths = pack(matrix)
    unpack(task, stored_from(paths))
    new = lab.wheel("lib", "2.0")
    task, paths = pack(matrix)
    missing = unpack(task, nothing_stored)
    assert isinstance(missing, MissingFiles)
    assert [paths[sha256] for sha256 in missing.hashes] == [new]

    lab.wheel("lib", "2.0", "rebuilt = True")
    with pytest.raises(UndecidedError, match="changed while it was being sent"):
        unpack(task, stored_from(paths))


def test_the_driver_says_where_packages_come_from_and_the_node_how_to_get_there(
    lab, pack, monkeypatch
):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HTTP_PROXY", "the driver's")
    monkeypatch.setenv("HTTPS_PROXY", "the driver's")
    monkeypatch.setenv("UNRELATED_TOKEN", "not for a node")
    task, paths = pack(load_matrix(str(lab.matrix('imports = ["lib"]\nrequires = ["lib"]'))))
    assert not {"UNRELATED_TOKEN", "UV_CACHE_DIR", "PATH"} & task.settings.environ.keys()

    monkeypatch.delenv("HTTP_PROXY")
    monkeypatch.delenv("HTTPS_PROXY")
    monkeypatch.setenv("https_proxy", "the node's")
    monkeypatch.setenv("UV_INDEX_STRATEGY", "unsafe-best-match")
    _, settings = unpack(task, stored_from(paths))
    proxies = {key: value for key, value in settings.environ.items() if "_proxy" in key.lower()}
    assert proxies == {"HTTP_PROXY": "the driver's", "https_proxy": "the node's"}
    assert not settings.option("index-strategy")


def test_a_node_with_another_smokegrid_or_none_says_so(monkeypatch):
    assert "is not the same code" in call_on_node("another", b"", {})
    monkeypatch.setitem(sys.modules, "smokegrid.system", None)
    assert "cannot import smokegrid" in call_on_node(harness_digest(), b"", {})


def test_a_report_beside_the_probes_is_no_change_to_them(lab, pack):
    lab.write("test_it.py", "def test_it(cell): pass")
    matrix = load_matrix(str(lab.matrix('probes = ["test_it.py"]\nrequires = ["lib"]')))
    before = pack(matrix)[0].folders
    for name in ("results.json", "table.md", "index.html"):
        lab.write(f"reports/matrix/{name}", "{}")
    assert pack(matrix)[0].folders == before
    lab.write("kernel.py", "")
    assert pack(matrix)[0].folders != before


@pytest.mark.parametrize(("level", "needs"), [("run", [">=9.0", ""]), ("compile", [">=9.0"])])
def test_the_probes_that_need_a_gpu_are_found(lab, level, needs):
    probes = """
        import pytest

        def test_import(cell): pass

        @pytest.mark.needs(capability="9.0")
        def test_hopper(cell): pass

        @pytest.mark.parametrize("n", [pytest.param(1, marks=pytest.mark.level("r" + "un"))])
        def test_computed(cell, n): pass
    """
    lab.write("test_it.py", probes)
    matrix = load_matrix(str(lab.matrix('probes = ["test_it.py"]\nrequires = ["lib"]')))
    assert gpu_needs(matrix.probes, level) == needs


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--ray", "local"], "expected auto, HOST:PORT"),
        (["--ray", "http://127.0.0.1:8265"], "expected auto, HOST:PORT"),
        (["--ray", "127.0.0.1:99999"], "expected auto, HOST:PORT"),
        (["--ray", "127.0.0.1:1", "--platform", "linux-arm64"], "did you mean 'linux-aarch64'"),
        (["--ray", "127.0.0.1:1", "--env", "env"], "takes no --ray"),
        (["--ray", "127.0.0.1:1", "--emulate"], "so it takes no --ray"),
        (["--ray", "127.0.0.1:1"], "install smokegrid[ray]"),
    ],
)
def test_bad_flags_and_a_missing_ray_are_named(lab, monkeypatch, capsys, flags, words):
    monkeypatch.setitem(sys.modules, "ray", None)  # so nothing can be connected to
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
    assert [(cell["verdict"], cell["reason"]) for cell in cells] == [("undecided", reason)] * 2
