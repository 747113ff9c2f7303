"""A user's own command as a probe."""

from importlib.metadata import distribution

import pytest
from support.cells import outcomes, probe, reused, verdicts
from support.wheels import build_wheel

SUITE = """
    import pytest, lib

    @pytest.mark.parametrize("number", range(3))
    def test_new_name(number):
        lib.new_name

    def test_value():
        assert lib.value == 2

    def test_nothing():
        pass
"""


def copy_pytest(folder):
    """Make wheels of this environment's pytest and what it needs."""
    for name in ("pytest", "iniconfig", "packaging", "pluggy", "pygments"):
        found, files = distribution(name), {}
        for file in found.files:
            if file.suffix == ".py" and ".." not in file.parts:
                files[str(file)] = file.read_binary()
        requires = []
        if name == "pytest":
            requires = ["iniconfig", "packaging", "pluggy", "pygments"]
            script = "[console_scripts]\npytest = pytest:console_main\n"
            files[f"pytest-{found.version}.dist-info/entry_points.txt"] = script
        build_wheel(folder, name, found.version, files, requires)


def test_a_suite_fails_with_the_error_that_most_tests_share(lab):
    copy_pytest(lab.wheels)
    lab.wheel("lib", "1", "value = 1")
    lab.wheel("lib", "2", "value = new_name = 2")
    lab.wheel("lib", "3", "from os import gone")
    lab.write("tests/test_it.py", SUITE)
    lab.write("pyproject.toml", '[dependency-groups]\ntest = ["pytest"]')
    lab.matrix("""
        groups = ["test"]
        commands = {suite = "pytest tests -q"}
        axes = {lib = ["1", "2", "3"]}
    """)
    one, _, three = cells = lab.run()
    assert verdicts(cells) == ["fail", "pass", "fail"]
    assert one["cause"] == "AttributeError: module 'lib' has no attribute 'new_name'"
    assert one["reason"].endswith("(lib 1 lacks it); 4 of 5 tests failed, 3 with this error")
    assert three["cause"].startswith("ImportError: cannot import name 'gone' from 'os'")
    assert three["blame"]["where"] == "lib/__init__.py:1"
    assert not (lab.root / ".pytest_cache").exists()


def test_a_suite_that_runs_no_test_is_no_pass(lab):
    copy_pytest(lab.wheels)
    lab.wheel("lib", files="class Reactor: ...")
    skips = "import unittest\n@unittest.skip('')\nclass T(unittest.TestCase):\n def test(self): ..."
    lab.write("test_skips.py", skips)
    lab.matrix("""
        requires = ["lib", "pytest"]
        [commands]
        quiet = "pytest -qq"
        deselected = "pytest -k nothing --junitxml=/dev/null"
        unittest = "python -m unittest"
    """)
    (cell,) = lab.run(status=3)
    assert set(outcomes(cell).values()) == {"skipped"}
    assert "every test was skipped" in cell["reason"]


def test_a_command_s_missing_attribute_names_the_class_s_distribution(lab):
    lab.wheel("lib", files="class Reactor: ...")
    lab.matrix("""
        requires = "lib"
        commands = {suite = "python -c 'import lib; lib.Reactor().gone'"}
    """)
    assert lab.run()[0]["blame"] == {"lacker": "lib", "missing": "lib:Reactor.gone"}


def test_a_command_runs_in_the_cell_and_is_never_reused(lab):
    lab.wheel("lib", "1")
    lab.wheel("user", files="import lib\nfrom lib import gone")
    lab.write("marker", "")
    lab.matrix("""
        requires = ["lib", "user"]
        timeout = 4
        [commands]
        here = "test -e marker && python -c 'import lib'"
        status = "echo no good >&2; exit 3"
        raises = "python -c 'import user'"
        aborts = "exec python -c 'import os; os.abort()'"
        hangs = "sleep 60"
    """)
    (cell,) = lab.run()
    assert list(outcomes(cell).values()) == ["pass", "fail", "fail", "crash", "timeout"]
    assert probe(cell, "status")["cause"] == "exit status 3: no good"
    assert probe(cell, "raises")["blame"] == {
        "asker": "user",
        "where": "user/__init__.py:2",
        "lacker": "lib",
        "missing": "lib:gone",
    }
    flags = ("--require=lib", "--no-index", "--find-links=wheels", "--test", "test -e marker")
    assert verdicts(lab.run(*flags)) == ["pass"]
    (lab.root / "marker").unlink()
    cells = lab.run(*flags)
    assert (verdicts(cells), reused(cells)) == (["fail"], [False])


@pytest.mark.parametrize("command", ["pytest || true", "python -m pytest"])
def test_a_pytest_outside_the_cell_is_never_used(lab, command):
    lab.wheel("lib")
    lab.write("bin/pytest", "#!/bin/sh").chmod(0o755)
    lab.matrix(f'requires = "lib"\ncommands = {{suite = "{command}"}}')
    (cell,) = lab.run(env={"PATH": f"{lab.root / 'bin'}:/usr/bin:/bin"}, status=3)
    assert "--group" in cell["reason"]


def test_an_unknown_group_is_bad_input(lab):
    lab.write("pyproject.toml", '[dependency-groups]\ntest = ["pytest"]')
    lab.matrix('groups = "tests"\nimports = "os"')
    assert "'test'?" in lab.cli("run", "matrix.toml", status=2).stderr


def test_a_command_that_never_started_is_no_pass(lab):
    lab.wheel("lib")
    matrix = """
        requires = "lib"
        no-index = true
        find-links = ["../wheels"]
        commands = {moves = "mv ../project ../moved", after = "true"}
    """
    lab.write("project/matrix.toml", matrix)
    (cell,) = lab.run("project/matrix.toml")
    assert outcomes(cell) == {"moves": "pass", "after": "fail"}
