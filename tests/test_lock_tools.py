"""Compares the lock readers with what Poetry, PDM and Pipenv install, and applies each fix.

The tools come from the index. The packages are tiny wheels on loopback.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import venv

import pytest
from packaging.utils import canonicalize_name
from support.index import LoopbackIndex
from support.projects import HERE, ON_HERE, ON_THERE, PYTHON
from support.wheels import build_project, build_wheel
from uv import find_uv_bin

from smokegrid.model.case import Target
from smokegrid.packages.locks.formats import open_lock
from smokegrid.packages.locks.model import ExtrasAndGroups

pytestmark = pytest.mark.real

POETRY_TABLES = """
[tool.poetry]
name = "app"
version = "1"
description = ""
authors = []
[[tool.poetry.source]]
name = "private"
url = "INDEX"
[tool.poetry.dependencies]
python = "^3.9"
Web_Kit = { version = "^1.0", extras = ["fast"] }
split = [{ version = "<2", python = "<3.11" }, { version = "~2.0", python = ">=3.11" }]
arch = [{ version = "1", markers = "ON_HERE" }, { version = "2", markers = "ON_THERE" }]
windows = { version = "*", platform = "win32" }
plot = { version = ">=1,<2 || ^3", optional = true }
direct = { url = "ROOT/files/direct-1.0-py3-none-any.whl" }
vendored = { path = "vendor/vendored-1.0-py3-none-any.whl" }
mine = { SOURCE }
[tool.poetry.extras]
plot = ["plot"]
[tool.poetry.group.test.dependencies]
tester = "*"
"""
STANDARD_TABLES = """
[project]
name = "app"
version = "1"
requires-python = ">=3.11,<4"
dependencies = [
  "Web_Kit[fast]>=1,<2",
  "split~=2.0",
  "arch==1; ON_HERE",
  "windows; sys_platform == 'win32'",
  "direct @ ROOT/files/direct-1.0-py3-none-any.whl",
  "mine @ SOURCE",
]
[project.optional-dependencies]
plot = ["plot<2"]
all = ["app[plot]"]
[dependency-groups]
test = ["tester"]
dev = [{ include-group = "test" }]
"""
POETRY_SOURCE = '[[tool.poetry.source]]\nname = "private"\nurl = "INDEX"\n'
PDM_SOURCE = '[tool.pdm]\ndistribution = false\n[[tool.pdm.source]]\nname = "pypi"\nurl = "INDEX"\n'
PIPFILE = """
[[source]]
name = "private"
url = "INDEX"
verify_ssl = false
[packages]
Web_Kit = { version = "~=1.0", extras = ["fast"] }
arch = { version = "==1", markers = "ON_HERE" }
windows = { version = "*", sys_platform = "== 'win32'" }
direct = { file = "ROOT/files/direct-1.0-py3-none-any.whl" }
mine = { SOURCE }
[dev-packages]
tester = "*"
[docs]
plot = "<2"
"""


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    """Installs a tool with this machine's own index settings, and returns its program."""
    folder, environ = tmp_path_factory.mktemp("tools"), dict(os.environ)

    def install(requirement):
        home = folder / re.sub(r"\W", "", requirement)
        if not home.exists():
            venv.create(home, symlinks=True)
            command = [find_uv_bin(), "pip", "install", "--quiet", f"--python={home}"]
            subprocess.run([*command, *requirement.split()], check=True, env=environ)
        return home / "bin" / re.match(r"\w+", requirement)[0]

    return install


