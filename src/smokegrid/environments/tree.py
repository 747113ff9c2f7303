"""The files that an environment really has, to notice any that change."""

import base64
import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from smokegrid.files import digest, file_digest

Stamp = tuple[int, int, int, int]  # inode, size, modification time, mode


@dataclass
class Tree:
    """Paths are relative to site-packages, as in RECORD."""

    files: dict[str, Stamp] = field(default_factory=dict)
    bytecode: dict[str, Stamp] = field(default_factory=dict)
    touched: dict[str, int] = field(default_factory=dict)  # change times, which cannot be set back
    folders: list[str] = field(default_factory=list)  # parents first

    def signature(self, paths: Iterable[str]) -> str:
        return digest([self.files.get(path) for path in paths])

    def size(self, paths: Iterable[str]) -> int:
        return sum(self.files[path][1] for path in paths if path in self.files)

    def changes_since(self, earlier: "Tree") -> list[str]:
        changed = {
            path for path, time in earlier.touched.items() if self.touched.get(path, time) != time
        }
        if self.files != earlier.files:
            changed |= {path for path, _ in self.files.items() ^ earlier.files.items()}
        return sorted(changed or set(self.folders) - set(earlier.folders))


def scan(root: Path, site: Path) -> Tree:
    tree, pending = Tree(), [str(root)]
    inside = f"{site}/"
    while pending:
        folder = pending.pop()
        relative = (
            folder[len(inside) :] if folder.startswith(inside) else os.path.relpath(folder, site)
        )
        prefix = "" if relative == "." else f"{relative}/"
        is_bytecode = folder.endswith("/__pycache__")
        if not is_bytecode:
            tree.folders.append(relative)
        found = tree.bytecode if is_bytecode else tree.files
        try:
            for entry in os.scandir(folder):
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                else:
                    status = entry.stat(follow_symlinks=False)
                    found[prefix + entry.name] = stamp(status)
                    if status.st_nlink == 1 and not is_bytecode:  # a new link changes it too
                        tree.touched[prefix + entry.name] = status.st_ctime_ns
        except (FileNotFoundError, PermissionError):
            continue  # shows as files that are gone
    return tree


def stamp(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode


def make_private(site: Path, paths: Iterable[str], tree: Tree) -> None:
    """Replace hard links into uv's cache by copies, where an edit reaches nobody else."""
    for path in filter(tree.files.__contains__, paths):
        file = f"{site}/{path}"
        status = os.lstat(file)
        if status.st_nlink > 1:
            draft = f"{file}.smokegrid"
            shutil.copyfile(file, draft, follow_symlinks=False)
            os.chmod(draft, status.st_mode)
            os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
            os.replace(draft, file)
            status = os.lstat(file)
            tree.files[path], tree.touched[path] = stamp(status), status.st_ctime_ns


def matches_record(site: Path, files: Mapping[str, str], tree: Tree) -> bool:
    """Whether the files that are newer than the wheel's unpacking still have their hashes."""
    wheel = next((path for path in files if path.endswith(".dist-info/WHEEL")), "")
    unpacked = tree.files[wheel][2] if wheel in tree.files else 0
    for path, recorded in files.items():
        newer = path in tree.files and tree.files[path][2] > unpacked
        checkable = recorded.startswith("sha256=") and not path.startswith("..")
        if newer and checkable and not has_hash(site / path, recorded):
            return False
    return True


def has_hash(file: Path, recorded: str) -> bool:
    actual = base64.urlsafe_b64encode(bytes.fromhex(file_digest(file))).decode()
    return f"sha256={actual}".rstrip("=") == recorded.rstrip("=")
