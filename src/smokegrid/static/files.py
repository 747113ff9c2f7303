"""The sets of files that can be read: a wheel's, or those of installed distributions."""

import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from smokegrid.model.errors import UndecidedError
from smokegrid.packages.installed import InstalledPackages
from smokegrid.packages.modules import Module
from smokegrid.packages.wheels import Wheel

_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "site-packages"}
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


class ModuleFiles(Protocol):
    """Modules, and the files that they are made of."""

    modules: Mapping[str, Module]

    def read(self, path: str) -> bytes:
        """The content of a file that one of the modules names. Raises UndecidedError."""

    def prefetch(self, paths: Iterable[str]) -> None:
        """Prepare for reading these files."""

    def checksum(self, path: str) -> int:
        """The CRC-32 of a file, if possible without reading it."""


class WheelFiles:
    """The modules in a wheel, on disk or on a server."""

    def __init__(self, wheel: Wheel) -> None:
        self.wheel = wheel
        self.modules: Mapping[str, Module] = wheel.modules

    def read(self, path: str) -> bytes:
        return self.wheel.read(path)

    def prefetch(self, paths: Iterable[str]) -> None:
        self.wheel.prefetch(paths)

    def checksum(self, path: str) -> int:
        return self.wheel.members[path].crc


class InstalledFiles:
    """The modules of some of an environment's distributions, taken together."""

    def __init__(self, installed: InstalledPackages, names: Iterable[str]) -> None:
        modules: dict[str, Module] = {}
        self._site_of: dict[str, Path] = {}
        for name in names:
            for dotted, module in installed.modules_of(name).items():
                for path in _add_module(modules, dotted, module):
                    self._site_of.setdefault(path, installed.site_of(name))
        self.modules: Mapping[str, Module] = modules

    def read(self, path: str) -> bytes:
        try:
            return (self._site_of[path] / path).read_bytes()
        except OSError as error:
            raise UndecidedError(f"cannot read {path}: {error.strerror}") from error

    def prefetch(self, paths: Iterable[str]) -> None:
        """Files on disk need no preparation."""

    def checksum(self, path: str) -> int:
        return zlib.crc32(self.read(path))


class MergedFiles:
    """The modules of several distributions taken together, or ``only`` some of them."""

    def __init__(self, parts: Iterable[ModuleFiles], only: Collection[str] | None = None) -> None:
        modules: dict[str, Module] = {}
        self._part_of: dict[str, ModuleFiles] = {}
        for part in parts:
            for dotted, module in part.modules.items():
                if only is None or dotted in only:
                    for path in _add_module(modules, dotted, module):
                        self._part_of.setdefault(path, part)
        self.modules: Mapping[str, Module] = modules

    def read(self, path: str) -> bytes:
        return self._part_of[path].read(path)

    def prefetch(self, paths: Iterable[str]) -> None:
        by_part = defaultdict(list)
        for path in paths:
            by_part[self._part_of[path]].append(path)
        for part, own in by_part.items():
            part.prefetch(own)

    def checksum(self, path: str) -> int:
        return self._part_of[path].checksum(path)


def _add_module(modules: dict[str, Module], dotted: str, module: Module) -> list[str]:
    """Add a distribution's module to those of others, and return its readable files."""
    earlier = modules.get(dotted)
    # Several distributions list a shared package, and one of them has its __init__.
    if earlier and (earlier.source or earlier.compiled):
        module = replace(earlier, stub=earlier.stub or module.stub)
    modules[dotted] = module
    return [path for path in (module.source, module.stub) if path]


@dataclass(frozen=True)
class SourceFile:
    """One file of the program whose uses are to be found."""

    name: str  # as findings show it
    module: str
    is_package: bool
    code: bytes


def source_files(files: ModuleFiles) -> list[SourceFile]:
    """Read every module that has source code."""
    files.prefetch(module.source for module in files.modules.values() if module.source)
    found = []
    for name, module in files.modules.items():
        if module.source:
            code = files.read(module.source)
            found.append(SourceFile(module.source, name, module.is_package, code))
    return found


def python_files(top: Path, on_error: Callable[[OSError], None]) -> list[Path]:
    """The Python files below a folder, but for those in hidden folders and in environments."""
    paths = []
    for folder, subfolders, names in os.walk(top, onerror=on_error):
        subfolders[:] = sorted(name for name in subfolders if not _is_skipped(Path(folder, name)))
        for name in sorted(names):
            if name.endswith(".py") and Path(folder, name).is_file():
                paths.append(Path(folder, name))
    return paths


def is_environment(folder: Path) -> bool:
    """Whether a folder is a virtual environment or one of conda's."""
    return any(os.path.exists(folder / marker) for marker in _ENVIRONMENT_MARKERS)


def _is_skipped(folder: Path) -> bool:
    return folder.name.startswith(".") or folder.name in _SKIPPED_FOLDERS or is_environment(folder)
