"""One cell outside a run: for pytest by itself, and for debugging."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from smokegrid.environments.contents import Contents
from smokegrid.environments.install import Environment, Recipe, create, synchronise
from smokegrid.environments.pool import lease
from smokegrid.errors import BadInputError, RefusedError, UndecidedError
from smokegrid.files import remove_tree
from smokegrid.matrix.cells import list_cells
from smokegrid.matrix.load import load_matrix
from smokegrid.matrix.model import Cell, Matrix, Probes
from smokegrid.matrix.selectors import Selector
from smokegrid.probing.gpu import lock_folder
from smokegrid.probing.prober import Prober
from smokegrid.probing.surroundings import host_variables
from smokegrid.resolve.borrow import existing_interpreter
from smokegrid.resolve.lock import Refusal
from smokegrid.resolve.ranges import expand_ranges
from smokegrid.runner.cell import CellRunner
from smokegrid.runner.options import RunOptions
from smokegrid.runner.run import choose
from smokegrid.runner.trial import scratch_folder

if TYPE_CHECKING:
    from smokegrid.probing.collector import Collector


def build_environment(matrix: Matrix, only: Selector, folder: Path) -> None:
    """A virtual environment of copies, which the user may edit freely."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInputError(f"--env {folder}: it already exists; remove it, or name a new folder")
    recipe, root = _recipe(matrix, only)[1], folder.resolve()
    try:
        create(root, recipe)
        synchronise(root, recipe, link_mode="copy")
    except BaseException:
        remove_tree(root)
        raise


def open_collector(
    cleanup: ExitStack, python: str | None, matrix_name: str | None, pins: list[str]
) -> "Collector":
    from smokegrid.probing.collector import Collector, Setting  # imports pytest

    if pins and (python or not matrix_name):
        raise BadInputError("--cell goes with --cell-matrix, and not with --cell-python")
    matrix = load_matrix(matrix_name) if matrix_name else None
    probes = matrix.probes if matrix else Probes()
    if matrix and not python:
        cell, recipe = _recipe(matrix, Selector.parse([x for pin in pins for x in pin.split()]))
        slot = cleanup.enter_context(lease(recipe))
        version, environment = cell.python, slot.prepare(recipe)
        cleanup.callback(slot.release, recipe)
    else:
        version, environment = _existing(python or "")
    scratch = cleanup.enter_context(scratch_folder())
    prober = Prober(environment, scratch, host_variables(probes))
    cleanup.enter_context(closing(prober.session))
    facts = {**environment.contents.versions, "python": version}
    return Collector(prober, Setting(facts, probes.timeout, "run", lock_folder()), every_test=False)


def _recipe(matrix: Matrix, only: Selector) -> tuple[Cell, Recipe]:
    matrix = expand_ranges(matrix)
    cells = choose(list_cells(matrix), only, None)
    if open_axes := [x for x in cells[0].facts if len({cell.facts[x] for cell in cells}) > 1]:
        raise BadInputError(
            f"that is {len(cells)} cells, not one; give a version of {', '.join(open_axes)}"
        )
    recipe = CellRunner(matrix, RunOptions()).recipe(cells[0])
    if isinstance(recipe, Refusal):
        error = UndecidedError if recipe.verdict == "undecided" else RefusedError
        raise error(f"{cells[0]} cannot be installed ({recipe.verdict}): {recipe.reason}")
    return cells[0], recipe


def _existing(python: str) -> tuple[str, Environment]:
    program, interpreter, sites = existing_interpreter(python)
    version = interpreter.version.rpartition(".")[0]
    return version, Environment(Path(program).absolute(), Contents(*sites))
