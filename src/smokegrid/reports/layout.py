"""The axes of a set of results, each cell's place on them, and words for groups of places."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from smokegrid.model.results import VERDICTS, CellResult, Results
from smokegrid.model.selectors import ABSENT, version_order
from smokegrid.results.ranges import products, version_ranges
from smokegrid.results.summary import is_audit, is_partial

Point = tuple[int, ...]
"""A cell's place: for each axis, the position of its value."""
Box = tuple[frozenset[int], ...]

NO_EXTRA = "(no extra)"
_MOST_TO_JOIN = 60  # joining takes quadratic time, and more than this cannot be shown anyway
_MOST_PHRASES = 4

_Reader = Callable[[CellResult], tuple[str | None, ...]]


@dataclass(frozen=True)
class Dimension:
    """Something in which cells may differ, and the values that it takes."""

    name: str  # "tilelang", "a + b" for packages that move together, "python", "extra"
    values: list[str]  # oldest first
    ranged: bool  # whether "1.0 to 1.3" is a fair way to name several of its values

    def describe(self, positions: Collection[int]) -> str:
        """Name the values at these positions, as ranges where that is fair."""
        chosen, following = [], []
        for position in sorted(positions):
            chosen.append(self.values[position])
            following += self.values[position + 1 : position + 2]
        if not self.ranged:
            return ", ".join(chosen)
        if chosen[0] == ABSENT:  # it sorts first
            return version_ranges([None, *chosen[1:]], following)
        return version_ranges(chosen, following)


class Layout:
    """Results in version order, whatever order the file has.

    ``axes`` are the dimensions in which cells differ, and ``fixed`` has the others.
    """

    def __init__(self, results: Results) -> None:
        self.results = results
        self.audit = is_audit(results)
        self.axes: list[Dimension] = []
        self.fixed: list[Dimension] = []
        columns = []
        for name, read in _readers(results, self.audit).items():
            dimension, positions = _measure(name, read, results)
            if len(dimension.values) > 1 or (self.audit and name in ("extra", "platform")):
                self.axes.append(dimension)
                columns.append(positions)
            else:
                self.fixed.append(dimension)
        self._points: dict[int, Point] = {}
        for index, cell in enumerate(results.cells):
            self._points[id(cell)] = tuple(column[index] for column in columns)
        self.cells = sorted(results.cells, key=self._order)

    @cached_property
    def works(self) -> list[CellResult]:
        """The cells that passed, less any that the file also lists with another verdict."""
        doubted = set()
        for cell in self.cells:
            if cell.verdict != "pass":
                doubted.add(self.point(cell))
        return [cell for cell in self.cells if self.point(cell) not in doubted]

    @property
    def fixed_values(self) -> dict[str, str]:
        """The one value of each dimension that all cells share."""
        return {dimension.name: dimension.values[0] for dimension in self.fixed}

    def point(self, cell: CellResult) -> Point:
        return self._points[id(cell)]

    def boxes(self, points: Iterable[Point]) -> list[Box]:
        """Products that hold exactly these points."""
        return sorted(products(points), key=lambda box: list(map(sorted, box)))

    def _order(self, cell: CellResult) -> tuple[Point, int, str, str]:
        return (self.point(cell), VERDICTS.index(cell.verdict), cell.reason, cell.host)


def _readers(results: Results, audit: bool) -> dict[str, _Reader]:
    """How to get each dimension's value from a cell. An audit's many pins are not dimensions."""
    readers: dict[str, _Reader] = {}
    if not results.cells:
        return readers
    if audit:
        readers["extra"] = lambda cell: (cell.extra or None,)
        readers["python"] = lambda cell: (cell.python,)
    if audit or any(cell.platform for cell in results.cells):
        readers["platform"] = lambda cell: (cell.platform,)
    if audit:
        return readers
    readers["python"] = lambda cell: (cell.python,)
    pinned: set[str] = set()
    for cell in results.cells:
        pinned.update(cell.pins)
    groups = [group for group in results.matrix.axes if group and pinned.issuperset(group)]
    for name in sorted(pinned.difference(*groups)):
        groups.append([name])
    for group in groups:
        readers[" + ".join(group)] = _pins_reader(group)
    return readers


def _pins_reader(names: list[str]) -> _Reader:
    return lambda cell: tuple(map(cell.pins.get, names))


