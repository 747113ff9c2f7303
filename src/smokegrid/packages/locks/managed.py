"""What the locks of Poetry, PDM and Pipenv have in common: choosing a selection's packages.

Each is a list of records beside a file with the project's requirements. A recent lock says on each
record which groups get it, and under which marker. An older one has to be walked from the project's
requirements, as its tool does at every install.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, TypeVar

import msgspec
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name, is_normalized_name
from packaging.version import InvalidVersion, Version

from smokegrid.model.case import Target
from smokegrid.model.errors import BadInputError
from smokegrid.model.results import Finding
from smokegrid.packages.locks.model import (
    ExtrasAndGroups,
    Lock,
    LockEntry,
    LockGraph,
    RequirementLine,
    without_location,
)
from smokegrid.packages.locks.pyproject import DependencyList, Pyproject
from smokegrid.packages.locks.staleness import stale_finding
from smokegrid.packages.locks.targets import LAST_PATCH, extras_in, with_extras

Schema = TypeVar("Schema")
Manager = Literal["poetry", "pdm", "pipenv"]

MAIN = DependencyList("project")
_LAST_MINOR = 40  # a range that has this Python 3 has no upper bound
_NEVER_LOCKED = ("pip", "setuptools", "wheel")  # by some releases of these tools


@dataclass(frozen=True)
class LockEdge:
    """A dependency of the project, or of a locked package."""

    name: str
    ranges: tuple[SpecifierSet, ...] = ()  # it admits a version in any; with none, all
    extras: tuple[str, ...] = ()
    marker: str = ""
    origin: str = ""  # the name or address of the source that it has to come from
    direct: bool = False  # it names a file, repository or folder
    text: str = ""  # with ``number``: how and where the project wrote it
    number: int | None = None

    @classmethod
    def of(cls, requirement: Requirement, text: str = "", number: int | None = None) -> Self:
        return cls(
            name=canonicalize_name(requirement.name),
            ranges=(requirement.specifier,),
            extras=tuple(sorted(map(canonicalize_name, requirement.extras))),
            marker=str(requirement.marker or ""),
            origin=requirement.url or "",
            direct=bool(requirement.url),
            text=without_location(text),
            number=number,
        )

    @property
    def span(self) -> SpecifierSet:
        """One range from the floor of the first to the ceiling of the last."""
        if len(self.ranges) < 2:
            return next(iter(self.ranges), SpecifierSet())
        bounds = [str(part) for part in self.ranges[0] if part.operator.startswith(">")]
        bounds += [str(part) for part in self.ranges[-1] if part.operator.startswith("<")]
        return SpecifierSet(",".join(bounds))

    def admits(self, version: str) -> bool:
        return _admits(self.ranges, version)


@dataclass(eq=False)
class LockRecord:
    """One package of the lock."""

    entry: LockEntry
    edges: list[LockEdge] = field(default_factory=list)  # an extra's have it in their marker
    pythons: tuple[SpecifierSet, ...] = ()  # it runs on a Python in any; with none, on all
    origins: tuple[str, ...] = ()  # the name and address of its source
    # The lists that get it, each with its marker. None if the lock does not say.
    markers: Mapping[DependencyList, str] | None = None


class ManagedLock(Lock):
    """``declared`` has the project's requirements, from the file called ``declared_in``."""

    tool: ClassVar[Manager]
    declared_in: ClassVar[str] = "pyproject.toml"

    def __init__(
        self,
        path: Path,
        records: Sequence[LockRecord],
        declared: Mapping[DependencyList, Sequence[LockEdge]],
        project: str = "",
    ) -> None:
        self.path = path
        self._records = records
        self._declared = declared
        self._project = canonicalize_name(project)
        self._by_name: dict[str, list[LockRecord]] = defaultdict(list)
        for record in records:
            if not is_normalized_name(record.entry.name):
                raise BadInputError(f"{path}: {record.entry.name!r} is not a package's name")
            self._by_name[record.entry.name].append(record)
        self._chosen = cache(self._choose)

    def entries(self) -> Sequence[LockEntry]:
        return list(dict.fromkeys(record.entry for record in self._records))

    def packages(self, selection: ExtrasAndGroups, target: Target) -> dict[str, LockEntry]:
        return {name: record.entry for name, record in self._chosen(selection, target).items()}

    def lines(self, selection: ExtrasAndGroups, target: Target) -> list[RequirementLine]:
        return [self._line(edge) for edge in self._roots(selection, target) if edge.text]

    def graph(self, selection: ExtrasAndGroups, target: Target) -> LockGraph | None:
        """The lock lists an extra's dependencies only if something asks for them, so all count."""
        chosen = self._chosen(selection, target)
        graph: dict[str, set[str]] = {}
        for name, record in chosen.items():
            graph[name] = set()
            for edge in record.edges:
                if edge.name in chosen and self._holds(target, edge.marker, extras_in(edge.marker)):
                    graph[name].add(edge.name)
        return graph

    def staleness(self) -> list[Finding]:
        """The project's requirements that the lock does not meet.

        One with a marker is left out, since the tool locks nothing for a marker that never holds.
        """
        findings = []
        for where, edges in self._declared.items():
            for edge in edges:
                if edge.text and not edge.marker and (locked := self._unmet(edge, where)):
                    line = self._line(edge)
                    place = f"{line.file}:{line.number}" if line.number else line.file
                    difference = (
                        f'{place} asks for "{line.text}", but {self.path.name} has {locked}'
                    )
                    findings.append(stale_finding(edge.name, difference, where.extra, self.tool))
        return findings

    def _unmet(self, edge: LockEdge, where: DependencyList) -> str | None:
        """What the lock has in place of a requirement; None if it meets it."""
        if edge.direct or edge.name == self._project:
            return None
        versions = [record.entry.version for record in self._by_name.get(edge.name, ())]
        if not versions:
            return None if edge.name in _NEVER_LOCKED else f"no {edge.name}"
        if any(map(edge.admits, versions)):
            return None
        return f"{edge.name} {' and '.join(dict.fromkeys(versions))}"

    def _line(self, edge: LockEdge) -> RequirementLine:
        place = self.declared_in, edge.number
        return RequirementLine(edge.name, edge.span, edge.direct, edge.text, *place)

    def _forks(self) -> tuple[str, ...]:
        """The markers that choose among several versions of a package."""
        split = {name for name, records in self._by_name.items() if len(records) > 1}
        markers: list[str] = []
        for record in self._records:
            if record.entry.name in split:
                markers += (record.markers or {}).values()
            markers += [edge.marker for edge in record.edges if edge.name in split]
        for edges in self._declared.values():
            markers += [edge.marker for edge in edges]
        return tuple(filter(None, dict.fromkeys(markers)))

    def _holds(self, target: Target, marker: str, extras: Iterable[str]) -> bool:
        return self.meets(target, with_extras(marker, extras))

    def _roots(self, selection: ExtrasAndGroups, target: Target) -> list[LockEdge]:
        """The project's requirements there. One on the project itself stands for its extras."""
        lists = _lists_of(selection)
        roots = []
        for where in lists:  # it grows on the way
            for edge in self._declared.get(where, ()):
                if not self._holds(target, edge.marker, (*selection.extras, where.extra)):
                    continue
                if edge.name != self._project:
                    roots.append(edge)
                    continue
                for extra in edge.extras:
                    if DependencyList("extra", extra) not in lists:
                        lists.append(DependencyList("extra", extra))
        return list(dict.fromkeys(roots))

    def _choose(self, selection: ExtrasAndGroups, target: Target) -> dict[str, LockRecord]:
        if any(record.markers is None for record in self._records):
            return self._walk(self._roots(selection, target), target)
        chosen: dict[str, LockRecord] = {}
        for where in _lists_of(selection):
            for record in self._records:
                marker = (record.markers or {}).get(where)
                if marker is not None and self._holds(target, marker, selection.extras):
                    chosen.setdefault(record.entry.name, record)
        return chosen

    def _walk(self, roots: Sequence[LockEdge], target: Target) -> dict[str, LockRecord]:
        """All that ``roots`` need. A choice among versions is repeated once all edges are known."""
        chosen: dict[str, LockRecord] = {}
        for _ in range(len(self._records) + 1):
            asked = self._follow(roots, chosen, target)
            settled = {name: self._best(edges, target) for name, edges in asked.items()}
            if all(chosen[name] is record for name, record in settled.items()):
                return settled
            chosen = settled
        raise BadInputError(
            f"{self.path}: its versions do not fit together on {target.platform} with Python "
            f"{target.python}; run `{self.tool} lock`"
        )

    def _follow(
        self, roots: Sequence[LockEdge], chosen: dict[str, LockRecord], target: Target
    ) -> dict[str, list[LockEdge]]:
        """The edges that lead to each package. One that is not in ``chosen`` yet is added."""
        asked: dict[str, list[LockEdge]] = defaultdict(list)
        pending = list(roots)
        while pending:
            edge = pending.pop()
            if edge.name not in self._by_name or edge in asked[edge.name]:
                continue
            asked[edge.name].append(edge)
            if edge.name not in chosen:
                chosen[edge.name] = self._best([edge], target)
            for needed in chosen[edge.name].edges:
                if self._holds(target, needed.marker, edge.extras):
                    pending.append(needed)
        return asked

    def _best(self, edges: Sequence[LockEdge], target: Target) -> LockRecord:
        """Of one package's records, the newest that fits the edges and the Python."""
        python = f"{target.python}.{self.latest_patch(target.python) or 0}"
        origins = {edge.origin.lower() for edge in edges if edge.origin}

        def fit(record: LockRecord) -> tuple[bool, bool, bool, bool, Version]:
            entry = record.entry
            return (
                not origins.isdisjoint(map(str.lower, record.origins)),
                all(edge.admits(entry.version) for edge in edges),
                _admits(record.pythons, python),
                any(edge.direct for edge in edges) == (entry.source != "index"),
                entry.public_version or Version("0"),
            )

        return max(self._by_name[edges[0].name], key=fit)


