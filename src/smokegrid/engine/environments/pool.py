"""Sharing the reusable environments among threads, and among runs that use one cache."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from smokegrid.engine.environments.reusable import ReusableEnvironment
from smokegrid.packages.install import InstallPlan, content_key
from smokegrid.packages.settings import Settings
from smokegrid.system.cache import cache_dir


class EnvironmentPool:
    """The environments that one engine has taken. They stay locked until it is closed."""

    def __init__(self) -> None:
        self._idle: list[ReusableEnvironment] = []
        self._locks: list[BaseFileLock] = []
        self._choosing = threading.Lock()

    @contextmanager
    def lease(self, plan: InstallPlan) -> Iterator[ReusableEnvironment]:
        """The free environment that is most like ``plan``, or a new one if all are in use."""
        parent = cache_dir() / "environments" / plan.identity
        with self._choosing:
            fitting = [found for found in self._idle if found.folder.parent == parent]
            if fitting:
                environment = min(fitting, key=lambda found: found.distance(contents_of(plan)))
                self._idle.remove(environment)
            else:
                environment = self._take_another(parent, plan)
        try:
            environment.recover(plan.settings)
            yield environment
        finally:
            self._idle.append(environment)

    def distance(self, wanted: Collection[str]) -> int:
        """Roughly the work of changing the nearest idle environment to hold these contents."""
        return min((environment.distance(wanted) for environment in list(self._idle)), default=0)

    def close(self) -> None:
        self._idle.clear()
        while self._locks:
            self._locks.pop().release()

    def _take_another(self, parent: Path, plan: InstallPlan) -> ReusableEnvironment:
        parent.mkdir(parents=True, exist_ok=True)
        stored = list(map(ReusableEnvironment, environment_folders()))
        for environment in stored:
            if environment.state.in_use:  # by another run, or by one that was killed
                with if_free(environment.folder, plan.settings):
                    pass
        stored.sort(key=lambda environment: environment.distance(contents_of(plan)))
        nearest = [found.folder for found in stored if found.folder.parent == parent]
        numbers = count()
        while True:
            folder = nearest.pop(0) if nearest else parent / str(next(numbers))
            if lock := _try_lock(folder):
                self._locks.append(lock)
                return ReusableEnvironment(folder)


def contents_of(plan: InstallPlan) -> frozenset[str]:
    """The content key of each of a plan's packages."""
    return frozenset(map(content_key, plan.resolution.packages))


def environment_folders() -> list[Path]:
    locks = sorted((cache_dir() / "environments").glob("*/*.lock"))
    return [lock.with_suffix("") for lock in locks]


@contextmanager
def if_free(folder: Path, settings: Settings) -> Iterator[ReusableEnvironment | None]:
    """Hold a stored environment, cleaned up after any killed run. None if a run is using it."""
    if not (lock := _try_lock(folder)):
        yield None
        return
    try:
        environment = ReusableEnvironment(folder)
        environment.recover(settings)
        yield environment
    finally:
        lock.release()


def _try_lock(folder: Path) -> BaseFileLock | None:
    lock = FileLock(folder.with_suffix(".lock"), blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        return None
    return lock
