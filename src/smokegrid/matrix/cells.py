"""From a matrix to its cells, and to the share of them that one run takes."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

from smokegrid.errors import BadInputError, suggest
from smokegrid.matrix.model import Cell, Matrix
from smokegrid.matrix.selectors import ABSENT, Selector

MOST_CELLS = 100_000


def check_size(matrix: Matrix) -> None:
    size = len(matrix.pythons) * math.prod(len(axis.rows) or 1 for axis in matrix.axes)
    if size > MOST_CELLS:
        raise BadInputError(
            f"the matrix has {size:,} cells ({size}), and the limit is {MOST_CELLS:,}; "
            "shorten an axis"
        )


def check_names(selector: Selector, names: Collection[str]) -> None:
    for name in sorted(selector.names):
        if name not in names:
            raise BadInputError(f"{name!r} is not an axis; {suggest(name, names)}")


def list_cells(matrix: Matrix) -> list[Cell]:
    """Every cell that is not excluded. The last axis changes fastest."""
    if any(axis.ranges for axis in matrix.axes):
        raise ValueError("ranges must be expanded first")
    check_size(matrix)
    names = matrix.axis_names
    cells = (
        Cell(python, dict(zip(names, (pin for row in rows for pin in row), strict=True)))
        for python in matrix.pythons
        for rows in product(*(axis.rows for axis in matrix.axes))
    )
    kept = [cell for cell in cells if not any(rule.holds(cell.facts) for rule in matrix.exclude)]
    if not kept:
        raise BadInputError("'exclude' removes every cell")
    return kept


def select(cells: Sequence[Cell], only: Selector) -> list[Cell]:
    """The cells that ``--only`` asks for. Each of its conditions must find some."""
    check_names(only, cells[0].facts)
    for condition in only.conditions:
        if not any(condition.holds(cell.facts) for cell in cells):
            there = dict.fromkeys(cell.facts[condition.name] or ABSENT for cell in cells)
            raise BadInputError(
                f"--only {condition} selects no cell; the axis has {', '.join(there)}"
            )
    chosen = [cell for cell in cells if only.widened_holds(cell.facts)]
    if not chosen:
        raise BadInputError(f"--only {only} selects no cell")
    return chosen


@dataclass(frozen=True)
class Shard:
    number: int  # from 1
    total: int

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise BadInputError(f"--shard {text}: expected I/N with I from 1 to N, such as 2/4")
        return cls(int(found[1]), int(found[2]))

    def take(self, cells: Sequence[Cell]) -> list[Cell]:
        """This shard's cells. Sizes differ by one at most.

        What a cell costs depends on its versions, and like versions are neighbours. So each run of
        ``total`` neighbours is dealt one to a shard, starting at a shard that moves by the golden
        ratio, which keeps any one version from lining up with any one shard.
        """

        def shard_of(position: int) -> int:
            deal, place = divmod(position, self.total)
            return (place + deal * 618_034 % 1_000_000 * self.total // 1_000_000) % self.total

        return [cell for at, cell in enumerate(cells) if shard_of(at) == self.number - 1]
