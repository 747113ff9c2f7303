"""Finding where passing turns into failing, along any ordered list of points."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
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
