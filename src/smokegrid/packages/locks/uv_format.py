"""The parts of uv.lock that `uv export` leaves out: sources, files, edges and requirements."""

from pathlib import Path

import msgspec
from msgspec import Struct

from smokegrid.model.errors import BadInputError
from smokegrid.packages.locks.artifacts import UNVERSIONED, File, as_address, file_at
from smokegrid.packages.locks.model import Package, single_file
from smokegrid.packages.locks.toml import read_toml
from smokegrid.packages.settings import local_path

FOLDERS = ("editable", "directory", "virtual")


class Artifact(Struct):
    url: str | None = None
    path: str | None = None
    hash: str = ""


class Edge(Struct):
    name: str
    version: str | None = None
    source: dict[str, str] | None = None  # given where the name alone is ambiguous
    marker: str | None = None
    extra: list[str] = []


class Declared(Struct, eq=False):
    """A requirement, as it stood when the lock was made."""

    name: str
    specifier: str = ""
    marker: str | None = None
    extras: list[str] = []
    url: str | None = None
    git: str | None = None
    path: str | None = None
    editable: str | None = None
    directory: str | None = None
    virtual: str | None = None

    @property
    def direct(self) -> bool:
        return any((self.url, self.git, self.path, self.editable, self.directory, self.virtual))


class Metadata(Struct, frozen=True, rename="kebab"):
    requires_dist: list[Declared] = []
    requires_dev: dict[str, list[Declared]] = {}
    provides_extras: list[str] = []


class Entry(Struct, rename="kebab", eq=False):
    name: str
    source: dict[str, str]
    version: str = UNVERSIONED
    dependencies: list[Edge] = []
    optional_dependencies: dict[str, list[Edge]] = {}
    dev_dependencies: dict[str, list[Edge]] = {}
    sdist: Artifact | None = None
    wheels: list[Artifact] = []
    metadata: Metadata | None = None

    @property
    def folder(self) -> str | None:
        return next((self.source[kind] for kind in FOLDERS if kind in self.source), None)

    @property
    def extras(self) -> list[str]:
        provided = self.metadata.provides_extras if self.metadata else []
        return list(dict.fromkeys([*provided, *self.optional_dependencies]))

    @property
    def groups(self) -> list[str]:
        declared = self.metadata.requires_dev if self.metadata else {}
        return list(dict.fromkeys([*declared, *self.dev_dependencies]))


class Manifest(Struct, rename="kebab"):
    members: list[str] = []
    constraints: list[Declared] = []
    overrides: list[Declared] = []
    dependency_groups: dict[str, list[Declared]] = {}


class Conflict(Struct):
    package: str
    extra: str | None = None
    group: str | None = None


class LockData(Struct, rename="kebab"):
    version: int
    requires_python: str
    resolution_markers: list[str] = []
    supported_markers: list[str] = []
    required_markers: list[str] = []
    conflicts: list[list[Conflict]] = []
    manifest: Manifest = msgspec.field(default_factory=Manifest)
    package: list[Entry] = []


def read_lock(path: Path) -> LockData:
    try:
        return msgspec.convert(read_toml(path), LockData)
    except msgspec.ValidationError as error:
        raise BadInputError(f"{path}: not a lock that uv wrote: {error}") from error


def as_package(entry: Entry, root: Path) -> Package:
    name, version, source = entry.name, entry.version, entry.source
    if entry.folder is not None:
        return Package(name, version, "folder", as_address(entry.folder, root))
    if "git" in source:
        return Package(name, version, "git", source["git"])
    if "registry" not in source:
        address = as_address(source.get("url") or source.get("path", ""), root)
        artifact = next(iter(entry.wheels), entry.sdist) or Artifact()
        return single_file(name, version, file_at(address, _sha256(artifact)))
    index = as_address(source["registry"], root)

    def file(artifact: Artifact) -> File:
        address = artifact.url or as_address(artifact.path or "", local_path(index) or root)
        return file_at(address, _sha256(artifact))

    wheels, sdist = tuple(map(file, entry.wheels)), file(entry.sdist) if entry.sdist else None
    return Package(name, version, "index", index, wheels, sdist)


def _sha256(artifact: Artifact) -> str | None:
    kind, _, value = artifact.hash.partition(":")
    return value if kind == "sha256" else None
