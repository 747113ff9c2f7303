"""Installing and probing a lock's closures, through the command."""

import hashlib
import shutil
import subprocess

import pytest
from support.projects import (
    HERE,
    ON_HERE,
    PYTHON,
    TAG_HERE,
    TAG_THERE,
    THERE,
    audit,
    lock_project,
    lock_split,
    run_uv,
)

from smokegrid.engine.options import EngineOptions
from smokegrid.model.case import Sources
from smokegrid.model.results import CellResult
from smokegrid.packages.index import list_releases
from smokegrid.packages.locks.formats import open_lock
from smokegrid.packages.settings import Settings
from smokegrid.workflows.audit.cells import locked_cells
from smokegrid.workflows.audit.config import AuditConfig
from smokegrid.workflows.audit.probes import load_suite
from smokegrid.workflows.audit.probing import LockProber


def verdicts(results):
    return {place: cell["verdict"] for place, cell in results["at"].items()}


def notes(cell):
    return " | ".join(note["message"] for note in cell.get("notes", []))


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_other_platforms_break_is_caught_and_explained(lab):
    project = lock_split(lab)
    before = contents(project)
    results = audit(lab, "--import", "user", status=1)
    assert verdicts(results) == {
        **{(extra, p): "untested" for extra in (None, "serve") for p in (HERE, THERE)},
        ("train", HERE): "pass",
        ("train", THERE): "fail",
    }
    here, there = results["at"]["train", HERE], results["at"]["train", THERE]
    assert (here.get("replayed"), there["replayed"]) == (None, True)
    assert "No module named 'core.target'" in there["probes"][0]["error"]
    assert f"{HERE} passes with core==1.0" in there["reason"]
    assert f'the marker at fault is in "core==1.0; {ON_HERE}"' in there["reason"]
    assert contents(project) == before
    assert str(lab.root) not in (lab.root / "out/results.json").read_text()
    assert "the marker at fault" in (lab.root / "out/table.md").read_text()
    assert "core.target" in lab.cli("gate", "out", status=1).stdout


def test_identical_closures_run_once_and_hold_nothing_else(lab):
    runs = lab.root / "runs"
    lab.wheel("base")
    lab.wheel("a", files=f"open({str(runs)!r}, 'a').write('x')", requires=["base"])
    unrelated = lab.wheel("unrelated")
    lock_project(lab, ["a"], {"x": ["unrelated"]})
    unrelated.unlink()
    results = audit(lab, "--import", "a", status=0)
    assert list(verdicts(results).values()) == ["pass"] * 4
    assert runs.read_text() == "x"
    cell = results["at"]["x", THERE]
    assert (set(cell["installed"]), set(cell["pins"])) == (
        {"a", "base"},
        {*cell["installed"], "unrelated"},
    )
    lab.cli("gate", "out", status=0)


def test_a_matrixs_probes_apply_where_their_packages_are_locked(lab):
    lock_split(lab, "sys_platform == 'linux'")
    lab.write("probe.py", "def test_core(cell):\n    cell.imports('core')")
    text = """
        imports = ["elsewhere"]
        probes = ["probe.py"]
        axes.core = ["9"]
        checks.both = "import core, user"
    """
    results = audit(lab, "--matrix", lab.matrix(text), status=0)
    ran = {
        extra: {p["name"] for p in results["at"][extra, THERE]["probes"]}
        for extra in ("train", "serve")
    }
    assert ran == {"train": {"both", "test_core"}, "serve": {"test_core"}}
    assert results["matrix"]["description"].endswith("its packages: elsewhere")


def test_a_module_of_another_name_and_an_undeclared_dependency(lab):
    lab.wheel("py-thing", files={"thing.py": "import helper"})
    lab.wheel("some-helper", files={"helper.py": ""})
    lock_project(lab, ["py-thing"], {"full": ["some-helper"]})
    results = audit(lab, "--import", "thing", "--platform", HERE, status=1)
    assert verdicts(results) == {(None, HERE): "fail", ("full", HERE): "pass"}
    assert "use some-helper without declaring it" in notes(results["at"]["full", HERE])
    assert "did you mean" in lab.cli("audit", "project", "--import", "py_thin", status=2).stderr


