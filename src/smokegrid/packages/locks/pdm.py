"""A pdm.lock."""

import logging
import os
import re
from dataclasses import replace
from pathlib import Path

import msgspec
from msgspec import Struct
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from smokegrid.model.case import Sources
from smokegrid.model.errors import BadInputError
from smokegrid.model.values import parse_requirement, requirement_name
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
    ARCHIVES,
    UNVERSIONED,
    LockEntry,
    LockScope,
    as_address,
)
from smokegrid.packages.locks.pyproject import (
    DependencyList,
    Pyproject,
    python_range,
    without_editable,
)
from smokegrid.packages.settings import is_public_index
from smokegrid.system.files import read_toml

log = logging.getLogger(__name__)

_PLATFORM = re.compile(r"([a-z]+)(?:_\d+_\d+)?_(\w+)")
_SYSTEMS = {"manylinux": "linux", "macos": "darwin", "windows": "win32"}
_PROJECT_ROOT = re.compile(r"^(file:///\$\{PROJECT_ROOT\}|\{root:uri\})")


class _File(Struct):
    hash: str
    file: str = ""
    url: str = ""


class _Package(Struct):
    """A package, or with ``extras`` what those add to it."""

    name: str
    version: str = ""
    requires_python: str = ""
    extras: list[str] = []
    groups: list[str] | None = None  # with ``marker``: under the strategy inherit_metadata
    marker: str = ""
    dependencies: list[str] = []
    files: list[_File] = []
    git: str = ""
    ref: str = ""
    revision: str = ""
    path: str = ""
    url: str = ""
    subdirectory: str = ""


class _LockTarget(Struct):
    requires_python: str = ""
    platform: str = ""


class _Metadata(Struct):
    lock_version: str
    groups: list[str] | None = None
    targets: list[_LockTarget] = []
    files: dict[str, list[_File]] = {}  # by "name version", until lock version 4.3


class _Document(Struct):
    metadata: _Metadata
    package: list[_Package] = []


class _Source(Struct):
    name: str = ""
    url: str = ""
    type: str = "index"


class _Resolution(Struct):
    excludes: list[str] = []
    overrides: dict[str, str] = {}


class _Settings(Struct, rename="kebab"):
    """[tool.pdm]"""

    dev_dependencies: dict[str, list[str]] = {}
    source: list[_Source] = []
    resolution: _Resolution = msgspec.field(default_factory=_Resolution)


class PdmLock(ManagedLock):
    tool = "pdm"

    def __init__(self, path: Path) -> None:
        document = convert(read_toml(path), _Document, path, "a lock that PDM wrote")
        metadata = document.metadata
        if metadata.lock_version.partition(".")[0] not in ("2", "3", "4"):
            raise BadInputError(
                f"{path}: its lock version is {metadata.lock_version}; only 2 to 4 can be read"
            )
        pyproject = Pyproject(path.parent)
        settings = convert(
            pyproject.tool("pdm"), _Settings, path.with_name("pyproject.toml"), "valid for PDM"
        )
        declared = _declared(pyproject, settings)
        lists = {"default": MAIN} | {where.name: where for where in declared if where.name}
        if metadata.groups is not None:  # only these were locked
            names = ["default", *map(canonicalize_name, metadata.groups)]
            lists = {name: lists.get(name, DependencyList("group", name)) for name in names}

        excluded = set(map(canonicalize_name, settings.resolution.excludes))
        records = [one for one in _records(document, lists, path) if one.entry.name not in excluded]
        if not pyproject.project and any(record.markers is None for record in records):
            log.warning(
                "%s has no pyproject.toml with requirements beside it, so they are taken to be "
                "the packages that no other needs",
                path,
            )
            declared = {MAIN: list(map(edge_to, unneeded_records(records)))}

        name = str(pyproject.project.get("name", ""))
        super().__init__(path, records, declared, name)
        self._locked_lists = set(lists.values())
        self._set_aside = excluded | set(map(requirement_name, settings.resolution.overrides))
        pythons: list[SpecifierSet] = []
        for target in metadata.targets:
            pythons += parse_ranges(target.requires_python or ">=3")
        self.scope = LockScope(
            name=name or path.name,
            requires_python=joined_pythons(pythons) or python_range(pyproject.project),
            classifiers=pyproject.classified_pythons,
            environments=_environments(metadata.targets),
            forks=self._forks(),
            extras=tuple(where.name for where in lists.values() if where.kind == "extra"),
            groups=tuple(where.name for where in lists.values() if where.kind == "group"),
            sources=_sources(settings, path.parent),
        )

    def _unmet(self, edge: LockEdge, where: DependencyList) -> str | None:
        if edge.name in self._set_aside or where not in self._locked_lists:
            return None
        return super()._unmet(edge, where)


