"""``check --against`` and ``--upgrade``, step by step: pair the cells, read, run, and search."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from smokegrid.engine.engine import Engine
from smokegrid.model.case import Discovery, Probes
from smokegrid.model.results import CellResult, Finding, ProbeResult
from smokegrid.packages.locks.contents import LockFiles
from smokegrid.workflows.audit.cells import unprobed_result
from smokegrid.workflows.check.cells import NOT_RUN, CellChecker
from smokegrid.workflows.check.change_reading import ChangeReader, PackageSet
from smokegrid.workflows.check.comparison import ComparedCell, Comparison
from smokegrid.workflows.check.culprits import blamed_names, broken_probes, failed_probes
from smokegrid.workflows.check.findings import NotChecked
from smokegrid.workflows.check.holding import HoldBackSearch
from smokegrid.workflows.check.pairing import Pairing, environment_cell
from smokegrid.workflows.check.run import ONLY_READ, CheckedCell, Checker
from smokegrid.workflows.check.sides import Sides
from smokegrid.workflows.check.targets import CheckOptions, EnvironmentTarget, ProjectTarget

log = logging.getLogger(__name__)

_RESOLVE_NAME = "import pkgutil\npkgutil.resolve_name({!r})"


class Comparer:
    """Compares two sides. Both get the new side's source and probes, so only packages differ."""

    def __init__(self, engine: Engine, sides: Sides, options: CheckOptions, scratch: Path) -> None:
        self._sides, self._options = sides, options
        self._old, self._new = sides.old, sides.new
        self.checker = Checker(engine, sides.new, options, scratch)
        if isinstance(self._new, ProjectTarget):
            self._cell_checker, cells = self.checker.plan_project(self._new)
        else:
            cell = environment_cell(self._new, options.sources)
            blank = unprobed_result(cell, "untested", NOT_RUN)
            cells = [CheckedCell(blank, options.probes(Discovery(), Path.cwd()), cell)]
            files = LockFiles(cell.lock, options.sources)
            self._cell_checker = CellChecker.for_copies(self._new, engine, files, scratch)
        self._pairing = Pairing(sides, options.sources, self._cell_checker.files)
        self._cells = list(map(self._pairing.pair, cells))

    def compare(self, *, find_fix: bool) -> Comparison:
        """Find what is new; with probes, also its culprits and, if asked for, what to hold back."""
        reached = [cell for cell in self._cells if cell.is_reached]
        resolved = [cell for cell in reached if cell.locked]
        self._read(resolved)
        if self._options.probe:
            self._probe(resolved)
        for cell in reached:
            if not (cell.locked and cell.old):
                cell.blame_without_search()
        if not self._options.probe:
            return self._comparison("")
        search = HoldBackSearch(self.checker, self._cell_checker, self._pairing)
        return self._comparison(search.run(reached, find_fix=find_fix))

    def _comparison(self, conflict: str) -> Comparison:
        new = self._new
        findings: list[Finding] = []
        not_checked: list[NotChecked] = []
        for cell in self._cells:
            findings += cell.findings()
            not_checked += cell.not_checked(new.name)
            cell.fail_for_read_breaks()
        findings.sort(key=lambda finding: finding.severity != "break")
        if any(cell.is_reached for cell in self._cells) and not self._options.probe:
            not_checked.append(NotChecked(new.name, ONLY_READ))
        if isinstance(new, ProjectTarget):
            not_checked += [*self._pairing.changed_elsewhere(self._cells), *new.not_checked]
        return Comparison(
            self._old if self._sides.is_upgrade else new,
            list(self._cells),
            findings,
            list(dict.fromkeys(not_checked)),
            old=self._old,
            is_upgrade=self._sides.is_upgrade,
            is_probed=self._options.probe,
            conflict=conflict,
        )

    # Reading

    def _read(self, cells: Sequence[ComparedCell]) -> None:
        reader = ChangeReader(self._cell_checker.config, self._sides.source, self._sides.old_source)
        for number, cell in enumerate(cells, 1):
            if not cell.is_comparable:
                continue
            assert cell.locked
            assert cell.probes.discover
            log.info("reading the changes of cell %d of %d", number, len(cells))
            old: PackageSet = cell.old or replace(cell.locked, packages={})
            new: PackageSet = cell.locked
            if isinstance(self._old, EnvironmentTarget):
                old = self._old.environment.installed
            if isinstance(self._new, EnvironmentTarget):
                new = self._new.environment.installed
            cell.reading = reader.compare(
                old,
                new,
                cell.probes.discover,
                cell.locked.target,
                native=not self._options.probe,
                new_imports=() if self._options.probe else self._sides.new_imports,
            )

    def _confirm_reading(self, cell: ComparedCell) -> None:
        """Keep what running has not found by itself, and look up the names that seem to be gone."""
        ran = failed_probes(cell.result)
        reading = cell.reading
        project = cell.probes.discover.project if cell.probes.discover else ""
        reading.old = _not_run(reading.old, ran, "")
        reading.new = _not_run(reading.new, ran, project)
        checks = {}
        for finding in cell.read_breaks:
            if finding.missing and finding.kind in ("missing-module", "missing-name"):
                checks[finding.missing] = _RESOLVE_NAME.format(finding.missing.replace(":", "."))
        if not checks:
            return
        probes = Probes(checks=checks, timeout=cell.probes.timeout, discover=Discovery(()))
        (result,) = self._run_new([replace(cell, probes=probes)])
        outcomes = {}
        for outcome in result.probes:
            if outcome.name in checks:
                outcomes[outcome.name] = outcome
        kept = []
        for finding in reading.new:
            probe = outcomes.get(finding.missing or "")
            if probe and probe.outcome == "pass" and self._ran_its_code(cell, finding.package):
                continue
            if probe and _shows_absence(probe, finding):
                finding = structs.replace(finding, evidence=result.how_run)
            kept.append(finding)
        reading.new = kept

    def _ran_its_code(self, cell: ComparedCell, package: str) -> bool:
        """A replay runs this machine's wheel, which is the cell's own only if it is pure."""
        entry = cell.locked.packages.get(package) if cell.locked else None
        if not cell.result.replayed or not entry:
            return True
        wheels = self._cell_checker.files.with_files(entry).wheels
        return all(wheel.filename.endswith("-any.whl") for wheel in wheels)

    # Running

    def _probe(self, cells: Sequence[ComparedCell]) -> None:
        """Run the new side, again where it breaks, and the old side where there is a question."""
        broken = []
        for cell, result in zip(cells, self._run_new(cells), strict=True):
            cell.result = cell.baseline.new = result
            if broken_probes(result):
                broken.append(cell)
        for cell, again in zip(broken, self._run_new(broken, fresh=True), strict=True):
            cell.baseline.note_flips(cell.result, again)
        questioned = []
        for cell in cells:
            self._confirm_reading(cell)
            if cell.old and _needs_old_side(cell):
                questioned.append(cell)
        for cell, result in zip(questioned, self._run_old(questioned), strict=True):
            cell.set_old_result(result)

    def _run_new(self, cells: Sequence[ComparedCell], *, fresh: bool = False) -> list[CellResult]:
        if isinstance(self._new, EnvironmentTarget):
            return [self.checker.probe_environment(self._new, cell.probes) for cell in cells]
        work = []
        for cell in cells:
            assert cell.locked
            work.append((cell.locked, cell.probes))
        return self._cell_checker.check(work, fresh=fresh)

    def _run_old(self, cells: Sequence[ComparedCell]) -> list[CellResult]:
        if isinstance(self._old, EnvironmentTarget):
            return [self.checker.probe_environment(self._old, cell.probes) for cell in cells]
        work = []
        for cell in cells:
            new = self._pairing.installable_new(cell)
            packages = self._pairing.installable_old(cell, new).packages
            work.append((replace(new, packages=packages), cell.probes))
        return self._cell_checker.check(work)


