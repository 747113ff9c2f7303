"""Remembering what the index said, where ``exclude-newer`` means that it would say it again."""

import os
from datetime import UTC, datetime

from smokegrid.files import CacheEntry, cache_dir, digest, harness_digest
from smokegrid.resolve.settings import Settings, local_path

LIFETIME = 24 * 3600  # a release can still be yanked or deleted


def is_frozen(settings: Settings) -> bool:
    """Only an index dates its files: a page of links can gain one at any time."""
    cutoff = settings.exclude_newer
    return (
        cutoff is not None
        and datetime.fromisoformat(cutoff) < datetime.now(UTC)
        and not any(local_path(index.url) for index in settings.indexes)
        and all((path := local_path(link)) and path.is_dir() for link in settings.find_links)
    )


def frozen_entry(settings: Settings, *question: object) -> CacheEntry | None:
    if not is_frozen(settings):
        return None
    folders = [
        sorted((file.path, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
        for link in settings.find_links
        for files in [[x for x in os.scandir(local_path(link) or link) if x.is_file()]]
    ]
    strategy = settings.environ.get("UV_INDEX_STRATEGY")
    key = digest(
        harness_digest(), settings.indexes, strategy, settings.exclude_newer, folders, question
    )
    # Offline, uv chooses among the releases that it happens to have.
    return CacheEntry(cache_dir() / "resolutions" / f"{key}.json", LIFETIME, settings.offline)
