"""The files that an environment really has, to notice any that change."""

import base64
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from smokegrid.packages.installed import Distribution
from smokegrid.system.files import digest, file_digest

T = TypeVar("T")

Stamp = tuple[int, int, int, int]
"""What tells one state of a file from another, without reading it. A plain tuple, for speed."""
INODE, SIZE, MODIFIED, MODE = range(4)


def stamp(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode


@dataclass
class Snapshot:
    """An environment's files at one moment. Paths are relative to site-packages, as in RECORD."""

    files: dict[str, Stamp] = field(default_factory=dict)
    bytecode: dict[str, Stamp] = field(default_factory=dict)  # all that is in a __pycache__
    change_times: dict[str, int] = field(default_factory=dict)  # of files with no other link
    folders: list[str] = field(default_factory=list)  # parents first

    def signature(self, paths: Iterable[str]) -> str:
        """A hash that changes if any of ``paths`` does."""
        return digest(list(map(self.files.get, paths)))

    def size(self, paths: Iterable[str]) -> int:
        return sum(self.files[path][SIZE] for path in paths if path in self.files)

    def within(self, folders: Collection[str]) -> "Snapshot":
        """The part that lies in some top-level folders."""
        prefixes = tuple(f"{folder}/" for folder in folders)

        def part(whole: dict[str, T]) -> dict[str, T]:
            return {path: value for path, value in whole.items() if path.startswith(prefixes)}

        inner = [folder for folder in self.folders if f"{folder}/".startswith(prefixes)]
        return Snapshot(part(self.files), part(self.bytecode), part(self.change_times), inner)

    def changes_since(self, earlier: "Snapshot") -> list[str]:
        """The files that were added, removed or edited, or else the folders that were added."""
        changed = set()
        for path, time in earlier.change_times.items():  # these cannot be set back
            if self.change_times.get(path, time) != time:
                changed.add(path)
        if self.files != earlier.files:
            changed |= {path for path, _ in self.files.items() ^ earlier.files.items()}
        return sorted(changed or set(self.folders) - set(earlier.folders))


def take_snapshot(
    root: Path, site: Path, earlier: Snapshot | None = None, untouched: Collection[str] = ()
) -> Snapshot:
    """Look at every file, but take the ``untouched`` top-level folders from ``earlier``."""
    snapshot, pending = earlier.within(untouched) if earlier else Snapshot(), [str(root)]
    inside = f"{site}/"
    while pending:
        folder = pending.pop()
        relative = folder.removeprefix(inside)
        if relative == folder:
            relative = os.path.relpath(folder, site)
        if relative not in untouched:
            with suppress(FileNotFoundError, PermissionError):  # shows as files that are gone
                pending += _add_folder(snapshot, folder, relative)
    snapshot.folders.sort()
    return snapshot


def matches_record(site: Path, distribution: Distribution, snapshot: Snapshot) -> bool:
    """Whether a distribution has the files that its RECORD lists.

    Only those of another size, or newer than their wheel's unpacking, are hashed.
    """
    files, unpacked = distribution.files, 0
    for path in files:
        if path.endswith(".dist-info/WHEEL") and path in snapshot.files:
            unpacked = snapshot.files[path][MODIFIED]
            break
    for path, recorded in files.items():
        if not recorded.startswith("sha256=") or path.startswith("..") or "__pycache__/" in path:
            continue
        if not (found := snapshot.files.get(path)):
            return False
        is_suspect = found[MODIFIED] > unpacked or found[SIZE] != distribution.sizes.get(path)
        if is_suspect and not has_hash(site / path, recorded):
            return False
    return True


def has_hash(file: Path, recorded: str) -> bool:
    """Whether a file has a hash that is written as in RECORD."""
    actual = base64.urlsafe_b64encode(bytes.fromhex(file_digest(file))).decode()
    return f"sha256={actual}".rstrip("=") == recorded.rstrip("=")


def _add_folder(snapshot: Snapshot, folder: str, relative: str) -> list[str]:
    """Add one folder's files, and return the folders in it."""
    prefix = "" if relative == "." else f"{relative}/"
    is_bytecode = folder.endswith("/__pycache__")
    if not is_bytecode:
        snapshot.folders.append(relative)
    stamps = snapshot.bytecode if is_bytecode else snapshot.files
    inner = []
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            inner.append(entry.path)
            continue
        status = entry.stat(follow_symlinks=False)
        stamps[prefix + entry.name] = stamp(status)
        if status.st_nlink == 1 and not is_bytecode:  # a new link elsewhere would change it too
            snapshot.change_times[prefix + entry.name] = status.st_ctime_ns
    return inner