def _needs_old_side(cell: ComparedCell) -> bool:
    """Whether something fails that may be new: a break, or a review that names a change."""
    named = blamed_names(failed_probes(cell.result))
    return cell.is_broken or not cell.changes.keys().isdisjoint(named)


def _not_run(findings: list[Finding], ran: Sequence[ProbeResult], project: str) -> list[Finding]:
    return [finding for finding in findings if not _was_run(finding, ran, project)]


def _was_run(finding: Finding, ran: Sequence[ProbeResult], project: str) -> bool:
    """Whether running found the same fault.

    In ``project`` each place counts by itself. And running alone takes an absent package for an
    optional one, where reading has seen that the change removed it.
    """
    for probe in ran:
        blame = probe.blame
        if not (blame and finding.missing and blame.missing == finding.missing):
            continue
        is_as_severe = probe.decides or finding.severity == "review"
        is_there = blame.where == f"{finding.file}:{finding.line}"
        if finding.asker != project or (is_there and is_as_severe):
            return True
    return False


def _shows_absence(probe: ProbeResult, finding: Finding) -> bool:
    """Whether a look-up failed for want of the name. That of a class's attribute proves nothing."""
    is_in_module = finding.kind == "missing-module" or ":" in (finding.missing or "")
    if not (is_in_module and probe.failed and probe.why):
        return False
    last = re.split(r"[.:]", finding.missing or "")[-1]
    is_lookup = probe.why.error in ("AttributeError", "ModuleNotFoundError")
    return is_lookup and last in probe.why.message
