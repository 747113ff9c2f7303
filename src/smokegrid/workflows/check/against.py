"""``check --against`` and ``--upgrade``, step by step: pair the cells, read, run, and search."""

import logging
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from msgspec import structs

from smokegrid.engine.engine import Engine
from smokegrid.model.case import Discovery, Probes, Target
from smokegrid.model.cause import Cause
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import CellResult, Finding, ProbeResult
from smokegrid.model.text import listed, without_addresses, without_credentials
from smokegrid.packages.locks.contents import LockFiles
from smokegrid.packages.locks.model import (
    ExtrasAndGroups,
    LockedCell,
    LockEntry,
    LockScope,
    public_version,
)
from smokegrid.packages.locks.resolved import FixedLock, ResolvedLock, UnresolvedError
from smokegrid.packages.settings import local_path
from smokegrid.system.host import this_platform
from smokegrid.workflows.audit.cells import selections_of, unprobed_result
from smokegrid.workflows.check.cells import CellChecker
from smokegrid.workflows.check.change_reading import ChangeReader, PackageSet
from smokegrid.workflows.check.changes import changes_between, ruled_out
from smokegrid.workflows.check.comparison import BreakingChanges, ComparedCell, Comparison
from smokegrid.workflows.check.culprits import Baseline, blamed_names, broken_probes
from smokegrid.workflows.check.findings import NotChecked
from smokegrid.workflows.check.fix import FixOutcome
from smokegrid.workflows.check.holding import HoldBackSearch
from smokegrid.workflows.check.run import ONLY_READ, CheckedCell, Checker, unresolved_result
from smokegrid.workflows.check.sides import Sides
from smokegrid.workflows.check.targets import CheckOptions, EnvironmentTarget, ProjectTarget
from smokegrid.workflows.check.variants import PublishedReleases, copy_of, installed_entries

log = logging.getLogger(__name__)

