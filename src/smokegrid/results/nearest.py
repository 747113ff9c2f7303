"""The passing cell that is the smallest change away from a red one."""

from collections.abc import Sequence

from smokegrid.model.results import CellResult
from smokegrid.model.selectors import version_order


def nearest_passing(cell: CellResult, cells: Sequence[CellResult]) -> CellResult | None:
    """Fewest versions changed, then fewest releases stepped over, then cleanest, then newest."""
    passing = [c for c in cells if c.verdict == "pass" and not c.flaky and c is not cell]
    mine = _versions(cell)
    ranks = {name: _ranks(name, [cell, *cells]) for name in mine} if passing else {}

    def distance(other: CellResult) -> tuple[object, ...]:
        theirs = _versions(other)
        steps = [rank[theirs.get(name)] - rank[mine[name]] for name, rank in ranks.items()]
        return (
            other.key[2] != cell.key[2],  # another extra is another product, not a fix
            sum(map(bool, steps)) + len(theirs.keys() - mine.keys()),
            other.platform != cell.platform,
            sum(map(abs, steps)),
            sum(probe.failed for probe in other.probes),
            [-step for step in steps],
            other.key,
        )

    return min(passing, key=distance, default=None)


def _versions(cell: CellResult) -> dict[str, str | None]:
    return {**cell.pins, "python": cell.python}


def _ranks(name: str, cells: Sequence[CellResult]) -> dict[str | None, int]:
    seen = {cell.python if name == "python" else cell.pins.get(name) for cell in cells}
    return {version: rank for rank, version in enumerate(sorted(seen, key=version_order))}
