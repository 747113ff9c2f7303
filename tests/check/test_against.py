"""``check --against`` and ``--upgrade``, on real locks of tiny wheels."""

import json
import shlex
import subprocess
import tomllib
from itertools import product

import pytest
from support.projects import HERE, ON_THERE, THERE, lock_project, run_uv
from uv import find_uv_bin

from smokegrid.cli.main import main

SOURCES = ("--no-index", "--find-links=wheels")


@pytest.fixture
def check(lab, capsys, monkeypatch):
    """Runs the command in this process; returns its JSON and its text."""
    monkeypatch.chdir(lab.root)

    def run(*arguments, status):
        assert main(["check", *arguments, "--out=out"]) == status, capsys.readouterr()
        text = capsys.readouterr().out
        return json.loads((lab.root / "out/check.json").read_text()), text

    return run


def sides(lab, old, new):
    lab.write("old/requirements.txt", old.replace(" ", "\n"))
    lab.write("new/requirements.txt", new.replace(" ", "\n"))
    return "new/requirements.txt", "--against=old/requirements.txt", *SOURCES


def git(folder, *arguments):
    identity = ("-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false")
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def publish_upgrades(lab):
    lab.wheel("core", "2")
    lab.wheel("calm", "2")


def locked_project(lab):
    """``user`` needs a name that the next core drops, and ``stale`` is broken already."""
    lab.wheel("core", "1", "name = 1")
    lab.wheel("calm", "1")
    lab.wheel("user", files="from core import name", requires=["core"])
    lab.wheel("stale", files="raise RuntimeError('for years')")
    here = f"sys_platform == 'linux' and platform_machine == '{HERE.partition('-')[2]}'"
    extras = {"train": ["user", "calm"]}
    return lock_project(lab, ["stale"], extras, uv=f'environments = ["{here}"]')


def test_a_lock_against_a_git_revision(lab, check):
    project = locked_project(lab)
    git(project, "init")
    git(project, "add", ".")
    git(project, "commit", "-m", "lock")
    assert "No package changed." in check("project", "--against=HEAD", status=0)[1]

    saved = (project / "uv.lock").read_text()
    (lab.root / "saved.lock").write_text(saved, "utf-16", newline="\r\n")  # as PowerShell would
    publish_upgrades(lab)
    run_uv(project, "lock", "--upgrade")
    found, text = check("project", "--against=HEAD", status=1)
    assert (found["culprits"], found["fix"]) == (["core"], ["core==1"])
    assert [(one["severity"], one["new"], one["extra"]) for one in found["findings"]] == [
        ("break", True, "train"),
        ("review", False, "train"),
    ]
    assert text.startswith("2 packages changed. 1 new break:\n  core 1 -> 2: user cannot be")
    assert "Hold back core==1; the other changes pass." in text
    assert "for years" in text.partition("Old problems")[2]
    assert "Skipped 1 of 2 cells" in text
    new, _, old = (lab.root / "out/table.md").read_text().partition("### Old problems")
    assert "core 1" in new.partition("### New breaks")[2]
    assert "for years" in old.partition("###")[0]

    read, _ = check("project/uv.lock", "--against=saved.lock", "--no-probe", status=1)
    assert (read["culprits"], read["fix"]) == (["core"], [])

    run_uv(project, *shlex.split(found["command"])[1:])
    assert check("project", "--against=HEAD", status=0)[0]["upgrade"] == ["calm==2"]


def test_what_one_platform_holds_back_is_tested_on_the_other(lab, check):
    lab.wheel("core", "1", "name = 1")
    lab.wheel("user", files="from core import name", requires=["core"])
    project = lock_project(lab, ["core", f"user; {ON_THERE}"])
    lab.write("saved.lock", (project / "uv.lock").read_text())
    lab.wheel("core", "2")
    run_uv(project, "lock", "--upgrade")
    found, _ = check("project", "--against=saved.lock", status=1)
    assert [(one["platform"], one["culprits"]) for one in found["findings"]] == [(THERE, ["core"])]
    assert {fix["platform"]: fix["pins"] for fix in found["fixes"]} == {
        HERE: ["core==1"],
        THERE: ["core==1"],
    }
    assert found["command"] == "uv lock --upgrade-package core==1"