_NOT_RUN = Cause("no-probe", "nothing was run")
_UNCHANGED = Cause("no-probe", "the change does not reach it")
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
            cell = self._listed(self._new)
            blank = unprobed_result(cell, "untested", _NOT_RUN)
            cells = [CheckedCell(blank, options.probes(Discovery(), Path.cwd()), cell)]
            files = LockFiles(cell.lock, options.sources)
            self._cell_checker = CellChecker.for_copies(self._new, engine, files, scratch)
        self._cells = list(map(self._paired, cells))

    def compare(self, *, find_fix: bool) -> Comparison:
        """Find what is new; with probes, also its culprits and, if asked for, what to hold back."""
        reached = [cell for cell in self._cells if cell.is_reached]
        self._read([cell for cell in reached if cell.locked and cell.is_comparable])
        conflict = ""
        if self._options.probe:
            self._probe([cell for cell in reached if cell.locked])
        for cell in reached:
            if cell.old_result:
                cell.baseline.old = [probe for probe in cell.old_result.probes if probe.failed]
            if cell.is_broken and not (cell.locked and cell.old):
                _blame_without_search(cell)
        if self._options.probe and any(cell.is_broken for cell in reached):
            conflict = self._search(reached, find_fix)
        return self._comparison(conflict)

    def _comparison(self, conflict: str) -> Comparison:
        new = self._new
        findings: list[Finding] = []
        not_checked = []
        for cell in self._cells:
            findings += cell.findings()
            not_checked += cell.not_checked(new.name)
        findings.sort(key=lambda finding: finding.severity != "break")
        if any(cell.is_reached for cell in self._cells) and not self._options.probe:
            not_checked.append(NotChecked(new.name, ONLY_READ))
        if isinstance(new, ProjectTarget):
            not_checked += [*self._changed_elsewhere(new), *new.not_checked]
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

    def _changed_elsewhere(self, new: ProjectTarget) -> list[NotChecked]:
        """The lock's changes that are only for a group, Python or platform that is not checked."""
        if not isinstance(self._old, ProjectTarget):
            return []
        before = {(entry.name, entry.public_version) for entry in self._old.lock.entries()}
        for cell in self._cells:
            before.update((name, public_version(pin)) for name, pin in cell.result.pins.items())
        names = set()
        for entry in new.lock.entries():
            if entry.source != "folder" and (entry.name, entry.public_version) not in before:
                names.add(entry.name)
        if not names or isinstance(new.lock, ResolvedLock):
            return []
        why = (
            f"the new versions of {listed(sorted(names))}, which are for other groups, extras, "
            "Pythons or platforms; choose those with --group, --extra, --python or --platform"
        )
        return [NotChecked(new.name, why)]

    # Pairing the cells

    def _listed(self, target: EnvironmentTarget) -> LockedCell:
        """An environment as a cell that names its versions, and cannot be installed."""
        scope = LockScope(target.name, sources=self._options.sources)
        lock = FixedLock(Path.cwd() / "environment", scope, installed_entries(target))
        return lock.cell(ExtrasAndGroups(), Target(target.python, this_platform()))

    def _paired(self, new: CheckedCell) -> ComparedCell:
        baseline = Baseline(new.probes, new.result, self._sides.new_imports)
        cell = ComparedCell(new.result, new.probes, new.locked, baseline=baseline)
        place = new.locked or self._unresolved_place(new.result)
        try:
            cell.old = self._old_cell(place)
        except UnresolvedError as error:
            blank = unprobed_result(replace(place, packages={}), "untested", _NOT_RUN)
            cell.old_result = unresolved_result(blank, error, self._new.name)
        before = cell.old.packages if cell.old else {}
        if not new.locked:
            cell.changes = ruled_out(before, place) if cell.old else {}
            return cell
        if cell.is_comparable:
            cell.changes = changes_between(before, place.packages, place.target)
        cell.is_reached = bool(cell.changes or self._sides.new_imports or not cell.old)
        cell.result = unprobed_result(
            place, "untested", _NOT_RUN if cell.is_reached else _UNCHANGED
        )
        return cell

    def _unresolved_place(self, result: CellResult) -> LockedCell:
        """The selection and target of a cell that has no packages."""
        assert isinstance(self._new, ProjectTarget)
        config = structs.replace(self._new.config, extras=[result.extra or "none"])
        (selection,) = selections_of(self._new.lock, config)
        return LockedCell(self._new.lock, selection, Target(result.python, result.platform), {})

    def _old_cell(self, new: LockedCell) -> LockedCell | None:
        """What the old side gives the same target, with as much of the selection as it has."""
        if isinstance(self._old, EnvironmentTarget):
            cell = replace(self._listed(self._old), selection=new.selection, target=new.target)
        else:
            lock, scope = self._old.lock, self._old.lock.scope
            if lock.latest_patch(new.target.python) is None or not lock.covers(new.target):
                return None
            extras = tuple(extra for extra in new.selection.extras if extra in scope.extras)
            groups = tuple(group for group in new.selection.groups if group in scope.groups)
            cell = lock.cell(ExtrasAndGroups(extras, groups), new.target)
        return self._with_new_source(cell, new)

    def _with_new_source(self, old: LockedCell, new: LockedCell) -> LockedCell:
        """An old cell that has the project and its local packages as the new one has them."""
        packages = {}
        for name, entry in old.packages.items():
            other = new.packages.get(name)
            if other and _is_same_folder(entry, other, old, new):
                packages[name] = other
            elif not self._is_own(entry):
                packages[name] = entry
        for name, entry in new.packages.items():
            if self._is_own(entry):
                packages[name] = entry
        return replace(old, packages=packages)

    def _is_own(self, entry: LockEntry) -> bool:
        for side in (self._old, self._new):
            if not isinstance(side, ProjectTarget) or entry.source != "folder":
                continue
            if entry.name == side.discovery.project or entry.location == side.folder.as_uri():
                return True
        return False

    # Reading

    def _read(self, cells: Sequence[ComparedCell]) -> None:
        reader = ChangeReader(self._cell_checker.config, self._sides.source, self._sides.old_source)
        for number, cell in enumerate(cells, 1):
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
        ran = [probe for probe in cell.result.probes if probe.failed]
        reading = cell.reading
        reading.old = [finding for finding in reading.old if not _was_run(finding, ran, "")]
        project = cell.probes.discover.project if cell.probes.discover else ""
        reading.new = [finding for finding in reading.new if not _was_run(finding, ran, project)]
        checks = {}
        for finding in cell.read_breaks:
            if finding.missing and finding.kind in ("missing-module", "missing-name"):
                checks[finding.missing] = _RESOLVE_NAME.format(finding.missing.replace(":", "."))
        if not checks:
            return
        probes = Probes(checks=checks, timeout=cell.probes.timeout, discover=Discovery(()))
        (result,) = self._run_new([replace(cell, probes=probes)])
        outcomes = {probe.name: probe for probe in result.probes if probe.name in checks}
        kept = []
        for finding in reading.new:
            probe = outcomes.get(finding.missing or "")
            if probe and probe.outcome == "pass" and self._ran_its_code(cell, finding.package):
                continue
            if probe and _shows_absence(probe, finding):
                finding = structs.replace(
                    finding, evidence="replayed" if result.replayed else "ran"
                )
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
        for cell, result in zip(cells, self._run_new(cells), strict=True):
            cell.result = cell.baseline.new = result
        broken = [cell for cell in cells if broken_probes(cell.result)]
        for cell, again in zip(broken, self._run_new(broken, fresh=True), strict=True):
            cell.baseline.note_flips(cell.result, again)
        for cell in cells:
            self._confirm_reading(cell)
        questioned = [cell for cell in cells if cell.old and _needs_old_side(cell)]
        for cell, result in zip(questioned, self._run_old(questioned), strict=True):
            cell.old_result = result

    def _run_new(self, cells: Sequence[ComparedCell], *, fresh: bool = False) -> list[CellResult]:
        if isinstance(self._new, EnvironmentTarget):
            return [self.checker.probe_environment(self._new, cell.probes) for cell in cells]
        work = [(cell.locked, cell.probes) for cell in cells if cell.locked]
        return self._cell_checker.check(work, fresh=fresh)

    def _run_old(self, cells: Sequence[ComparedCell]) -> list[CellResult]:
        if isinstance(self._old, EnvironmentTarget):
            return [self.checker.probe_environment(self._old, cell.probes) for cell in cells]
        work = []
        for cell in cells:
            assert cell.locked
            packages = self._installable_old(cell).packages
            work.append((replace(cell.locked, packages=packages), cell.probes))
        return self._cell_checker.check(work)

    # Searching

    @cached_property
    def _releases(self) -> PublishedReleases:
        sources = self._new.lock.scope.sources if isinstance(self._new, ProjectTarget) else None
        return PublishedReleases(sources or self._options.sources)

    def _installable_new(self, cell: ComparedCell) -> LockedCell:
        assert cell.locked
        if isinstance(self._new, EnvironmentTarget):
            return copy_of(self._new, self._releases, self._options.sources)
        return cell.locked

    def _installable_old(self, cell: ComparedCell) -> LockedCell:
        """The old cell, with entries that can be installed from among the new side's sources."""
        assert cell.old
        assert cell.locked
        old = cell.old
        if isinstance(self._old, EnvironmentTarget):
            copy = copy_of(self._old, self._releases, self._options.sources)
            old = self._with_new_source(replace(old, packages=copy.packages), cell.locked)
        files = LockFiles(old.lock, old.lock.scope.sources)
        own, other = files.sources, self._cell_checker.files.sources
        packages = dict(old.packages)
        for name, entry in old.packages.items():
            if name not in cell.changes and isinstance(self._new, ProjectTarget):
                packages[name] = cell.locked.packages[name]
            elif entry.source == "index" and replace(own, project=other.project) != other:
                with suppress(UndecidedError):  # its result will say so
                    packages[name] = replace(files.with_files(entry, old.target), source="file")
        return replace(old, packages=packages)

    def _search(self, cells: Sequence[ComparedCell], find_fix: bool) -> str:
        search = HoldBackSearch(
            self._cell_checker,
            self._releases,
            lambda cell: (self._installable_old(cell), self._installable_new(cell)),
            self.checker.with_probes,
            self._sides,
        )
        for number, cell in enumerate(cells):
            for earlier in cells[:number]:
                if earlier.result.pins == cell.result.pins:
                    cell.baseline.flaky |= earlier.baseline.flaky
            if not cell.is_broken:
                continue
            try:
                if cell.old and cell.locked:
                    search.find_culprits(cell)
                if find_fix and cell.locked:
                    search.find_fix(cell, self._installable_new(cell))
                elif find_fix:
                    search.find_resolvable(cell, self._unresolved_place(cell.result))
            except UndecidedError as error:
                why = without_addresses(without_credentials(str(error)))
                cell.remark = f"the search could not be made: {why}"
                cell.fix = FixOutcome(remark=cell.remark) if find_fix else None
                if not cell.breaking:
                    _blame_without_search(cell)
        return search.agree(cells) if find_fix else ""


