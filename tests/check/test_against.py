"""``check --against`` and ``--upgrade``, on real locks of tiny wheels."""

import json
import shlex
import subprocess

import pytest
from support.projects import HERE, lock_project, run_uv

from smokegrid.cli.main import main

SOURCES = ("--no-index", "--find-links=wheels")


@pytest.fixture
def check(lab, capsys, monkeypatch):
    """Runs the command in this process; returns its JSON and its text."""
    monkeypatch.chdir(lab.root)

    def run(*arguments, status):
        assert main(["check", *arguments, "--out=out"]) == status, capsys.readouterr()
        return json.loads((lab.root / "out/check.json").read_text()), capsys.readouterr().out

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

    read, _ = check("project/uv.lock", "--against=HEAD", "--no-probe", status=1)
    assert (read["culprits"], read["fix"]) == (["core"], [])

    run_uv(project, *shlex.split(found["command"])[1:])
    assert check("project", "--against=HEAD", status=0)[0]["upgrade"] == ["calm==2"]