def test_an_upgrade_is_tried_and_no_file_is_changed(lab, check):
    project = locked_project(lab)
    publish_upgrades(lab)
    before = {path: path.read_bytes() for path in project.iterdir()}
    found, text = check("project", "--upgrade", status=1)
    assert {path: path.read_bytes() for path in project.iterdir()} == before
    assert (found["culprits"], found["fix"], found["upgrade"]) == (
        ["core"],
        ["core==1"],
        ["calm==2"],
    )
    assert f"Tested upgrade: {found['command']}" in text

    run_uv(project, *shlex.split(found["command"])[1:])
    locked = tomllib.loads((project / "uv.lock").read_text())["package"]
    versions = {package["name"]: package["version"] for package in locked}
    assert (versions["core"], versions["calm"]) == ("1", "2")


def test_an_upgrade_of_compiled_requirements_keeps_to_their_source(lab, check):
    for name, version in product(("core", "calm"), "123"):
        lab.wheel(name, version)
    lab.write("requirements.in", "core<3\ncalm")
    lab.write("requirements.txt", "calm==1\n  # via -r requirements.in\ncore==1")
    found, _ = check("requirements.txt", "--upgrade", *SOURCES, status=0)
    assert found["upgrade"] == ["calm==3", "core==2"]
    assert found["command"].startswith("pip install calm==3 core==2 --find-links=")


def test_what_was_read_is_held_back_unless_running_refutes_it(lab, check):
    lab.wheel("core", "1", "def send(text): pass")
    lab.wheel("core", "2", "def send(text, to): pass")
    lab.wheel("calm", "1", "name = 1")
    lab.wheel("calm", "2")
    lab.wheel("patch", files={"patch.py": "", "patch.pth": "import calm; calm.name = 2\n"})
    lab.write("new/app.py", "import calm, core\ndef main():\n    core.send(calm.name)")
    arguments = sides(lab, "core==1 calm==1 patch==1.0", "core==2 calm==2 patch==1.0")
    assert check(*arguments, "--no-probe", status=1)[0]["culprits"] == ["calm", "core"]
    found, _ = check(*arguments, status=1)
    assert (found["culprits"], found["fix"]) == (["core"], ["core==1"])
    assert [(one["evidence"], one["file"], one["line"]) for one in found["findings"]] == [
        ("read", "app.py", 3)
    ]
    assert [cell["verdict"] for cell in found["cells"]] == ["fail"]


def test_a_package_that_goes_from_under_the_project_is_not_optional(lab, check):
    lab.wheel("six")
    lab.wheel("core", "1", requires=["six"])
    project = lock_project(lab, ["core"], {"more": []})
    lab.write("project/app.py", "def main():\n    import six")
    lab.write("saved.lock", (project / "uv.lock").read_text())
    lab.wheel("core", "2")
    run_uv(project, "lock", "--upgrade")
    found, _ = check(
        "project", "--against=saved.lock", "--extra=none", "--platform", HERE, status=1
    )
    assert (found["culprits"], found["fix"]) == (["core"], ["core==1", "six==1.0"])


def test_pins_that_conflict_are_a_new_break(lab, check):
    lab.wheel("core", "1")
    lab.wheel("core", "2")
    lab.wheel("user", requires=["core<2"])
    found, _ = check(*sides(lab, "user==1.0 core==1", "user==1.0 core==2"), status=1)
    assert (found["culprits"], found["fix"]) == (["core"], ["core==1"])


