"""Keeping what was read from a distribution's files, so that each wheel is read once."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec

from smokegrid.system.cache import CacheEntry, cache_dir, harness_digest
from smokegrid.system.files import digest

T = TypeVar("T")


class ReadingCache:
    """One release's entry in the cache. A file that has changed is read again."""

    def __init__(self, *key: str) -> None:
        self._entry = CacheEntry(cache_dir() / "readings" / f"{digest(harness_digest(), key)}.json")
        self._values = self._entry.read(dict[str, msgspec.Raw]) or {}
        self._changed = False

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def get(self, key: str, kind: type[T], read: Callable[[], T]) -> T:
        """The stored value, or else what ``read`` gives. ``key`` includes the file's checksum."""
        if key in self._values:
            return msgspec.json.decode(self._values[key], type=kind)
        value = read()
        self._values[key] = msgspec.Raw(msgspec.json.encode(value))
        self._changed = True
        return value

    def save(self) -> None:
        if self._changed:
            self._entry.write(self._values)
        with suppress(OSError):
            os.utime(self._entry.path)  # the least recently used are trimmed first
