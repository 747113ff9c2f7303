import hashlib
import io
import sys
import tarfile

import pytest
from support.cells import notes, reused, verdicts
from support.wheels import build_project

from smokegrid.model.case import Exact, LockedPackage, Sources, Target
from smokegrid.model.errors import UndecidedError
from smokegrid.packages import interpreters
from smokegrid.packages.install import create, synchronise
from smokegrid.packages.resolver import Resolver
from smokegrid.system.host import inspect_machine

PYTHON = "{}.{}".format(*sys.version_info)


def test_a_conflict_gives_the_declared_requirement(lab):
    lab.wheel("app", "1", requires=["lib>=2"])
    lab.wheel("app", "2", requires=["mid"])
    lab.wheel("app", "3", metadata="Requires-Python: >=4")
    lab.wheel("app", "4", tag="py3-none-win_amd64")
    lab.wheel("app", "5", requires=["lib>=2; python_version >= '3'", "mid"])
    lab.wheel("mid", "1", requires=["lib==2"])
    lab.wheel("lib", "1")
    lab.wheel("lib", "2")
    lab.matrix('imports = "app"\naxes = {lib = ["1"], app = ["1", "2", "3", "4", "5"]}')
    cells = lab.run()
    assert verdicts(cells) == ["conflict", "conflict", "conflict", "no-wheel", "conflict"]
    assert cells[0]["reason"] == "app==1 requires lib>=2"
    assert "mid" in cells[1]["reason"].partition(" requires lib==2")[0]
    assert "app==2 requires mid" in cells[1]["reason"]
    assert cells[2]["reason"] == "app==3 requires Python>=4"
    assert "platform tag" in cells[3]["reason"]
    assert cells[4]["reason"].startswith("app==5 requires lib>=2")


@pytest.mark.parametrize("needs", ["lib>=2", "lib==2.dev0", "lib[gpu]~=2.0", "lib!=1"])
def test_a_conflict_between_pins_holds_whatever_else_the_index_has(lab, needs):
    lab.wheel("app", "1", requires=[needs])
    lab.wheel("lib", "1")
    lab.matrix('imports = "app"\naxes = {app = ["1"], lib = ["1"]}')
    (cell,) = lab.run()
    assert cell["verdict"] == "conflict"
    assert cell["reason"].startswith("app==1 requires lib")


def test_absent_means_not_installed(lab):
    lab.wheel("app", "1")
    lab.wheel("app", "2", requires=["lib"])
    lab.wheel("lib")
    lab.matrix('imports = "app"\naxes = {app = ["1", "2"], lib = ["absent"]}')
    one, two = lab.run()
    assert (one["verdict"], one["pins"]["lib"], one["installed"]) == ("pass", None, {"app": "1"})
    assert (two["verdict"], two["reason"]) == (
        "conflict",
        "app==2 requires lib, which must be absent",
    )


def test_an_override_applies_only_where_needed_and_keeps_extras(lab):
    lab.wheel("app", requires=["lib==1"])
    for version in "12":
        lab.wheel("lib", version, requires=["fast; extra == 'gpu'"], metadata="Provides-Extra: gpu")
    lab.wheel("fast")
    lab.matrix("""
        requires = "app"
        imports = "fast"
        overrides = "lib"
        axes = {"lib[gpu]" = ["1", "2"]}
    """)
    one, two = cells = lab.run()
    assert verdicts(cells) == ["pass", "pass"]
    assert (notes(one), two["installed"]["lib"]) == ([], "2")
    assert "requires lib==1" in notes(two, "forced")[0]


def test_a_range_comes_from_the_index(lab, index):
    for version in ("0.9", "1.9", "1.10", "1.11", "1.12rc1", "1.13"):
        lab.wheel("app", version)
    index.yanked.add("app-1.11-py3-none-any.whl")
    index.uploaded["app-1.13-py3-none-any.whl"] = "2025-01-01T00:00:00Z"
    lab.matrix('imports = "app"\nexclude-newer = 2024-01-01\naxes = {app = ">=1"}', index=index)
    listed = lab.cli("run", "matrix.toml", "--list", status=0).stdout
    assert [line.split()[0] for line in listed.splitlines()] == ["app==1.9", "app==1.10"]
    assert "no release of app" in lab.cli("run", "matrix.toml", "--axis=app>=5", status=2).stderr


def project(lab, code):
    build_project(lab.root / "mine", code, requires=["lib"])


@pytest.mark.parametrize("what", ["mine", "mine/mine-1-py3-none-any.whl"])
def test_an_unreleased_build_goes_in_every_cell(lab, what):
    lab.wheel("lib", "1", "name = 1")
    lab.wheel("lib", "2")
    lab.matrix(f'requires = "./{what}"\nimports = "mine"\naxes = {{lib = ["1", "2"]}}')
    project(lab, "from lib import name")
    assert verdicts(lab.run()) == ["pass", "fail"]
    assert reused(lab.run()) == [True, True]
    assert lab.results()["matrix"]["requires"] == ["mine @ <local>"]
    project(lab, "import lib")
    assert verdicts(lab.run()) == ["pass", "pass"]


