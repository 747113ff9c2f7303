"""A verdict for every cell of an audit, from one run of each different closure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from smokegrid.engine.engine import Engine
from smokegrid.matrix.model import Matrix
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.results import BROKEN, NOT_APPLICABLE, CellResult, Finding, Note
from smokegrid.model.text import one_line, without_addresses, without_paths
from smokegrid.packages.interpreters import find_interpreter
from smokegrid.packages.locks.model import Lock, LockedCell
from smokegrid.system.files import scratch_folder
from smokegrid.workflows.audit.blame import explain_failures
from smokegrid.workflows.audit.cells import implied_pythons
from smokegrid.workflows.audit.config import Config
from smokegrid.workflows.audit.findings.places import join
from smokegrid.workflows.audit.probing.batch import Batch, Job
from smokegrid.workflows.audit.probing.catalogue import Catalogue
from smokegrid.workflows.audit.probing.closure import closure_of, is_replayed
from smokegrid.workflows.audit.probing.installs import Installer, NoWheelError
from smokegrid.workflows.audit.probing.plan import Plan, Planner
from smokegrid.workflows.audit.probing.providers import Providers


@dataclass(eq=False)
class _Task:
    cell: LockedCell
    plan: Plan
    undeclared: set[str] = field(default_factory=set)


class Prober:
    def __init__(self, lock: Lock, config: Config, matrix: Matrix, engine: Engine) -> None:
        self._lock, self._config, self._matrix = lock, config, matrix
        self._engine = engine
        self._catalogue = Catalogue(lock, matrix.sources)
        self._providers = Providers(self._catalogue, config.provides)
        self._installer = Installer(self._catalogue, config)
        self.remarks: list[str] = []

    def probe(self, cells: Sequence[LockedCell], findings: Sequence[Finding]) -> list[CellResult]:
        cells = self._with_interpreters(cells)
        tasks = self._plan(cells)
        results = {cell: cell.result("untested", NOT_APPLICABLE) for cell in cells}
        with scratch_folder() as scratch:
            batch = self._batch(tasks, scratch)
            while tasks:
                results |= self._run(tasks, batch, findings)
                tasks = [task for task in tasks if self._widen(task, results[task.cell])]
        explain_failures(list(results.items()))
        return list(results.values())

    def _with_interpreters(self, cells: Sequence[LockedCell]) -> list[LockedCell]:
        """A Python that the project does not name need not be installed."""
        absent = [x for x in implied_pythons(self._lock, self._config) if not _interpreter(x)]
        if absent:
            self.remarks.append(
                f"Python {join(absent)} was left out: requires-python has no upper bound, "
                "but no such interpreter is installed"
            )
        return [cell for cell in cells if cell.target.python not in absent]

    def _plan(self, cells: Sequence[LockedCell]) -> list[_Task]:
        planner = Planner(self._matrix, self._lock.everything(), self._providers)
        for spec in self._config.imports:
            planner.require(spec)
        tasks = [_Task(cell, plan) for cell in cells if (plan := planner.plan(cell))]
        if not tasks:
            raise BadInputError("no probe applies: no audited cell locks the probed packages")
        given, used = self._matrix.probes, [task.plan.probes for task in tasks]
        applied = {name for probes in used for name in (*probes.import_specs, *probes.checks)}
        if idle := [name for name in (*given.import_specs, *given.checks) if name not in applied]:
            self.remarks.append(f"Not run, as no audited cell locks its packages: {join(idle)}")
        return tasks

    def _batch(self, tasks: Sequence[_Task], scratch: Path) -> Batch:
        """A caught import error is worth a note if the project asked for that package by name."""
        watched = {name for task in tasks for name in task.plan.subjects}
        for cell in (task.cell for task in tasks):
            watched |= {line.name for line in self._lock.lines(cell.selection, cell.target)}
        return Batch(self._matrix, self._catalogue, watched, scratch)

    def _run(
        self, tasks: Sequence[_Task], batch: Batch, findings: Sequence[Finding]
    ) -> dict[LockedCell, CellResult]:
        results, jobs = {}, {}
        for task in tasks:
            cell, wanted = task.cell, task.plan.subjects | task.undeclared
            try:
                jobs[task] = Job(
                    cell.target.python, task.plan, closure_of(wanted, cell, self._installer)
                )
            except NoWheelError as error:
                results[cell] = _without_wheel(cell, error, findings)
            except UndecidedError as error:
                reason = one_line(without_paths(without_addresses(str(error))), 500)
                results[cell] = cell.result("undecided", reason)
        outcomes = batch.run(list(jobs.values()), self._engine)
        for (task, job), outcome in zip(jobs.items(), outcomes, strict=True):
            cell = task.cell
            results[cell] = structs.replace(
                outcome,
                pins=cell.pins,
                extra=cell.extra,
                platform=cell.target.platform,
                replayed=is_replayed(cell),
                notes=[*job.closure.notes, *self._notes(task), *outcome.notes],
            )
        return results

    def _notes(self, task: _Task) -> list[Note]:
        notes = []
        found, wanted = _interpreter(task.cell.target.python), self._lock.declares.requires_python
        if found and wanted and found not in wanted:
            notes.append(Note("substituted", f"Python {found} ran in place of Python {wanted}"))
        if task.undeclared:
            names = join(sorted(task.undeclared))
            notes.append(Note("added", f"the probed packages use {names} without declaring it"))
        return notes

    def _widen(self, task: _Task, result: CellResult) -> bool:
        """A module that the closure lacks, but the whole cell has, is no failure to its users."""
        blames = [probe.blame for probe in result.probes if probe.failed and probe.blame]
        rest = [p for name, p in task.cell.packages.items() if name not in result.installed]
        found: set[str] = set()
        for blame in blames if result.verdict in ("pass", *BROKEN) else []:
            if blame.missing and ":" not in blame.missing:
                found |= self._providers.supplying(blame.missing, blame.lacker, rest)
        new = found - task.undeclared
        task.undeclared |= new
        return bool(new)


def _interpreter(python: str) -> str | None:
    try:
        return find_interpreter(python).version
    except UndecidedError:
        return None


def _without_wheel(
    cell: LockedCell, error: NoWheelError, findings: Sequence[Finding]
) -> CellResult:
    """Once the project has accepted the gap, the cell is one that was not probed."""
    accepted = {
        x.package
        for x in findings
        if x.kind == "no-wheel" and x.accepted and x.extra in (None, cell.extra)
    }
    if error.packages <= accepted:
        return cell.result("untested", f"{error} (accepted)")
    return cell.result("no-wheel", str(error))