def _declared(pyproject: Pyproject, settings: _Settings) -> dict[DependencyList, list[LockEdge]]:
    declared = declared_edges(pyproject)
    for name, lines in settings.dev_dependencies.items():
        where = DependencyList("group", canonicalize_name(name))
        edges = declared.setdefault(where, [])
        for line in filter(None, map(without_editable, lines)):
            edges.append(
                LockEdge.of(parse_requirement(line), line, pyproject.line_number(line, where))
            )
    return declared


def _records(document: _Document, lists: dict[str, DependencyList], path: Path) -> list[LockRecord]:
    """A record for each package, which takes in the dependencies of its extras."""
    records = []
    for package in document.package:
        if package.extras:
            continue
        markers = None
        if package.groups is not None:
            markers = {}
            for group in map(canonicalize_name, package.groups):
                markers[lists.get(group, DependencyList("group", group))] = package.marker
        entry = _entry(package, document, path)
        pythons = parse_ranges(package.requires_python)
        records.append(LockRecord(entry, _edges(package, path), pythons, (package.url,), markers))

    for package in document.package:
        if not package.extras:
            continue
        entry = _entry(package, document, path)
        condition = for_extras(map(canonicalize_name, package.extras))
        for record in records:
            if (record.entry.name, record.entry.version) == (entry.name, entry.version):
                for edge in _edges(package, path):
                    record.edges.append(replace(edge, marker=all_of(edge.marker, condition)))
    return records


def _edges(package: _Package, path: Path) -> list[LockEdge]:
    edges = []
    for line in filter(None, map(without_editable, package.dependencies)):
        try:
            edges.append(LockEdge.of(parse_requirement(line)))
        except BadInputError:  # PDM accepts a range such as >=1.*; the marker still has to hold
            name, marker = requirement_name(line), line.partition(";")[2].strip()
            if not name:
                raise BadInputError(f"{path}: {package.name} needs {line!r}, no package") from None
            edges.append(LockEdge(name, marker=marker))
    return edges


def _entry(package: _Package, document: _Document, path: Path) -> LockEntry:
    name, inner = canonicalize_name(package.name), package.subdirectory
    location = package.git or package.path or package.url
    version = UNVERSIONED
    if package.version or not location:
        version = locked_version(package.version, name, path)
    if package.git:
        address = repository_address(_expanded(package.git, path.parent))
        revision = package.revision or package.ref or "HEAD"
        return LockEntry(name, version, "git", address, revision=revision, subdirectory=inner)

    files = package.files or document.metadata.files.get(f"{package.name} {package.version}", [])
    if location:
        address = as_address(_expanded(location, path.parent), path.parent)
        file = File.at(address, [one.hash for one in files[:1]])
        if file.path and not file.filename.endswith(ARCHIVES):
            return LockEntry(name, version, "folder", (file.path / inner).resolve().as_uri())
        return LockEntry.of_file(name, version, file, inner)

    entry = LockEntry(name, version, "index")
    if files and all(file.url for file in files):
        return entry.with_files(
            File.at(_expanded(file.url, path.parent), [file.hash]) for file in files
        )
    hashes = frozenset(file.hash.lower() for file in files)
    return replace(entry, hashes=hashes, filenames=tuple(file.file for file in files))


def _expanded(location: str, root: Path) -> str:
    """A location with the project's folder and environment variables put in."""
    return os.path.expandvars(_PROJECT_ROOT.sub(lambda _: root.resolve().as_uri(), location))


def _environments(targets: list[_LockTarget]) -> tuple[str, ...]:
    """A marker for each target, if each is for one platform. It has only that platform's wheels."""
    markers = []
    for target in targets:
        found = _PLATFORM.fullmatch(target.platform)
        if not found:
            return ()
        system, machine = _SYSTEMS.get(found[1], found[1]), found[2]
        parts = [f"sys_platform == '{system}'"]
        parts.append(f"platform_machine == '{machine.upper() if system == 'win32' else machine}'")
        for specifier in joined_pythons(parse_ranges(target.requires_python)) or ():
            parts.append(f"python_full_version {specifier.operator} '{specifier.version}'")
        markers.append(" and ".join(parts))
    return tuple(markers)


def _sources(settings: _Settings, root: Path) -> Sources:
    """The project's sources. The one that is called pypi replaces the public index."""
    default, others, links = None, [], []
    for source in settings.source:
        address = _expanded(source.url, root)
        if not address or is_public_index(address):
            continue
        if source.type == "find_links":
            links.append(as_address(address, root))
        elif source.name == "pypi":
            default = address
        else:
            others.append(address)
    return Sources(default, tuple(others), tuple(links))