def test_a_replay_takes_this_hosts_build_of_the_other_version(lab):
    for version, body in (("1.0", ""), ("2.0", "raise RuntimeError('two')")):
        for tag in (TAG_HERE, TAG_THERE):
            lab.wheel("core", version, body, tag=tag)
    lock_project(lab, [f"core==1.0; {ON_HERE}", f"core==2.0; {ON_HERE.replace('==', '!=')}"])
    results = audit(lab, "--import", "core", status=1)
    assert verdicts(results) == {(None, HERE): "pass", (None, THERE): "fail"}
    (lab.wheels / f"core-2.0-{TAG_HERE}.whl").unlink()
    assert audit(lab, "--import", "core", status=1)["at"][None, THERE]["verdict"] == "undecided"


def test_the_marker_is_named_even_if_no_cell_passes(lab):
    lock_split(lab)
    (lab.wheels / "core-1.0-py3-none-any.whl").unlink()
    results = audit(lab, "--import", "user", "--extra", "train", status=1)
    assert verdicts(results) == {("train", HERE): "undecided", ("train", THERE): "fail"}
    assert f'other versions, by "core==1.0; {ON_HERE}"' in results["at"]["train", THERE]["reason"]


def test_a_replay_does_not_hide_a_missing_wheel(lab):
    lab.wheel("narrow", tag=TAG_HERE)
    file = lock_project(lab, ["narrow"]) / "pyproject.toml"
    assert audit(lab, "--import", "narrow", status=1)["at"][None, THERE]["verdict"] == "no-wheel"
    accept = 'accept = [{kind = "no-wheel", package = "narrow", reason = "not shipped there"}]'
    file.write_text(f"{file.read_text()}[tool.smokegrid.audit]\nimports = ['narrow']\n{accept}")
    assert verdicts(audit(lab, status=0)) == {(None, HERE): "pass", (None, THERE): "untested"}
    lab.cli("gate", "out", status=0)
    audit(lab, "--platform", THERE, status=3)  # nothing is left to probe
    lab.cli("gate", "out", status=3)


def test_a_level_that_is_not_reached_stops_the_audit_as_it_does_the_gate(lab):
    lab.wheel("a")
    lock_project(lab, ["a"])
    matrix = lab.matrix('imports = ["a"]\naxes.a = ["1.0"]\nrequire-level = "run"')
    audit(lab, "--matrix", matrix, status=3)
    lab.cli("gate", "out", status=3)


def test_a_native_run_replaces_the_replay(lab):
    lock_split(lab, "sys_platform == 'linux'")
    results = audit(lab, "--import", "user", "--extra", "train", status=0)
    native = (lab.root / "out/results.json").read_text()
    lab.write("native/results.json", native.replace('"replayed": true', '"replayed": false'))
    lab.cli("merge", "out", "native", "--out", "merged", status=0)
    assert results["at"]["train", THERE]["replayed"]
    assert [cell.get("replayed") for cell in lab.results("merged")["cells"]] == [None, None]


@pytest.mark.parametrize("name", ["pylock.toml", "requirements.txt"])
def test_other_formats_are_probed_too(lab, index, name):
    project = lock_split(lab, index=index)
    lab.wheel("unrelated")
    run_uv(project, "add", "--no-sync", "unrelated")
    run_uv(project, "export", "--frozen", "--no-annotate", "--extra", "train", "-o", name)
    env = {"UV_DEFAULT_INDEX": index.url}
    results = audit(lab, "--import", "user", project=f"project/{name}", status=1, env=env)
    assert verdicts(results) == {(None, HERE): "pass", (None, THERE): "fail"}
    assert results["at"][None, HERE]["installed"] == {"core": "1.0", "user": "1.0"}


def test_a_private_index(lab, index, monkeypatch):
    lab.wheel("secret-kit", files={"kit.py": ""})
    index.login = "me:hunter22"
    with monkeypatch.context() as logged_in:
        logged_in.setenv("UV_INDEX_CORP_USERNAME", "me")
        logged_in.setenv("UV_INDEX_CORP_PASSWORD", "hunter22")
        table = f'[[tool.uv.index]]\nname = "corp"\nurl = "{index.url}"\ndefault = true'
        lock_project(lab, ["secret-kit"], rest=table, index=False)
        audit(lab, "--import", "kit", status=0)
        written = (lab.root / "out/results.json").read_text()
        assert "hunter22" not in written
        assert "127.0.0.1" not in written
    assert set(verdicts(audit(lab, "--import", "kit", status=3)).values()) == {"undecided"}


