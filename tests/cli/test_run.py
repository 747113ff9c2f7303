import os
import pty
import subprocess
import sys

from support.cells import verdicts

import smokegrid
from smokegrid import pytest_plugin

FLAGS = ("--no-index", "--find-links", "wheels", "--require", "app", "--import", "app")


def stack(lab):
    lab.wheel("app", files="from lib import name", requires=["lib<3"])
    for version, code in (("1", "name = 1"), ("2", ""), ("3", "")):
        lab.wheel("lib", version, code)


def test_a_matrix_needs_no_file(lab):
    stack(lab)
    done = lab.cli("run", "--axis", "lib=1,2,3", *FLAGS, status=0)
    results = lab.results("reports/adhoc")
    assert results["format"] == 1
    assert verdicts(results["cells"]) == ["pass", "fail", "conflict"]
    assert results["cells"][0]["pins"] == {"lib": "1"}
    assert results["cells"][0]["python"] == "{}.{}".format(*sys.version_info)
    assert "1 pass, 1 fail, 1 conflict" in done.stdout
    assert "[3/3]" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr
    assert "cannot import name" in (lab.root / "reports/adhoc/table.md").read_text()


def test_a_part_does_not_replace_the_whole_report(lab):
    stack(lab)
    lab.matrix('requires = "app"\nimports = "app"\naxes = {lib = ["1", "2"]}')
    lab.cli("run", "matrix.toml", status=0)
    lab.cli("run", "matrix.toml", "--only", "lib==2", status=0)
    assert verdicts(lab.results("reports/matrix")["cells"]) == ["pass", "fail"]
    assert verdicts(lab.results("reports/matrix/partial")["cells"]) == ["fail"]


def test_a_terminal_gets_a_progress_bar(lab):
    stack(lab)
    ours, theirs = pty.openpty()
    command = lab.command("run", "--axis", "lib=1,2", *FLAGS)
    subprocess.run(command, cwd=lab.root, stderr=theirs, env={**os.environ, "TERM": "xterm"})
    shown = os.read(ours, 2**16)
    os.close(ours)
    os.close(theirs)
    assert b"\x1b[" in shown
    assert b"0/2" in shown


def test_init_writes_a_starter_that_nox_runs(lab):
    client = "test_client = lambda app: type('C', (), {'get': lambda *_: app})()"
    flask = f"""
from werkzeug import url_quote
class Flask:
    def __init__(app, name): pass
    def add_url_rule(app, path, view_func): app.text = view_func()
    {client}
"""
    lab.wheel("flask", "2.2.2", flask)
    lab.wheel("werkzeug", "2.3.8", "url_quote = 1")
    lab.wheel("werkzeug", "3.0.0")
    lab.cli("init", status=0)
    nox = [sys.executable, "-m", "nox", "-s", "matrix", "--", "--no-index", "--find-links=wheels"]
    subprocess.run(nox, cwd=lab.root, check=True)
    assert verdicts(lab.results("reports/stack")["cells"]) == ["pass", "fail"]

    noxfile = lab.write("noxfile.py", "# mine")
    assert "already exists" in lab.cli("init", status=2).stderr
    lab.cli("init", "--name", "other", status=0)
    assert noxfile.read_text() == "# mine"


def test_the_public_python_surface():
    assert smokegrid.__all__ == [
        *("BadInputError", "CellResult", "Decision", "Results", "SmokegridError", "UndecidedError"),
        *("__version__", "gate", "load", "run"),
    ]
    assert pytest_plugin.__all__ == ["Cell", "CellError"]
    methods = {name for name in vars(pytest_plugin.Cell) if not name.startswith("_")}
    assert methods == {"imports", "run", "call", "version", "has", "path", "record", "unknown"}


def test_paths_may_hold_spaces_and_commas(lab):
    stack(lab)
    lab.wheels.rename(lab.root / "my wheels, old")
    flags = [flag.replace("wheels", "my wheels, old") for flag in FLAGS]
    cells = lab.run("--axis=lib=1,2", *flags, env={"SMOKEGRID_CACHE_DIR": "my cache, new"})
    assert verdicts(cells) == ["pass", "fail"]


def test_a_cache_that_cannot_be_made_is_named(lab):
    lab.write("taken", "")
    done = lab.cli("run", *FLAGS, env={"SMOKEGRID_CACHE_DIR": "taken"}, status=3)
    assert "SMOKEGRID_CACHE_DIR" in done.stderr
