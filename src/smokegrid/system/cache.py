"""smokegrid's cache folder, and the entries in it."""

import math
import os
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs

from smokegrid.model.errors import UndecidedError
from smokegrid.system.files import digest, file_digest, write_whole

T = TypeVar("T")

_CHECKSUM_SIZE = 9  # eight digits and a newline


def cache_dir() -> Path:
    chosen = os.environ.get("SMOKEGRID_CACHE_DIR")
    return Path(os.path.expanduser(chosen or platformdirs.user_cache_dir("smokegrid"))).resolve()


def with_checksum(data: bytes) -> bytes:
    """``data`` as it is stored, so that damage to it shows."""
    return b"%08x\n" % zlib.crc32(data) + data


def verified(stored: bytes) -> bytes | None:
    """What ``with_checksum`` was given, or None if it has been damaged since."""
    data = stored[_CHECKSUM_SIZE:]
    return data if with_checksum(data) == stored else None


@dataclass(frozen=True)
class CacheEntry:
    """One value in the cache. A damaged or unwritable entry is a miss, never an error."""

    path: Path
    lifetime: float = math.inf  # seconds
    read_only: bool = False

    def read(self, kind: type[T]) -> T | None:
        try:
            if time.time() - self.path.stat().st_mtime > self.lifetime:
                return None
            return msgspec.json.decode(verified(self.path.read_bytes()) or b"", type=kind)
        except (OSError, msgspec.DecodeError):
            return None

    def write(self, value: object) -> None:
        if not self.read_only:
            with suppress(UndecidedError):
                write_whole(self.path, with_checksum(msgspec.json.encode(value)))

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()


@cache
def harness_digest() -> str:
    """A hash that changes with any of smokegrid's code that has a say in a verdict."""
    package = Path(__file__).parent.parent
    files = [package / "pytest_plugin.py"]
    for layer in ("model", "system", "packages", "static", "engine"):
        files += sorted((package / layer).rglob("*.py"))
    return digest([file_digest(file) for file in files])
