"""Finding where passing turns into failing: along a list of points, or among a set of changes."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from smokegrid.engine.engine import Engine
from smokegrid.model.case import Case
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import BROKEN, NOT_KNOWN, UNINSTALLABLE, CellResult
from smokegrid.results.selection import outcome_of

OnTrial = Callable[[str, CellResult], None]
"""Is told of each point that has been run, and of its result."""

Side = Literal["near", "far", "skip"]
"""Where a point lies: on the side that the search starts from, on the other, or neither."""

SideOf = Callable[[int], Side]
"""Tries the point at a position. It may be asked again, so it should remember."""


def narrow(near: int, far: int, side_of: SideOf, left_out: Collection[int] = ()) -> tuple[int, int]:
    """Bisect two positions until every one between them has been skipped or is ``left_out``."""
    skipped = set(left_out)
    while between := [place for place in range(near + 1, far) if place not in skipped]:
        middle = between[len(between) // 2]
        side = side_of(middle)
        if side == "skip":
            skipped.add(middle)
        elif side == "near":
            near = middle
        else:
            far = middle
    return near, far


def horizons(size: int) -> list[int]:
    """1, 2, 4 and so on, up to and with ``size``."""
    powers = [2**exponent for exponent in range(size.bit_length())]
    return sorted({*powers, size} - {0})


def find_nearest(size: int, side_of: SideOf) -> int | None:
    """The first of ``size`` positions on the far side, where no point is known to be there yet.

    The step doubles, so a boundary at distance d takes about 2 log d trials. Points that cannot be
    tried tend to come in runs, so before one of those it looks for the last that can.
    """

    def skip_as_far(place: int) -> Side:
        return "near" if side_of(place) == "near" else "far"

    near = -1
    for horizon in horizons(size):
        end = horizon - 1
        if side_of(end) == "far":
            return narrow(near, end, side_of)[1]
        if side_of(end) == "skip":
            _, first = narrow(near, end, skip_as_far)
            if side_of(first) == "far":
                return first
        near = end
    return None


Subset = frozenset[str]
"""Some of the changes that are searched."""

_MOST_REVERTS = 200  # that are kept, since each pair of changes that breaks doubles their number


class DeltaSearch:
    """Delta debugging, among only those subsets that hold whatever their members need.

    ``needs`` maps each change to all that have to be made with it, itself included.
    """

    def __init__(self, needs: Mapping[str, Subset]) -> None:
        self._needs = needs
        self.everything = frozenset(needs)

    def with_needs(self, changes: Iterable[str]) -> Subset:
        """``changes``, and those that they cannot be made without."""
        closed: set[str] = set()
        for change in changes:
            closed |= self._needs[change]
        return frozenset(closed)

    def with_dependents(self, changes: Collection[str]) -> Subset:
        """``changes``, and those that have to be reverted with them."""
        dependents = set()
        for name, needs in self._needs.items():
            if not needs.isdisjoint(changes):
                dependents.add(name)
        return frozenset(dependents)

    def leading(self, changes: Subset) -> Subset:
        """Those of ``changes`` that are not merely needed by another of them."""
        followers: set[str] = set()
        for name in changes:
            for needed in self._needs[name]:
                if name not in self._needs[needed]:
                    followers.add(needed)
        return changes - followers

    def minimize(
        self,
        failing: Subset,
        suspects: Sequence[str],
        side_of: Callable[[Subset], Side],
        confirm: Callable[[Subset], object],
    ) -> Subset:
        """Shrink a subset that fails (is "far") to one from which nothing can be taken away.

        ``suspects`` are tried first. Each member costs a bisection, so one change among n takes
        log n trials. ``confirm`` is given a failing subset before the search relies on it again.
        """
        unclear = set()

        def fails(subset: Subset) -> bool:
            side = side_of(subset)
            if side == "skip":
                unclear.add(subset)
            return side == "far"

        def side_of_first(number: int) -> Side:
            return "far" if fails(found | self.with_needs(order[:number])) else "near"

        suspects = [name for name in suspects if name in failing]
        first = self.with_needs(suspects)
        order = list(dict.fromkeys([*suspects, *sorted(failing)]))
        order.sort(key=lambda name: (name not in first, len(self._needs[name])))
        passing, end = 0, len(order)  # of the first so many changes in that order
        if first and fails(first):
            end = len(first)
        else:
            passing = len(first)

        found: Subset = frozenset()
        while True:
            _, end = narrow(passing, end, side_of_first)
            found |= self._needs[order[end - 1]]
            order = [name for name in order[:end] if name not in found]
            if not order or fails(found):
                break
            confirm(found.union(order))
            passing, end = 0, len(order)

        if unclear:  # the bisections took those for passes, and may have kept too much
            for name in sorted(found, key=lambda name: (-len(self._needs[name]), name)):
                fewer = found - self.with_dependents([name])
                if fewer and fewer != found and fails(fewer):
                    found = fewer
        return found

    def reverts(self, failing: Iterable[Subset]) -> list[Subset]:
        """The minimal subsets without which none of ``failing`` is whole, the smallest first."""
        reverts: list[Subset] = [frozenset()]
        for subset in failing:
            grown = set()
            for revert in reverts:
                if revert & subset:
                    grown.add(revert)
                    continue
                for name in subset:
                    grown.add(revert | self.with_dependents([name]))
            reverts = []
            for revert in sorted(grown, key=lambda revert: (len(revert), sorted(revert))):
                if len(reverts) < _MOST_REVERTS and not any(kept < revert for kept in reverts):
                    reverts.append(revert)
        return reverts


class Trials:
    """Runs the points of one search. A point is a version or a moment; each is run once."""

    def __init__(self, engine: Engine, case_at: Callable[[str], Case], on_trial: OnTrial) -> None:
        self.results: dict[str, CellResult] = {}
        self._engine, self._case_at, self._on_trial = engine, case_at, on_trial

    def at(self, point: str) -> CellResult:
        if point not in self.results:
            (self.results[point],) = self._run([point], fresh=False)
        return self.results[point]

    def confirm(self, good: str, bad: str) -> None:
        """Run both sides again, without the cache: one stray result would misplace a boundary."""
        for point, again in zip((good, bad), self._run([good, bad], fresh=True), strict=True):
            expected = ("pass",) if point == good else BROKEN
            if again.verdict not in expected:
                raise UndecidedError(
                    f"the boundary between {good} and {bad} did not hold: {point} gave "
                    f"{self.at(point).verdict}, and on a second try {outcome_of(again)}"
                )

    def _run(self, points: list[str], fresh: bool) -> list[CellResult]:
        results = self._engine.evaluate_all(list(map(self._case_at, points)), fresh=fresh)
        for point, result in zip(points, results, strict=True):
            self._on_trial(point, result)
        return results


@dataclass(frozen=True)
class Boundary:
    """Two points, of which one passes and one fails, with none between that could be tried."""

    last_good: str
    first_bad: str
    skipped: dict[str, str]  # the points between the two, and why each could not be tried


def find_boundary(trials: Trials, points: Sequence[str], untried: Mapping[str, str]) -> Boundary:
    """Bisect ``points``, which go from a good one to a bad one, and confirm the answer.

    ``untried`` says why some must be left out. One that cannot be installed is stepped over.
    """
    skipped = dict(untried)
    ends = {"near": points[0], "far": points[-1]}

    def side_of(place: int) -> Side:
        point = points[place]
        result = trials.at(point)
        if result.verdict in NOT_KNOWN:
            raise UndecidedError(
                f"at {point}, {outcome_of(result)}. So far the boundary lies "
                f"between {ends['near']} (good) and {ends['far']} (bad)"
            )
        if result.verdict in UNINSTALLABLE:
            skipped[point] = outcome_of(result)
            return "skip"
        side: Side = "near" if result.verdict == "pass" else "far"
        ends[side] = point
        return side

    untried_places = [place for place, point in enumerate(points) if point in untried]
    good, bad = narrow(0, len(points) - 1, side_of, untried_places)
    trials.confirm(points[good], points[bad])
    left_out = {point: skipped[point] for point in points[good + 1 : bad]}
    return Boundary(points[good], points[bad], left_out)


def find_passing(size: int, fault_at: Callable[[int], object], most: int) -> int | None:
    """Find any of ``size`` positions that passes, trying at ``most`` so many that do not.

    ``fault_at`` gives "pass", "skip", or a value that is equal for equal faults. After the two ends
    it halves the widest gap, and first one between different faults: one ends and the other starts
    there, so a pass may lie between.
    """
    usable = list(range(size))
    faults: dict[int, object] = {}
    while usable and len(faults) < most:
        places = [end for end in (usable[-1], usable[0]) if end not in faults]
        gaps = []
        for low, high in pairwise(sorted(faults)):
            if between := [place for place in usable if low < place < high]:
                gaps.append((faults[low] != faults[high], len(between), between[len(between) // 2]))
        if not places and not gaps:
            break
        place = places[0] if places else max(gaps)[2]
        fault = fault_at(place)
        if fault == "pass":
            return place
        if fault == "skip":
            usable.remove(place)
        else:
            faults[place] = fault
    return None
