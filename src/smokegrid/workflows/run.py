"""``run``: from a matrix to its results."""

from collections.abc import Sequence

from smokegrid.engine.engine import Engine
from smokegrid.matrix.cells import EVERY_CELL, Shard, cases_of, list_cells
from smokegrid.matrix.describe import describe
from smokegrid.matrix.model import Combination, Matrix
from smokegrid.matrix.ranges import expand_ranges
from smokegrid.model.results import FORMAT, Results, Shards, timestamp
from smokegrid.model.selectors import Selector
from smokegrid.model.version import __version__


def run_matrix(
    engine: Engine,
    matrix: Matrix,
    only: Selector = EVERY_CELL,
    shard: Shard | None = None,
    platforms: Sequence[str] = (),
) -> Results:
    """Evaluate the cells that ``only`` and ``shard`` choose, once on each of ``platforms``."""
    matrix = expand_ranges(matrix, engine.options.use_cache)
    results = run_cells(engine, matrix, choose_cells(matrix, only, shard), platforms)
    results.only = only.texts
    if shard:
        results.shards = Shards(shard.total, [shard.number])
    return results


def choose_cells(matrix: Matrix, only: Selector, shard: Shard | None) -> list[Combination]:
    cells = list_cells(matrix, only)
    return shard.take(cells) if shard else cells


def run_cells(
    engine: Engine, matrix: Matrix, cells: Sequence[Combination], platforms: Sequence[str] = ()
) -> Results:
    """Evaluate some cells of a matrix whose ranges have been expanded."""
    info = describe(matrix)  # now, since the probe files may be edited during the run
    cases = [] if platforms else list(cases_of(matrix, cells))
    for platform in platforms:
        cases += cases_of(matrix, cells, platform)
    results = engine.evaluate_all(cases)
    return Results(
        format=FORMAT,
        created=timestamp(),
        smokegrid=__version__,
        matrix=info,
        hosts=engine.hosts_of(results),
        cells=results,
    )
