"""One cell outside a run: for ``run --env``, and for pytest by itself."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from smokegrid.engine.environments.pool import EnvironmentPool
from smokegrid.engine.options import EngineOptions
from smokegrid.engine.probing.prober import Prober
from smokegrid.engine.probing.process import SupervisorPool
from smokegrid.engine.probing.variables import host_variables
from smokegrid.matrix.cells import cases_of, list_cells
from smokegrid.matrix.load import load_matrix
from smokegrid.matrix.model import Matrix
from smokegrid.matrix.ranges import expand_ranges
from smokegrid.model.case import Probes, Refusal, Resolve
from smokegrid.model.errors import BadInputError, RefusedError, UndecidedError
from smokegrid.model.selectors import Selector
from smokegrid.packages.borrow import existing_environment
from smokegrid.packages.install import InstallPlan, create, synchronise
from smokegrid.packages.resolver import Resolver
from smokegrid.system.files import remove_tree, scratch_folder
from smokegrid.system.host import inspect_machine

if TYPE_CHECKING:
    from smokegrid.engine.probing.collector import Collector


def build_environment(matrix: Matrix, only: Selector, folder: Path, options: EngineOptions) -> None:
    """Build one cell as a virtual environment of copies, which the user may edit freely."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInputError(f"--env {folder}: it already exists; remove it, or name a new folder")
    _, plan = _plan_one(matrix, only, options)
    root = folder.resolve()
    try:
        create(root, plan)
        synchronise(root, plan, link_mode="copy")
    except BaseException:
        remove_tree(root)
        raise


def open_collector(
    cleanup: ExitStack, python: str | None, matrix_name: str | None, pins: list[str]
) -> "Collector":
    """The plugin that runs probes against the cell that pytest's options name."""
    # Imported here, since they import pytest.
    from smokegrid.engine.probing.collector import Collector
    from smokegrid.engine.probing.marks import Circumstances

    if pins and (python or not matrix_name):
        raise BadInputError("--cell goes with --cell-matrix, and not with --cell-python")
    matrix = load_matrix(matrix_name) if matrix_name else None
    if matrix and not python:
        version, plan = _plan_one(matrix, Selector.parse(" ".join(pins).split()), EngineOptions())
        pool = cleanup.enter_context(closing(EnvironmentPool()))
        reusable = cleanup.enter_context(pool.lease(plan))
        environment = reusable.prepare(plan)
        cleanup.callback(reusable.release, plan)
    else:
        interpreter, environment = existing_environment(python or "")
        version = interpreter.version.rpartition(".")[0]

    probes = matrix.probes if matrix else Probes()
    scratch = cleanup.enter_context(scratch_folder())
    supervisors = cleanup.enter_context(closing(SupervisorPool()))
    prober = Prober(environment, scratch, host_variables(probes), supervisors)
    facts = {**environment.installed.versions, "python": version}
    return Collector(prober, Circumstances(facts, "run", inspect_machine()), probes.timeout)


def _plan_one(matrix: Matrix, only: Selector, options: EngineOptions) -> tuple[str, InstallPlan]:
    """The Python and the plan of the one cell that ``only`` chooses."""
    matrix = expand_ranges(matrix)
    cells = list_cells(matrix, only)
    open_axes = []
    for name, value in cells[0].facts.items():
        if any(cell.facts[name] != value for cell in cells):
            open_axes.append(name)
    if open_axes:
        raise BadInputError(
            f"that is {len(cells)} cells, not one; give a version of {', '.join(open_axes)}"
        )
    (case,) = map(options.placed, cases_of(matrix, cells))
    assert isinstance(case.packages, Resolve)
    resolver = Resolver(inspect_machine().host, emulation=options.emulation)
    plan = resolver.plan(case.packages, case.target)
    if isinstance(plan, Refusal):
        error = UndecidedError if plan.verdict == "undecided" else RefusedError
        raise error(f"{cells[0]} cannot be installed ({plan.verdict}): {plan.reason}")
    return case.target.python, plan
