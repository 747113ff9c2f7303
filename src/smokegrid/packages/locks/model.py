"""A lock, whatever its format, and what it gives one selection of extras on one target."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, Self

from packaging.specifiers import SpecifierSet
from packaging.utils import (
    InvalidSdistFilename,
    InvalidWheelFilename,
    parse_sdist_filename,
    parse_wheel_filename,
)
from packaging.version import InvalidVersion, Version

from smokegrid.model.case import Pins, Sources, Target
from smokegrid.model.results import Finding
from smokegrid.model.values import pinned_version
from smokegrid.packages.index import File
from smokegrid.packages.locks import targets
from smokegrid.system.files import read_text

UNVERSIONED = "unversioned"  # a folder or repository whose version the lock does not record
ARCHIVES = (".whl", ".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst")

LockGraph = Mapping[str, set[str]]
"""The names that each package of one cell depends on."""


@dataclass(frozen=True)
class LockEntry:
    """One version of one package in a lock, with its files for every platform."""

    name: str
    version: str
    source: Literal["index", "file", "git", "folder"]
    location: str = ""  # the address of the index, repository or folder, where the lock has it
    wheels: tuple[File, ...] = ()
    sdist: File | None = None
    hashes: frozenset[str] = frozenset()  # as algorithm:hex, from a lock that locates no files
    exact: bool = False  # pinned with ===, so that no local version such as +cpu matches
    revision: str = ""  # of a repository
    subdirectory: str = ""  # of a repository or source archive
    filenames: tuple[str, ...] = ()  # from a lock that names its files, and not their addresses

    @classmethod
    def of_file(cls, name: str, version: str, file: File, subdirectory: str = "") -> Self:
        """A package that is given as one wheel or source archive."""
        if file.filename.endswith(".whl"):
            return cls(name, version, "file", wheels=(file,))
        return cls(name, version, "file", sdist=file, subdirectory=subdirectory)

    def with_files(self, files: Iterable[File]) -> Self:
        """This package with ``files`` as its wheels and its source archive."""
        wheels, sdist = [], None
        for file in files:
            if file.filename.endswith(".whl"):
                wheels.append(file)
            else:
                sdist = sdist or file
        return replace(self, wheels=tuple(wheels), sdist=sdist)

    @cached_property
    def as_named(self) -> Self:
        """This package with the files that the lock names, for their tags: none may be opened."""
        if self.wheels or self.sdist:
            return self
        return self.with_files(File(name, "") for name in self.filenames if name)

    @property
    def public_version(self) -> Version | None:
        return public_version(self.version)

    def __str__(self) -> str:
        if self.version == UNVERSIONED:
            return self.name
        return f"{self.name} {self.version}"


@dataclass(frozen=True)
class RequirementLine:
    """A requirement that the project itself wrote, and where."""

    name: str
    specifier: SpecifierSet = field(compare=False)
    direct: bool  # it names a file, repository or folder
    text: str
    file: str  # relative to the project
    number: int | None = None

    @property
    def is_exact(self) -> bool:
        """Whether it admits one version only."""
        return self.direct or pinned_version(self.specifier) is not None

    @property
    def limits(self) -> set[str]:
        """Its clauses that keep a resolver from the newest release. A floor does not."""
        return {str(part) for part in self.specifier if part.operator not in (">", ">=")}

    def __str__(self) -> str:
        if self.number:
            return f'"{self.text}" ({self.file}:{self.number})'
        return f'"{self.text}" ({self.file})'


@dataclass(frozen=True)
class ExtrasAndGroups:
    """A selection of extras and dependency groups that are installed together."""

    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()


@dataclass(frozen=True)
class LockScope:
    """What a lock says that it supports."""

    name: str  # the same on every machine, so that audits can be merged
    requires_python: SpecifierSet | None = None
    classifiers: tuple[str, ...] = ()  # the Pythons that the project's classifiers list
    environments: tuple[str, ...] = ()  # markers; the lock holds nowhere else
    required: tuple[str, ...] = ()  # markers of further platforms that must work
    forks: tuple[str, ...] = ()  # markers on which the versions may depend
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    conflicts: tuple[frozenset[str], ...] = ()  # of "extra NAME" and "group NAME"
    sources: Sources = field(default_factory=Sources)  # for packages that name no index


class Lock(ABC):
    """A lock file. Each format has a subclass, which ``formats.open_lock`` chooses."""

    path: Path
    scope: LockScope

    @abstractmethod
    def entries(self) -> Sequence[LockEntry]:
        """Every package in the lock, whoever gets it."""

    @abstractmethod
    def packages(self, selection: ExtrasAndGroups, target: Target) -> dict[str, LockEntry]:
        """The packages that get installed, by name."""

    @abstractmethod
    def lines(self, selection: ExtrasAndGroups, target: Target) -> list[RequirementLine]:
        """The project's requirements that are in force there."""

    def graph(self, selection: ExtrasAndGroups, target: Target) -> LockGraph | None:
        """Who depends on whom there, or None if the lock does not record that."""
        return None

    def staleness(self) -> list[Finding]:
        """How the project's requirements differ from those that the lock records, if any."""
        return []

    def place_of(self, name: str, version: str) -> tuple[Path, int | None]:
        """The file and line that give a package its version; failing that, any of its versions."""
        text = read_text(self.path)
        found = list(re.finditer(self._pin_pattern(name), text, re.MULTILINE | re.IGNORECASE))
        found.sort(key=lambda match: match["version"] != version)
        if not found:
            return self.path, None
        return self.path, text.count("\n", 0, found[0].end()) + 1

    def _pin_pattern(self, name: str) -> str:
        """Matches a package's entry as far as its version, which is the group of that name."""
        return rf"""^name = ["']{name_pattern(name)}["'](\nversion = ["'](?P<version>[^"']*))?"""

    def cell(self, selection: ExtrasAndGroups, target: Target) -> "LockedCell":
        return LockedCell(self, selection, target, self.packages(selection, target))

    def latest_patch(self, python: str) -> int | None:
        """The last patch release of a Python such as 3.12 that the lock allows, if it has one."""
        return _latest_patch(python, self._allowed_pythons)

    def meets(self, target: Target, marker: str | None, extra: str = "") -> bool:
        """Whether ``marker`` holds for ``target``, at the last patch release that is allowed."""
        return targets.meets(target, marker, extra, self.latest_patch(target.python) or 0)

    def covers(self, target: Target) -> bool:
        """Whether ``target`` is one of the environments that the lock was made for."""
        return any(self.meets(target, marker) for marker in self.scope.environments or [""])

    @cached_property
    def _allowed_pythons(self) -> str:
        return str(self.scope.requires_python or "")


