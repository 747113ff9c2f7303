"""Environments are reused from cell to cell, and share files with uv's cache."""

import os
import subprocess
import zipfile

import pytest
from support.cells import notes, outcomes, verdicts
from uv import find_uv_bin

from smokegrid.engine.environments.reusable import LARGEST_COPY

EDITOR = """
import os
data = os.path.join(os.path.dirname(__file__), "data.txt")
assert open(data).read() == "clean", "edited before"
open(data, "a").write("!")
"""


@pytest.mark.parametrize("size", [0, LARGEST_COPY + 1], ids=["copied", "hard-linked"])
def test_a_package_that_edits_itself_affects_nothing_else(lab, size):
    files = {"pkg/__init__.py": EDITOR, "pkg/data.txt": "clean", "pkg/big": bytes(size)}
    lab.wheel("pkg", files=files)
    for version in "123":
        lab.wheel("other", version)
    lab.matrix("""
        requires = "pkg"
        imports = "pkg"
        axes = {other = ["1", "2", "3"]}
        checks = {again = "pass; import pkg"}
    """)
    for cell in lab.run("matrix.toml", "--jobs=3"):
        assert outcomes(cell) == {"pkg": "pass", "again": "pass"}
        assert notes(cell) == ["probing modified installed files of pkg: pkg/data.txt"]
    install = ["pip", "install", "--no-index", "-f", "wheels", "--target", "mine", "pkg"]
    subprocess.run([find_uv_bin(), *install], cwd=lab.root, check=True)
    assert (lab.root / "mine/pkg/data.txt").read_text() == "clean"


def test_nothing_of_one_cell_is_left_for_the_next(lab):
    plant = "import os; open(os.path.dirname(__file__) + '/../planted.py', 'w')"
    lab.wheel("pkg", "1", {"pkg/__init__.py": "v = 1", "pkg/old/mod.py": "", "pkg/flat.py": ""})
    lab.wheel("pkg", "2", {"pkg/__init__.py": "v = 2"})
    lab.wheel("pkg", "3", {"pkg/__init__.py": f"v = 3; {plant}"})
    lab.wheel("pkg", "4", {"pkg/__init__.py": "v = 4"})
    lab.matrix("""
        imports = ["pkg.old.mod", "pkg.old", "pkg.flat", "planted", "pkg"]
        axes = {pkg = ["1", "2", "3", "4", "absent"]}
        [checks]
        version = "import pkg, importlib.metadata as m; assert str(pkg.v) == m.version('pkg')"
    """)
    passed = [
        [name for name, outcome in outcomes(cell).items() if outcome == "pass"]
        for cell in lab.run("matrix.toml", "--jobs=1")
    ]
    assert passed[0] == ["pkg.old.mod", "pkg.old", "pkg.flat", "pkg", "version"]
    assert passed[1:] == [["pkg", "version"]] * 3 + [[]]


def test_one_environment_is_changed_into_the_next(lab):
    log = lab.root / "log"
    code = f"""
import os, sys
open({str(log)!r}, "a").write(sys.prefix + "\\n")
os.makedirs(__path__[0] + "/__pycache__", exist_ok=True)
open(__path__[0] + "/__pycache__/__init__.jit.bin", "x")
"""
    lab.wheel("pkg", files=code)
    for version in "123":
        lab.wheel("other", version, {f"other/v{version}/__init__.py": ""})
    lab.matrix('requires = "pkg"\nimports = "pkg"\naxes = {other = "*"}')
    assert verdicts(lab.run("matrix.toml", "--jobs=1")) == ["pass"] * 3
    assert len(set(log.read_text().splitlines())) == 1


def test_an_edit_that_hides_its_time_is_noticed(lab):
    hide = (
        "t = os.stat(data); open(data, 'w').write('dirty'); os.utime(data, ns=(0, t.st_mtime_ns))"
    )
    code = EDITOR.replace('open(data, "a").write("!")', hide)
    lab.wheel("pkg", files={"pkg/__init__.py": code, "pkg/data.txt": "clean"})
    lab.matrix('requires = "pkg"\nimports = "pkg"')
    for _ in range(2):
        (cell,) = lab.run("matrix.toml", "--no-cache")
        assert (cell["verdict"], len(notes(cell, "modified-files"))) == ("pass", 1)


