"""``run``: from a matrix to its results."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from uuid import uuid4

from msgspec import structs

from smokegrid.engine.engine import Engine
from smokegrid.matrix.cells import EVERY_CELL, Shard, cases_of, list_cells
from smokegrid.matrix.describe import describe
from smokegrid.matrix.fingerprint import probe_hashes
from smokegrid.matrix.model import Combination, Matrix
from smokegrid.matrix.narrowing import left_out_rows
from smokegrid.matrix.ranges import expand_ranges
from smokegrid.model.errors import BadInputError
from smokegrid.model.results import FORMAT, Results, Shards, timestamp
from smokegrid.model.selectors import Selector
from smokegrid.model.text import count, listed, one_line
from smokegrid.model.version import __version__
from smokegrid.results.keep import keep_evidence
from smokegrid.results.store import load_results

log = logging.getLogger(__name__)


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
    """The cells that ``--only`` and ``--shard`` choose."""
    cells = list_cells(matrix, only)
    return shard.take(cells) if shard else cells


def run_cells(
    engine: Engine, matrix: Matrix, cells: Sequence[Combination], platforms: Sequence[str] = ()
) -> Results:
    """Evaluate some cells of a matrix whose ranges have been expanded."""
    info = structs.replace(
        describe(matrix),
        probes=probe_hashes(matrix),
        left_out=left_out_rows(matrix, engine.options.use_cache),
    )
    cases = [] if platforms else list(cases_of(matrix, cells))
    for platform in platforms:
        cases += cases_of(matrix, cells, platform)
    results = engine.evaluate_all(cases)
    if edited := _edited_since(info.probes, matrix):
        log.warning("%s changed during the run; run again", one_line(listed(edited)))
        # It is not known which cell met which code, so these results must match no other run's.
        marks = dict.fromkeys(edited, f"edited during the run {uuid4().hex[:8]}")
        info = structs.replace(info, probes=info.probes | marks)
    return Results(
        format=FORMAT,
        created=timestamp(),
        smokegrid=__version__,
        matrix=info,
        hosts=engine.hosts_of(results),
        cells=results,
    )


def _edited_since(hashes: Mapping[str, str], matrix: Matrix) -> list[str]:
    """The probe files that no longer have these hashes."""
    now = probe_hashes(matrix)
    return [name for name in hashes if now.get(name) != hashes[name]]


def earlier_results(out: Path) -> Results | None:
    """The results of a matrix that a run is about to write over, if ``out`` has any."""
    try:
        earlier = load_results(out)
    except BadInputError:
        return None
    return earlier if earlier.kind == "matrix" else None


def with_earlier_evidence(results: Results, earlier: Results | None) -> Results:
    """``results`` with other hosts' evidence from ``earlier``. Logs what is kept and dropped."""
    if earlier is None:
        return results
    evidence = keep_evidence(results, earlier)
    for host, cells in evidence.kept.items():
        log.info(
            "kept the evidence from %s for %s whose packages and probes are unchanged",
            one_line(host),
            count(cells, "cell"),
        )
    for (host, reason), cells in evidence.dropped.items():
        log.warning(
            "dropped the evidence from %s for %s: %s",
            one_line(host),
            count(cells, "cell"),
            one_line(reason),
        )
    if evidence.dropped:
        log.warning("to restore it, run those cells on that host and merge its results")
    return evidence.results
