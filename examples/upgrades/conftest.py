"""The cases of cases.toml, and plain uv as the judge of what smokegrid says about them.

A test that takes ``case`` runs for each. ``@pytest.mark.cases(function)`` keeps those it accepts.
"""

import json
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest
from uv import find_uv_bin

from smokegrid.packages.interpreters import find_interpreter


@dataclass
class Upgrade:
    """One table of cases.toml."""

    name: str
    python: str
    requires: list[str]
    fails_on: str
    culprits: list[str]
    good: list[str]
    bad: list[str]
    both: list[str]
    statement: str = ""
    error: str = ""
    platform: str = ""
    in_submodule: bool = False

    def pins(self, side):
        return sorted(self.both + getattr(self, side))


class Workbench:
    """A folder in which a test installs the sides of one case, and runs smokegrid."""

    def __init__(self, case, folder):
        self.case, self.folder = case, folder

    def uv(self, *arguments):
        subprocess.run([find_uv_bin(), *arguments, "--quiet"], cwd=self.folder, check=True)

    def environment(self, side):
        """Install a side, and return its folder."""
        python = find_interpreter(self.case.python).path
        self.uv("venv", side, "--no-project", f"--python={python}")
        self.uv("pip", "install", f"--python={side}", "--no-deps", *self.case.pins(side))
        return self.folder / side

    def requirements(self, side):
        """Write a side as a requirements file with no source beside it, and return its path."""
        path = self.folder / f"{side}-pins" / "requirements.txt"
        path.parent.mkdir()
        path.write_text("\n".join(self.case.pins(side)) + "\n")
        return path

    def test_flag(self):
        """The flag that makes the case's statement a probe."""
        (self.folder / "statement.py").write_text(self.case.statement)
        return f"--test=python {self.folder / 'statement.py'}"

    def statement_output(self, environment):
        """What the statement prints if it fails there; None if it passes."""
        command = [environment / "bin/python", "-c", self.case.statement]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        return done.stdout + done.stderr if done.returncode else None

    def check(self, *arguments):
        """The JSON of ``smokegrid check``."""
        command = [sys.executable, "-m", "smokegrid", "check", "--json", "--no-cache", *arguments]
        done = subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        print(done.stdout)
        answer = json.loads(done.stdout)
        assert answer["status"] == done.returncode
        return answer


def load_cases():
    cases = []
    for name, table in tomllib.loads(Path(__file__).with_name("cases.toml").read_text()).items():
        fields = {key.replace("-", "_"): value for key, value in table.items()}
        cases.append(Upgrade(name, **fields))
    return cases


def pytest_configure(config):
    config.addinivalue_line("markers", "cases(function): run for the cases that it accepts")


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        cases = load_cases()
        for mark in metafunc.definition.iter_markers("cases"):
            cases = list(filter(mark.args[0], cases))
        metafunc.parametrize("case", cases, ids=[case.name for case in cases])


@pytest.fixture
def bench(case, tmp_path):
    return Workbench(case, tmp_path)
