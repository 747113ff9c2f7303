"""Running cells in parallel."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import Any

from smokegrid.matrix.model import Cell, Matrix
from smokegrid.processes import stopping
from smokegrid.results.model import CellResult
from smokegrid.runner.cell import CellRunner
from smokegrid.runner.options import RunOptions, default_jobs
from smokegrid.runner.upkeep import check_cache, trim_cache

LOOK_AHEAD = 100  # cells that may be resolved and waiting to be probed


def run_cells(
    work: Sequence[tuple[Matrix, Cell]],
    options: RunOptions,
    on_done: Callable[[CellResult], None] | None = None,
) -> list[CellResult]:
    """Results in the order of ``work``. If interrupted, finished cells stay in the cache."""
    check_cache()
    matrices = {id(matrix): matrix for matrix, _ in work}
    runners = {key: CellRunner(matrix, options) for key, matrix in matrices.items()}
    jobs = options.jobs or default_jobs()
    waiting = iter(enumerate(work))
    results: dict[int, CellResult] = {}
    places: dict[Future[Any], int] = {}
    finished: SimpleQueue[Future[Any]] = SimpleQueue()

    def start(pool: ThreadPoolExecutor, place: int, task: Callable[[], object]) -> None:
        future = pool.submit(task)
        places[future] = place
        future.add_done_callback(finished.put)

    # Resolving mostly waits for the index, so it has threads of its own and runs ahead.
    resolving, probing = ThreadPoolExecutor(jobs), ThreadPoolExecutor(jobs)
    with interruptible(), resolving, probing:
        try:
            while len(results) < len(work):
                for place, (matrix, cell) in islice(waiting, LOOK_AHEAD + jobs - len(places)):
                    start(resolving, place, partial(runners[id(matrix)].resolve, cell))
                future = finished.get()
                place, outcome = places.pop(future), future.result()
                if not isinstance(outcome, CellResult):
                    start(probing, place, outcome)
                    continue
                results[place] = outcome
                if on_done:
                    on_done(outcome)
        except BaseException:
            with stopping():
                for pool in (resolving, probing):
                    pool.shutdown(wait=False, cancel_futures=True)
                for pool in (resolving, probing):
                    pool.shutdown()
            raise
    if any(result.installed and not result.reused for result in results.values()):
        trim_cache()
    return [results[place] for place in range(len(work))]


@contextmanager
def interruptible() -> Iterator[None]:
    """SIGTERM and a closed terminal end a run as Ctrl-C does."""

    def interrupt(number: int, _: object) -> None:
        raise KeyboardInterrupt(number)

    in_charge = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGTERM, signal.SIGHUP) if in_charge else ()
    taken = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
