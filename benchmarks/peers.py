"""The same work as people write it with plain nox, with tox-uv, and with uv alone."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from uv import find_uv_bin

from smokegrid.matrix.cells import list_cells
from smokegrid.matrix.model import Matrix

# A cell in which the marked module imports leaves a file in passed/.
TEST = """
import importlib, os, pathlib, subprocess, sys, pytest

@pytest.mark.parametrize("module", {imports})
def test_import(module):
    if {separate}:
        subprocess.run([sys.executable, "-c", "import " + module], check=True)
    else:
        importlib.import_module(module)
    if module == {marked!r}:
        pathlib.Path("passed", os.environ["CELL"]).touch()
"""
NOXFILE = """
import nox

CELLS = {cells}

@nox.session(python={python!r}, venv_backend="uv", allow_parallel=True)
@nox.parametrize("cell", range(len(CELLS)))
def smoke(session, cell):
    session.install("--only-binary=:all:", *CELLS[cell])
    session.env["CELL"] = str(cell)
    session.run("pytest", "-q", "-p", "no:cacheprovider", "test_imports.py")
"""
TOX_CELL = """
[testenv:c{number}]
base_python = python{python}
package = skip
deps = {deps}
set_env = CELL = {number}
commands = pytest -q -p no:cacheprovider test_imports.py
"""


def requirements(matrix: Matrix) -> list[list[str]]:
    """What a peer installs for each cell."""
    cells = []
    for cell in list_cells(matrix):
        pins = [f"{name}=={version}" for name, version in cell.pins.items()]
        cells.append([*matrix.requires, *pins, "pytest"])
    return cells


def set_up(peer: str, matrix: Matrix, marked: str, folder: Path, jobs: int) -> Sequence[str]:
    """Write the files with which a peer runs the matrix, and return its command."""
    cells, (python,), probes = requirements(matrix), matrix.pythons, matrix.probes
    separate = len(probes.import_groups) > 1
    (folder / "passed").mkdir(parents=True)
    test = TEST.format(imports=probes.import_specs, separate=separate, marked=marked)
    (folder / "test_imports.py").write_text(test)
    if peer == "nox":
        (folder / "noxfile.py").write_text(NOXFILE.format(cells=cells, python=python))
        return [sys.executable, "-m", "nox", "-j", str(jobs)]

    names = ", ".join(f"c{number}" for number in range(len(cells)))
    text = f"[tox]\nenv_list = {names}\n"
    for number, deps in enumerate(cells):
        text += TOX_CELL.format(number=number, python=python, deps="\n  ".join(["", *deps]))
    (folder / "tox.ini").write_text(text)
    return [sys.executable, "-m", "tox", "run-parallel", "-p", str(jobs), "--parallel-no-spinner"]


def only_imports(matrix: Matrix, peer_folder: Path, jobs: int) -> Sequence[str]:
    """The floor: just the imports, in the environments that a peer has left ready."""
    statement = shlex.quote(f"import {', '.join(matrix.probes.import_specs)}")
    lines = []
    for pytest in sorted(peer_folder.glob(".[nt]ox/*/bin/pytest")):
        lines.append(f"{shlex.quote(str(pytest.with_name('python')))} -c {statement}")
    return _in_parallel(lines, peer_folder, jobs)


def bare_loop(cells: list[list[str]], modules: list[str], folder: Path, jobs: int) -> Sequence[str]:
    """For each cell: uv venv, uv pip install from ./wheels, and python -c for each module."""
    uv, python = shlex.quote(find_uv_bin()), shlex.quote(sys.executable)
    lines = []
    for number, pins in enumerate(cells):
        venv = f"venvs/{number}"
        steps = [
            f"{uv} venv -q -p {python} {venv}",
            f"{uv} pip install -q -p {venv} --no-index -f wheels {shlex.join(pins)}",
            *(f"{venv}/bin/python -c 'import {module}'" for module in modules),
        ]
        lines.append(" && ".join(steps))
    return _in_parallel(lines, folder, jobs)


def _in_parallel(lines: list[str], folder: Path, jobs: int) -> Sequence[str]:
    (folder / "commands").write_text("\n".join(lines))
    return ["xargs", "--arg-file=commands", "--delimiter=\n", "-n1", f"-P{jobs}", "sh", "-c"]
