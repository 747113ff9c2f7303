"""Finding the lock that the user means, and the reader of its format."""

import logging
from collections.abc import Callable
from pathlib import Path

from smokegrid.model.errors import BadInputError
from smokegrid.packages.locks.model import Lock
from smokegrid.packages.locks.pylock import PylockFile
from smokegrid.packages.locks.requirements import RequirementsFile
from smokegrid.packages.locks.uv_lock import UvLock, workspace_lock

log = logging.getLogger(__name__)

# The reader for each kind of file name. Any other file is read as requirements.
_READERS: dict[str, Callable[[Path], Lock]] = {"uv.lock": UvLock, "*.toml": PylockFile}
# What counts as a folder's lock, in order of preference.
_LOCK_NAMES = ("uv.lock", "pylock.toml", "requirements.txt", "pylock.*.toml", "requirements*.txt")


def project_folder(project: Path) -> Path:
    return project if project.is_dir() else project.parent


def open_lock(project: Path) -> Lock:
    """Read a lock, or that of a folder, a workspace member or a pyproject.toml."""
    if not project.exists():
        raise BadInputError(f"{project}: there is no such project or lock")
    path = project
    if project.is_dir() or project.name == "pyproject.toml":
        folder = project_folder(project)
        if not (folder / "uv.lock").exists() and (lock := workspace_lock(folder)):
            return lock
        path = _lock_in(folder)
    for pattern, reader in _READERS.items():
        if path.match(pattern):
            return reader(path)
    return RequirementsFile(path)


def _lock_in(folder: Path) -> Path:
    for pattern in _LOCK_NAMES:
        found = sorted(filter(Path.is_file, folder.glob(pattern)))
        if len(found) > 1:
            others = ", ".join(path.name for path in found[1:])
            log.info("reading %s; to audit %s, give its path", found[0].name, others)
        if found:
            return found[0]
    raise BadInputError(
        f"{folder}: it has no uv.lock, pylock.toml or requirements.txt; run `uv lock` there"
    )
