"""Probing the cells of a lock: one case for each different closure, evaluated by the engine."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from smokegrid.engine.engine import Engine
from smokegrid.model.case import Case, Coordinates
from smokegrid.model.cause import Cause
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.results import BROKEN, CellResult, Finding, Note
from smokegrid.model.text import join_words, one_line, publishable
from smokegrid.packages.interpreters import find_interpreter
from smokegrid.packages.locks.contents import LockFiles, ModuleProviders
from smokegrid.packages.locks.model import Lock, LockedCell
from smokegrid.system.files import digest, scratch_folder
from smokegrid.workflows.audit.cases import NoWheelError, PackageChooser, Placement
from smokegrid.workflows.audit.cells import implied_pythons, unprobed_result
from smokegrid.workflows.audit.config import AuditConfig
from smokegrid.workflows.audit.hints import add_hints
from smokegrid.workflows.audit.probes import CellProbes, ProbeSelector, ProbeSuite

_NOT_APPLICABLE = Cause("not-applicable", "no probed package is locked here")


@dataclass(eq=False)
class _CellToProbe:
    cell: LockedCell
    selected: CellProbes
    undeclared: set[str] = field(default_factory=set)  # packages added after a failed import


class LockProber:
    """Probes cells of one lock. ``findings`` say which missing wheels the project accepts."""

    def __init__(
        self,
        engine: Engine,
        lock: Lock,
        config: AuditConfig,
        suite: ProbeSuite,
        findings: Sequence[Finding] = (),
    ) -> None:
        self._engine = engine
        self._lock = lock
        self._config = config
        self._suite = suite
        self._findings = findings
        self._files = LockFiles(lock, suite.sources)
        self._providers = ModuleProviders(self._files, config.provides)
        self._watched: set[str] = set()  # a caught import error of one of these gets a note
        self._evaluated: dict[str, CellResult] = {}  # by the digest of the case
        self.remarks: list[str] = []  # on what was left out

    def probe(self, cells: Sequence[LockedCell]) -> dict[LockedCell, CellResult]:
        """Each cell's result, but for the cells of an implied Python that is not installed."""
        cells = self._with_interpreters(cells)
        pending = self._select_probes(cells)
        results = {cell: unprobed_result(cell, "untested", _NOT_APPLICABLE) for cell in cells}
        with scratch_folder() as scratch:
            chooser = PackageChooser(self._files, self._config, scratch)
            while pending:
                results.update(self._evaluate(pending, chooser))
                widened = []
                for item in pending:
                    if self._add_undeclared(item, results[item.cell]):
                        widened.append(item)
                pending = widened
        add_hints(results)
        return results

    def _with_interpreters(self, cells: Sequence[LockedCell]) -> list[LockedCell]:
        implied = implied_pythons(self._lock, self._config)
        absent = [python for python in implied if not _installed_version(python)]
        if absent:
            self.remarks.append(
                f"Python {join_words(absent)} was left out: requires-python has no upper bound, "
                "but no such interpreter is installed"
            )
        return [cell for cell in cells if cell.target.python not in absent]

    def _select_probes(self, cells: Sequence[LockedCell]) -> list[_CellToProbe]:
        selector = ProbeSelector(self._suite, self._lock, self._providers)
        for spec in self._config.imports:
            selector.require(spec)
        pending = []
        given = self._suite.probes
        unused = dict.fromkeys([*given.import_specs, *given.checks])
        for cell in cells:
            if selected := selector.select(cell):
                pending.append(_CellToProbe(cell, selected))
                self._watched |= selected.subjects | {line.name for line in cell.lines}
                for name in (*selected.probes.import_specs, *selected.probes.checks):
                    unused.pop(name, None)
        if not pending:
            raise BadInputError("no probe applies: no audited cell locks the probed packages")
        if unused:
            names = join_words(unused)
            self.remarks.append(f"Not run, as no audited cell locks its packages: {names}")
        return pending

    def _evaluate(
        self, pending: Sequence[_CellToProbe], chooser: PackageChooser
    ) -> dict[LockedCell, CellResult]:
        results = {}
        cases = {}
        for item in pending:
            try:
                cases[item.cell] = self._case(item, chooser)
            except NoWheelError as error:
                results[item.cell] = self._without_wheel(item.cell, error)
            except UndecidedError as error:
                why = Cause("harness", one_line(publishable(str(error)), 500), external=True)
                results[item.cell] = unprobed_result(item.cell, "undecided", why)

        new = {}
        for case, _ in cases.values():
            if (key := digest(case)) not in self._evaluated:
                new[key] = case
        if new:
            outcomes = self._engine.evaluate_all(list(new.values()))
            self._evaluated.update(zip(new, outcomes, strict=True))

        for cell, (case, notes) in cases.items():
            outcome = self._evaluated[digest(case)]
            results[cell] = structs.replace(
                outcome,
                pins=cell.pins,
                extra=cell.extra,
                platform=cell.target.platform,
                replayed=Placement.of(cell, self._engine).replays(cell),
                notes=[*notes, *outcome.notes],
            )
        return results

    def _case(self, item: _CellToProbe, chooser: PackageChooser) -> tuple[Case, list[Note]]:
        """A cell's case and notes. The case names no extra, so that equal closures run once."""
        cell, selected = item.cell, item.selected
        placement = Placement.of(cell, self._engine)
        packages, notes = chooser.closure(cell, selected.subjects | item.undeclared, placement)
        subjects = []
        coordinates = Coordinates()
        for package in packages.packages:
            if package.name in self._watched:
                subjects.append(package.name)
            if package.name in selected.subjects and package.version:
                coordinates.pins[package.name] = package.version

        python, allowed = _installed_version(cell.target.python), self._lock.scope.requires_python
        if placement.local and python and allowed and python not in allowed:
            notes.append(Note("substituted", f"Python {python} ran in place of Python {allowed}"))
        if item.undeclared:
            names = join_words(sorted(item.undeclared))
            notes.append(Note("added", f"the probed packages use {names} without declaring it"))

        packages = replace(packages, subjects=tuple(subjects))
        target = placement.target(cell)
        return Case(coordinates, packages, target, selected.probes, self._suite.fatal_notes), notes

    def _without_wheel(self, cell: LockedCell, error: NoWheelError) -> CellResult:
        """A cell that lacks only wheels whose findings are accepted is not one to probe."""
        accepted = set()
        for finding in self._findings:
            applies = finding.kind == "no-wheel" and finding.extra in (None, cell.extra)
            if applies and finding.accepted:
                accepted.add(finding.package)
        if error.packages <= accepted:
            why = Cause("not-applicable", f"{error} (accepted)", subject=min(error.packages))
            return unprobed_result(cell, "untested", why)
        return unprobed_result(cell, "no-wheel", Cause("no-wheel", str(error)))

    def _add_undeclared(self, item: _CellToProbe, result: CellResult) -> bool:
        """Add the cell's packages that have a module which a probe missed. True if there are any.

        The project's users install the whole cell, so for them that import works.
        """
        if result.verdict not in ("pass", *BROKEN):
            return False
        packages = item.cell.packages
        rest = [packages[name] for name in packages.keys() - result.installed.keys()]
        found: set[str] = set()
        for probe in result.probes:
            blame = probe.blame
            if not (probe.failed and blame and blame.missing) or ":" in blame.missing:
                continue
            if blame.lacker:  # its package is installed, so only a namespace can have it elsewhere
                found |= self._providers.find_related(blame.missing, rest)
            else:
                found |= self._providers.find(blame.missing, rest)
        new = found - item.undeclared
        item.undeclared |= new
        return bool(new)


def _installed_version(python: str) -> str | None:
    """The full version of this machine's interpreter for a Python such as 3.12."""
    try:
        return find_interpreter(python).version
    except UndecidedError:
        return None
