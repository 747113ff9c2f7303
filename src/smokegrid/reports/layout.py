"""The axes of a set of results, and each cell's place on them, whatever order the file has."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from smokegrid.model.results import VERDICTS, CellResult, Results
from smokegrid.model.selectors import ABSENT, version_order
from smokegrid.results.ranges import products, version_ranges
from smokegrid.results.summary import is_audit, is_partial

Point = tuple[int, ...]
"""A cell's place: for each axis, the position of its value."""
Box = tuple[frozenset[int], ...]

NO_EXTRA = "(no extra)"
_Reader = Callable[[CellResult], tuple[str | None, ...]]


@dataclass(frozen=True)
class Dimension:
    name: str  # "tilelang", "a + b" for packages that move together, "python", "extra"
    values: list[str]  # oldest first
    ranged: bool  # whether "1.0 to 1.3" is a fair way to name several of its values

    def describe(self, positions: Collection[int]) -> str:
        chosen = [self.values[i] for i in sorted(positions)]
        if not self.ranged:
            return ", ".join(chosen)
        gaps = [self.values[i + 1] for i in positions if i + 1 < len(self.values)]
        return version_ranges([None if value == ABSENT else value for value in chosen], gaps)


class Layout:
    """``axes`` are the dimensions in which cells differ, and ``fixed`` has the others."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.audit = is_audit(results)
        self.axes: list[Dimension] = []
        self.fixed: list[Dimension] = []
        columns = []
        for name, read in _readers(results, self.audit).items():
            dimension, positions = _measure(name, read, results)
            varies = len(dimension.values) > 1 or (self.audit and name in ("extra", "platform"))
            (self.axes if varies else self.fixed).append(dimension)
            columns += [positions] if varies else []
        self._points = {
            id(cell): tuple(column[i] for column in columns) for i, cell in enumerate(results.cells)
        }
        self.cells = sorted(results.cells, key=self._order)

    def point(self, cell: CellResult) -> Point:
        return self._points[id(cell)]

    def boxes(self, points: Iterable[Point]) -> list[Box]:
        """Products that hold exactly these points."""
        return sorted(products(points), key=lambda box: [sorted(side) for side in box])

    def _order(self, cell: CellResult) -> tuple[Point, int, str, str]:
        return (self.point(cell), VERDICTS.index(cell.verdict), cell.reason, cell.host)


def _readers(results: Results, audit: bool) -> dict[str, _Reader]:
    """How to get each dimension's value from a cell. An audit's many pins are not dimensions."""
    python: dict[str, _Reader] = {"python": lambda cell: (cell.python,)}
    platform: dict[str, _Reader] = {"platform": lambda cell: (cell.platform,)}
    if not results.cells:
        return {}
    if audit:
        return {"extra": lambda cell: (cell.extra or None,), **python, **platform}
    pinned = {name for cell in results.cells for name in cell.pins}
    groups = [group for group in results.matrix.axes if group and pinned.issuperset(group)]
    groups += [[name] for name in sorted(pinned.difference(*groups))]
    return {
        **(platform if any(cell.platform for cell in results.cells) else {}),
        **python,
        **{" + ".join(group): _pins_reader(group) for group in groups},
    }


def _pins_reader(names: list[str]) -> _Reader:
    return lambda cell: tuple(map(cell.pins.get, names))


def _measure(name: str, read: _Reader, results: Results) -> tuple[Dimension, list[int]]:
    seen = [read(cell) for cell in results.cells]
    rows = sorted(set(seen), key=lambda row: [(version_order(v), v or "") for v in row])
    nothing = {"extra": NO_EXTRA, "platform": "(not recorded)"}.get(name, ABSENT)
    values = [" + ".join(value or nothing for value in row) for row in rows]
    # A partial run may lack a version in the middle, which a range would seem to vouch for.
    ranged = len(rows[0]) == 1 and name not in ("extra", "platform") and not is_partial(results)
    position = {row: i for i, row in enumerate(rows)}
    return Dimension(name, values, ranged), [position[row] for row in seen]
