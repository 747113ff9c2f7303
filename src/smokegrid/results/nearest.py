"""The passing cell that is the smallest change away from a red one."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from smokegrid.model.results import CellResult
from smokegrid.model.selectors import version_order
from smokegrid.results.caveats import (
    cell_caveats,
    is_forced,
    prerelease_count,
    severity,
    shared_caveats,
)
from smokegrid.results.compare import passes


def nearest_passing(cell: CellResult, cells: Sequence[CellResult]) -> CellResult | None:
    """The pass with the fewest versions changed, then pre-releases, then releases stepped over.

    A pass that needs an override, or has a known bug, is chosen only if no better one exists.
    """
    others = [other for other in cells if other is not cell]
    return NearestPasses(others, also=[cell]).to(cell)


class NearestPasses:
    """``nearest_passing`` for many of ``cells``, without comparing each with every pass.

    ``also`` has the cells that will be asked about and are not among ``cells``.
    """

    def __init__(self, cells: Sequence[CellResult], also: Sequence[CellResult] = ()) -> None:
        everything = list(map(_versions, [*cells, *also]))
        self._ranks: dict[str, dict[str | None, int]] = {}
        for name in set().union(*everything):
            self._ranks[name] = _ranks(name, everything)
        self._passing = list(filter(passes, cells))
        self._by_extra: dict[str, _Candidates] = {}

    def to(self, cell: CellResult) -> CellResult | None:
        """The pass that is nearest to ``cell``, if any cell passes."""
        if not self._passing:
            return None
        extra = cell.extra or ""
        if extra not in self._by_extra:
            self._by_extra[extra] = _Candidates(self._soundest(extra), list(self._ranks))
        closest = self._by_extra[extra].most_like(cell)
        return min(closest, key=lambda other: self._distance(cell, other))

    def _soundest(self, extra: str) -> list[CellResult]:
        """The passes with the fewest drawbacks. Another extra is another product, not a fix."""
        by_drawbacks = defaultdict(list)
        caveats = shared_caveats(self._passing)
        for cell in self._passing:
            other_extra = (cell.extra or "") != extra
            by_drawbacks[other_extra, is_forced(cell), severity(caveats(cell))].append(cell)
        return by_drawbacks[min(by_drawbacks)]

    def _distance(self, cell: CellResult, other: CellResult) -> tuple[object, ...]:
        theirs = _versions(other)
        steps_back = []
        for name, version in _versions(cell).items():
            steps_back.append(self._ranks[name][version] - self._ranks[name][theirs.get(name)])
        return (
            other.platform != cell.platform,
            prerelease_count(other),
            sum(map(abs, steps_back)),
            len(cell_caveats(other)),
            steps_back,
            other.key,
        )


class _Candidates:
    """Cells, indexed by each of their versions."""

    def __init__(self, cells: list[CellResult], names: list[str]) -> None:
        self._cells = cells
        self._names = names
        self._having: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        for number, versions in enumerate(map(_versions, cells)):
            for name in names:
                self._having[name, versions.get(name)].append(number)

    def most_like(self, cell: CellResult) -> list[CellResult]:
        """The cells that have the most versions in common with ``cell``."""
        versions = _versions(cell)
        shared = Counter[int]()
        for name in self._names:
            shared.update(self._having[name, versions.get(name)])
        if not shared:
            return self._cells
        most = max(shared.values())
        closest = []
        for number, in_common in shared.items():
            if in_common == most:
                closest.append(self._cells[number])
        return closest


def _versions(cell: CellResult) -> dict[str, str | None]:
    return {**dict(sorted(cell.pins.items())), "python": cell.python}


def _ranks(name: str, everything: list[dict[str, str | None]]) -> dict[str | None, int]:
    """The position of each version of ``name``, oldest first."""
    seen = {versions.get(name) for versions in everything}
    ordered = sorted(seen, key=lambda version: (version_order(version), version or ""))
    return {version: rank for rank, version in enumerate(ordered)}
