"""A pylock.toml (PEP 751)."""

from collections.abc import Sequence
from pathlib import Path

from packaging import pylock
from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.specifiers import SpecifierSet

from smokegrid.model.case import Target
from smokegrid.model.errors import BadInputError
from smokegrid.packages.index import File
from smokegrid.packages.locks.model import (
    UNVERSIONED,
    ExtrasAndGroups,
    Lock,
    LockEntry,
    LockGraph,
    LockScope,
    RequirementLine,
    as_address,
    version_of,
)
from smokegrid.packages.locks.targets import marker_environment
from smokegrid.system.files import read_toml


class PylockFile(Lock):
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._lock = pylock.Pylock.from_dict(read_toml(path))
        except pylock.PylockValidationError as error:
            raise BadInputError(f"{path}: not a valid pylock.toml: {error}") from error
        self._pairs: list[tuple[pylock.Package, LockEntry]] = []
        markers = []
        for package in self._lock.packages:
            self._pairs.append((package, self._entry(package)))
            if package.marker:
                markers.append(str(package.marker))
        self.scope = LockScope(
            name=path.name,
            requires_python=self._lock.requires_python,
            environments=tuple(map(str, self._lock.environments or ())),
            forks=tuple(markers),
            extras=tuple(self._lock.extras or ()),
            groups=tuple(self._lock.dependency_groups or ()),
        )

    def entries(self) -> Sequence[LockEntry]:
        return [entry for _, entry in self._pairs]

    def packages(self, selection: ExtrasAndGroups, target: Target) -> dict[str, LockEntry]:
        chosen = {}
        for _, entry in self._select(selection, target):
            if entry.name in chosen:
                raise BadInputError(
                    f"{self.path}: two entries of {entry.name} apply to {target.platform} with "
                    f"Python {target.python}; their markers must not overlap"
                )
            chosen[entry.name] = entry
        return chosen

    def lines(self, selection: ExtrasAndGroups, target: Target) -> list[RequirementLine]:
        lines = []
        for package, entry in self._select(selection, target):
            text = str(entry)
            if package.marker:
                text += f"; {package.marker}".replace('"', "'")
            lines.append(RequirementLine(entry.name, SpecifierSet(), True, text, self.path.name))
        return lines

    def graph(self, selection: ExtrasAndGroups, target: Target) -> LockGraph | None:
        if not any(package.dependencies for package in self._lock.packages):
            return None
        graph = {}
        for package, entry in self._select(selection, target):
            graph[entry.name] = {edge.get("name", "") for edge in package.dependencies or ()}
        return graph

    def _select(
        self, selection: ExtrasAndGroups, target: Target
    ) -> list[tuple[pylock.Package, LockEntry]]:
        """The packages whose markers hold. Pylock.select would stop at one with no wheel."""
        environment: dict[str, str | frozenset[str]] = {
            **marker_environment(target, self.latest_patch(target.python) or 0),
            "extras": frozenset(selection.extras),
            "dependency_groups": frozenset((*(self._lock.default_groups or ()), *selection.groups)),
        }
        selected = []
        for package, entry in self._pairs:
            try:
                if not package.marker or package.marker.evaluate(environment, "lock_file"):
                    selected.append((package, entry))
            except (UndefinedComparison, UndefinedEnvironmentName) as error:
                raise BadInputError(
                    f"{self.path}: cannot evaluate the marker of {entry.name}: {error}"
                ) from None
        return selected

    def _entry(self, package: pylock.Package) -> LockEntry:
        name, version, base = package.name, str(package.version or ""), self.path.parent
        if directory := package.directory:
            folder = as_address(f"{directory.path}/{directory.subdirectory or ''}", base)
            return LockEntry(name, version or UNVERSIONED, "folder", folder)
        if vcs := package.vcs:
            return LockEntry(
                name,
                version or UNVERSIONED,
                "git",
                as_address(vcs.url or vcs.path or "", base),
                revision=vcs.commit_id,
                subdirectory=vcs.subdirectory or "",
            )
        if archive := package.archive:
            file = self._file(archive)
            version = version or version_of(file)
            return LockEntry.of_file(name, version, file, archive.subdirectory or "")
        wheels = tuple(map(self._file, package.wheels or ()))
        sdist = self._file(package.sdist) if package.sdist else None
        version = version or version_of(sdist or wheels[0])
        return LockEntry(name, version, "index", package.index or "", wheels, sdist)

    def _file(
        self, artifact: pylock.PackageWheel | pylock.PackageSdist | pylock.PackageArchive
    ) -> File:
        address = as_address(artifact.path or artifact.url or "", self.path.parent)
        return File.at(address, artifact.hashes, getattr(artifact, "name", None))
