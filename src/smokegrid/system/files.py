"""Reading files as people save them, and writing files that are never seen half done."""

import codecs
import fcntl
import hashlib
import os
import secrets
import shutil
import tempfile
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from smokegrid.model.errors import BadInputError, UndecidedError

_SCRATCH_LOCK = ".smokegrid-scratch.lock"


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


def read_toml(path: Path) -> dict[str, Any]:
    """The content of a user's TOML file."""
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise BadInputError(f"{path}: not valid TOML: {error}") from error


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace ``path`` in one step, so that an interruption leaves the old file or the new."""
    write_together({path: content})


def write_together(contents: Mapping[Path, str | bytes]) -> None:
    """Replace several files, so that an old one never stands beside a new one.

    All are drafted before any is touched. Then the old files but the first are removed, and the
    drafts take their places in order.
    """
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = drafts[path] = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            if target.exists():
                draft.chmod(target.stat().st_mode)
        for path in list(drafts)[1:]:
            path.resolve().unlink(missing_ok=True)
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    except OSError as error:
        raise UndecidedError(f"{path}: cannot write it: {error.strerror}") from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def digest(*parts: object) -> str:
    """A stable hash of plain data, dataclasses and structs."""
    encoded = msgspec.json.encode(parts, enc_hook=str, order="deterministic")
    return hashlib.sha256(encoded).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder. It holds a lock while in use, so that a killed run's can be told."""
    folder = Path(tempfile.mkdtemp(prefix="smokegrid-"))
    try:
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (folder / "lock").rename(folder / _SCRATCH_LOCK)  # found only once it is held
            yield folder
    finally:
        remove_tree(folder)


def remove_abandoned_scratch() -> None:
    """Remove the temporary folders that this user's killed runs left behind."""
    for file in Path(tempfile.gettempdir()).glob(f"smokegrid-*/{_SCRATCH_LOCK}"):
        with suppress(OSError), file.open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if file.parent.lstat().st_uid == os.getuid():
                remove_tree(file.parent)


def check_out_folder(folder: Path) -> None:
    """Fail before the work, not after it, if results could not be written to ``folder``."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise BadInputError(f"--out {folder}: {existing} is a file, not a folder")
    if not os.access(existing, os.W_OK):
        raise BadInputError(f"--out {folder}: {existing} is not writable")