def convert(data: Any, schema: type[Schema], path: Path, what: str) -> Schema:
    """Check the content of a file. ``what`` says what it should be."""
    try:
        return msgspec.convert(data, schema)
    except msgspec.ValidationError as error:
        raise BadInputError(f"{path}: not {what}: {error}") from error


def declared_edges(pyproject: Pyproject) -> dict[DependencyList, list[LockEdge]]:
    """The requirements in the standard tables of a pyproject.toml."""
    declared: dict[DependencyList, list[LockEdge]] = {}
    for where, requirements in pyproject.requirements.items():
        if where.kind in ("project", "extra", "group"):
            declared[where] = []
            for written in requirements:
                number = pyproject.line_number(written.text, where)
                declared[where].append(LockEdge.of(written.requirement, written.text, number))
    return declared


def unneeded_records(records: Sequence[LockRecord]) -> Iterator[LockRecord]:
    """The records that no other depends on, and which the project therefore asks for."""
    needed = set()
    for record in records:
        needed |= {edge.name for edge in record.edges} - {record.entry.name}
    return (record for record in records if record.entry.name not in needed)


def edge_to(record: LockRecord) -> LockEdge:
    """An edge that stands for a requirement which the project's file would have shown."""
    extras: set[str] = set()
    for edge in record.edges:
        extras.update(extras_in(edge.marker))
    return LockEdge(record.entry.name, extras=tuple(sorted(extras)))


