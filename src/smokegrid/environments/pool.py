"""Lending environments to cells, across threads and across runs that share a cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from smokegrid.environments.install import Recipe
from smokegrid.environments.slot import Slot
from smokegrid.files import cache_dir


def slot_folders() -> list[Path]:
    locks = sorted((cache_dir() / "environments").glob("*/*.lock"))
    return [lock.with_suffix("") for lock in locks]


def try_lock(folder: Path) -> BaseFileLock | None:
    lock = FileLock(folder.with_suffix(".lock"), blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        return None
    return lock


@contextmanager
def lease(recipe: Recipe) -> Iterator[Slot]:
    """The free environment that is most like ``recipe``, or a new one if all are taken."""
    parent = cache_dir() / "environments" / recipe.interpreter.identity
    parent.mkdir(parents=True, exist_ok=True)
    for slot in map(Slot, slot_folders()):
        if slot.state.in_use and (lock := try_lock(slot.folder)):
            try:
                Slot(slot.folder).recover(recipe.settings)
            finally:
                lock.release()
    known = [Slot(folder) for folder in slot_folders() if folder.parent == parent]
    nearest = [slot.folder for slot in sorted(known, key=lambda slot: slot.distance(recipe))]
    for number in count(-len(nearest)):
        folder = nearest[number] if number < 0 else parent / str(number)
        if lock := try_lock(folder):
            try:
                slot = Slot(folder)
                slot.recover(recipe.settings)
                yield slot
            finally:
                lock.release()
            return