def _is_same_folder(old: LockEntry, new: LockEntry, was: LockedCell, now: LockedCell) -> bool:
    """Whether two entries are one version of a local package, at one place beside their locks."""
    if not old.source == new.source == "folder" or old.version != new.version:
        return False
    places = set()
    for entry, cell in ((old, was), (new, now)):
        folder = local_path(entry.location) or Path()
        places.add(os.path.relpath(folder, cell.lock.path.parent.resolve()))
    return len(places) == 1 or old.location == new.location


def _blame_without_search(cell: ComparedCell) -> None:
    """Name the changed packages that the breaks themselves point to."""
    for probe in cell.new_breaks:
        named = [probe.blame.lacker, probe.blame.asker] if probe.blame else []
        for declared in probe.why.declared if probe.why else ():
            named += [declared.asker, declared.name]
        culprits = sorted(cell.changes.keys() & set(named))
        cell.breaking.append(
            BreakingChanges(culprits, structs.replace(cell.result, probes=[probe]))
        )


def _needs_old_side(cell: ComparedCell) -> bool:
    """Whether something fails that may be new: a break, or a review that names a change."""
    failed = [probe for probe in cell.result.probes if probe.failed]
    is_broken = any(probe.decides and probe.name not in cell.baseline.flaky for probe in failed)
    return is_broken or not cell.changes.keys().isdisjoint(blamed_names(failed))


def _was_run(finding: Finding, ran: Sequence[ProbeResult], project: str) -> bool:
    """Whether running found the same fault. In ``project``, each place counts by itself."""
    for probe in ran:
        blame = probe.blame
        if not (blame and finding.missing and blame.missing == finding.missing):
            continue
        if finding.asker != project or blame.where == f"{finding.file}:{finding.line}":
            return True
    return False


def _shows_absence(probe: ProbeResult, finding: Finding) -> bool:
    """Whether a look-up failed for want of the name. That of a class's attribute proves nothing."""
    is_in_module = finding.kind == "missing-module" or ":" in (finding.missing or "")
    if not (is_in_module and probe.failed and probe.why):
        return False
    last = re.split(r"[.:]", finding.missing or "")[-1]
    return (
        probe.why.error in ("AttributeError", "ModuleNotFoundError") and last in probe.why.message
    )
