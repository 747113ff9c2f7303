"""A Pipfile.lock."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from smokegrid.model.case import Sources, Target
from smokegrid.model.errors import BadInputError
from smokegrid.model.values import requirement_line
from smokegrid.packages.index import File
from smokegrid.packages.locks.managed import (
    MAIN,
    LockEdge,
    LockRecord,
    ManagedLock,
    all_of,
    convert,
    locked_version,
    parse_ranges,
    repository_address,
)
from smokegrid.packages.locks.model import (
    ARCHIVES,
    UNVERSIONED,
    ExtrasAndGroups,
    LockEntry,
    LockScope,
    as_address,
    name_pattern,
    version_of,
)
from smokegrid.packages.locks.pyproject import DependencyList, key_line, table_at
from smokegrid.packages.locks.targets import ALWAYS, marker_environment
from smokegrid.packages.settings import is_public_index
from smokegrid.system.files import read_text, read_toml

_WHAT = "a lock that Pipenv wrote"
_PIPFILE_TABLES = {"default": "packages", "develop": "dev-packages"}
# Pipenv takes this as true, since it has chosen the categories by then.
_IN_GROUP = re.compile(r"""["'][^"']*["'] in dependency_groups""")
_MARKER_VARIABLES = marker_environment(Target("3.12", "linux-x86_64")).keys()


class _Package(Struct):
    """An entry of the lock, or of the Pipfile."""

    version: str = "*"
    extras: list[str] = []
    hashes: list[str] = []
    markers: str | None = None
    index: str | None = None
    git: str = ""
    ref: str = ""
    file: str = ""
    path: str = ""
    subdirectory: str = ""


class _Source(Struct):
    url: str
    name: str = ""


class _Requires(Struct):
    python_version: str = ""
    python_full_version: str = ""


class _Meta(Struct):
    requires: _Requires = msgspec.field(default_factory=_Requires)
    sources: list[_Source] = []


class PipfileLock(ManagedLock):
    """Its categories are groups, and ``develop`` is called ``dev``."""

    tool = "pipenv"
    declared_in = "Pipfile"

    def __init__(self, path: Path) -> None:
        try:
            data = msgspec.json.decode(read_text(path))
        except (msgspec.DecodeError, RecursionError) as error:
            raise BadInputError(f"{path}: not valid JSON: {error}; run `pipenv lock`") from error
        categories = convert(data, dict[str, dict[str, Any]], path, _WHAT)
        if "_meta" not in categories:
            raise BadInputError(f"{path}: not {_WHAT}: it has no _meta")
        meta = convert(categories.pop("_meta"), _Meta, path, _WHAT)

        # The first source stands for the default index, as it does in Pipenv.
        addresses = [os.path.expandvars(source.url) for source in meta.sources]
        default = addresses[0] if addresses and not is_public_index(addresses[0]) else None
        others = dict(zip((source.name for source in meta.sources[1:]), addresses[1:], strict=True))
        records = []
        for category, packages in categories.items():
            for name, value in packages.items():
                package = _package(name, value, path)
                entry = _entry(canonicalize_name(name), package, others, path)
                markers = {_list_of(category): package.markers or ""}
                records.append(LockRecord(entry, markers=markers))

        super().__init__(path, records, _declared(path.with_name("Pipfile"), list(categories)))
        self.scope = LockScope(
            name=path.name,
            requires_python=_pythons(meta.requires),
            forks=self._forks(),
            groups=tuple(_list_of(name).name for name in categories if name != "default"),
            sources=Sources(index_url=default),
        )

    def graph(self, selection: ExtrasAndGroups, target: Target) -> None:
        """The format does not say who needs whom."""

    def _pin_pattern(self, name: str) -> str:
        return rf'"{name_pattern(name)}": \{{([^}}]*"version": "=*(?P<version>[^"]*))?'


def _list_of(category: str) -> DependencyList:
    if category == "default":
        return MAIN
    return DependencyList("group", "dev" if category == "develop" else canonicalize_name(category))


def _package(name: str, value: Any, path: Path) -> _Package:
    """An entry, with keys such as ``sys_platform = "== 'linux'"`` joined to its marker."""
    if isinstance(value, str):
        return _Package(value)
    package = convert(value, _Package, path, f"valid for {name}")
    shorthands = [f"{key} {value[key]}" for key in _MARKER_VARIABLES if key in value]
    package.markers = all_of(_IN_GROUP.sub(ALWAYS, package.markers or ""), *shorthands)
    return package


def _entry(name: str, package: _Package, indexes: dict[str, str], path: Path) -> LockEntry:
    inner, location = package.subdirectory, os.path.expandvars(package.file or package.path)
    if package.git:
        address = repository_address(os.path.expandvars(package.git)).partition("#")[0]
        revision = package.ref or "HEAD"
        return LockEntry(name, UNVERSIONED, "git", address, revision=revision, subdirectory=inner)
    hashes = frozenset(map(str.lower, package.hashes))
    if not location:
        version = UNVERSIONED  # Pipenv pins nothing whose marker did not hold where it locked
        if package.version.startswith("==") or not package.markers:
            version = locked_version(package.version.lstrip("= "), name, path)
        return LockEntry(
            name, version, "index", indexes.get(package.index or "", ""), hashes=hashes
        )
    file = File.at(as_address(re.sub(r"^file:(//)?(?=\.)", "", location), path.parent))
    if file.path and not file.filename.endswith(ARCHIVES):
        return LockEntry(name, UNVERSIONED, "folder", (file.path / inner).as_uri())
    return replace(LockEntry.of_file(name, version_of(file), file, inner), hashes=hashes)


def _declared(pipfile: Path, categories: list[str]) -> dict[DependencyList, list[LockEdge]]:
    if not pipfile.is_file():
        return {}
    data, text = read_toml(pipfile), read_text(pipfile)
    declared: dict[DependencyList, list[LockEdge]] = {}
    for category in categories:
        table = _PIPFILE_TABLES.get(category, category)
        edges = declared[_list_of(category)] = []
        for name, value in table_at(data, table).items():
            package = _package(name, value, pipfile)
            is_direct = bool(package.git or package.file or package.path)
            ranges = parse_ranges(package.version)
            written = (
                f"{name} @ ..."
                if is_direct
                else requirement_line(name, package.extras) + "".join(map(str, ranges))
            )
            edge = LockEdge(
                name=canonicalize_name(name),
                ranges=ranges,
                marker=package.markers or "",
                direct=is_direct,
                text="; ".join(filter(None, (written, package.markers))),
                number=key_line(text, table, name),
            )
            edges.append(edge)
    return declared


def _pythons(requires: _Requires) -> SpecifierSet | None:
    wanted = requires.python_version or requires.python_full_version
    if found := re.fullmatch(r"(\d+(\.\d+)?)[\d.]*", wanted):
        return SpecifierSet(f"=={found[1]}.*")
    return next(iter(parse_ranges(wanted)), None)