@dataclass(frozen=True, eq=False)
class LockedCell:
    """What a lock gives one selection on one target."""

    lock: Lock = field(repr=False)
    selection: ExtrasAndGroups
    target: Target
    packages: dict[str, LockEntry] = field(repr=False)

    @property
    def extra(self) -> str | None:
        """Its extras as results spell them: ``a+b``, or None."""
        return "+".join(self.selection.extras) or None

    @property
    def pins(self) -> Pins:
        return {name: self.packages[name].version for name in sorted(self.packages)}

    @cached_property
    def graph(self) -> LockGraph | None:
        return self.lock.graph(self.selection, self.target)

    @cached_property
    def lines(self) -> list[RequirementLine]:
        return self.lock.lines(self.selection, self.target)

    def lines_for(self, name: str) -> list[RequirementLine]:
        """The project's requirements on one package."""
        return [line for line in self.lines if line.name == name]


@cache
def public_version(text: str | None) -> Version | None:
    """A version without its local suffix: 2.11.0 for 2.11.0+cu130."""
    try:
        return Version(Version(text or "").public)
    except InvalidVersion:
        return None


def version_of(file: File) -> str:
    """The version in a file's name."""
    try:
        if file.filename.endswith(".whl"):
            return str(parse_wheel_filename(file.filename)[1])
        return str(parse_sdist_filename(file.filename)[1])
    except (InvalidWheelFilename, InvalidSdistFilename):
        return UNVERSIONED


def name_pattern(name: str) -> str:
    """A pattern for each spelling of a normalised name, but for its case."""
    return "[-_.]+".join(map(re.escape, name.split("-")))


def as_address(location: str, base: Path) -> str:
    """An address as it is, or a path, relative to ``base``, as a file: address."""
    if "://" in location:
        return location
    return (base / location).resolve().as_uri()


def without_location(requirement: str) -> str:
    """A requirement without its address, which may be private."""
    return re.sub(r"\s*@\s*\S+", " @ ...", requirement)


def reachable(graph: LockGraph, roots: Iterable[str]) -> set[str]:
    """``roots``, and all that they depend on."""
    seen = set()
    pending = list(roots)
    while pending:
        name = pending.pop()
        if name not in seen:
            seen.add(name)
            pending += graph.get(name, ())
    return seen


@cache
def _latest_patch(python: str, requires_python: str) -> int | None:
    allowed = SpecifierSet(requires_python)
    for patch in range(targets.LAST_PATCH, -1, -1):
        if f"{python}.{patch}" in allowed:
            return patch
    return None
