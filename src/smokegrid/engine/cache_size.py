"""Measuring the cache, and keeping it under its size limit."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from smokegrid.engine.environments.pool import environment_folders, if_free
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.packages.settings import Settings
from smokegrid.system.cache import cache_dir
from smokegrid.system.files import remove_tree

DEFAULT_LIMIT = "5GB"
# Each part of the cache, and the pattern of the entries in it that can go one at a time.
PARTS = {
    "environments": "",
    "emulators": "*/",
    "bytecode": "*/*",
    "wheels": "*",
    "wheel-contents": "*",
    "readings": "*",
    "resolutions": "*",
    "results": "*",
}
# Folders of earlier releases, and the part that each now counts as.
FORMER_PARTS = {"drift": "wheel-contents", "audit": "wheel-contents"}
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_IN_USE = 3600  # seconds for which a local build or an emulator may still be wanted by a run


@dataclass(frozen=True)
class CacheItem:
    """A file or folder that can be removed by itself."""

    part: str
    path: Path
    size: int
    used: float


def cache_limit() -> int:
    text = os.environ.get("SMOKEGRID_CACHE_LIMIT") or DEFAULT_LIMIT
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)b?", text.strip().lower())
    if not found:
        raise BadInputError(f"SMOKEGRID_CACHE_LIMIT={text}: expected a size such as 500MB or 5GB")
    return int(float(found[1]) * _UNITS[found[2]])


def check_cache() -> None:
    """Check the cache's settings, so that a mistake shows before the work, and once."""
    cache_limit()
    try:
        cache_dir().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UndecidedError(
            f"cannot use {cache_dir()} as the cache: {error.strerror}; set SMOKEGRID_CACHE_DIR"
        ) from None


def cache_entries() -> Iterator[CacheItem]:
    for folder in (*PARTS, *FORMER_PARTS):
        part = FORMER_PARTS.get(folder, folder)
        pattern = PARTS[part]
        for path in (cache_dir() / folder).glob(pattern) if pattern else environment_folders():
            with suppress(OSError):
                yield CacheItem(part, path, _size(str(path)), path.stat().st_mtime)


def trim_cache() -> None:
    """Remove the least recently used entries down to the limit. Results, the dearest, go last."""
    entries = sorted(cache_entries(), key=lambda entry: (entry.part == "results", entry.used))
    excess = sum(entry.size for entry in entries) - cache_limit()
    for entry in entries:
        wanted = entry.part in ("wheels", "emulators") and time.time() - entry.used < _IN_USE
        if excess > 0 and not wanted and remove_entry(entry):
            excess -= entry.size


def remove_entry(entry: CacheItem) -> bool:
    """Remove one entry. False for an environment that a run is using."""
    if entry.part == "environments":
        with if_free(entry.path, Settings.load()) as environment:
            if not environment:
                return False
            environment.wipe()
    elif entry.path.is_dir():
        remove_tree(entry.path)
    else:
        entry.path.unlink(missing_ok=True)
    return True


def _size(path: str) -> int:
    """The size on disk. A file that is a hard link into uv's cache takes no more room."""
    status = os.lstat(path)
    if os.path.isdir(path) and not os.path.islink(path):
        return status.st_blocks * 512 + sum(_size(entry.path) for entry in os.scandir(path))
    return status.st_blocks * 512 if status.st_nlink == 1 else 0
