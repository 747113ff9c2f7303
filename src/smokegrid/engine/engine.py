"""The engine: cases in, results out. Every command that installs or probes goes through it."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Protocol, Self

from smokegrid.engine.options import EngineOptions
from smokegrid.engine.threads import ThreadExecutor
from smokegrid.model.case import Case
from smokegrid.model.results import CellResult, Host
from smokegrid.packages.emulator import EMULATED_PLATFORM


class Executor(Protocol):
    """Where cases run: in threads of this process, or as tasks on a Ray cluster."""

    hosts: dict[str, Host]  # each host that a result names, by its key

    def run(self, cases: Iterable[Case], use_cache: bool) -> Generator[tuple[int, CellResult]]:
        """Yield each case's position and result as it finishes. Closing ends what still runs."""

    def platforms(self) -> list[str]:
        """The platforms on which it can run a case natively, its default first."""

    def close(self) -> None: ...


class Progress:
    """Is told of the engine's work. This one shows nothing."""

    def start(self, total: int) -> None:
        """``total`` more cases are about to be evaluated."""

    def done(self, result: CellResult) -> None:
        """One of them has finished."""

    def close(self) -> None:
        """No more is to be shown for now."""


class Engine:
    """Owns the caches, environments, processes and executor of one piece of work.

    Two engines share nothing but the cache folder, so they may run in one process.
    """

    def __init__(self, options: EngineOptions, progress: Progress | None = None) -> None:
        self.options = options
        self.progress = progress or Progress()
        self._executor: Executor
        if options.ray is None:
            self._executor = ThreadExecutor(options)
        else:
            from smokegrid.engine.ray.executor import RayExecutor  # Ray is an optional extra

            self._executor = RayExecutor(options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.close()

    def evaluate(self, cases: Iterable[Case], *, fresh: bool = False) -> Iterator[CellResult]:
        """Yield the results as they finish, taking cases only as there is room for them.

        With ``fresh``, nothing is taken from the cache.
        """
        with closing(self._run(cases, fresh)) as finished:
            for _, result in finished:
                yield result

    def evaluate_all(self, cases: Sequence[Case], *, fresh: bool = False) -> list[CellResult]:
        """The results in the order of ``cases``, with progress."""
        self.progress.start(len(cases))
        results = {}
        with closing(self._run(cases, fresh)) as finished:
            for position, result in finished:
                results[position] = result
                self.progress.done(result)
        return [results[position] for position in range(len(cases))]

    def platforms(self) -> list[str]:
        """The platforms on which cases can run their own binaries, the default first."""
        platforms = self._executor.platforms()
        if self.options.emulation and EMULATED_PLATFORM not in platforms:
            return [*platforms, EMULATED_PLATFORM]
        return platforms

    def hosts_of(self, results: Iterable[CellResult]) -> dict[str, Host]:
        """The hosts that ``results`` name."""
        keys = sorted({result.host for result in results} & self._executor.hosts.keys())
        return {key: self._executor.hosts[key] for key in keys}

    def _run(self, cases: Iterable[Case], fresh: bool) -> Generator[tuple[int, CellResult]]:
        placed = map(self.options.placed, cases)
        return self._executor.run(placed, self.options.use_cache and not fresh)
