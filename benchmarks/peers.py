"""The same grid as people write it with plain nox and with tox-uv: pytest in each environment."""

import sys
from collections.abc import Sequence
from pathlib import Path

from smokegrid.matrix.cells import list_cells
from smokegrid.matrix.model import Matrix

TEST = """
import importlib, os, pathlib, pytest

@pytest.mark.parametrize("module", {imports})
def test_import(module):
    importlib.import_module(module)
    if module == {last!r}:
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
base_python = {python}
package = skip
deps = {deps}
set_env = CELL = {number}
commands = pytest -q -p no:cacheprovider test_imports.py
"""


def requirements(matrix: Matrix) -> list[list[str]]:
    return [
        [*matrix.requires, *(f"{name}=={version}" for name, version in cell.pins.items()), "pytest"]
        for cell in list_cells(matrix)
    ]


def set_up(peer: str, matrix: Matrix, folder: Path, jobs: int) -> Sequence[str]:
    """Returns the command. A cell whose last import works leaves a file in ``folder``/passed."""
    cells, imports, (python,) = requirements(matrix), matrix.probes.imports, matrix.pythons
    (folder / "passed").mkdir(parents=True)
    (folder / "test_imports.py").write_text(TEST.format(imports=list(imports), last=imports[-1]))
    if peer == "nox":
        (folder / "noxfile.py").write_text(NOXFILE.format(cells=cells, python=python))
        return [sys.executable, "-m", "nox", "-j", str(jobs)]
    names = ", ".join(f"c{number}" for number in range(len(cells)))
    sections = [
        TOX_CELL.format(number=number, python=f"python{python}", deps="\n  ".join(["", *deps]))
        for number, deps in enumerate(cells)
    ]
    (folder / "tox.ini").write_text(f"[tox]\nenv_list = {names}\n" + "".join(sections))
    return [sys.executable, "-m", "tox", "run-parallel", "-p", str(jobs), "--parallel-no-spinner"]
