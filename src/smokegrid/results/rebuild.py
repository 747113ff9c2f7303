"""Shell commands that build a cell's environment again."""

import re
import shlex
from contextlib import suppress

from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import CellResult, MatrixInfo, Results
from smokegrid.model.selectors import pin_conditions
from smokegrid.model.values import requirement_line
from smokegrid.packages.interpreters import find_interpreter
from smokegrid.results.advice import direct_references, unreleased

FOLDER = "cell-env"
_PIN = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w.,-]+\])?==[\w.!+-]+")


def uv_command(results: Results, cell: CellResult) -> str:
    """A command that installs exactly what the cell had or, failing that, asks what it asked."""
    create = shlex.join(["uv", "venv", "--no-project", f"--python={_python(cell)}", FOLDER])
    if cell.installed:
        flags, wanted = ["--no-deps"], _installed_pins(results, cell)
    else:
        flags, wanted = _resolution_flags(results.matrix), _requirements(results.matrix, cell)
    if not wanted:
        return create
    if not all(map(_PIN.fullmatch, wanted)):
        flags.append("--")
    # A uv.toml or pyproject.toml near the working folder could override the pins.
    install = ["uv", "pip", "install", "--no-config", "--python", FOLDER]
    # With uv's hard links, an edit made while debugging would reach its cache and later installs.
    install.append("--link-mode=copy")
    return f"{create} && {shlex.join([*install, *flags, *wanted])}"


def _installed_pins(results: Results, cell: CellResult) -> list[str]:
    left_out = not_from_an_index(results, cell)
    pins = []
    for name, version in cell.installed.items():
        if name not in left_out:
            pins.append(f"{name}=={version}")
    return pins


def _resolution_flags(matrix: MatrixInfo) -> list[str]:
    flags = ["--only-binary", ":all:"]
    for name in matrix.build:
        flags.append(f"--no-binary={name}")
    if matrix.exclude_newer:
        flags.append(f"--exclude-newer={matrix.exclude_newer}")
    return flags


def _requirements(matrix: MatrixInfo, cell: CellResult) -> list[str]:
    """The cell's pins and the matrix's requirements, but for those that had an address."""
    wanted = []
    for name, version in cell.pins.items():
        if version and name not in unreleased(cell):
            package = requirement_line(name, matrix.extras.get(name, []))
            wanted.append(f"{package}=={version}")
    for line in matrix.requires:
        if "@" not in line.partition(";")[0]:
            wanted.append(line)
    return wanted


def _python(cell: CellResult) -> str:
    """The cell's interpreter. By version alone, uv would miss some of pyenv's and conda's."""
    with suppress(UndecidedError):
        return find_interpreter(cell.python).path
    return cell.python


def run_command(cell: CellResult) -> str:
    """A command that builds the cell from its matrix, with its index and local packages."""
    only = [*pin_conditions(cell.pins), f"python=={cell.python}"]
    command = ["smokegrid", "run", "MATRIX", "--only", *only, "--env", FOLDER]
    if cell.emulated:
        command += [f"--platform={cell.platform}", "--emulate"]
    return shlex.join(command)


def not_from_an_index(results: Results, cell: CellResult) -> set[str]:
    """The cell's packages that came from an address, a folder or another interpreter."""
    return {*direct_references(results), *unreleased(cell), *cell.borrowed}
