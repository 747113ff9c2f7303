"""The parts of uv.lock that `uv export` leaves out: sources, files, edges and requirements."""

from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import msgspec
from msgspec import Struct
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from smokegrid.model.errors import BadInputError
from smokegrid.packages.index import File
from smokegrid.packages.locks.model import UNVERSIONED, LockEntry, as_address
from smokegrid.packages.settings import local_path
from smokegrid.system.files import read_toml


class UvArtifact(Struct):
    url: str | None = None
    path: str | None = None
    hash: str = ""

    def at(self, address: str) -> File:
        return File.at(address, filter(None, [self.hash]))


class UvEdge(Struct):
    """A dependency, as it was resolved."""

    name: str
    source: dict[str, str] | None = None  # given where the name alone is ambiguous
    marker: str | None = None


class UvRequirement(Struct, eq=False):
    """A requirement, as it stood when the lock was made."""

    name: str = ""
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

    @property
    def specifier_set(self) -> SpecifierSet:
        try:
            return SpecifierSet(self.specifier)
        except InvalidSpecifier as error:
            raise BadInputError(f"uv.lock: {self.name}: {error}") from None

    def __str__(self) -> str:
        text = self.name
        if self.extras:
            text += f"[{','.join(self.extras)}]"
        text += " @ ..." if self.direct else self.specifier
        if self.marker:
            text += f"; {self.marker}"
        return text


class UvOverride(UvRequirement, eq=False):
    """An override: a requirement, or else ``dependencies`` that hold only below ``package``."""

    package: dict[str, str] | None = None
    dependencies: list[UvRequirement] = []


class UvMetadata(Struct, rename="kebab"):
    requires_dist: list[UvRequirement] = []
    requires_dev: dict[str, list[UvRequirement]] = {}
    provides_extras: list[str] = []


class UvPackage(Struct, rename="kebab", eq=False):
    name: str
    source: dict[str, str]
    version: str = UNVERSIONED
    dependencies: list[UvEdge] = []
    optional_dependencies: dict[str, list[UvEdge]] = {}
    dev_dependencies: dict[str, list[UvEdge]] = {}
    sdist: UvArtifact | None = None
    wheels: list[UvArtifact] = []
    metadata: UvMetadata = msgspec.field(default_factory=UvMetadata)

    @property
    def folder(self) -> str | None:
        """Where it is, if it is a local project."""
        for kind in ("editable", "directory", "virtual"):
            if kind in self.source:
                return self.source[kind]
        return None

    @property
    def extras(self) -> list[str]:
        return list(dict.fromkeys([*self.metadata.provides_extras, *self.optional_dependencies]))

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys([*self.metadata.requires_dev, *self.dev_dependencies]))

    @property
    def edges(self) -> list[UvEdge]:
        """Its dependencies, with those of every extra."""
        edges = list(self.dependencies)
        for optional in self.optional_dependencies.values():
            edges += optional
        return edges

    def as_entry(self, root: Path) -> LockEntry:
        """``root`` is the lock's folder."""
        name, version, source = self.name, self.version, self.source
        if self.folder is not None:
            return LockEntry(name, version, "folder", as_address(self.folder, root))
        if "git" in source:
            parts = urlsplit(source["git"])
            address = parts._replace(query="", fragment="").geturl()
            inner = parse_qs(parts.query).get("subdirectory", [""])[0]
            commit = parts.fragment
            return LockEntry(name, version, "git", address, revision=commit, subdirectory=inner)
        if "registry" not in source:
            artifact = next(iter(self.wheels), self.sdist) or UvArtifact()
            file = artifact.at(as_address(source.get("url") or source.get("path", ""), root))
            return LockEntry.of_file(name, version, file, source.get("subdirectory", ""))

        index = as_address(source["registry"], root)
        base = local_path(index) or root

        def on_index(artifact: UvArtifact) -> File:
            return artifact.at(artifact.url or as_address(artifact.path or "", base))

        sdist = on_index(self.sdist) if self.sdist else None
        return LockEntry(name, version, "index", index, tuple(map(on_index, self.wheels)), sdist)


class UvManifest(Struct, rename="kebab"):
    members: list[str] = []
    constraints: list[UvRequirement] = []
    overrides: list[UvOverride] = []
    dependency_groups: dict[str, list[UvRequirement]] = {}


class UvConflict(Struct):
    """One side of a conflict: an extra or a group, or with neither the whole package."""

    package: str
    extra: str | None = None
    group: str | None = None


class UvDocument(Struct, rename="kebab"):
    version: int
    requires_python: str
    resolution_markers: list[str] = []
    supported_markers: list[str] = []
    required_markers: list[str] = []
    conflicts: list[list[UvConflict]] = []
    manifest: UvManifest = msgspec.field(default_factory=UvManifest)
    package: list[UvPackage] = []


def read_document(path: Path) -> UvDocument:
    try:
        document = msgspec.convert(read_toml(path), UvDocument)
        SpecifierSet(document.requires_python)
    except (msgspec.ValidationError, InvalidSpecifier) as error:
        raise BadInputError(f"{path}: not a lock that uv wrote: {error}") from error
    return document
