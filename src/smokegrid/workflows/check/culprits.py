"""Telling a cell's new breaks from its old ones, and finding the changes that cause them."""

import logging
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from smokegrid.model.case import Probes
from smokegrid.model.cause import Blame
from smokegrid.model.results import CellResult, ProbeResult
from smokegrid.model.text import count
from smokegrid.workflows.check.cells import CellChecker
from smokegrid.workflows.check.changes import Mixtures
from smokegrid.workflows.check.fix import break_key
from smokegrid.workflows.search import DeltaSearch, Side, Subset

log = logging.getLogger(__name__)

MOST_MIXTURES = 150  # after which the search in one cell looks for no further culprit
_FEW_MIXTURES = 6  # with fewer, the passes may be luck, and the old side is run again

_VARYING = re.compile(r"0x[0-9a-f]+|\d+(?:\.\d+)+\w*")  # addresses, versions and times

FaultKey = tuple[str, ...]
VersionSet = frozenset[tuple[str, str | None]]


@dataclass
class Baseline:
    """The failures of one cell's old side, and the probes that cannot be relied on."""

    probes: Probes
    new: CellResult
    new_imports: Collection[str]  # the specs that the old source did not import
    old: list[ProbeResult] = field(default_factory=list)
    flaky: dict[str, ProbeResult] = field(default_factory=dict)  # a failure of each, by name
    _varying: set[str] = field(default_factory=set)  # those that fail in other words each time

    def key(self, probe: ProbeResult) -> FaultKey:
        """What is the same wherever this failure occurs."""
        if probe.name in self._varying or not probe.why:
            return (probe.name,)
        kind, text = break_key(probe.why)
        blame = probe.why.blame or Blame()
        if text != blame.missing:
            text = _VARYING.sub("#", text)
        return kind, text, blame.asker or "", probe.name if self._is_given(probe) else ""

    def is_old(self, probe: ProbeResult) -> bool:
        """Whether the old side fails in this way, and no less badly."""
        if probe.why and self._is_in_source(probe) and probe.why.subject in self.new_imports:
            return False
        return self._is_in_old(probe)

    def new_breaks(self, result: CellResult) -> list[ProbeResult]:
        """The breaks that the old side does not have, less those of flaky probes."""
        breaks = []
        for probe in broken_probes(result):
            if probe.name not in self.flaky and not self.is_old(probe):
                breaks.append(probe)
        return breaks

    def caused_by_changes(self, result: CellResult) -> list[ProbeResult]:
        """The new breaks that the old packages do not have with today's source either."""
        return [probe for probe in self.new_breaks(result) if not self._is_in_old(probe)]

    def is_known(self, result: CellResult) -> bool:
        """Whether a result leaves no more open than the new side's does."""
        if all(probe.outcome == "skipped" for probe in result.probes):
            return False
        open_anyway = {probe.name for probe in self.new.probes if probe.unknown}
        left_out = self.new.installed.keys() - result.installed.keys()
        for probe in result.probes:
            matters = probe.name in left_out or (probe.decides and probe.name not in open_anyway)
            if probe.unknown and matters:
                return False
        return True

    def mended_for_project(self, result: CellResult) -> list[ProbeResult]:
        """The breaks of the project's own code in ``result`` that the new side is rid of."""
        remaining = set(map(self.key, broken_probes(self.new)))
        mended = []
        for probe in broken_probes(result):
            is_own = self._is_given(probe) or self._is_in_source(probe)
            if is_own and probe.name not in self.flaky and self.key(probe) not in remaining:
                mended.append(probe)
        return mended

    def note_flips(self, first: CellResult, second: CellResult) -> bool:
        """Compare two runs of the same packages. True if that shows a new unreliable probe."""
        if not (self.is_known(first) and self.is_known(second)):
            return False
        before = len(self.flaky) + len(self._varying)
        one, other = _by_name(first), _by_name(second)
        for name, probe in (one | other).items():
            if name not in one or name not in other:
                self.flaky.setdefault(name, probe)
            elif self.key(one[name]) != self.key(other[name]):
                self._varying.add(name)
        return len(self.flaky) + len(self._varying) > before

    def _is_in_old(self, probe: ProbeResult) -> bool:
        """Whether the old side has the fault, and it stops no further test or package now."""
        same = []
        for old in self.old:
            if old.decides >= probe.decides and self.key(old) == self.key(probe):
                same.append(old)
        if not same or _failed_tests(probe) > max(map(_failed_tests, same)):
            return False
        if self._is_given(probe) or not probe.decides:
            return True
        return set(blamed_names([probe])) - {_lacker(probe)} <= set(blamed_names(same))

    def _is_given(self, probe: ProbeResult) -> bool:
        return probe.name in (*self.probes.commands, *self.probes.imports, *self.probes.checks)

    def _is_in_source(self, probe: ProbeResult) -> bool:
        project = self.probes.discover.project if self.probes.discover else ""
        return bool(probe.blame and probe.blame.asker == project)


