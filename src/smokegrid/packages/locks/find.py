"""From what the user typed to a lock."""

from pathlib import Path

from smokegrid.model.errors import BadInputError
from smokegrid.packages.locks.model import Lock
from smokegrid.packages.locks.pylock import PylockFile
from smokegrid.packages.locks.requirements import RequirementsFile
from smokegrid.packages.locks.uv_lock import UvLock, workspace_lock

_NAMES = ("uv.lock", "pylock.toml", "requirements.txt")


def project_folder(project: Path) -> Path:
    return project if project.is_dir() else project.parent


def open_lock(project: Path) -> Lock:
    """``project`` is a folder, a workspace member's folder, its pyproject.toml, or a lock."""
    if not project.exists():
        raise BadInputError(f"{project}: there is no such project or lock")
    if project.is_dir() or project.name == "pyproject.toml":
        folder = project_folder(project)
        if not (folder / "uv.lock").exists() and (lock := workspace_lock(folder)):
            return lock
        found = [folder / name for name in _NAMES if (folder / name).is_file()]
        if not found:
            raise BadInputError(f"{folder}: it has no {' or '.join(_NAMES)}; run `uv lock` there")
        project = found[0]
    if project.name == "uv.lock":
        return UvLock(project)
    return PylockFile(project) if project.suffix == ".toml" else RequirementsFile(project)
