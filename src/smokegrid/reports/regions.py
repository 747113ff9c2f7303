"""Saying where a group of cells lies, in as few words as tell it from the other cells."""

from collections.abc import Collection, Iterable
from functools import reduce
from operator import or_

from smokegrid.reports.layout import Box, Layout, Point
from smokegrid.results.model import CellResult

_MOST_TO_JOIN = 60  # joining takes quadratic time, and more than this cannot be shown anyway


class Regions:
    """Descriptions among ``cells``: one may span a combination that is not among them."""

    def __init__(self, layout: Layout, cells: Iterable[CellResult]) -> None:
        self._layout = layout
        self._bit = {point: 1 << i for i, point in enumerate(set(map(layout.point, cells)))}
        self._having = [[0] * len(axis.values) for axis in layout.axes]
        for point, bit in self._bit.items():
            for having, position in zip(self._having, point, strict=True):
                having[position] |= bit

    def describe(self, cells: Collection[CellResult], limit: int = 4) -> list[str]:
        """Phrases such as ``tilelang 0.1.9 with apache-tvm-ffi 0.1.12 to 0.1.16``."""
        if not self._layout.axes:
            return []
        points: set[Point] = set(map(self._layout.point, cells))
        others = ~reduce(or_, (self._bit[point] for point in points), 0)
        found = self._join(self._layout.boxes(points), others)
        phrases = list(dict.fromkeys(self._phrase(box, others) for box in found[:limit]))
        return phrases + (["and elsewhere"] if len(found) > limit else [])

    def _inside(self, sides: Iterable[tuple[int, frozenset[int]]]) -> int:
        inside = (1 << len(self._bit)) - 1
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
        return " with ".join(f"{axes[i].name} {axes[i].describe(s)}" for i, s in sides.items())


def _hull(boxes: list[Box]) -> Box:
    return tuple(frozenset().union(*sides) for sides in zip(*boxes, strict=True))