def failed_probes(result: CellResult) -> list[ProbeResult]:
    return [probe for probe in result.probes if probe.failed]


def broken_probes(result: CellResult) -> list[ProbeResult]:
    return [probe for probe in result.probes if probe.failed and probe.decides]


def blamed_names(probes: Iterable[ProbeResult]) -> list[str]:
    """The packages that failures point to, the likeliest first."""
    names: list[str | None] = []
    for probe in probes:
        blame = probe.blame or Blame()
        names += [blame.lacker, blame.asker, *(probe.why.involved if probe.why else ())]
    return list(dict.fromkeys(filter(None, names)))


def _by_name(result: CellResult) -> dict[str, ProbeResult]:
    return {probe.name: probe for probe in broken_probes(result)}


def _lacker(probe: ProbeResult) -> str | None:
    return probe.blame.lacker if probe.blame else None


def _failed_tests(probe: ProbeResult) -> int:
    return probe.why.tests.failed if probe.why and probe.why.tests else 0


class _FlippedError(Exception):
    """A probe turned out to be unreliable, so what was concluded from it is void."""


class CulpritSearch:
    """Finds every smallest set of one cell's changes that breaks, and what to hold back.

    ``known`` has the results of mixtures that have been run, such as the two sides. ``confirmed``
    collects those that gave one result twice, in this cell or another. If the project
    ``is_adapted`` to the new side, a fix must not take from it what it has come to need.
    """

    def __init__(
        self,
        checker: CellChecker,
        mixtures: Mixtures,
        baseline: Baseline,
        known: dict[Subset, CellResult],
        confirmed: set[VersionSet],
        is_adapted: bool,
    ) -> None:
        self.mixtures, self.delta = mixtures, DeltaSearch(mixtures.needs)
        self.breaking: list[Subset] = []
        self.held: Subset | None = None  # the fewest changes without which the rest passed
        self.remark = ""  # why the search is not complete
        self.cells_run = 0
        self._checker, self._baseline, self._results = checker, baseline, dict(known)
        self._is_adapted = is_adapted
        self._confirmed = confirmed
        self._needed: set[str] = set()  # changes without which the project's own code breaks

    def run(self, read: Iterable[Subset], hints: Sequence[str]) -> None:
        """Search. ``read`` are sets that reading has shown to break; ``hints`` are suspects."""
        given = list(dict.fromkeys(read))
        while True:
            self.breaking, self.held, self.remark = list(given), None, ""
            with suppress(_FlippedError):
                return self._search(hints)

    def culprits(self, subset: Subset) -> list[str]:
        """The packages to name for a breaking set.

        One that only comes with another is named if the error points to it. One that the project
        cannot do without is named only if there is no other.
        """
        leading = self.delta.leading(subset)
        names = set(leading - self._needed or leading)
        for probe in self._baseline.caused_by_changes(self.result(subset)):
            blame = probe.blame or Blame()
            names |= (subset - leading | self.mixtures.added) & {blame.asker, blame.lacker}
        return sorted(names)

    def breaks(self, made: Subset) -> bool:
        return bool(self._baseline.caused_by_changes(self.result(made)))

    def result(self, made: Subset) -> CellResult:
        """Install and probe the old side with the changes in ``made``."""
        if made not in self._results:
            self._results[made] = self._run(made, fresh=False)
        return self._results[made]

    def passes_without(self, held: Subset) -> bool:
        """Whether holding back these changes leaves no new break, and takes away no repair."""
        result = self.result(self.delta.everything - held)
        if not self._baseline.is_known(result) or self._baseline.new_breaks(result):
            return False
        return not self._lost_repairs(result)

    def _lost_repairs(self, result: CellResult) -> bool:
        return self._is_adapted and bool(self._baseline.mended_for_project(result))

    def _search(self, hints: Sequence[str]) -> None:
        """Try each way to undo the breaking sets so far. One that still breaks has another."""
        tried: set[Subset] = set()
        while untried := self._untried(tried):
            if self.cells_run >= MOST_MIXTURES:
                self.remark = f"the search stopped after {self.cells_run} cells"
                return
            held = min(untried, key=partial(self._cost, hints))
            tried.add(held)
            made = self.delta.everything - held
            result = self.result(made)
            if breaks := self._baseline.caused_by_changes(result):
                self._add_breaking_set(made, breaks, hints)
            elif not self._baseline.is_known(result):
                self.remark = f"a mixture of the two sides could not be run: {result.reason}"
            elif self._lost_repairs(result):
                self._needed |= held
            elif self.held is None or len(held) < len(self.held):
                if held:
                    self._confirm(made)
                self.held = None if self._baseline.new_breaks(result) else held

    def _untried(self, tried: set[Subset]) -> list[Subset]:
        return [held for held in self.delta.reverts(self.breaking) if held not in tried]

    def _cost(self, hints: Sequence[str], held: Subset) -> tuple[int, int, int]:
        """Of as few changes, rather those that the project allows, or another cell holds back."""
        return len(held), len(held & self.mixtures.demanded), -len(held.intersection(hints))

    def _add_breaking_set(
        self, made: Subset, breaks: list[ProbeResult], hints: Sequence[str]
    ) -> None:
        side_of = partial(self._side, set(map(self._baseline.key, breaks)))
        suspects = [name for name in hints if name in made] or blamed_names(breaks)
        found = self.delta.minimize(made, suspects, side_of, self._confirm)
        if self._confirm(found) and len(self._results) < _FEW_MIXTURES:
            self._confirm(frozenset())
        for other in list(self.breaking):
            if found < other:  # which is then no smallest set
                self.breaking.remove(other)
        self.breaking.append(found)

    def _side(self, wanted: Collection[FaultKey], made: Subset) -> Side:
        """Far if a mixture has one of the ``wanted`` breaks. Another break may hide them."""
        result = self.result(made)
        keys = set(map(self._baseline.key, self._baseline.caused_by_changes(result)))
        if not keys.isdisjoint(wanted):
            return "far"
        return "near" if self._baseline.is_known(result) and not keys else "skip"

    def _confirm(self, made: Subset) -> bool:
        """Run a mixture on which the answer rests a second time. False if that has been done."""
        versions = frozenset(self.mixtures.cell(made).pins.items())
        if versions in self._confirmed:
            return False
        if self._baseline.note_flips(self.result(made), self._run(made, fresh=True)):
            raise _FlippedError
        self._confirmed.add(versions)
        return True

    def _run(self, made: Subset, fresh: bool) -> CellResult:
        self.cells_run += 1
        changes = count(len(self.delta.everything), "change")
        log.info("%s %d of the %s", "repeating" if fresh else "trying", len(made), changes)
        work = [(self.mixtures.cell(made), self._baseline.probes)]
        return self._checker.check(work, quiet=True, fresh=fresh)[0]
