"""Finding the lock that the user means, and the reader of its format."""

import logging
import re
from collections.abc import Callable
from pathlib import Path

from smokegrid.model.errors import BadInputError
from smokegrid.model.text import join_words
from smokegrid.packages.locks.model import Lock
from smokegrid.packages.locks.pdm import PdmLock
from smokegrid.packages.locks.pipenv import PipfileLock
from smokegrid.packages.locks.poetry import PoetryLock
from smokegrid.packages.locks.pylock import PylockFile
from smokegrid.packages.locks.requirements import RequirementsFile
from smokegrid.packages.locks.uv_lock import UvLock, workspace_lock
from smokegrid.system.files import read_text

log = logging.getLogger(__name__)

LockReader = Callable[[Path], Lock]

# The reader for each kind of file name, in the order in which a folder's locks are preferred.
_READERS: dict[str, LockReader] = {
    "uv.lock": UvLock,
    "pylock.toml": PylockFile,
    "requirements.txt": RequirementsFile,
    "poetry.lock": PoetryLock,
    "pdm.lock": PdmLock,
    "Pipfile.lock": PipfileLock,
    "pylock*.toml": PylockFile,
    "requirements*.txt": RequirementsFile,
}
# For a lock under another name, such as pdm.prod.lock: a line that only its format has.
_SIGNATURES: dict[str, LockReader] = {
    r"^content-hash = ": PoetryLock,
    r"^lock_version = ": PdmLock,
    r'^\s*\{\s*"_meta"': PipfileLock,
}
_CONDA_NAMES = (
    *("pixi.lock", "pixi.toml", "*conda-lock.y*ml", "conda-*.lock"),
    *("environment*.y*ml", "conda*.y*ml"),
)
_CONDA_SIGNATURE = r"^@EXPLICIT|^# \$ conda create |^channels:|^[\w.-]+=\d[\w.!+]*=\w+$"


def project_folder(project: Path) -> Path:
    return project if project.is_dir() else project.parent


def open_lock(project: Path) -> Lock:
    """Read a lock, or that of a folder, a workspace member, a pyproject.toml or a Pipfile."""
    if not project.exists():
        raise BadInputError(f"{project}: there is no such project or lock")
    if not project.is_dir() and project.name != "pyproject.toml":
        return read_lock_file(project) or _by_suffix(project)
    folder = project_folder(project)
    if not (folder / "uv.lock").exists() and (member := workspace_lock(folder)):
        return member
    locks = locks_in(folder)
    if not locks:
        refuse_other_tools(folder)
        raise BadInputError(
            f"{folder}: it has no uv.lock, pylock.toml, poetry.lock, pdm.lock, Pipfile.lock or "
            "requirements.txt; run `uv lock` there, or the lock command of the project's tool"
        )
    say_which(locks[0])
    return open_lock(locks[0])


def read_lock_file(path: Path) -> Lock | None:
    """Read a file that some tool wrote as its lock. None for any other, such as requirements."""
    if path.name == "Pipfile":
        path = path.with_name("Pipfile.lock")
        if not path.is_file():
            raise _no_pipfile_lock(path.parent)
    for pattern, reader in _READERS.items():
        if path.match(pattern) and reader is not RequirementsFile:
            return reader(path)
    if any(map(path.match, _CONDA_NAMES)):
        raise _conda_file(path)
    try:
        text = read_text(path)
    except BadInputError:
        return None  # the reader of requirements says why
    for signature, reader in _SIGNATURES.items():
        if re.search(signature, text, re.MULTILINE):
            return reader(path)
    if re.search(_CONDA_SIGNATURE, text, re.MULTILINE):
        raise _conda_file(path)
    if re.search(r"^\[\[package\]\]", text, re.MULTILINE):
        raise BadInputError(
            f"{path}: it is no whole lock of Poetry or PDM; if uv wrote it, it has to be called "
            "uv.lock, so put it in a folder of its own under that name"
        )
    return None


def locks_in(folder: Path) -> list[Path]:
    """A folder's locks and requirements files, the preferred one first."""
    found = []
    for pattern in _READERS:
        found += sorted(filter(Path.is_file, folder.glob(pattern)))
    return list(dict.fromkeys(found))


def conda_files_in(folder: Path) -> list[Path]:
    found = []
    for pattern in _CONDA_NAMES:
        found += sorted(filter(Path.is_file, folder.glob(pattern)))
    return found


def say_which(read: Path) -> None:
    """Say which of its folder's locks is read, if there are several."""
    others = [path.name for path in locks_in(read.parent) if path.name != read.name]
    if others:
        log.info("reading %s, and not %s; for another, give its path", read, join_words(others))
    elif conda := conda_files_in(read.parent):
        log.info("reading %s, and not %s, which lists conda packages", read, conda[0].name)


def refuse_other_tools(folder: Path) -> None:
    """For a folder with nothing to read: name the file of conda or Pipenv that it has instead."""
    if conda := conda_files_in(folder):
        raise _conda_file(conda[0])
    if (folder / "Pipfile").is_file():
        raise _no_pipfile_lock(folder)


def _by_suffix(path: Path) -> Lock:
    return PylockFile(path) if path.suffix == ".toml" else RequirementsFile(path)


def _no_pipfile_lock(folder: Path) -> BadInputError:
    return BadInputError(f"{folder}: its Pipfile has no Pipfile.lock; run `pipenv lock` there")


def _conda_file(path: Path) -> BadInputError:
    tool, example = "conda", '"$CONDA_PREFIX"'
    if path.name.startswith("pixi"):
        tool, example = "pixi", str(path.parent / ".pixi/envs/default")
    return BadInputError(
        f"{path}: a file of {tool}, whose conda packages smokegrid cannot install. Create the "
        f"environment, and run `smokegrid check ENVIRONMENT`, as in `smokegrid check {example}`"
    )
