"""A poetry.lock, of lock version 1.1, 2.0 or 2.1."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from smokegrid.model.case import Sources
from smokegrid.model.errors import BadInputError
from smokegrid.model.values import requirement_line, requirement_name
from smokegrid.packages.index import File
from smokegrid.packages.locks.managed import (
    MAIN,
    LockEdge,
    LockRecord,
    ManagedLock,
    all_of,
    convert,
    declared_edges,
    edge_to,
    for_extras,
    joined_pythons,
    locked_version,
    parse_ranges,
    repository_address,
    unneeded_records,
)
from smokegrid.packages.locks.model import (
    UNVERSIONED,
    LockEntry,
    LockScope,
    as_address,
    public_version,
    version_of,
)
from smokegrid.packages.locks.pyproject import DependencyList, Pyproject
from smokegrid.packages.locks.targets import NEVER, extras_in
from smokegrid.system.files import read_toml

log = logging.getLogger(__name__)

Declarations = dict[DependencyList, list[LockEdge]]


class _Constraint(Struct):
    """A dependency in Poetry's own syntax, in the lock or in [tool.poetry]."""

    version: str = "*"
    python: str = ""
    platform: str = ""
    markers: str = ""
    extras: list[str] = []
    optional: bool = False
    source: str = ""
    git: str = ""
    url: str = ""
    path: str = ""
    file: str = ""


_Constraints = dict[str, str | _Constraint | list[str | _Constraint]]


class _File(Struct):
    hash: str
    file: str = ""


class _Source(Struct):
    type: str = ""
    url: str = ""
    reference: str = ""
    resolved_reference: str = ""
    subdirectory: str = ""


class _Package(Struct, rename="kebab"):
    name: str
    version: str
    python_versions: str = "*"
    optional: bool = False
    category: str = "main"  # until Poetry 1.5
    groups: list[str] | None = None  # with ``markers``: since lock version 2.1
    markers: str | dict[str, str] = ""
    files: list[_File] | None = None  # since 2.0
    dependencies: _Constraints = {}
    extras: dict[str, list[str]] = {}
    source: _Source = msgspec.field(default_factory=_Source)


class _Metadata(Struct, rename="kebab"):
    lock_version: str = "1.0"
    python_versions: str = "*"
    files: dict[str, list[_File]] = {}  # until 2.0


class _Document(Struct):
    metadata: _Metadata
    package: list[_Package] = []
    extras: dict[str, list[str]] = {}


class _Group(Struct, rename="kebab"):
    dependencies: _Constraints = {}
    include_groups: list[str] = []


class _Settings(Struct, rename="kebab"):
    """[tool.poetry]"""

    name: str = ""
    dependencies: _Constraints = {}
    dev_dependencies: _Constraints = {}
    group: dict[str, _Group] = {}
    extras: dict[str, list[str]] = {}


class PoetryLock(ManagedLock):
    tool = "poetry"

    def __init__(self, path: Path) -> None:
        document = convert(read_toml(path), _Document, path, "a lock that Poetry wrote")
        version = document.metadata.lock_version
        if not version.startswith(("1.", "2.")):
            raise BadInputError(f"{path}: its lock version is {version}; only 1 and 2 can be read")
        self.is_from_poetry_1 = version in ("1.0", "1.1", "2.0")
        pyproject = Pyproject(path.parent)
        settings = convert(
            pyproject.tool("poetry"),
            _Settings,
            path.with_name("pyproject.toml"),
            "valid for Poetry",
        )
        try:
            records = [_record(package, document, path) for package in document.package]
            declared = _declared(pyproject, settings, self.is_from_poetry_1)
        except ValueError as error:
            raise BadInputError(f"{path} or its pyproject.toml is not valid: {error}") from error
        if not any(declared.values()) and any(record.markers is None for record in records):
            log.warning(
                "%s has no pyproject.toml with requirements beside it, so they are taken to be "
                "the packages that no other needs",
                path,
            )
            declared = _implied(document, records)

        name = str(pyproject.project.get("name") or settings.name)
        super().__init__(path, records, declared, name)
        lists = list(declared)
        for record in records:
            lists += record.markers or ()
        self.scope = LockScope(
            name=name or path.name,
            requires_python=joined_pythons(_ranges(document.metadata.python_versions)),
            classifiers=pyproject.classified_pythons,
            forks=self._forks(),
            extras=tuple(map(canonicalize_name, document.extras)),
            groups=tuple(where.name for where in dict.fromkeys(lists) if where.kind == "group"),
            sources=_sources(records),
        )