@pytest.mark.parametrize(("version", "status"), [("1.0+cu130", 0), ("1.0+corp", 3)])
def test_only_an_accelerators_build_is_substituted_unasked(lab, index, version, status):
    lab.wheel("core", version)
    lock_project(lab, ["core"], index=index)
    index.close()
    lab.wheel("core", "1.0").rename(lab.write("public/core-1.0-py3-none-any.whl", ""))
    lab.write("../config/uv/uv.toml", f'no-index = true\nfind-links = ["{lab.root}/public"]')
    cell = audit(lab, "--import", "core", status=status)["at"][None, HERE]
    assert ("core 1.0 from the default index ran in place of" in notes(cell)) == (status == 0)
    assert cell["pins"] == {"core": version}


def test_a_member_is_built_or_substituted_only_as_declared(lab, index):
    lab.write(
        "project/sub/pyproject.toml",
        """
        project = { name = "sub", version = "1" }
        build-system = { requires = [], build-backend = "backend", backend-path = ["."] }
        """,
    )
    backend = f"""
        import shutil
        def build_sdist(out, *_):
            open("litter", "w").close()
            return shutil.make_archive(out + "/sub-1", "gztar", "..", "sub").rpartition("/")[2]
        def build_wheel(out, *_):
            return shutil.copy({str(lab.wheel("sub", "1"))!r}, out).rpartition("/")[2]
    """
    lab.write("project/sub/backend.py", backend)
    uv = 'workspace.members = ["sub"]\nsources.sub.workspace = true'
    project = lock_project(lab, ["sub"], uv=uv)
    before, env = contents(project), {"UV_DEFAULT_INDEX": index.url}

    def cell(*flags, status):
        return audit(lab, "--import", "sub", *flags, status=status, env=env)["at"][None, HERE]

    assert "pass --build sub or --substitute" in cell(status=3)["reason"]
    assert cell("--build", "sub", status=0)["installed"] == {"sub": "1"}
    assert contents(project) == before
    shutil.rmtree(project / "sub")
    assert "as configured" in notes(cell("--substitute", "sub==1", status=0))


def test_a_locked_file_that_changed_is_not_probed(lab, index):
    lab.wheel("a")
    lock_project(lab, ["a"], index=index)
    lab.wheel("a", files="changed = True")
    shutil.rmtree(lab.root.parent / "uv-cache")
    assert audit(lab, "--import", "a", status=3)["at"][None, HERE]["verdict"] == "undecided"


def test_a_missing_interpreter_is_undecided(lab):
    lab.wheel("a")
    lock_project(lab, ["a"], python=f">={PYTHON}")
    results = audit(lab, "--import", "a", "--python", PYTHON, "3.39", status=3)
    assert {(cell["python"], cell["verdict"]) for cell in results["cells"]} == {
        (PYTHON, "pass"),
        ("3.39", "undecided"),
    }


def test_a_probe_that_hangs(lab):
    lab.wheel("a", files="import time; time.sleep(600)")
    lock_project(lab, ["a"])
    cell = audit(lab, "--import", "a", "--timeout", "1", status=1)["at"][None, HERE]
    assert (cell["verdict"], "1 s" in cell["reason"]) == ("timeout", True)