def _measure(name: str, read: _Reader, results: Results) -> tuple[Dimension, list[int]]:
    """A dimension, and each cell's position on it."""
    seen = list(map(read, results.cells))
    rows = sorted(set(seen), key=_oldest_first)
    nothing = {"extra": NO_EXTRA, "platform": "(not recorded)"}.get(name, ABSENT)
    values = []
    for row in rows:
        values.append(" + ".join(value or nothing for value in row))
    # A partial run may lack a version in the middle, which a range would seem to vouch for.
    ranged = len(rows[0]) == 1 and name not in ("extra", "platform") and not is_partial(results)
    position = {row: index for index, row in enumerate(rows)}
    return Dimension(name, values, ranged), [position[row] for row in seen]


def _oldest_first(row: tuple[str | None, ...]) -> list[tuple[object, str]]:
    return [(version_order(text), text or "") for text in row]


class Regions:
    """Says where a group of cells lies, in as few words as tell it from the rest of ``cells``.

    A description may span a combination that is not among ``cells``. Sets of cells are held as the
    bits of one number, which makes unions and intersections cheap.
    """

    def __init__(self, layout: Layout, cells: Iterable[CellResult]) -> None:
        self._layout = layout
        points = set(map(layout.point, cells))
        self._numbers = {point: number for number, point in enumerate(points)}
        having: dict[tuple[int, int], list[Point]] = defaultdict(list)
        for point in points:
            for axis, position in enumerate(point):
                having[axis, position].append(point)
        self._having: dict[tuple[int, int], int] = {}
        for place, found in having.items():
            self._having[place] = self._bits(found)

    def describe(self, cells: Collection[CellResult]) -> list[str]:
        """Phrases such as ``tilelang 0.1.9 with apache-tvm-ffi 0.1.12 to 0.1.16``."""
        if not self._layout.axes:
            return []
        points = set(map(self._layout.point, cells))
        others = ~self._bits(points)
        boxes = self._join(self._layout.boxes(points), others)
        phrases = []
        for box in boxes[:_MOST_PHRASES]:
            phrase = self._phrase(box, others)
            if phrase not in phrases:
                phrases.append(phrase)
        if len(boxes) > _MOST_PHRASES:
            phrases.append("and elsewhere")
        return phrases

    def _bits(self, points: Iterable[Point]) -> int:
        bits = bytearray(len(self._numbers) // 8 + 1)
        for number in map(self._numbers.__getitem__, points):
            bits[number // 8] |= 1 << number % 8
        return int.from_bytes(bits, "little")

    def _inside(self, sides: Iterable[tuple[int, frozenset[int]]]) -> int:
        """The cells that have one of the given positions on each of the given axes."""
        inside = (1 << len(self._numbers)) - 1
        for axis, side in sides:
            on_side = 0
            for position in side:
                on_side |= self._having.get((axis, position), 0)
            inside &= on_side
        return inside

    def _join(self, exact: list[Box], others: int) -> list[Box]:
        """Join boxes wherever the box around them takes in none of the ``others``."""
        whole = _bounding_box(exact)
        if not self._inside(enumerate(whole)) & others:
            return [whole]
        if len(exact) > _MOST_TO_JOIN:
            return exact
        joined: list[Box] = []
        for box in reversed(exact):
            for index, earlier in enumerate(joined):
                both = _bounding_box([earlier, box])
                if not self._inside(enumerate(both)) & others:
                    joined[index] = both
                    break
            else:
                joined.append(box)
        return joined[::-1]

    def _phrase(self, box: Box, others: int) -> str:
        """Name a box. Axes that tell no cell apart are left out, the least telling first."""
        axes = self._layout.axes
        sides = dict(enumerate(box))
        shares = {}
        for axis, side in sides.items():
            shares[axis] = len(side) / len(axes[axis].values)
        for dropped in sorted(sides, key=lambda axis: (shares[axis], axis), reverse=True):
            rest = dict(sides)
            del rest[dropped]
            needless = shares[dropped] == 1 or not self._layout.audit
            if rest and needless and not self._inside(rest.items()) & others:
                sides = rest
        named, place = [], ""
        for axis, side in sides.items():
            name, values = axes[axis].name, axes[axis].describe(side)
            if name == "platform" and len(sides) > 1:
                place = f" on {values}"
            else:
                named.append(f"{name} {values}")
        first, *more = named
        if more:
            return f"{first} with {' and '.join(more)}{place}"
        return first + place


def _bounding_box(boxes: list[Box]) -> Box:
    return tuple(frozenset().union(*sides) for sides in zip(*boxes, strict=True))