def test_an_old_fault_is_new_for_a_package_that_it_did_not_stop(lab, check):
    lab.wheel("stale", files="raise RuntimeError('for years')")
    lab.wheel("user", "1")
    lab.wheel("user", "2", "import stale")
    found, _ = check(*sides(lab, "stale==1.0 user==1", "stale==1.0 user==2"), status=1)
    assert (found["culprits"], found["fix"]) == (["user"], ["user==1"])


def test_an_old_conflict_that_stops_every_cell_is_no_pass(lab, check):
    lab.wheel("core", "2")
    lab.wheel("core", "3")
    lab.wheel("user", requires=["core<2"])
    _, text = check(*sides(lab, "user==1.0 core==2", "user==1.0 core==3"), status=3)
    assert "where neither side resolves" in text


def test_an_upgrade_that_needs_pins_first_has_no_one_command(lab, check):
    lab.wheel("core", "1", "name = 1")
    lab.wheel("core", "2")
    lab.write("app/app.py", "from core import name")
    lab.write("app/Pipfile", '[packages]\ncore = "*"')
    locked = {"_meta": {}, "default": {"core": {"version": "==1"}}}
    lab.write("app/Pipfile.lock", json.dumps(locked))
    found, text = check("app", "--upgrade", *SOURCES, status=1)
    assert (found["fix"], found["command"]) == (["core==1"], None)
    assert text.index("pipenv install core==1") < text.index("Then: pipenv update")


@pytest.mark.parametrize(("command", "status"), [("false", 0), ("no-such-program -q", 3)])
def test_a_command_that_fails_on_both_sides(lab, check, command, status):
    lab.wheel("core", "1")
    lab.wheel("core", "2")
    _, text = check(*sides(lab, "core==1", "core==2"), "--test", command, status=status)
    assert "fails on both sides, and may hide a new break" in text


def test_a_flaky_command_decides_nothing(lab, check):
    lab.wheel("core", "1")
    lab.wheel("core", "2")
    command = "if rm ran; then true; else touch ran; false; fi"
    found, text = check(*sides(lab, "core==1", "core==2"), "--test", command, status=3)
    assert (found["culprits"], found["fix"]) == ([], [])
    assert [finding["kind"] for finding in found["findings"]] == ["flaky"]
    assert "Flaky probes" in text


def test_a_break_is_not_called_new_if_the_old_side_cannot_be_had(lab, check):
    lab.wheel("core", "2", "raise RuntimeError")
    found, _ = check(*sides(lab, "core==1", "core==2"), status=3)
    assert [(one["severity"], one["new"]) for one in found["findings"]] == [("review", None)]


def test_two_environments(lab, check):
    lab.wheel("core", "1", "name = 1")
    lab.wheel("core", "2")
    lab.wheel("user", files="from core import name", requires=["core"])
    for folder, core in (("old", "core==1"), ("new", "core==2")):
        run_uv(lab.root, "venv", folder)
        install = ["pip", "install", "user", core, f"--python={folder}", *SOURCES]
        subprocess.run([find_uv_bin(), *install], cwd=lab.root, check=True, capture_output=True)
    for arguments in (("new", "--against=old"), ("old", "--upgrade")):
        found, _ = check(*arguments, *SOURCES, status=1)
        assert (found["culprits"], found["fix"]) == (["core"], ["core==1"])


@pytest.mark.parametrize(
    ("flag", "advice"),
    [
        ("--against=origin/main", "fetch the revision first"),
        ("--against=--output=x", "no such git revision"),
        ("--against=", "give a lock"),
        ("--against=notes.md", "check takes"),
        ("--upgrade", "check it without --upgrade"),
    ],
)
def test_a_side_that_is_none_is_refused(lab, capsys, monkeypatch, flag, advice):
    monkeypatch.chdir(lab.root)
    lab.write("requirements.txt", "core>=1")
    lab.write("notes.md", "Some words, and no requirement.")
    assert main(["check", "--json", flag]) == 2
    shown = capsys.readouterr()
    assert (shown.out, advice in shown.err) == ("", True)
