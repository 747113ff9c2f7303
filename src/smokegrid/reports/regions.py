"""Saying where a group of cells lies, in as few words as tell it from the other cells."""

from collections.abc import Collection, Iterable
from functools import reduce
from operator import or_

from smokegrid.model.results import CellResult
from smokegrid.reports.layout import Box, Layout, Point

_MOST_TO_JOIN = 60  # joining takes quadratic time, and more than this cannot be shown anyway


class Regions:
    """Descriptions among ``cells``: one may span a combination that is not among them."""

    def __init__(self, layout: Layout, cells: Iterable[CellResult]) -> None:
        self._layout = layout
        self._numbers = {point: i for i, point in enumerate(set(map(layout.point, cells)))}
        having: list[list[list[Point]]] = [[[] for _ in axis.values] for axis in layout.axes]
        for point in self._numbers:
            for axis, position in enumerate(point):
                having[axis][position].append(point)
        self._having = [[self._bits(points) for points in axis] for axis in having]

    def describe(self, cells: Collection[CellResult], limit: int = 4) -> list[str]:
        """Phrases such as ``tilelang 0.1.9 with apache-tvm-ffi 0.1.12 to 0.1.16``."""
        if not self._layout.axes:
            return []
        points: set[Point] = set(map(self._layout.point, cells))
        others = ~self._bits(points)
        found = self._join(self._layout.boxes(points), others)
        phrases = list(dict.fromkeys(self._phrase(box, others) for box in found[:limit]))
        return phrases + (["and elsewhere"] if len(found) > limit else [])

    def _bits(self, points: Iterable[Point]) -> int:
        """A set of cells as one number, which makes unions and intersections cheap."""
        bits = bytearray(len(self._numbers) // 8 + 1)
        for number in map(self._numbers.__getitem__, points):
            bits[number // 8] |= 1 << number % 8
        return int.from_bytes(bits, "little")

    def _inside(self, sides: Iterable[tuple[int, frozenset[int]]]) -> int:
        inside = (1 << len(self._numbers)) - 1
        for axis, side in sides:
            inside &= reduce(or_, (self._having[axis][position] for position in side))
        return inside

    def _join(self, exact: list[Box], others: int) -> list[Box]:
        whole = _hull(exact)
        if not self._inside(enumerate(whole)) & others:
            return [whole]
        if len(exact) > _MOST_TO_JOIN:
            return exact
        joined: list[Box] = []
        for box in reversed(exact):
            for i, earlier in enumerate(joined):
                if not self._inside(enumerate(_hull([earlier, box]))) & others:
                    joined[i] = _hull([earlier, box])
                    break
            else:
                joined.append(box)
        return joined[::-1]

    def _phrase(self, box: Box, others: int) -> str:
        """Leave out the axes that tell no cell apart, starting with the least telling."""
        axes = self._layout.axes
        sides = dict(enumerate(box))
        for i in sorted(sides, key=lambda i: (-len(box[i]) / len(axes[i].values), -i)):
            rest = {axis: side for axis, side in sides.items() if axis != i}
            needless = len(box[i]) == len(axes[i].values) or not self._layout.audit
            if rest and needless and not self._inside(rest.items()) & others:
                sides = rest
        named = {axes[i].name: axes[i].describe(side) for i, side in sides.items()}
        place = f" on {named.pop('platform')}" if "platform" in named and len(named) > 1 else ""
        first, *more = (f"{name} {values}" for name, values in named.items())
        return (f"{first} with {' and '.join(more)}" if more else first) + place


def _hull(boxes: list[Box]) -> Box:
    return tuple(frozenset().union(*sides) for sides in zip(*boxes, strict=True))