def _record(package: _Package, document: _Document, path: Path) -> LockRecord:
    markers = None
    if package.groups is not None:
        markers = {}
        for group in package.groups:
            marker = package.markers
            if isinstance(marker, dict):
                marker = marker.get(group, "")
            markers[_list_of(group)] = marker.replace("<empty>", NEVER)
    source = package.source
    origins = (source.reference, source.url) if source.url else ("pypi",)
    entry = _entry(package, document, path)
    edges = list(_package_edges(package))
    return LockRecord(entry, edges, _ranges(package.python_versions), origins, markers)


def _entry(package: _Package, document: _Document, path: Path) -> LockEntry:
    name, source = canonicalize_name(package.name), package.source
    version = locked_version(package.version, name, path)
    if source.type == "git":
        address = repository_address(source.url)
        revision = source.resolved_reference or source.reference or "HEAD"
        return LockEntry(
            name, version, "git", address, revision=revision, subdirectory=source.subdirectory
        )
    if source.type == "directory":
        return LockEntry(name, version, "folder", as_address(source.url, path.parent))

    files = _files(package, document)
    if source.type in ("file", "url"):
        file = File.at(as_address(source.url, path.parent))
        hashes = tuple(one.hash.lower() for one in files if one.file == file.filename)
        file = replace(file, hashes=hashes or file.hashes)
        return LockEntry.of_file(name, version, file, source.subdirectory)
    return LockEntry(
        name,
        version,
        "index",
        source.url,
        hashes=frozenset(file.hash.lower() for file in files),
        filenames=tuple(file.file for file in files),
        exact=True,
    )


def _files(package: _Package, document: _Document) -> list[_File]:
    """A package's files. Lock version 1 lists those of all its versions together."""
    if package.files is not None:
        return package.files
    listed = document.metadata.files
    own = public_version(package.version)
    files = []
    for file in listed.get(package.name) or listed.get(canonicalize_name(package.name)) or []:
        version = version_of(File(file.file, ""))
        if version == UNVERSIONED or public_version(version) == own:
            files.append(file)
    return files


def _package_edges(package: _Package) -> Iterator[LockEdge]:
    """A package's dependencies, with the extras that bring an optional one in its marker."""
    own_name = canonicalize_name(package.name)
    brought_by = defaultdict(list)
    for extra, lines in package.extras.items():
        marker = for_extras([canonicalize_name(extra)])
        for line in lines:
            brought_by[requirement_name(line)].append(canonicalize_name(extra))
            further = re.match(r"[^\[;]*\[(.*?)\]", line)
            if further and requirement_name(line) == own_name:
                names = tuple(canonicalize_name(name.strip()) for name in further[1].split(","))
                yield LockEdge(own_name, extras=names, marker=marker)
    for name, constraint in _each(package.dependencies):
        edge = _edge(name, constraint)
        if constraint.optional and not extras_in(edge.marker):
            if not brought_by[edge.name]:
                continue
            edge = replace(edge, marker=all_of(edge.marker, for_extras(brought_by[edge.name])))
        yield edge


def _declared(pyproject: Pyproject, settings: _Settings, is_from_poetry_1: bool) -> Declarations:
    """The project's requirements. Beside those of [project], [tool.poetry] only adds sources."""
    declared = declared_edges(pyproject)
    if settings.dependencies.keys() - {"python"}:
        if is_from_poetry_1:  # which knows no standard table
            declared = {MAIN: []}
        if not declared[MAIN]:
            _add_main(declared, pyproject, settings)

    tables = [("dev", "dev-dependencies", settings.dev_dependencies)]
    for name, group in settings.group.items():
        tables.append((name, f"group.{name}.dependencies", group.dependencies))
    for name, table, constraints in tables:
        if constraints or name in settings.group:
            edges = declared.setdefault(_list_of(name), [])
            edges += [edge for edge, _ in _written(pyproject, table, constraints)]
    for name in settings.group:
        included = [name]
        for other in included:  # it grows on the way
            further = settings.group.get(other, _Group()).include_groups
            included += [group for group in further if group not in included]
        for other in included[1:]:
            declared[_list_of(name)] += declared.get(_list_of(other), [])
    return declared