@pytest.mark.parametrize(
    ("name", "algorithm", "remote"),
    [
        ("pylock.toml", "sha512", True),
        ("pylock.toml", "sha3_256", True),  # uv cannot compute this one
        ("pylock.toml", "sha384", False),
        ("requirements.txt", "sha512", True),
    ],
)
def test_a_file_is_checked_with_whichever_hash_the_lock_gives(lab, index, name, algorithm, remote):
    wheel = lab.wheel("a")
    address = wheel.as_uri()
    if remote:
        [release] = list_releases("a", Settings.load(Sources(index.url)))
        address = release.files[0].url

    def verdict(content, status):
        digits = hashlib.new(algorithm, content).hexdigest()
        text = f"-i {index.url}\na==1.0 --hash={algorithm}:{digits}"
        if name == "pylock.toml":
            text = f"""
                lock-version = "1.0"
                created-by = "hand"
                [[packages]]
                name = "a"
                wheels = [{{ url = "{address}", hashes.{algorithm} = "{digits}" }}]
            """
        results = audit(lab, "--import", "a", project=lab.write(name, text), status=status)
        return results["at"][None, HERE]

    assert verdict(wheel.read_bytes(), status=0)["verdict"] == "pass"
    assert "hash" in verdict(b"other bytes", status=3)["reason"].lower()


def test_a_pin_takes_a_local_version_as_an_installer_does(lab):
    lab.wheel("a", "2.1+cpu", tag=TAG_HERE)
    lab.wheel("a", "2.1")
    file = lab.write("r.txt", "--no-index --find-links wheels\na==2.1")

    def installed():
        cells = audit(lab, "--import", "a", project=file, status=0)["at"]
        return [cells[None, platform]["installed"]["a"] for platform in (HERE, THERE)]

    assert installed() == ["2.1+cpu", "2.1"]
    file.write_text(file.read_text().replace("==", "==="))
    assert installed() == ["2.1", "2.1"]


def test_a_module_behind_a_pth_file_is_found(lab):
    lab.wheel("dsl", files={"dsl.pth": "dsl/packages", "dsl/packages/cute/__init__.py": ""})
    lock_project(lab, ["dsl"])
    assert audit(lab, "--import", "cute", status=0)["at"][None, HERE]["verdict"] == "pass"


def test_a_matrixs_command_gets_the_whole_cell(lab):
    lab.wheel("a")
    lab.wheel("tool", files={"tool.py": "import a"})
    lock_project(lab, ["tool"], {"full": ["a"]})
    matrix = lab.matrix('axes.a = ["1.0"]\ncommands.suite = "python -m tool"')
    results = audit(lab, "--matrix", matrix, "--platform", HERE, status=0)
    assert verdicts(results) == {(None, HERE): "untested", ("full", HERE): "pass"}


def test_a_branch_is_probed_at_its_current_commit(lab):
    repository = lab.write(
        "repository/pyproject.toml",
        """
        project = { name = "a", version = "1.0" }
        build-system = { requires = [], build-backend = "backend", backend-path = ["."] }
        """,
    ).parent
    backend = """
        import glob, shutil
        def build_wheel(out, *_):
            return shutil.copy(glob.glob("*.whl")[0], out).rpartition("/")[2]
    """
    lab.write("repository/backend.py", backend)
    file = lab.write("r.txt", f"a @ git+{repository.as_uri()}@main")
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run([*git, "init", "--quiet", "--initial-branch=main"], check=True)
    for code, status in (("", 0), ("from os import gone", 1)):
        shutil.copy(lab.wheel("a", files=code), repository)
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "--quiet", "--message=Change"], check=True)
        audit(lab, "--import", "a", "--build", "a", project=file, status=status)


class TwoPlatformEngine:
    """Stands for a cluster with both platforms. It passes every case, and keeps them."""

    options = EngineOptions(ray="auto")

    def __init__(self):
        self.cases = []

    def platforms(self):
        return [HERE, THERE]

    def evaluate_all(self, cases):
        self.cases += cases
        return [CellResult(pins={}, python=PYTHON, verdict="pass") for _ in cases]


def test_a_platform_that_the_engine_has_runs_its_own_wheels(lab):
    wheels = {HERE: lab.wheel("a", tag=TAG_HERE), THERE: lab.wheel("a", tag=TAG_THERE)}
    lock, config = open_lock(lock_project(lab, ["a"])), AuditConfig(imports=["a"])
    engine = TwoPlatformEngine()
    results = LockProber(engine, lock, config, load_suite(config)).probe(locked_cells(lock, config))
    assert [result.replayed for result in results.values()] == [False, False]
    installed = {case.target.platform: case.packages.packages[0].direct for case in engine.cases}
    assert installed == {platform: wheel.as_uri() for platform, wheel in wheels.items()}
