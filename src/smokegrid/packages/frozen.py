"""Remembering what the index said, where ``exclude-newer`` means that it would say it again."""

import os
from datetime import UTC, datetime

from smokegrid.packages.settings import Index, Settings, local_path
from smokegrid.system.cache import CacheEntry, cache_dir, harness_digest
from smokegrid.system.files import digest

LIFETIME = 24 * 3600  # a release can still be yanked or deleted


def is_frozen(settings: Settings) -> bool:
    """Whether the sources are only folders, and indexes that are cut off in the past."""
    cutoff = settings.exclude_newer
    is_past = cutoff is not None and datetime.fromisoformat(cutoff) < datetime.now(UTC)
    return (
        (is_past or not settings.indexes)
        and all(map(_obeys_cutoff, settings.indexes))
        and all(map(is_folder, settings.find_links))
    )


def is_folder(location: str) -> bool:
    path = local_path(location)
    return path is not None and path.is_dir()


def _obeys_cutoff(index: Index) -> bool:
    """uv applies no cutoff to a flat index, and an index may have a cutoff of its own."""
    return not (local_path(index.url) or index.is_flat or "exclude-newer" in index.options)


def frozen_entry(settings: Settings, *question: object) -> CacheEntry | None:
    """The cache entry for an answer from these sources, or None if they can still change."""
    if not is_frozen(settings):
        return None
    folders = [_file_stamps(local_path(link) or link) for link in settings.find_links]
    key = digest(harness_digest(), settings.fingerprint, folders, question)
    # Offline, uv chooses among the releases that it happens to have.
    return CacheEntry(cache_dir() / "resolutions" / f"{key}.json", LIFETIME, settings.offline)


def _file_stamps(folder: str | os.PathLike[str]) -> list[tuple[str, int, int]]:
    stamps = []
    for entry in os.scandir(folder):
        if entry.is_file():
            stamps.append((entry.path, entry.stat().st_size, entry.stat().st_ctime_ns))
    return sorted(stamps)