class Project:
    """A project that a real tool manages, in an environment of its own."""

    def __init__(self, lab, index, program):
        self.lab, self.index, self.program = lab, index, program
        self.folder = lab.root / "project"
        self.environment = lab.root / "environment"
        self.empty_environment()

    def write(self, name, text, source=""):
        values = {"INDEX": self.index.url, "ROOT": self.index.root, "SOURCE": source}
        for key, value in {**values, "ON_HERE": ON_HERE, "ON_THERE": ON_THERE}.items():
            text = text.replace(key, value)
        self.lab.write(f"project/{name}", text)

    def empty_environment(self):
        venv.create(self.environment, clear=True, symlinks=True)

    def run(self, *arguments):
        home = str(self.lab.root / "home")
        env = os.environ | {"HOME": home, "VIRTUAL_ENV": str(self.environment)}
        env |= {"PDM_CHECK_UPDATE": "0", "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring"}
        env |= {"PATH": f"{self.environment}/bin:{env['PATH']}", "PIP_CONFIG_FILE": os.devnull}
        done = subprocess.run(
            [self.program, *arguments], cwd=self.folder, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def installed_by(self, command):
        self.empty_environment()
        self.run(*command.split())
        versions = {}
        for folder in self.environment.glob("lib/*/site-packages/*.dist-info"):
            name, version = folder.stem.split("-")
            versions[canonicalize_name(name)] = version
        return versions

    def compare(self, command, extras=(), groups=()):
        lock = open_lock(self.folder)
        pins = lock.cell(ExtrasAndGroups(extras, groups), Target(PYTHON, HERE)).pins
        installed = self.installed_by(command)
        assert {"web-kit", "speedups", "core", "mine", "direct"} <= installed.keys()
        assert pins == installed | {name: v for name, v in pins.items() if v == "unversioned"}
        assert pins.keys() == installed.keys()
        assert lock.staleness() == []

    def apply_fix(self, install, *flags):
        """core 2 breaks plot. The printed command has to leave a lock that passes."""
        done = self.lab.cli("check", "project", "--json", "--platform", HERE, *flags, status=1)
        answer = json.loads(done.stdout)
        assert answer["fix"] == ["core==1.0"], answer
        program, *arguments = shlex.split(answer["fixes"][0]["command"])
        assert program == self.program.name
        self.run(*arguments)
        assert self.installed_by(install)["core"] == "1.0"
        subprocess.run([self.environment / "bin/python", "-c", "import plot"], check=True)
        self.lab.cli("check", "project", "--platform", HERE, *flags, status=0)


@pytest.fixture
def project_of(tools, lab):
    lab.wheel("core", "1.0", "name = 1")
    lab.wheel("core", "2.0")
    needs = ["core", "speedups; extra == 'fast'", "unused; extra == 'slow'"]
    needs += ["backport; python_version < '3.11'", "colour; os_name == 'nt'"]
    lab.wheel("web-kit", requires=needs, metadata="Provides-Extra: fast\nProvides-Extra: slow")
    lab.wheel("plot", files="from core import name", requires=["core", "canvas"])
    lab.wheel("tester", requires=["colour", "core"])
    for name in ("speedups", "unused", "backport", "colour", "canvas", "windows", "direct"):
        lab.wheel(name)
    for name in ("split", "arch"):
        lab.wheel(name, "1.0")
        lab.wheel(name, "2.0")
    build_wheel(lab.root / "project/vendor", "vendored")
    build_project(lab.root / "mine")
    build_project(lab.root / "repo")
    git = ["git", "-C", lab.root / "repo", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *arguments], check=True)
    index = LoopbackIndex(lab.wheels)
    index.html = True
    yield lambda requirement: Project(lab, index, tools(requirement))
    index.close()


@pytest.mark.parametrize(
    ("tool", "version"), [("poetry==1.2.2", "1.1"), ("poetry==1.8.5", "2.0"), ("poetry>=2", "2.1")]
)
def test_poetry(project_of, tool, version):
    if version == "1.1" and sys.version_info >= (3, 12):
        pytest.skip("Poetry 1.2 needs Python 3.11 or older")
    project = project_of(tool)
    tables = POETRY_TABLES
    if version != "2.1":  # otherwise it looks for each package on the public index too
        tables = tables.replace('url = "INDEX"', 'url = "INDEX"\ndefault = true')
    if version == "1.1":  # which takes no folder without a setup.py or a table of its own
        project.write("../mine/setup.py", "from setuptools import setup\nsetup(name='mine')")
    project.write("pyproject.toml", tables, 'path = "../mine"')
    project.run("lock")
    assert f'lock-version = "{version}"' in (project.folder / "poetry.lock").read_text()
    project.compare("install --no-root --only main")
    project.compare("install --no-root --extras plot", ("plot",), ("test",))
    project.apply_fix("install --no-root --extras plot")


def test_poetry_with_standard_tables(project_of, lab):
    project = project_of("poetry>=2")
    source = f"git+{(lab.root / 'repo').as_uri()}"
    tables = STANDARD_TABLES.replace("app[plot]", "plot<2")  # no extra may name another
    project.write("pyproject.toml", tables + POETRY_SOURCE, source)
    project.run("lock")
    project.compare("install --no-root --only main --extras all", ("all",))
    project.compare("install --no-root --only main,dev", (), ("dev",))


@pytest.mark.parametrize("strategy", ["inherit_metadata", "no_inherit_metadata,static_urls"])
def test_pdm(project_of, lab, strategy):
    project = project_of("pdm hishel<2")  # PDM 2.29 admits hishel 2, and fails with it
    source = (lab.root / "mine").as_uri()  # PDM takes no repository at a file: address
    project.write("pyproject.toml", STANDARD_TABLES + PDM_SOURCE, source)
    project.run("lock", "--group=:all", f"--strategy={strategy}")
    project.compare("sync --prod")
    project.compare("sync --no-self --group=all --group=dev", ("all",), ("dev",))
    if strategy == "inherit_metadata":
        project.apply_fix("sync --group=plot", "--extra=plot")


def test_pipenv(project_of):
    project = project_of("pipenv")
    project.write("Pipfile", PIPFILE, 'path = "../mine"')
    project.run("lock")
    project.compare("sync")
    project.compare("sync --dev", (), ("dev",))
    project.apply_fix("sync --categories=packages,docs", "--group=docs", "--import=plot")
