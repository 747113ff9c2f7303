"""Adding the cells in which a new release can be installed.

A matrix lists the versions that were current when it was written. A later release may need others,
and would then be nothing but conflicts. It gets cells with the versions that uv chooses for it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, product

from smokegrid.matrix.axes import row_order
from smokegrid.matrix.cells import packages_of
from smokegrid.matrix.model import Axis, Combination, Matrix, names_on
from smokegrid.model.case import Borrow, Pins, Refusal, Resolution, Target
from smokegrid.model.values import requirement_line
from smokegrid.packages.resolver import Resolver
from smokegrid.system.host import inspect_machine

MOST_TRIALS = 100  # combinations of the other axes, from the newest, for one release and Python


def cells_for_new_releases(matrix: Matrix, use_cache: bool) -> tuple[Combination, ...]:
    """Find the cells to add to a matrix whose axes have been expanded."""
    if not matrix.new_releases or len(matrix.axes) < 2:
        return ()
    resolver = Resolver(inspect_machine().host)
    added = {}
    for python, release in product(matrix.pythons, matrix.new_releases):
        for cell in _NewRelease(matrix, python, release, resolver, use_cache).cells_to_add():
            if not matrix.excludes(cell) and not _is_listed(matrix, cell):
                added[str(cell)] = cell
    return tuple(added.values())


@dataclass(frozen=True)
class _NewRelease:
    """One new row of an axis, on one Python."""

    matrix: Matrix
    python: str
    pins: Pins
    resolver: Resolver
    use_cache: bool

    def cells_to_add(self) -> list[Combination]:
        """Leave to uv each axis of which no row fits, and keep the rows of the others."""
        if isinstance(self._resolve({}), Refusal):  # its own cells will say why
            return []
        others = [axis for axis in self.matrix.axes if axis.names[0] not in self.pins]
        unfit = [axis for axis in others if not self._fits([axis])]
        if not unfit and self._fits(others):
            return []
        # Where rows fit one by one but not together, every other axis has to move.
        return self._cells(others, unfit) or self._cells(others, others)

    def _fits(self, axes: Sequence[Axis]) -> bool:
        """Whether some combination of these axes' rows can be installed with the release."""
        return any(isinstance(self._resolve(pins), Resolution) for pins in self._choices(axes))

    def _cells(self, others: Sequence[Axis], free: Sequence[Axis]) -> list[Combination]:
        """The cells that resolve when the versions on the ``free`` axes are left to uv."""
        names = names_on(free)
        cells = []
        for held in self._choices([axis for axis in others if axis not in free]):
            answer = self._resolve(held, names)
            if isinstance(answer, Resolution):
                chosen = {**answer.versions, **held, **self.pins}
                pins = {name: chosen[name] for name in self.matrix.axis_names}
                cells.append(Combination(self.python, pins))
        return cells[::-1]

    def _choices(self, axes: Sequence[Axis]) -> Iterator[Pins]:
        """Yield the pins of each combination that is not excluded, newest first."""
        names = names_on(axes)
        newest_first = [sorted(axis.rows, key=row_order, reverse=True) for axis in axes]
        known = {"python", *names, *self.pins}
        rules = [rule for rule in self.matrix.exclude if rule.names <= known]
        for rows in islice(product(*newest_first), MOST_TRIALS):
            pins = dict(zip(names, chain(*rows), strict=True))
            facts = {**pins, **self.pins, "python": self.python}
            if not any(rule.holds(facts) for rule in rules):
                yield pins

    def _resolve(self, held: Pins, unpinned: Iterable[str] = ()) -> Resolution | Refusal:
        """Resolve the release with ``held``. Of a working copy, only the metadata is built."""
        packages = packages_of(self.matrix, {**self.pins, **held})
        lines = list(packages.requirements)
        for name in unpinned:
            lines.append(requirement_line(name, self.matrix.extras.get(name, ())))
        for local in packages.local:
            if local.name:
                lines.append(requirement_line(local.name, local.extras, local.path.as_uri()))
        overrides = []
        for line in packages.overrides:  # an axis's bare name needs a pin to force
            if line in packages.pins or line not in self.matrix.axis_names:
                overrides.append(line)
        packages = replace(
            packages,
            requirements=tuple(lines),
            local=(),
            overrides=tuple(overrides),
            borrow=Borrow(),
        )
        return self.resolver.resolve_for(packages, Target(self.python), self.use_cache)[1]


def _is_listed(matrix: Matrix, cell: Combination) -> bool:
    for axis in matrix.axes:
        row = [cell.pins[name] for name in axis.names]
        if row_order(row) not in map(row_order, axis.rows):
            return False
    return True