def locked_version(text: str, name: str, path: Path) -> str:
    try:
        return str(Version(text))
    except InvalidVersion:
        raise BadInputError(f"{path}: {name} is locked at {text!r}, which is no version") from None


def repository_address(text: str) -> str:
    """A git repository's address in the form that installers take after ``git+``."""
    return re.sub(r"^([\w.-]+@[\w.-]+):", r"ssh://\1/", text.removeprefix("git+"))


def parse_ranges(text: str) -> tuple[SpecifierSet, ...]:
    """Ranges with ``||`` between them. None if they admit all, or cannot be read."""
    ranges = []
    for part in map(str.strip, text.split("||")):
        if part in ("", "*"):
            return ()
        try:
            ranges.append(SpecifierSet(f"=={part}" if part[0].isdigit() else part))
        except InvalidSpecifier:
            return ()
    return tuple(ranges)


def joined_pythons(ranges: Sequence[SpecifierSet]) -> SpecifierSet | None:
    """One range with each Python 3.x of which any of ``ranges`` has a release."""
    if len(ranges) < 2:
        return next(iter(ranges), None)
    minors = []
    for minor in range(_LAST_MINOR + 1):
        if any(_admits(ranges, f"3.{minor}.{patch}") for patch in (0, LAST_PATCH)):
            minors.append(minor)
    if not minors:
        return ranges[-1]
    parts = [f">=3.{minors[0]}"]
    parts += [f"!=3.{minor}.*" for minor in range(minors[0], minors[-1]) if minor not in minors]
    if minors[-1] < _LAST_MINOR:
        parts.append(f"<3.{minors[-1] + 1}")
    return SpecifierSet(",".join(parts))


def all_of(*markers: str) -> str:
    """A marker that holds where each of ``markers`` does."""
    given = list(filter(None, markers))
    if len(given) == 1:
        return given[0]
    return " and ".join(f"({marker})" for marker in given)


def for_extras(extras: Iterable[str]) -> str:
    """A marker that holds with any of ``extras``."""
    return " or ".join(f'extra == "{extra}"' for extra in extras)


def _admits(ranges: Sequence[SpecifierSet], version: str) -> bool:
    return not ranges or any(one.contains(version, prereleases=True) for one in ranges)


def _lists_of(selection: ExtrasAndGroups) -> list[DependencyList]:
    lists = [MAIN]
    lists += [DependencyList("extra", extra) for extra in selection.extras]
    lists += [DependencyList("group", group) for group in selection.groups]
    return lists
