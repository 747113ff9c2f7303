"""A lock, whatever its format, and what it gives one extra on one target."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, Protocol

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from smokegrid.model.case import Sources
from smokegrid.model.results import CellResult, Finding, Verdict
from smokegrid.packages.locks.artifacts import UNVERSIONED, File
from smokegrid.packages.locks.targets import Target

Graph = Mapping[str, set[str]]
"""Each package's dependencies in one cell."""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    source: Literal["index", "file", "git", "folder"]
    location: str = ""  # the address of the index, repository or folder, where the lock has it
    wheels: tuple[File, ...] = ()
    sdist: File | None = None
    hashes: frozenset[str] = frozenset()  # of a requirements file, which names no files

    @property
    def public_version(self) -> Version | None:
        return public_version(self.version)

    def __str__(self) -> str:
        return self.name if self.version == UNVERSIONED else f"{self.name} {self.version}"


@dataclass(frozen=True)
class Line:
    """A requirement that the project itself wrote."""

    name: str
    specifier: SpecifierSet = field(compare=False)
    direct: bool  # it names a file, repository or folder
    text: str
    file: str  # relative to the project
    number: int | None = None

    @property
    def is_exact(self) -> bool:
        return self.direct or any(
            part.operator in ("==", "===") and "*" not in part.version for part in self.specifier
        )

    @property
    def holds_back(self) -> bool:
        """A floor is no pin: without it, the resolver takes the same newest release."""
        return self.direct or any(part.operator not in (">", ">=") for part in self.specifier)

    def __str__(self) -> str:
        return f'"{self.text}" ({self.file}{f":{self.number}" if self.number else ""})'


@dataclass(frozen=True)
class Selection:
    """Extras and groups that are installed together."""

    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()

    @property
    def label(self) -> str | None:
        return "+".join(self.extras) or None


@dataclass(frozen=True)
class Declarations:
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
    indexes: tuple[str, ...] = ()  # as the project names them, for their logins
    sources: Sources = field(default_factory=Sources)  # for packages that name no index


class Lock(Protocol):
    path: Path
    declares: Declarations

    def everything(self) -> Sequence[Package]:
        """Every package in the lock, whoever gets it."""

    def packages(self, selection: Selection, target: Target) -> dict[str, Package]: ...

    def graph(self, selection: Selection, target: Target) -> Graph | None:
        """None if the lock does not record who needs whom."""

    def lines(self, selection: Selection, target: Target) -> list[Line]:
        """The project's requirements that are in force there."""

    def staleness(self) -> list[Finding]: ...


@dataclass(frozen=True, eq=False)
class LockedCell:
    lock: Lock = field(repr=False)
    selection: Selection
    target: Target
    packages: dict[str, Package] = field(repr=False)

    @property
    def extra(self) -> str | None:
        return self.selection.label

    @property
    def pins(self) -> dict[str, str | None]:
        return {name: package.version for name, package in sorted(self.packages.items())}

    @property
    def graph(self) -> Graph | None:
        return self.lock.graph(self.selection, self.target)

    def result(self, verdict: Verdict, reason: str) -> CellResult:
        """For a cell in which nothing ran."""
        return CellResult(
            pins=self.pins,
            python=self.target.python,
            platform=self.target.platform,
            extra=self.extra,
            verdict=verdict,
            reason=reason,
            cause=reason,
        )

    def lines(self, name: str) -> list[Line]:
        return [line for line in self.lock.lines(self.selection, self.target) if line.name == name]


@cache
def public_version(text: str) -> Version | None:
    """A version without its local suffix: 2.11.0 for 2.11.0+cu130."""
    try:
        return Version(Version(text).public)
    except InvalidVersion:
        return None


def single_file(name: str, version: str, file: File) -> Package:
    """A package that is given as one wheel or source archive."""
    if file.filename.endswith(".whl"):
        return Package(name, version, "file", wheels=(file,))
    return Package(name, version, "file", sdist=file)


def reachable(graph: Graph, roots: Iterable[str]) -> set[str]:
    seen, pending = set(), list(roots)
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            pending += graph.get(name, ())
    return seen
