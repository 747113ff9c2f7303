"""A pylock.toml (PEP 751)."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from packaging import pylock
from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.specifiers import SpecifierSet

from smokegrid.model.errors import BadInputError
from smokegrid.model.results import Finding
from smokegrid.packages.locks.artifacts import UNVERSIONED, File, as_address, file_at, version_in
from smokegrid.packages.locks.model import (
    Declarations,
    Graph,
    Line,
    Package,
    Selection,
    single_file,
)
from smokegrid.packages.locks.targets import Target
from smokegrid.packages.locks.toml import read_toml

_Artifact = pylock.PackageWheel | pylock.PackageSdist | pylock.PackageArchive


class PylockFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._lock = lock = pylock.Pylock.from_dict(read_toml(path))
        except pylock.PylockValidationError as error:
            raise BadInputError(f"{path}: not a valid pylock.toml: {error}") from error
        self._entries = [(entry, self._package(entry)) for entry in lock.packages]
        self._selected, self._lines = cache(self._select), cache(self._write_lines)
        self.declares = Declarations(
            name=path.name,
            requires_python=lock.requires_python,
            environments=tuple(map(str, lock.environments or ())),
            forks=tuple(str(entry.marker) for entry in lock.packages if entry.marker),
            extras=tuple(lock.extras or ()),
            groups=tuple(lock.dependency_groups or ()),
        )

    def everything(self) -> Sequence[Package]:
        return [package for _, package in self._entries]

    def packages(self, selection: Selection, target: Target) -> dict[str, Package]:
        chosen: dict[str, Package] = {}
        for _, package in self._selected(selection, target):
            if chosen.setdefault(package.name, package) is not package:
                raise BadInputError(f"{self.path}: it gives {target.platform} {package.name} twice")
        return chosen

    def graph(self, selection: Selection, target: Target) -> Graph | None:
        if not any(entry.dependencies for entry in self._lock.packages):
            return None
        entries = [entry for entry, _ in self._selected(selection, target)]
        names = {entry.name for entry in entries}
        return {x.name: {d.get("name", "") for d in x.dependencies or ()} & names for x in entries}

    def lines(self, selection: Selection, target: Target) -> list[Line]:
        return self._lines(selection, target)

    def staleness(self) -> list[Finding]:
        return []  # the file does not record the requirements that it was made from

    def _write_lines(self, selection: Selection, target: Target) -> list[Line]:
        lines = []
        for entry, package in self._selected(selection, target):
            text = f"{package}; {entry.marker}".replace('"', "'") if entry.marker else str(package)
            lines.append(Line(entry.name, SpecifierSet(), True, text, self.path.name))
        return lines

    def _select(self, selection: Selection, target: Target) -> list[tuple[pylock.Package, Package]]:
        # Pylock.select would stop at the first package with no wheel, which is a finding here.
        groups = frozenset((*(self._lock.default_groups or ()), *selection.groups))
        chosen = {"extras": frozenset(selection.extras), "dependency_groups": groups}
        environment: dict[str, str | frozenset[str]] = {**target.environment, **chosen}
        try:
            return [
                (entry, package)
                for entry, package in self._entries
                if not entry.marker or entry.marker.evaluate(environment, context="lock_file")
            ]
        except (UndefinedComparison, UndefinedEnvironmentName) as error:
            raise BadInputError(f"{self.path}: cannot evaluate a marker: {error}") from None

    def _package(self, entry: pylock.Package) -> Package:
        name, version, base = entry.name, str(entry.version or UNVERSIONED), self.path.parent
        if entry.directory:
            return Package(name, version, "folder", as_address(entry.directory.path, base))
        if vcs := entry.vcs:
            query = f"?subdirectory={vcs.subdirectory}" if vcs.subdirectory else ""
            address = as_address(vcs.url or vcs.path or "", base)
            return Package(name, version, "git", f"{address}{query}#{vcs.commit_id}")
        wheels = tuple(map(self._file, entry.wheels or ()))
        if entry.archive:
            file = self._file(entry.archive)
            return single_file(name, version if entry.version else version_in(file), file)
        sdist = self._file(entry.sdist) if entry.sdist else None
        if not entry.version:
            version = version_in(sdist or wheels[0])
        return Package(name, version, "index", entry.index or "", wheels, sdist)

    def _file(self, artifact: _Artifact) -> File:
        address = as_address(artifact.path or artifact.url or "", self.path.parent)
        return file_at(address, artifact.hashes.get("sha256"), getattr(artifact, "name", None))
