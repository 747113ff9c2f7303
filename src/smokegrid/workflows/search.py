"""Finding where passing turns into failing, along any ordered list of points."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from smokegrid.engine.engine import Engine
from smokegrid.model.case import Case
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import BROKEN, NOT_KNOWN, UNINSTALLABLE, CellResult
from smokegrid.results.selection import outcome_of

OnTrial = Callable[[str, CellResult], None]
"""Is told of each point that has been run, and of its result."""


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
    skipped, good, bad = dict(untried), 0, len(points) - 1
    while between := [place for place in range(good + 1, bad) if points[place] not in skipped]:
        middle = between[len(between) // 2]
        result = trials.at(points[middle])
        if result.verdict in NOT_KNOWN:
            raise UndecidedError(
                f"at {points[middle]}, {outcome_of(result)}. So far the boundary lies "
                f"between {points[good]} (good) and {points[bad]} (bad)"
            )
        if result.verdict in UNINSTALLABLE:
            skipped[points[middle]] = outcome_of(result)
        elif result.verdict == "pass":
            good = middle
        else:
            bad = middle
    trials.confirm(points[good], points[bad])
    left_out = {point: skipped[point] for point in points[good + 1 : bad]}
    return Boundary(points[good], points[bad], left_out)
