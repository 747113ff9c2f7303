"""Finding where passing turns into failing, along any ordered list of points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from packaging.specifiers import SpecifierSet

from smokegrid.analysis.selection import label, outcome_of
from smokegrid.errors import BadInputError, UndecidedError
from smokegrid.matrix.cells import list_cells, select
from smokegrid.matrix.model import Cell, Matrix
from smokegrid.matrix.selectors import Selector, version_order
from smokegrid.matrix.values import parse_requirement
from smokegrid.resolve.ranges import expand_ranges
from smokegrid.results.model import BROKEN, NOT_KNOWN, UNINSTALLABLE, CellResult
from smokegrid.runner.options import RunOptions
from smokegrid.runner.pool import run_cells
from smokegrid.text import count

Place = Callable[[Cell, str], tuple[Matrix, Cell]]
"""What to run for a point, a version or a moment, with the other axes held at one cell."""


@dataclass
class Trials:
    """Runs the points of one bisection, each at most once but for the final check."""

    place: Place
    options: RunOptions
    on_trial: Callable[[str, CellResult], None]
    held: Cell = field(default_factory=lambda: Cell("", {}))
    seen: dict[tuple[str, str], CellResult] = field(default_factory=dict)

    def at(self, point: str) -> CellResult:
        key = (str(self.held), point)
        if key not in self.seen:
            self.seen[key] = self._run([point], self.options)[0]
        return self.seen[key]

    def confirm(self, good: str, bad: str) -> None:
        """Both sides again, without the cache: one stray result would misplace the boundary."""
        again = self._run([good, bad], replace(self.options, use_cache=False))
        for point, result in zip((good, bad), again, strict=True):
            first = self.at(point)
            if result.verdict not in (("pass",) if first.verdict == "pass" else BROKEN):
                raise UndecidedError(
                    f"the boundary between {good} and {bad} did not hold: {point} gave "
                    f"{first.verdict}, and on a second try {outcome_of(result)}"
                )

    def _run(self, points: list[str], options: RunOptions) -> list[CellResult]:
        results = run_cells([self.place(self.held, point) for point in points], options)
        for point, result in zip(points, results, strict=True):
            self.on_trial(point, result)
        return results


@dataclass(frozen=True)
class Boundary:
    last_good: str
    first_bad: str
    good_cell: CellResult
    bad_cell: CellResult
    held: Cell  # the other axes
    skipped: dict[str, str]  # points between the two that could not be tried, and why
    far_cell: CellResult  # the result at --bad
    cells_run: int
    releases: tuple[str, ...] = ()  # by date: what appeared between the two, as name==version


def other_axes(matrix: Matrix, package: str | None, only: Selector) -> list[Cell]:
    """The cells of the matrix less ``package``, newest first.

    Packages that move together with it are left to the resolver.
    """
    axes = tuple(axis for axis in matrix.axes if package not in axis.names)
    free = {package, *(n for axis in matrix.axes if package in axis.names for n in axis.names)}
    for name in sorted(only.names & free):
        raise BadInputError(f"--only cannot hold {name} still: it moves with the bisection")
    rest = expand_ranges(replace(matrix, axes=axes, exclude=()))
    rules = tuple(rule for rule in matrix.exclude if not rule.names & free)
    cells = list_cells(replace(rest, exclude=rules))
    cells = select(cells, only) if only.conditions else cells
    return sorted(cells, key=lambda c: [*map(version_order, c.facts.values())], reverse=True)


def unpinned(matrix: Matrix, package: str | None) -> Matrix:
    """``matrix`` with no version for ``package`` among its requirements and overrides."""

    def loosen(line: str) -> str:
        requirement = parse_requirement(line)
        if requirement.name != package:
            return line
        requirement.specifier, requirement.url = SpecifierSet(), None
        return str(requirement)

    requires, overrides = (tuple(map(loosen, x)) for x in (matrix.requires, matrix.overrides))
    return replace(matrix, requires=requires, overrides=overrides)


def hold_other_axes(trials: Trials, choices: Sequence[Cell], good: str, bad: str) -> None:
    """Settle on the first of ``choices`` with which ``good`` passes and ``bad`` breaks."""
    objections: list[tuple[str, CellResult]] = []
    for choice in choices:
        trials.held = choice
        if (result := trials.at(good)).verdict != "pass":
            objections.append((f"--good {good} does not pass", result))
        elif (result := trials.at(bad)).verdict not in BROKEN:
            what = "passes" if result.verdict == "pass" else "was not probed"
            objections.append((f"--bad {bad} {what}", result))
        else:
            return
    # The most telling objection: one that hides the answer, or else one that got the furthest.
    what, result = min(
        objections,
        key=lambda x: (x[1].verdict not in NOT_KNOWN, x[1].verdict in UNINSTALLABLE, x[0]),
    )
    error = UndecidedError if result.verdict in NOT_KNOWN else BadInputError
    tried = f"none of {count(len(choices), 'choice')} for the other axes fits; for example, "
    raise error(f"{tried * (len(choices) > 1)}{what} in {label(result)}: {outcome_of(result)}")


def search(trials: Trials, points: Sequence[str], untried: dict[str, str]) -> Boundary:
    """``points`` go from a good one to a bad one. ``untried`` says why some must be left out."""
    skipped, low, high = dict(untried), 0, len(points) - 1
    while between := [i for i in range(low + 1, high) if points[i] not in skipped]:
        middle = between[len(between) // 2]
        result = trials.at(points[middle])
        if result.verdict in NOT_KNOWN:
            raise UndecidedError(
                f"at {points[middle]}, {outcome_of(result)}. So far the boundary lies "
                f"between {points[low]} (good) and {points[high]} (bad)"
            )
        if result.verdict in UNINSTALLABLE:
            skipped[points[middle]] = outcome_of(result)
        elif result.verdict == "pass":
            low = middle
        else:
            high = middle
    trials.confirm(points[low], points[high])
    return Boundary(
        last_good=points[low],
        first_bad=points[high],
        good_cell=trials.at(points[low]),
        bad_cell=trials.at(points[high]),
        held=trials.held,
        skipped={point: skipped[point] for point in points[low + 1 : high]},
        far_cell=trials.at(points[-1]),
        cells_run=len(trials.seen),
    )
