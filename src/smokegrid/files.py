"""Reading files as people save them, and writing files that are never seen half done."""

import codecs
import hashlib
import os
import secrets
from pathlib import Path

import msgspec
import platformdirs

from smokegrid.errors import BadInputError, UndecidedError


def cache_dir() -> Path:
    chosen = os.environ.get("SMOKEGRID_CACHE_DIR")
    return (
        Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("smokegrid")
    ).resolve()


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
