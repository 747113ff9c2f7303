"""The passing cell that is the smallest change away from a red one."""

from collections.abc import Sequence

from smokegrid.model.results import CellResult
from smokegrid.model.selectors import version_order
from smokegrid.results.caveats import cell_caveats, is_forced, severity


def nearest_passing(cell: CellResult, cells: Sequence[CellResult]) -> CellResult | None:
    """The pass with the fewest versions changed, then the fewest releases stepped over.

    A pass that needs an override, or has a known bug, is chosen only if no better one exists.
    """
    passing = [other for other in cells if other.verdict == "pass" and not other.flaky]
    passing = [other for other in passing if other is not cell]
    if not passing:
        return None
    mine = _versions(cell)
    ranks = {name: _ranks(name, [cell, *cells]) for name in mine}

    def distance(other: CellResult) -> tuple[object, ...]:
        theirs = _versions(other)
        steps = [rank[theirs.get(name)] - rank[mine[name]] for name, rank in ranks.items()]
        caveats = cell_caveats(other)
        return (
            other.key[2] != cell.key[2],  # another extra is another product, not a fix
            is_forced(other),
            severity(caveats),
            sum(map(bool, steps)) + len(theirs.keys() - mine.keys()),
            other.platform != cell.platform,
            sum(map(abs, steps)),
            len(caveats),
            [-step for step in steps],
            other.key,
        )

    return min(passing, key=distance)


def _versions(cell: CellResult) -> dict[str, str | None]:
    return {**cell.pins, "python": cell.python}


def _ranks(name: str, cells: Sequence[CellResult]) -> dict[str | None, int]:
    """The position of each version of ``name``, oldest first."""
    seen = {cell.python if name == "python" else cell.pins.get(name) for cell in cells}
    return {version: rank for rank, version in enumerate(sorted(seen, key=version_order))}
