"""Running cells in parallel."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice

from smokegrid.matrix.model import Cell, Matrix
from smokegrid.processes import stopping
from smokegrid.results.model import CellResult
from smokegrid.runner.cell import CellRunner
from smokegrid.runner.options import RunOptions, default_jobs
from smokegrid.runner.upkeep import trim_cache


def run_cells(
    work: Sequence[tuple[Matrix, Cell]],
    options: RunOptions,
    on_done: Callable[[CellResult], None] | None = None,
) -> list[CellResult]:
    """Results in the order of ``work``. If interrupted, finished cells stay in the cache."""
    matrices = {id(matrix): matrix for matrix, _ in work}
    runners = {key: CellRunner(matrix, options) for key, matrix in matrices.items()}
    jobs = options.jobs or default_jobs()
    waiting = iter(enumerate(work))
    results: dict[int, CellResult] = {}
    running: dict[Future[CellResult], int] = {}
    with interruptible(), ThreadPoolExecutor(jobs) as pool:
        try:
            while len(results) < len(work):
                for place, (matrix, cell) in islice(waiting, 2 * jobs - len(running)):
                    running[pool.submit(runners[id(matrix)].run, cell)] = place
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    result = results[running.pop(future)] = future.result()
                    if on_done:
                        on_done(result)
        except BaseException:
            with stopping():
                pool.shutdown(cancel_futures=True)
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
