"""Shell commands that build a cell's environment again."""

import re
import shlex
from contextlib import suppress

from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import CellResult, Results
from smokegrid.model.selectors import ABSENT
from smokegrid.packages.interpreters import find_interpreter
from smokegrid.results.advice import direct_references

FOLDER = "cell-env"
_PIN = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w.,-]+\])?==[\w.!+-]+")


def uv_command(results: Results, cell: CellResult) -> str:
    """Installs exactly what the cell had or, if it was not installed, asks what it asked."""
    matrix = results.matrix
    # A uv.toml or pyproject.toml near the working folder could override the pins.
    install = ["uv", "pip", "install", "--no-config", "--python", FOLDER]
    # With uv's hard links, an edit made while debugging would reach its cache and later installs.
    install += ["--link-mode=copy"]
    if cell.installed:
        left_out = not_from_an_index(results, cell)
        install += ["--no-deps"]
        wanted = [f"{name}=={v}" for name, v in cell.installed.items() if name not in left_out]
    else:
        install += ["--only-binary", ":all:"]
        install += [f"--no-binary={name}" for name in matrix.build]
        install += [f"--exclude-newer={matrix.exclude_newer}"] if matrix.exclude_newer else []
        extras = {name: f"[{','.join(names)}]" for name, names in matrix.extras.items() if names}
        wanted = [f"{name}{extras.get(name, '')}=={v}" for name, v in cell.pins.items() if v]
        wanted += [line for line in matrix.requires if "@" not in line.partition(";")[0]]
    install += [] if all(map(_PIN.fullmatch, wanted)) else ["--"]
    create = shlex.join(["uv", "venv", "--no-project", f"--python={_python(cell)}", FOLDER])
    return f"{create} && {shlex.join([*install, *wanted])}" if wanted else create


def _python(cell: CellResult) -> str:
    """uv alone would miss pyenv's unselected versions, and conda's other environments."""
    with suppress(UndecidedError):
        return find_interpreter(cell.python).path
    return cell.python


def run_command(cell: CellResult) -> str:
    """Builds the cell from its matrix, with the matrix's index and its local packages."""
    only = [f"{name}=={version or ABSENT}" for name, version in cell.pins.items()]
    only.append(f"python=={cell.python}")
    return shlex.join(["smokegrid", "run", "MATRIX", "--only", *only, "--env", FOLDER])


def not_from_an_index(results: Results, cell: CellResult) -> set[str]:
    return {*direct_references(results), *cell.borrowed}
