"""``check`` on an environment, and the search for a fix."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest
from support.wheels import build_project
from uv import find_uv_bin

SOURCES = ("--no-index", "--find-links=wheels")


def uv(lab, *arguments):
    subprocess.run([find_uv_bin(), *arguments, "-q"], cwd=lab.root, check=True)


def environment(lab, *pins):
    uv(lab, "venv", "env", f"--python={sys.executable}")
    install(lab, "--no-deps", *pins)


def install(lab, *arguments):
    uv(lab, "pip", "install", "--python=env", *SOURCES, *arguments)


def imports(lab, module):
    return not subprocess.run(
        [lab.root / "env/bin/python", "-B", "-c", f"import {module}"]
    ).returncode


def check(lab, *arguments, status):
    return json.loads(lab.cli("check", "env", "--json", *SOURCES, *arguments, status=status).stdout)


def releases(lab, name, codes, **options):
    """One release for each piece of code, numbered from 1."""
    for version, code in enumerate(codes, 1):
        lab.wheel(name, str(version), code, **options)


def files_of(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def test_it_names_the_break_and_a_fix_that_uv_confirms_and_changes_nothing(lab):
    for version in "123":
        lab.wheel("core", version, {"core/__init__.py": "", "core/target.py": ""})
    lab.wheel("core", "4")
    lab.wheel("user", files="\nimport core.target", requires=["core"])
    environment(lab, "user", "core")
    before = files_of(lab.root / "env")

    lines = lab.cli("check", "env", *SOURCES, status=1).stdout.splitlines()
    assert lines[:2] == [
        "user cannot be imported: core 4 has no core.target",
        "  asked for by user 1.0 at user/__init__.py:2",
    ]
    assert lines[2].startswith("Tested fix: uv pip install core==3 ")
    found = json.loads(lab.cli("check", "env/bin/python", "--json", *SOURCES, status=1).stdout)
    assert {"findings", "culprits", "fix", "not_checked"} <= found.keys()
    assert found["fix"] == ["core==3"]
    wanted = {"kind": "missing-module", "severity": "break", "evidence": "ran", "asker": "user"}
    wanted |= {"lacker": "core", "missing": "core.target", "file": "user/__init__.py", "line": 2}
    assert wanted.items() <= found["findings"][0].items()
    read = check(lab, "--no-probe", status=1)["findings"][0]
    assert (wanted | {"evidence": "read"}).items() <= read.items()
    assert files_of(lab.root / "env") == before

    uv(lab, *shlex.split(lines[2])[3:], "--python=env")
    assert "No break found" in lab.cli("check", "env", status=0).stdout


@pytest.mark.parametrize(
    ("working", "fix"),
    [({1, 2, 11, 12}, 11), ({*range(1, 6), 12}, 5), ({2}, 2)],
    ids=["newer", "older", "only one"],
)
def test_the_nearest_release_that_passes_is_chosen(lab, working, fix):
    releases(lab, "core", ["name = 1" if number in working else "" for number in range(1, 13)])
    lab.wheel("user", files="from core import name", requires=["core"])
    environment(lab, "user", "core==8")
    assert check(lab, status=1)["fix"] == [f"core=={fix}"]


def test_a_release_of_the_asker_that_no_longer_asks_is_a_fix(lab):
    releases(lab, "core", ["", ""])
    lazy = "def main():\n    from core import name"
    releases(lab, "user", [lazy, lazy, "def main(): pass"], requires=["core"])
    environment(lab, "user==1", "core")
    assert check(lab, status=1)["fix"] == ["user==3"]


def test_it_goes_on_past_a_second_break(lab):
    for name in ("left", "right"):
        releases(lab, name, ["name = 1", ""])
    code = "from left import name\nfrom right import name"
    lab.wheel("user", files=code, requires=["left", "right"])
    environment(lab, "user", "left", "right")
    found = check(lab, status=1)
    assert found["fix"] == ["left==1", "right==1"]
    install(lab, *found["fix"])
    assert imports(lab, "user")


def test_one_change_is_preferred_to_a_nearer_release_that_takes_two(lab):
    releases(lab, "base", ["", ""])
    lab.wheel("core", "1", "name = 1")
    lab.wheel("core", "2", "name = 1", requires=["base<2"])
    lab.wheel("core", "3")
    lab.wheel("user", files="from core import name", requires=["core", "base"])
    environment(lab, "user", "core", "base")
    assert check(lab, status=1)["fix"] == ["core==1"]
    (lab.wheels / "core-1-py3-none-any.whl").unlink()
    assert check(lab, status=1)["fix"] == ["base==1", "core==2"]


def test_a_change_that_metadata_forced_is_taken_back_to_the_nearest_release(lab):
    lab.wheel("runner", "1", "def run(): pass", requires=["host==1"])
    code = "import host\ndef run(): assert host.works"
    lab.wheel("runner", "2", code, requires=["host"])
    releases(lab, "host", ["works = True", "works = True", "works = False"])
    environment(lab, "runner", "host")
    command = "python -c 'import runner; runner.run()'"
    assert check(lab, "--test", command, status=1)["fix"] == ["host==2"]


def test_a_dependency_that_was_dropped_is_put_back(lab):
    lab.wheel("compat")
    lab.wheel("middle", "1", requires=["compat"])
    lab.wheel("middle", "2")
    lab.wheel("user", files="import compat", requires=["middle"])
    environment(lab, "user", "middle")
    assert check(lab, status=1)["fix"] == ["compat==1.0"]


def test_a_release_that_does_not_build_is_stepped_over(lab):
    releases(lab, "core", ["name = 1", "", "", ""])
    project = lab.root / "user-1.0"
    build_project(project, "from core import name", ["core"], name="user")
    shutil.make_archive(lab.wheels / project.name, "gztar", lab.root, project.name)
    lab.write("user-0.9/pyproject.toml", '[build-system]\nrequires = []\nbuild-backend = "gone"')
    shutil.make_archive(lab.wheels / "user-0.9", "gztar", lab.root, "user-0.9")
    environment(lab, "user==1.0", "core")
    assert check(lab, status=1)["fix"] == ["core==1"]


def test_a_package_is_never_installed_for_its_name_alone(lab):
    lab.wheel("stranger")
    lab.wheel("user", files="import stranger")
    environment(lab, "user")
    assert check(lab, status=1)["fix"] == []


def test_what_no_index_has_comes_along_and_old_conflicts_move_nothing(lab):
    releases(lab, "core", ["name = 1", ""])
    releases(lab, "other", ["", ""])
    lab.wheel("strict", requires=["other<2"])
    private = lab.wheel("user", files="from core import name", requires=["core"])
    environment(lab, "user", "core", "strict", "other")
    private.unlink()
    assert check(lab, status=1)["fix"] == ["core==1"]


def test_with_no_fix_it_says_what_was_tried(lab):
    releases(lab, "core", ["", "", ""])
    lab.wheel("user", files="from core import name", requires=["core"])
    environment(lab, "user", "core")
    assert "Tried:\n  core 1, 2\n" in lab.cli("check", "env", *SOURCES, status=1).stdout
    assert "fix" not in lab.cli("check", "env", "--no-fix", status=1).stdout


def test_damaged_files_are_not_blamed_on_a_version(lab):
    for version in "12":
        lab.wheel("core", version, {"core/__init__.py": "", "core/target.py": ""})
    lab.wheel("user", files="import core.target", requires=["core"])
    environment(lab, "user", "core")
    os.unlink(next(lab.root.glob("env/lib/*/site-packages/core/target.py")))
    shown = lab.cli("check", "env", *SOURCES, status=1).stdout
    assert "reinstall core" in shown
    assert "Tested fix" not in shown


def test_a_command_finds_a_break_in_a_call(lab):
    releases(lab, "core", ["def run(): pass", "def run(): raise KeyError('gone')"])
    environment(lab, "core")
    assert check(lab, status=0)["findings"] == []
    found = check(lab, "--test", "python -c 'import core; core.run()'", status=1)
    assert "KeyError" in found["findings"][0]["message"]
    assert found["fix"] == ["core==1"]


def test_a_fix_has_run_the_import_that_was_only_suspected_by_reading(lab):
    releases(lab, "core", ["name = 1", "name = 1 / 0", ""])
    lab.wheel("user", files="def main():\n    from core import name", requires=["core"])
    environment(lab, "user", "core")
    assert check(lab, status=1)["fix"] == ["core==1"]
