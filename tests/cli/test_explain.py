import os
import shlex
import subprocess
import sys

import pytest
from support.verdicts import call, cell, probe, save
from uv import find_uv_bin

ERROR = "Traceback:\n  File lib/core.py\nImportError: \x1b[31mno such name"


@pytest.fixture
def folder(lab):
    broken = [probe("lib", "fail", error=ERROR, log="last words"), probe("gpu", "skipped")]
    return save(
        lab.root / "out",
        cell("pass", "1.0"),
        cell("pass", "1.5"),
        cell("fail", "2.0", probes=broken, installed={"lib": "2.0", "mine": "1"}),
        cell("conflict", "3.0", detail="lib 3.0 needs base>9"),
        matrix={"requires": ["mine @ <local>", "base<9 ; os_name == 'posix'"]},
    )


def command_in(text):
    return next(line.strip() for line in text.splitlines() if "uv venv" in line)


def test_a_red_cell_shows_its_evidence_and_the_way_out(folder, capsys):
    status, out, _ = call(capsys, "explain", folder, "lib==2.0")
    assert status == 0
    for words in ("File lib/core.py", "ImportError: no such", "last words", "lib 2.0 -> 1.5"):
        assert words in out
    assert command_in(out).endswith("--no-deps lib==2.0")
    assert "local or borrowed: mine" in out
    assert "smokegrid run MATRIX --only lib==2.0 python==3.12 --env cell-env" in out


def test_a_conflict_s_command_asks_what_the_cell_asked(folder, capsys):
    out = call(capsys, "explain", folder, "lib==3.0")[1]
    assert "lib 3.0 needs base>9" in out
    assert shlex.split(command_in(out))[-2:] == ["lib==3.0", "base<9 ; os_name == 'posix'"]


def test_several_matches_are_listed_with_a_command_that_picks_one(folder, capsys):
    status, out, _ = call(capsys, "explain", folder)
    assert (status, "4 cells match" in out) == (0, True)
    assert "last words" in call(capsys, *shlex.split(out.splitlines()[-1])[1:])[1]


@pytest.mark.parametrize(("condition", "words"), [("lib==7", "1.0, 1.5"), ("libb==1", "'lib'")])
def test_no_match_says_what_there_is(folder, capsys, condition, words):
    status, _, err = call(capsys, "explain", folder, condition)
    assert (status, words in err) == (2, True)


def test_the_command_rebuilds_the_same_versions(lab, capsys):
    """Even with no Python on PATH, and in files that can be edited without harm to uv's cache."""
    lab.wheel("lib", requires=["dep"])
    lab.wheel("dep", "1.0")
    lab.wheel("dep", "2.0")
    lab.write("uv.toml", 'override-dependencies = ["dep==2.0"]')
    python = "{}.{}".format(*sys.version_info)
    out = save(
        lab.root / "out", cell("fail", python=python, installed={"lib": "1.0", "dep": "1.0"})
    )
    (tools := lab.root / "tools").mkdir()
    (tools / "uv").symlink_to(find_uv_bin())
    env = {"PATH": str(tools), "UV_OFFLINE": "1", "UV_FIND_LINKS": "wheels"}
    command = command_in(call(capsys, "explain", out)[1])
    subprocess.run(command, shell=True, cwd=lab.root, env=os.environ | env, check=True)
    found = sorted(path.name for path in (lab.root / "cell-env").rglob("*.dist-info"))
    assert set(found) == {"dep-1.0.dist-info", "lib-1.0.dist-info"}
    assert next((lab.root / "cell-env").rglob("lib/__init__.py")).stat().st_nlink == 1


def test_a_failure_in_a_passing_cell_is_advisory_and_keeps_its_text(lab, capsys):
    folder = save(lab.root / "out", cell(probes=[probe("bar", "fail", error="10%\r20%")]))
    out = call(capsys, "explain", folder)[1]
    assert ("advisory" in out, "decides" in out, "10%\\r20%" in out) == (True, False, True)


def test_empty_results_are_called_empty(lab, capsys):
    assert call(capsys, "explain", save(lab.root / "out"))[2].endswith("d: the results are empty\n")