def source_archive(lab, name, files):
    with tarfile.open(lab.wheels / f"{name}-1.tar.gz", "w:gz") as archive:
        for path, text in {"setup.py": "raise SystemExit('it was run')", **files}.items():
            info = tarfile.TarInfo(f"{name}-1/{path}")
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))


def test_every_package_without_a_wheel_is_named(lab):
    lab.wheel("app", requires=["outer", "foreign", "plain"])
    lab.wheel("plain")
    lab.wheel("foreign", tag="py3-none-win_amd64")
    source_archive(lab, "outer", {"PKG-INFO": "Name: outer\nRequires-Dist: middle"})
    source_archive(lab, "middle", {"middle.egg-info/requires.txt": "inner\n[docs]\nunused"})
    for name in ("inner", "unused"):
        source_archive(lab, name, {})
    lab.matrix('imports = "app"\naxes = {app = ["1.0"]}')
    (cell,) = lab.run()
    named, _, advice = cell["reason"].partition("; to build from source, add ")
    assert cell["verdict"] == "no-wheel"
    assert all(name in named for name in ("outer", "middle", "inner", "foreign"))
    assert "unused" not in named
    assert advice == "outer, middle and inner to the matrix's `build`"


def test_building_from_source_is_opt_in(lab):
    lab.wheel("lib")
    project(lab, "")
    with tarfile.open(lab.wheels / "mine-1.tar.gz", "w:gz") as archive:
        archive.add(lab.root / "mine", "mine-1")
        info = tarfile.TarInfo("mine-1/PKG-INFO")
        text = b"Metadata-Version: 2.1\nName: mine\nVersion: 1\n"
        info.size = len(text)
        archive.addfile(info, io.BytesIO(text))
    lab.matrix('imports = "mine"\naxes = {mine = ["1"]}')
    assert verdicts(lab.run()) == ["no-wheel"]
    lab.matrix('imports = "mine"\nbuild = "mine"\naxes = {mine = ["1"]}')
    assert verdicts(lab.run()) == ["pass"]


@pytest.mark.parametrize(
    ("variable", "place"),
    [
        ("PYENV_ROOT", "versions/3.77.1"),
        ("UV_PYTHON_INSTALL_DIR", "cpython-3.77.1-linux-x86_64-gnu"),
        ("CONDA_PREFIX", "envs/work"),
    ],
)
def test_interpreters_are_found_past_a_shim_that_fails(lab, monkeypatch, variable, place):
    answer = f'["{sys.executable}", "3.77.1", "cpython-377", "", false]'
    lab.write("shims/python3.77", "#!/bin/sh\nexit 127").chmod(0o755)
    monkeypatch.setenv("PATH", str(lab.root / "shims"))
    interpreters._search.cache_clear()
    with pytest.raises(UndecidedError, match=r"Python 3\.77 was not found"):
        interpreters.find_interpreter("3.77")
    lab.write(f"root/{place}/bin/python3.77", f"#!/bin/sh\necho '{answer}'").chmod(0o755)
    monkeypatch.setenv(variable, str(lab.root / "root"))
    interpreters._search.cache_clear()
    assert interpreters.find_interpreter("3.77").version == "3.77.1"


@pytest.mark.parametrize("python", ["3.9", "3.13"])
def test_probes_run_on_other_pythons(lab, python):
    try:
        interpreters.find_interpreter(python)
    except UndecidedError as error:
        pytest.skip(str(error))
    check = f"import sys; assert sys.version.startswith('{python}.')"
    lab.wheel("app", files={"app/__init__.py": check, "app/sub.py": "from app import gone"})
    lab.matrix(f'python = "{python}"\nrequires = "app"\nimports = ["app", "app.sub"]')
    (cell,) = lab.run()
    assert [probe["outcome"] for probe in cell["probes"]] == ["pass", "fail"]
    assert "app/sub.py:1" in cell["reason"]


BROKEN = "raise ImportError('broken')"


def test_a_pin_installs_the_build_that_it_names(lab, index):
    lab.wheel("app", "1.0", BROKEN)
    lab.wheel("app", "1.0+cu130")
    lab.wheel("app", "2.0", tag="py3-none-win32")
    lab.wheel("app", "2.0+cu130")
    lab.wheel("app", "3.0+cu130")
    lab.matrix('imports = "app"\naxes = {app = ["1.0+cu130", "1", "2.0", "3.0"]}', index=index)
    cells = lab.run("matrix.toml", "--jobs=1")
    installed = [cell["installed"]["app"] for cell in cells]
    assert installed == ["1.0+cu130", "1.0", "2.0+cu130", "3.0+cu130"]
    assert verdicts(cells) == ["pass", "fail", "pass", "pass"]
    lab.matrix('imports = "app"\nrequires = "app == 1.0"', index=index)
    assert verdicts(lab.run()) == ["fail"]


