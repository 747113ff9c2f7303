"""Reading files as people save them, and writing files that are never seen half done."""

import codecs
import hashlib
import math
import os
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs

from smokegrid.errors import BadInputError, UndecidedError

T = TypeVar("T")


def cache_dir() -> Path:
    chosen = os.environ.get("SMOKEGRID_CACHE_DIR")
    return Path(os.path.expanduser(chosen or platformdirs.user_cache_dir("smokegrid"))).resolve()


def read_text(path: Path) -> str:
    """A user's text file, with any byte-order mark removed and newlines as ``\\n``."""
    try:
        data = path.read_bytes()
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except OSError as error:
        raise BadInputError(f"{path}: cannot read it: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInputError(f"{path}: line {line} is not UTF-8; save the file as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace ``path`` in one step, so that an interruption leaves the old file or the new."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UndecidedError(f"{path}: cannot write it: {error.strerror}") from error


def digest(*parts: object) -> str:
    """A stable hash of plain data, dataclasses and structs."""
    encoded = msgspec.json.encode(parts, enc_hook=str, order="deterministic")
    return hashlib.sha256(encoded).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class CacheEntry:
    """One JSON file in the cache. A damaged or unwritable entry is a miss, never an error."""

    path: Path
    lifetime: float = math.inf  # seconds
    read_only: bool = False

    def read(self, kind: type[T]) -> T | None:
        try:
            if time.time() - self.path.stat().st_mtime > self.lifetime:
                return None
            return msgspec.json.decode(self.path.read_bytes(), type=kind)
        except (OSError, msgspec.DecodeError):
            return None

    def write(self, value: object) -> None:
        if not self.read_only:
            with suppress(UndecidedError):
                write_whole(self.path, msgspec.json.encode(value))


def remove_tree(folder: Path) -> None:
    """Remove a folder, even where a package has taken the permissions off a part of it."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        with suppress(OSError):
            folder.chmod(0o700)
        for parent, names, _ in os.walk(folder):
            for path in (Path(parent, name) for name in names):
                with suppress(OSError):
                    if not path.is_symlink():
                        path.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)


@cache
def harness_digest() -> str:
    """Changes with any code that has a say in a verdict."""
    package = Path(__file__).parent
    stages = ("", "matrix", "resolve", "environments", "probing", "probing/*", "runner")
    files = sorted(file for stage in stages for file in package.glob(os.path.join(stage, "*.py")))
    return digest([file_digest(file) for file in files])
