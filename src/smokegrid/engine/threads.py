"""The executor that runs cases on this machine, in threads."""

from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue

from smokegrid.engine.cache_size import check_cache, trim_cache
from smokegrid.engine.evaluator import Evaluator, Pending
from smokegrid.engine.options import EngineOptions, default_jobs
from smokegrid.model.case import Case
from smokegrid.model.results import CellResult
from smokegrid.system.files import remove_abandoned_scratch
from smokegrid.system.processes import Cancellation

LOOK_AHEAD = 100  # cases that may be resolved and waiting to be probed


class ThreadExecutor:
    def __init__(self, options: EngineOptions) -> None:
        check_cache()
        remove_abandoned_scratch()
        self._evaluator = Evaluator(options)
        self._jobs = options.jobs or default_jobs()
        self._has_probed = False
        host = self._evaluator.machine.host
        self.hosts = {host.key: host}

    def run(self, cases: Iterable[Case], use_cache: bool) -> Generator[tuple[int, CellResult]]:
        """Resolving mostly waits for the index, so it has threads of its own and runs ahead."""
        cancellation = Cancellation()
        resolving = ThreadPoolExecutor(self._jobs, initializer=cancellation.join)
        probing = ThreadPoolExecutor(self._jobs, initializer=cancellation.join)
        waiting = enumerate(cases)
        positions: dict[Future[CellResult | Pending], int] = {}
        finished: SimpleQueue[Future[CellResult | Pending]] = SimpleQueue()

        def watch(future: Future[CellResult | Pending], position: int) -> None:
            positions[future] = position
            future.add_done_callback(finished.put)

        try:
            while True:
                for position, case in islice(waiting, LOOK_AHEAD + self._jobs - len(positions)):
                    watch(resolving.submit(self._evaluator.resolve, case, use_cache), position)
                if not positions:
                    return
                future = finished.get()
                position, outcome = positions.pop(future), future.result()
                if isinstance(outcome, Pending):
                    self._has_probed = True
                    watch(probing.submit(self._evaluator.probe, outcome), position)
                else:
                    yield position, outcome
        finally:
            cancellation.cancel()
            resolving.shutdown(cancel_futures=True)
            probing.shutdown(cancel_futures=True)

    def platforms(self) -> list[str]:
        return [self._evaluator.machine.host.platform]

    def close(self) -> None:
        self._evaluator.close()
        if self._has_probed:
            trim_cache()
