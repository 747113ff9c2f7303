"""From the culprits of each cell to the fewest packages to hold back in all of them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from smokegrid.model.case import Probes
from smokegrid.model.errors import UndecidedError
from smokegrid.model.text import join_words
from smokegrid.packages.locks.model import LockedCell
from smokegrid.packages.locks.resolved import UnresolvedError, resolve_entries
from smokegrid.workflows.check.cells import CellChecker
from smokegrid.workflows.check.changes import Mixtures, changes_between
from smokegrid.workflows.check.comparison import BreakingChanges, ComparedCell
from smokegrid.workflows.check.culprits import CulpritSearch, VersionSet, broken_probes
from smokegrid.workflows.check.fix import FixOutcome, FixSearch, break_key
from smokegrid.workflows.check.run import not_reproduced
from smokegrid.workflows.check.sides import Sides
from smokegrid.workflows.check.targets import ProjectTarget
from smokegrid.workflows.check.variants import PublishedReleases, Variants
from smokegrid.workflows.search import Subset

log = logging.getLogger(__name__)


class HoldBackSearch:
    """Searches one cell after another.

    ``installable`` gives a cell's old and new packages. ``with_probes`` prepares a further cell.
    """

    def __init__(
        self,
        checker: CellChecker,
        releases: PublishedReleases,
        installable: Callable[[ComparedCell], tuple[LockedCell, LockedCell]],
        with_probes: Callable[[LockedCell], tuple[LockedCell, Probes]],
        sides: Sides,
    ) -> None:
        self._checker, self._releases = checker, releases
        self._installable, self._with_probes, self._sides = installable, with_probes, sides
        self._searches: dict[int, CulpritSearch] = {}
        self._confirmed: set[VersionSet] = set()
        self._hints: list[str] = []  # the culprits and what was held back, in earlier cells

    def find_culprits(self, cell: ComparedCell) -> None:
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
                cell.breaking.append(
                    BreakingChanges(search.culprits(subset), search.result(subset))
                )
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

    def find_fix(self, cell: ComparedCell, new: LockedCell) -> None:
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
        new_names = {probe.name for probe in cell.baseline.new_breaks(result)}
        ignored = []
        for probe in broken_probes(result):
            if probe.why and probe.name not in new_names:
                ignored.append(break_key(probe.why))
        variants = Variants(new, self._releases)
        outcome = FixSearch(self._checker, variants, cell.probes, result, ignored).run()
        if outcome.pins or not cell.held:
            cell.fix = outcome

    def find_resolvable(self, cell: ComparedCell, place: LockedCell) -> None:
        """For requirements that do not resolve: put back one culprit's old version, or all."""
        cell.fix = FixOutcome(remark="the requirements have to be installable first")
        culprits = [cell.changes[name] for name in sorted(cell.culprits)]
        if any(line.direct for line in place.lines):
            return
        for held in (*([change] for change in culprits), culprits):
            pins = {change.name: change.old_pin for change in held if change.old_pin}
            if pins and len(pins) == len(held) and self._passes_with(pins, place):
                cell.held = cell.undone = held
                cell.fix = FixOutcome(pins)
                return

    def _passes_with(self, pins: dict[str, str], place: LockedCell) -> bool:
        requirements = [line.text for line in place.lines if line.name not in pins]
        requirements += [f"{name}=={version}" for name, version in pins.items()]
        try:
            packages = resolve_entries(
                self._releases.settings, place.target, ["-"], requirements=requirements
            )
        except UnresolvedError:
            return False
        (result,) = self._checker.check([self._with_probes(replace(place, packages=packages))])
        return result.verdict == "pass"

    def agree(self, cells: Sequence[ComparedCell]) -> str:
        """Hold back in every cell what one holds back, and test it. Returns what went wrong."""
        while True:
            wanted = {str(change) for cell in cells for change in cell.held}
            for cell in cells:
                held = {change.name for change in cell.held}
                names = {name for name, change in cell.changes.items() if str(change) in wanted}
                if cell.old and cell.locked and names - held and (held or not cell.is_broken):
                    break
            else:
                return ""
            search = self._search_of(cell)
            more = search.delta.with_dependents(held | names)
            if not names <= more or not search.passes_without(more):
                extra = f"extra {cell.result.extra}" if cell.result.extra else "no extra"
                place = f"{cell.result.platform} with {extra}"
                return f"{place} does not pass with {join_words(sorted(names - held))} held back"
            self._hold(cell, search, more)

    def _search_of(self, cell: ComparedCell) -> CulpritSearch:
        if id(cell) not in self._searches:
            old, new = self._installable(cell)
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
        baseline.old += [one for one in broken_probes(first) if baseline.key(one) not in own]
        at_first = set(map(baseline.key, baseline.caused_by_changes(first)))
        if own <= set(map(baseline.key, broken_probes(last))) - at_first:
            return True
        copied = {break_key(probe.why) for probe in broken_probes(last) if probe.why}
        cell.fix = FixOutcome(remark=not_reproduced(cell.result, copied))
        return False

    def _hold(self, cell: ComparedCell, search: CulpritSearch, held: Subset) -> None:
        """Record what was held back, and the pins that do it if all of it can be pinned."""
        mixture = search.mixtures.cell(search.delta.everything - held)
        whole = search.mixtures.cell(search.delta.everything)
        undone = changes_between(mixture.packages, whole.packages, whole.target)
        cell.held = [cell.changes[name] for name in sorted(held)]
        cell.undone = [cell.changes[name] for name in undone]
        pins = {}
        for change in cell.undone:
            if change.old_pin:
                pins[change.name] = change.old_pin
            elif change.old or change in cell.held:
                return
        cell.fix = FixOutcome(pins)