def test_the_users_own_edit_does_not_come_in_through_uvs_cache(lab, index):
    lab.wheel("pkg", files="raise ValueError")
    install = ["pip", "install", "--link-mode=hardlink", f"--default-index={index.url}", "pkg"]
    subprocess.run([find_uv_bin(), *install, "--target=mine"], cwd=lab.root, check=True)
    (lab.root / "mine/pkg/__init__.py").write_text("patched = True")
    lab.matrix('requires = "pkg"\nimports = "pkg"', index=index)
    assert verdicts(lab.run()) == ["fail"]


@pytest.mark.parametrize("damage", ["removed", "emptied"])
def test_damage_to_uvs_cache_fails_no_package(lab, index, damage):
    lab.wheel("pkg", files={"pkg/__init__.py": "from pkg.part import x", "pkg/part.py": "x = 1"})
    install = ["pip", "install", f"--default-index={index.url}", "pkg", "--target=mine"]
    subprocess.run([find_uv_bin(), *install], cwd=lab.root, check=True)
    (file,) = (lab.root.parent / "uv-cache").rglob("part.py")
    file.unlink()
    if damage == "emptied":  # as by a power cut, which leaves its time
        file.touch()
        os.utime(file, (1, 1))
    lab.matrix('requires = "pkg"\nimports = "pkg"', index=index)
    said = lab.cli("run", "matrix.toml", "--out=out", status=0).stderr
    assert verdicts(lab.results()["cells"]) == ["pass"]
    assert "dropped pkg from uv's cache" in said


def test_a_wheel_with_a_stale_record_runs_its_own_code(lab):
    lab.wheel("pkg", "1", "x = 1 / 1")
    honest = lab.wheel("pkg", "2", "x = 1 / 1")
    with zipfile.ZipFile(honest) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    del members["pkg/__init__.py"]
    with zipfile.ZipFile(honest, "w") as archive:
        for name, data in {**members, "pkg/__init__.py": "x = 1 / 0"}.items():
            archive.writestr(name, data)
    lab.matrix('imports = "pkg"\naxes = {pkg = ["1", "2"]}')
    assert verdicts(lab.run("matrix.toml", "--jobs=1")) == ["pass", "fail"]


def test_bytecode_is_compiled_once_for_equal_sources(lab):
    log = lab.root / "log"
    report = f"""
import os, importlib.util
cached = importlib.util.cache_from_source(os.path.dirname(__file__) + "/same.py")
open({str(log)!r}, "a").write(str(int(os.path.exists(cached))))
from . import same
"""
    for version in "12":
        lab.wheel("pkg", version, {"pkg/__init__.py": report, "pkg/same.py": "x = 1"})
    lab.matrix('imports = "pkg"\naxes = {pkg = ["1", "2"]}')
    assert verdicts(lab.run("matrix.toml", "--jobs=1")) == ["pass", "pass"]
    assert log.read_text() == "01"


def test_overlapping_files_are_noted_and_the_later_package_wins(lab):
    lab.wheel("first", files={"shared/__init__.py": "mine = 1", "same.py": ""})
    lab.wheel("second", "1", {"shared/__init__.py": "", "same.py": ""})
    lab.wheel("second", "2", {"same.py": ""})
    lab.matrix("""
        requires = "first"
        imports = ["shared:mine", "same"]
        axes = {second = ["1", "2", "absent"]}
    """)
    cells = lab.run("matrix.toml", "--jobs=1")
    assert verdicts(cells) == ["fail", "pass", "pass"]
    note = "first and second install different bytes at shared/__init__.py"
    assert notes(cells[0], "overlap") == [f"{note}; second was installed last"]
    assert notes(cells[1]) == notes(cells[2]) == []
