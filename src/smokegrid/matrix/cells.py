"""From a matrix to its cells, and from each cell to the case that the engine evaluates.

A grid is never spelt out whole: its axes are narrowed first, so a part of a vast one is cheap.
"""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import Self

from smokegrid.matrix.bundle import BundledCell, read_manifest
from smokegrid.matrix.model import Axis, Combination, Matrix, python_axis
from smokegrid.model.case import Case, Coordinates, Local, Pins, Refusal, Resolve, Target
from smokegrid.model.errors import BadInputError, suggest
from smokegrid.model.selectors import ABSENT, Selector
from smokegrid.model.values import requirement_line, requirement_name
from smokegrid.packages.local import local_dependencies

MOST_CELLS = 100_000  # in one run
EVERY_CELL = Selector(())

_NOT_BUNDLED = BundledCell((), Refusal("undecided", "the bundle does not hold this cell"))


def grid_size(matrix: Matrix) -> int:
    """How many cells the matrix has before any is excluded."""
    return _size(_all_axes(matrix)) + len(matrix.added)


def list_cells(matrix: Matrix, only: Selector = EVERY_CELL) -> list[Combination]:
    """List the cells that are not excluded and that ``--only`` asks for.

    The last axis changes fastest, and the cells that were added for new releases come last.
    Several conditions on one name widen the choice, and each of them must find a cell.
    """
    axes = _all_axes(matrix)
    _check_only(only, axes, matrix.added)
    cells = list(_combinations(matrix, _narrowed(axes, only)))
    cells += [cell for cell in matrix.added if only.widened_holds(cell.facts)]
    if not cells and only.conditions:
        raise BadInputError(f"--only {only} selects no cell")
    if not cells:
        raise BadInputError("'exclude' removes every cell")
    return cells


def cells_meeting(matrix: Matrix, selectors: Iterable[Selector]) -> list[Combination]:
    """List the cells that meet any one of ``selectors``, or may once they are installed."""
    axes, names = _all_axes(matrix), {"python", *matrix.axis_names}
    listed: dict[str, Combination] = {}
    on_axes = []
    for selector in selectors:
        narrow = axes
        for condition in selector.conditions:
            narrow = _narrowed(narrow, Selector((condition,)))
        for cell in _combinations(matrix, narrow):
            listed[str(cell)] = cell
        on_axes.append(selector.about(names))

    cells = sorted(listed.values(), key=lambda cell: _position(cell, axes))
    for cell in matrix.added:
        if any(selector.holds(cell.facts) for selector in on_axes):
            cells.append(cell)
    return cells


def cases_of(
    matrix: Matrix, cells: Iterable[Combination], platform: str | None = None
) -> Iterator[Case]:
    """Yield the case of each cell. A bundle's cases are for the platform that it was made for."""
    manifest = read_manifest(matrix.bundle) if matrix.bundle else None
    for cell in cells:
        packages, target = packages_of(matrix, cell.pins), Target(cell.python, platform)
        if manifest:
            stored = manifest.cells.get(str(cell), _NOT_BUNDLED)
            packages = replace(packages, requirements=stored.roots, local=(), bundled=stored.answer)
            target = Target(cell.python, manifest.platform)
        yield Case(Coordinates(cell.pins), packages, target, matrix.probes, matrix.fatal_notes)


def packages_of(matrix: Matrix, pins: Pins) -> Resolve:
    """Say what to resolve for these values of the axes."""
    requirements, local, versions = list(matrix.requires), list(matrix.local), {}
    for name, value in pins.items():
        source = matrix.direct.get(name, {}).get(value or ABSENT)
        if source is None:
            versions[name] = value
        elif isinstance(source, Local):
            local.append(source)
        else:
            requirements.append(requirement_line(name, matrix.extras.get(name, ()), source))
    on_axes = local[len(matrix.local) :]
    if on_axes and not matrix.bundle:
        given = {*pins, *map(requirement_name, requirements)}
        paths = {project.path for project in local}
        local += [one for one in local_dependencies(on_axes, (), given) if one.path not in paths]
    new: list[str] = []
    for release in matrix.new_releases:
        if release.items() <= pins.items():
            new += release
    return Resolve(
        requirements=tuple(requirements),
        pins=versions,
        extras=matrix.extras,
        local=tuple(local),
        overrides=matrix.overrides,
        build=matrix.build,
        borrow=matrix.borrow,
        sources=matrix.sources,
        loosen=tuple(new),
    )