def test_an_override_forces_the_working_copy_and_never_replaces_it(lab):
    lab.wheel("lib", "2", BROKEN).rename(lab.root / "lib-2-py3-none-any.whl")
    lab.wheel("lib", "2")
    lab.wheel("app", "1", "import lib", requires=["lib<2"])
    lab.matrix("""
        requires = ["./lib-2-py3-none-any.whl", "app"]
        overrides = "lib==2"
        imports = "app"
    """)
    (cell,) = lab.run()
    assert (cell["verdict"], len(notes(cell, "forced"))) == ("fail", 1)


@pytest.mark.parametrize("algorithm", ["md5", "sha512", None])
def test_the_files_that_were_resolved_are_installed(lab, index, algorithm):
    def listing(name, with_sha256=index.listing):
        files = with_sha256(name)
        for file in files:
            content = (lab.wheels / file["filename"]).read_bytes()
            file["hashes"] = {}
            if algorithm:
                file["hashes"][algorithm] = hashlib.new(algorithm, content).hexdigest()
        return files

    index.listing = listing
    lab.wheel("app")
    rebuilt = lab.wheel("app", files=BROKEN, tag="1-py3-none-any")
    index.uploaded[rebuilt.name] = "2025-01-01T00:00:00Z"
    lab.matrix('requires = "app"\nimports = "app"\nexclude-newer = 2024-01-01', index=index)
    assert verdicts(lab.run()) == ["pass"]


@pytest.mark.parametrize("algorithm", ["md5", "sha256", "sha512"])
def test_a_file_with_another_hash_is_not_installed(lab, tmp_path, algorithm):
    digest = hashlib.new(algorithm, lab.wheel("app").read_bytes()).hexdigest()
    lab.wheel("app", files="replaced = True")
    package = LockedPackage("app", "1.0", (f"{algorithm}:{digest}",))
    packages = Exact((package,), sources=Sources(find_links=(str(lab.wheels),), no_index=True))
    plan = Resolver(inspect_machine().host).plan(packages, Target(PYTHON))
    create(tmp_path / "env", plan)
    with pytest.raises(UndecidedError, match="Hash mismatch"):
        synchronise(tmp_path / "env", plan)


def test_a_dependency_may_name_an_extra_that_does_not_exist(lab):
    lab.wheel("app", requires=["lib[gone]"])
    lab.wheel("lib")
    lab.matrix('requires = "app"\nimports = "app"')
    assert verdicts(lab.run()) == ["pass"]


def test_a_release_for_a_later_python_is_passed_over(lab, index):
    lab.wheel("app", requires=["lib"])
    lab.wheel("lib", "1")
    lab.wheel("lib", "2", metadata="Requires-Python: >=4")
    lab.wheel("lib", "3", requires=["app==9"])
    lab.matrix('imports = "app"\naxes = {app = ["1.0"]}', index=index)
    (cell,) = lab.run()
    assert (cell["verdict"], cell["installed"]["lib"]) == ("pass", "1")


def test_each_cell_gets_the_newest_release_that_it_admits(lab, index):
    """The second cell must not be served from what the first left in uv's cache."""
    lab.wheel("app", "1", requires=["lib<2"])
    lab.wheel("app", "2", requires=["lib<3"])
    lab.wheel("app", "3", requires=["lib"])
    lab.wheel("lib", "1")
    lab.wheel("lib", "2", requires=["deep"])
    lab.wheel("lib", "3", requires=["deeper"])
    lab.wheel("deep")
    lab.wheel("deeper")
    lab.matrix('imports = "app"\naxes = {app = ["1", "2", "3"]}', index=index)
    cells = lab.run("matrix.toml", "--jobs=1")
    assert [cell["installed"]["lib"] for cell in cells] == ["1", "2", "3"]


def uv_calls(lab, *flags):
    log = lab.cli("run", "matrix.toml", "--out=out", "--verbose", *flags, status=0).stderr
    return [line for line in log.splitlines() if "--no-progress" in line]


def test_conflicts_take_no_call_of_uv_each_and_a_rerun_takes_none(lab, index):
    versions = [str(number) for number in range(1, 7)]
    for version in versions:
        lab.wheel("app", version, requires=["lib==6" if version == "6" else "lib>6"])
        lab.wheel("lib", version)
    lab.matrix(
        f'imports = "app"\nexclude-newer = 2024-01-01\n[axes]\napp = "*"\nlib = {versions}',
        index=index,
    )
    resolutions = [call for call in uv_calls(lab, "--jobs=1") if " compile " in call]
    cells = lab.results()["cells"]
    assert verdicts(cells) == ["conflict"] * 35 + ["pass"]
    assert cells[-2]["reason"] == "app==6 requires lib==6"
    assert len(resolutions) <= 12 + 3  # each pin, the first conflict, and two for the last cell
    assert uv_calls(lab) == []


def test_a_page_that_uv_has_cached_hides_no_new_release(lab, index):
    index.max_age = 600
    lab.wheel("app", "1")
    lab.wheel("app", "2", requires=["lib"])
    lab.wheel("lib", "1")
    lab.matrix('imports = "app"\naxes = {app = ["1", "2"]}', index=index)
    lab.run()
    lab.wheel("lib", "2")
    assert lab.run("matrix.toml", "--jobs=1")[1]["installed"]["lib"] == "2"
