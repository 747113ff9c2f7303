"""From the culprits of each cell to the fewest packages to hold back in all of them."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from smokegrid.model.errors import UndecidedError
from smokegrid.model.text import join_words, without_addresses, without_credentials
from smokegrid.packages.locks.model import LockedCell
from smokegrid.packages.locks.resolved import UnresolvedError, resolve_entries
from smokegrid.workflows.check.cells import CellChecker
from smokegrid.workflows.check.changes import Mixtures, PackageChange, changes_between
from smokegrid.workflows.check.comparison import BreakingChanges, ComparedCell
from smokegrid.workflows.check.culprits import CulpritSearch, VersionSet, broken_probes
from smokegrid.workflows.check.findings import breaks_of
from smokegrid.workflows.check.fix import FixOutcome, FixSearch, break_key
from smokegrid.workflows.check.pairing import Pairing
from smokegrid.workflows.check.run import Checker, not_reproduced
from smokegrid.workflows.check.targets import ProjectTarget
from smokegrid.workflows.check.variants import Variants
from smokegrid.workflows.search import Subset

log = logging.getLogger(__name__)


class HoldBackSearch:
    """Searches one cell after another, each starting from what the earlier ones have shown."""

    def __init__(self, project: Checker, checker: CellChecker, pairing: Pairing) -> None:
        self._project, self._checker, self._pairing = project, checker, pairing
        self._sides = pairing.sides
        self._searches: dict[int, CulpritSearch] = {}
        self._confirmed: set[VersionSet] = set()
        self._hints: list[str] = []  # the culprits and what was held back, in earlier cells

    def run(self, cells: Sequence[ComparedCell], *, find_fix: bool) -> str:
        """Give each broken cell its culprits and fix. Returns why the fixes conflict, if so."""
        for number, cell in enumerate(cells):
            for earlier in cells[:number]:
                if earlier.result.pins == cell.result.pins:
                    cell.baseline.flaky |= earlier.baseline.flaky
            if cell.is_broken:
                self._search_cell(cell, find_fix)
        if not find_fix:
            return ""
        while lacking := _next_to_hold(cells):
            if conflict := self._hold_also(*lacking):
                return conflict
        return ""

    def _search_cell(self, cell: ComparedCell, find_fix: bool) -> None:
        try:
            if cell.old and cell.locked:
                self._find_culprits(cell)
            if find_fix and cell.locked:
                self._find_fix(cell)
            elif find_fix:
                self._find_resolvable(cell)
        except UndecidedError as error:
            why = without_addresses(without_credentials(str(error)))
            cell.remark = f"the search could not be made: {why}"
            if find_fix:
                cell.fix = FixOutcome(remark=cell.remark)
            if not cell.breaking:
                cell.blame_without_search()

    def _find_culprits(self, cell: ComparedCell) -> None:
        """Set the cell's breaking changes."""
        search = self._search_of(cell)
        log.info("searching for the culprits")
        if cell.new_breaks and not self._is_reproduced(cell, search):
            return
        read = self._blame_reading(cell, search)
        search.run(filter(None, read), self._hints)
        if not all(read):
            search.held = None
        cell.remark = search.remark
        for subset in search.breaking:
            if subset not in read or (cell.new_breaks and search.breaks(subset)):
                found = BreakingChanges(search.culprits(subset), search.result(subset))
                cell.breaking.append(found)
        self._hints = sorted(search.held or cell.culprits)

    def _blame_reading(self, cell: ComparedCell, search: CulpritSearch) -> list[Subset]:
        """Give each break that was read its culprits. Returns the changes that bring each."""
        subsets = []
        for finding in cell.read_breaks:
            subsets.append(search.mixtures.bringing(finding.package))
            is_own_change = finding.package in search.delta.everything
            leading = sorted(search.delta.leading(subsets[-1]))
            finding.culprits = [finding.package] if is_own_change else leading
        return subsets

    def _find_fix(self, cell: ComparedCell) -> None:
        """Hold back what has to be. Where no pins can do that, look among other releases."""
        search = self._searches.get(id(cell))
        if not cell.is_broken or cell.fix:
            return
        if search and search.held:
            self._hold(cell, search, search.held)
        if cell.fix and cell.fix.pins:
            return
        if cell.read_breaks:
            cell.fix = FixOutcome(remark="the project does not pass with those changes held back")
            return
        log.info("searching other releases for a fix")
        result = search.result(search.delta.everything) if search else cell.result
        new_breaks = cell.baseline.new_breaks(result)
        ignored = []
        for probe in broken_probes(result):
            if probe.why and probe not in new_breaks:
                ignored.append(break_key(probe.why))
        variants = Variants(self._pairing.installable_new(cell), self._pairing.releases)
        outcome = FixSearch(self._checker, variants, cell.probes, result, ignored).run()
        if outcome.pins or not cell.held:
            cell.fix = outcome

    def _find_resolvable(self, cell: ComparedCell) -> None:
        """For requirements that do not resolve: put back one culprit's old version, or all."""
        cell.fix = FixOutcome(remark="the requirements have to be installable first")
        place = self._pairing.unresolved_place(cell.result)
        if any(line.direct for line in place.lines):
            return
        culprits = cell.changes_of(cell.culprits)
        choices = [[change] for change in culprits]
        for held in (*choices, culprits):
            pins = _old_pins(held)
            if pins and len(pins) == len(held) and self._passes_with(pins, place):
                cell.held = cell.undone = held
                cell.fix = FixOutcome(pins)
                return

    def _passes_with(self, pins: dict[str, str], place: LockedCell) -> bool:
        requirements = []
        for line in place.lines:
            if line.name not in pins:
                requirements.append(line.text)
        for name, version in pins.items():
            requirements.append(f"{name}=={version}")
        try:
            packages = resolve_entries(
                self._pairing.releases.settings, place.target, ["-"], requirements=requirements
            )
        except UnresolvedError:
            return False
        work = self._project.with_probes(replace(place, packages=packages))
        (result,) = self._checker.check([work], quiet=True)
        return result.verdict == "pass"

    def _hold_also(self, cell: ComparedCell, names: set[str]) -> str:
        """Test a cell with what other cells hold back. Returns what went wrong, if anything."""
        search = self._search_of(cell)
        held = search.delta.with_dependents(names.union(change.name for change in cell.held))
        if names <= held and search.passes_without(held):
            self._hold(cell, search, held)
            return ""
        return f"{cell.place} does not pass with {join_words(sorted(names))} held back"

    def _search_of(self, cell: ComparedCell) -> CulpritSearch:
        if id(cell) not in self._searches:
            new = self._pairing.installable_new(cell)
            old = self._pairing.installable_old(cell, new)
            direct = cell.probes.discover.distributions if cell.probes.discover else None
            mixtures = Mixtures(old, new, self._checker.files, direct or ())
            known = {}  # an environment's results are not those of its copy
            if isinstance(self._sides.new, ProjectTarget):
                known[frozenset(mixtures.needs)] = cell.result
            if isinstance(self._sides.old, ProjectTarget) and cell.old_result:
                known[frozenset()] = cell.old_result
            is_adapted = not self._sides.is_upgrade
            self._searches[id(cell)] = CulpritSearch(
                self._checker, mixtures, cell.baseline, known, self._confirmed, is_adapted
            )
        return self._searches[id(cell)]

    def _is_reproduced(self, cell: ComparedCell, search: CulpritSearch) -> bool:
        """Whether the two ends of the search differ as the two sides do. Copies may not."""
        baseline = cell.baseline
        first, last = search.result(frozenset()), search.result(search.delta.everything)
        for end in (first, last):
            if not baseline.is_known(end):
                raise UndecidedError(end.reason)
        own = set(map(baseline.key, cell.new_breaks))
        for probe in broken_probes(first):
            if baseline.key(probe) not in own:  # so it comes from copying the old side
                baseline.old.append(probe)
        at_first = set(map(baseline.key, baseline.caused_by_changes(first)))
        if own <= set(map(baseline.key, broken_probes(last))) - at_first:
            return True
        copied = set(map(break_key, breaks_of(last)))
        cell.fix = FixOutcome(remark=not_reproduced(cell.result, copied))
        return False

    def _hold(self, cell: ComparedCell, search: CulpritSearch, held: Subset) -> None:
        """Record what was held back, and the pins that do it if all of it can be pinned."""
        mixture = search.mixtures.cell(search.delta.everything - held)
        whole = search.mixtures.cell(search.delta.everything)
        undone = changes_between(mixture.packages, whole.packages, whole.target)
        cell.held, cell.undone = cell.changes_of(held), cell.changes_of(undone)
        for change in cell.undone:
            if not change.old_pin and (change.old or change in cell.held):
                return
        cell.fix = FixOutcome(_old_pins(cell.undone))


def _old_pins(changes: Sequence[PackageChange]) -> dict[str, str]:
    """The versions that undo changes, for those that a version can undo."""
    pins = {}
    for change in changes:
        if change.old_pin:
            pins[change.name] = change.old_pin
    return pins


def _next_to_hold(cells: Sequence[ComparedCell]) -> tuple[ComparedCell, set[str]] | None:
    """A cell that still makes changes which another holds back, and their names."""
    wanted: set[str] = set()
    for cell in cells:
        wanted.update(map(str, cell.held))
    for cell in cells:
        if not (cell.old and cell.locked) or (cell.is_broken and not cell.held):
            continue
        names = set()
        for name, change in cell.changes.items():
            if str(change) in wanted and change not in cell.undone:
                names.add(name)
        if names:
            return cell, names
    return None