def check_names(selector: Selector, names: Collection[str]) -> None:
    """Refuse a condition on something that is not among the axes' ``names``."""
    for name in sorted(selector.names):
        if name not in names:
            raise BadInputError(f"{name!r} is not an axis; {suggest(name, names)}")


@dataclass(frozen=True)
class Shard:
    """One of several equal shares of a run."""

    number: int  # from 1
    total: int

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"\s*(\d{1,18})\s*/\s*(\d{1,18})\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise BadInputError(f"--shard {text}: expected I/N with I from 1 to N, such as 2/4")
        if int(found[2]) > MOST_CELLS:
            raise BadInputError(
                f"--shard {text}: N is the number of shards, at most {MOST_CELLS:,}"
            )
        return cls(int(found[1]), int(found[2]))

    def take(self, cells: Sequence[Combination]) -> list[Combination]:
        """This shard's cells. Sizes differ by one at most.

        What a cell costs depends on its versions, and like versions are neighbours. So each run of
        ``total`` neighbours is dealt one to a shard, starting at a shard that moves by the golden
        ratio, which keeps any one version from lining up with any one shard.
        """
        taken = []
        for position, cell in enumerate(cells):
            deal, place = divmod(position, self.total)
            start = deal * 618_034 % 1_000_000 * self.total // 1_000_000
            if (start + place) % self.total == self.number - 1:
                taken.append(cell)
        return taken


def _all_axes(matrix: Matrix) -> list[Axis]:
    """The Pythons as an axis, and then the matrix's own."""
    if any(axis.needs_index for axis in matrix.axes):
        raise ValueError("ranges must be expanded first")
    return [python_axis(matrix.pythons), *matrix.axes]


def _position(cell: Combination, axes: Sequence[Axis]) -> list[int]:
    """The number of a cell's row on each axis."""
    numbers = []
    for axis in axes:
        row = tuple(map(cell.facts.get, axis.names))
        numbers.append(axis.rows.index(row))
    return numbers


def _size(axes: Sequence[Axis]) -> int:
    return math.prod(len(axis.rows) for axis in axes)


def _check_only(only: Selector, axes: Sequence[Axis], added: Sequence[Combination]) -> None:
    """Refuse a condition that no value of its axis meets."""
    values: dict[str, list[str | None]] = {}
    for axis in axes:
        for column, name in enumerate(axis.names):
            values[name] = [row[column] for row in axis.rows]
    for cell in added:
        for name, value in cell.facts.items():
            values[name].append(value)
    check_names(only, values)
    for condition in only.conditions:
        there = values[condition.name]
        if not any(condition.holds({condition.name: value}) for value in there):
            listed = ", ".join(dict.fromkeys(value or ABSENT for value in there))
            raise BadInputError(f"--only {condition} selects no cell; the axis has {listed}")


def _narrowed(axes: Sequence[Axis], only: Selector) -> list[Axis]:
    """The axes, with just the rows that ``only`` allows."""
    narrow = []
    for axis in axes:
        own = only.about(axis.names)
        rows = tuple(row for row in axis.rows if own.widened_holds(axis.pins(row)))
        narrow.append(Axis(axis.names, rows))
    return narrow


def _combinations(matrix: Matrix, axes: Sequence[Axis]) -> Iterator[Combination]:
    if (size := _size(axes)) > MOST_CELLS:
        raise BadInputError(
            f"that is {size:,} cells ({size}), and the limit of one run is {MOST_CELLS:,}; "
            "shorten an axis, or choose cells with --only"
        )
    names = matrix.axis_names
    for (python,), *rows in product(*(axis.rows for axis in axes)):
        cell = Combination(str(python), dict(zip(names, chain(*rows), strict=True)))
        if not matrix.excludes(cell):
            yield cell