def _add_main(declared: Declarations, pyproject: Pyproject, settings: _Settings) -> None:
    for edge, is_optional in _written(pyproject, "dependencies", settings.dependencies):
        if not is_optional:
            declared[MAIN].append(edge)
            continue
        for extra, lines in settings.extras.items():
            if edge.name in map(requirement_name, lines):
                where = DependencyList("extra", canonicalize_name(extra))
                declared.setdefault(where, []).append(edge)


def _written(
    pyproject: Pyproject, table: str, constraints: _Constraints
) -> Iterator[tuple[LockEdge, bool]]:
    """The requirements of a table below [tool.poetry], each with whether it is optional."""
    for name, constraint in _each(constraints):
        if name.lower() == "python":
            continue
        edge = _edge(name, constraint)
        text = requirement_line(name, constraint.extras, "..." * edge.direct)
        text += " || ".join(map(_spelt, edge.ranges))
        if edge.marker:
            text += f"; {edge.marker}".replace('"', "'")
        number = pyproject.key_line(f"tool.poetry.{table}", name)
        yield replace(edge, text=text, number=number), constraint.optional


def _spelt(specifier: SpecifierSet) -> str:
    """A range with its floor first."""
    return ",".join(sorted(map(str, specifier), reverse=True))


def _implied(document: _Document, records: list[LockRecord]) -> Declarations:
    """What the project must have asked for, as far as the lock alone shows."""
    declared: Declarations = {MAIN: []}
    packages = dict(zip(records, document.package, strict=True))
    for category in dict.fromkeys(package.category for package in document.package):
        required = []
        for record, package in packages.items():
            if package.category == category and not package.optional:
                required.append(record)
        declared[_list_of(category)] = list(map(edge_to, unneeded_records(required)))
    for extra, lines in document.extras.items():
        names = set(map(requirement_name, lines))
        edges = [edge_to(record) for record in records if record.entry.name in names]
        declared[DependencyList("extra", canonicalize_name(extra))] = edges
    return declared


def _sources(records: list[LockRecord]) -> Sources:
    """A project that takes nothing from the public index has another in its place."""
    indexes = Counter(one.entry.location for one in records if one.entry.source == "index")
    if not indexes or "" in indexes:
        return Sources()
    return Sources(index_url=indexes.most_common(1)[0][0])


def _list_of(group: str) -> DependencyList:
    return MAIN if group == "main" else DependencyList("group", canonicalize_name(group))


def _each(constraints: _Constraints) -> Iterator[tuple[str, _Constraint]]:
    for name, value in constraints.items():
        for one in value if isinstance(value, list) else [value]:
            yield name, _Constraint(one) if isinstance(one, str) else one


def _edge(name: str, constraint: _Constraint) -> LockEdge:
    from poetry.core.factory import Factory  # slow to import

    marker = constraint.markers
    if constraint.python or constraint.platform:
        limits: dict[str, Any] = {"python": constraint.python, "platform": constraint.platform}
        marker = all_of(marker, str(Factory.create_dependency(name, limits).marker))
    location = constraint.git or constraint.url or constraint.path or constraint.file
    return LockEdge(
        name=canonicalize_name(name),
        ranges=() if location else _ranges(constraint.version),
        extras=tuple(map(canonicalize_name, constraint.extras)),
        marker=marker.replace("<empty>", NEVER),
        origin=location or constraint.source,
        direct=bool(location),
    )


def _ranges(constraint: str) -> tuple[SpecifierSet, ...]:
    """A constraint such as ``^1.2 || ~2.0`` in the standard syntax.

    One that only an early Poetry accepted admits all: the lock has chosen the version already.
    """
    from poetry.core.constraints.version import parse_constraint

    try:
        return parse_ranges(str(parse_constraint(re.sub("[()]", "", constraint) or "*")))
    except ValueError:
        return ()
