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
        untaken = enumerate(cases)
        ready: dict[int, Pending] = {}  # by position
        running: dict[int, Pending] = {}
        futures: dict[Future[CellResult | Pending], int] = {}
        finished: SimpleQueue[Future[CellResult | Pending]] = SimpleQueue()

        def watch(future: Future[CellResult | Pending], position: int) -> None:
            futures[future] = position
            future.add_done_callback(finished.put)

        def effort(position: int) -> tuple[int, ...]:
            return (*self._evaluator.effort(ready[position], running.values()), position)

        try:
            while True:
                while ready and len(running) < self._jobs:
                    position = min(ready, key=effort)
                    running[position] = ready.pop(position)
                    watch(probing.submit(self._evaluator.probe, running[position]), position)
                    self._has_probed = True
                room = LOOK_AHEAD + self._jobs - len(futures) - len(ready)
                for position, case in islice(untaken, room):
                    watch(resolving.submit(self._evaluator.resolve, case, use_cache), position)
                if not futures:
                    return
                future = finished.get()
                position, outcome = futures.pop(future), future.result()
                running.pop(position, None)
                if isinstance(outcome, Pending):
                    ready[position] = outcome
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
