"""A cell with some versions changed, as an installer would leave it."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from smokegrid.model.case import Borrow, Sources, Target
from smokegrid.model.errors import UndecidedError
from smokegrid.model.selectors import version_order
from smokegrid.packages.borrow import borrow_packages
from smokegrid.packages.index import File, NoReleaseError, Release, list_releases
from smokegrid.packages.locks.contents import CONNECTIONS
from smokegrid.packages.locks.model import ExtrasAndGroups, LockedCell, LockEntry, LockScope
from smokegrid.packages.locks.resolved import Entries, FixedLock, UnresolvedError, resolve_entries
from smokegrid.packages.locks.targets import LAST_PATCH, best_wheel
from smokegrid.packages.request import binary_flags
from smokegrid.packages.settings import Settings
from smokegrid.system.host import this_platform
from smokegrid.workflows.check.targets import EnvironmentTarget

_NEVER = "python_version < '0'"


class PublishedReleases:
    """The releases on the user's indexes, listed once for each package."""

    def __init__(self, sources: Sources) -> None:
        self.settings = Settings.load(sources)
        self._listed: dict[str, list[Release]] = {}

    def of(self, name: str) -> list[Release]:
        """From old to new; none if no index has the package. Raises UndecidedError."""
        if name not in self._listed:
            try:
                self._listed[name] = list_releases(name, self.settings)
            except NoReleaseError:
                self._listed[name] = []
        return self._listed[name]

    def matching(self, entries: Entries) -> dict[str, Release]:
        """The release of each entry that the indexes have. A mere namesake does not count."""
        indexed = [entry for entry in entries.values() if entry.source == "index"]
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            listings = list(pool.map(self.of, [entry.name for entry in indexed]))
        found = {}
        for entry, releases in zip(indexed, listings, strict=True):
            for release in releases:
                is_version = version_order(str(release.version)) == version_order(entry.version)
                if is_version and not _has_other_files(entry, release):
                    found[entry.name] = release
        return found


def _has_other_files(entry: LockEntry, release: Release) -> bool:
    locked = {file.sha256 for file in (*entry.wheels, entry.sdist) if file and file.sha256}
    locked |= {text.removeprefix("sha256:") for text in entry.hashes if "sha256:" in text}
    published = {file.sha256 for file in release.files if file.sha256}
    return bool(locked and published and locked.isdisjoint(published))


def copy_of(target: EnvironmentTarget, releases: PublishedReleases, sources: Sources) -> LockedCell:
    """An environment as a cell: its versions from the index, and what that lacks from its files."""
    entries = installed_entries(target)
    published = releases.matching(entries)
    place = Target(target.python, this_platform())
    for name, entry in list(entries.items()):
        release = published.get(name)
        if release and (best_wheel(release.wheels, Target(target.python)) or not release.wheels):
            sdist = next((file for file in release.files if file not in release.wheels), None)
            entries[name] = replace(entry, wheels=tuple(release.wheels), sdist=sdist)
        elif entry.source != "folder":
            entries[name] = _packed(target, entry)
    entries = {
        name: entry
        for name, entry in entries.items()
        if entry.wheels or entry.sdist or entry.location
    }
    lock = FixedLock(Path.cwd() / "environment", LockScope(target.name, sources=sources), entries)
    return lock.cell(ExtrasAndGroups(), place)


def installed_entries(target: EnvironmentTarget) -> Entries:
    """An environment's packages, with no files."""
    versions = target.environment.installed.versions
    return {name: _installed_entry(target, name, version) for name, version in versions.items()}


def direct_requirement(entry: LockEntry, target: Target) -> str:
    """A requirement for a package's own wheel. One that has none to read is kept from uv."""
    if wheel := best_wheel(entry.wheels, target):
        return f"{entry.name} @ {wheel.url}"
    return f"{entry.name} ; {_NEVER}"


def _installed_entry(target: EnvironmentTarget, name: str, version: str) -> LockEntry:
    """Where a distribution came from. conda's records name the machine that built it."""
    metadata = target.environment.installed.metadata_of(name)
    origin = metadata.read_text("direct_url.json")
    if not origin or "conda" in (metadata.read_text("INSTALLER") or ""):
        return LockEntry(name, version, "index")
    try:
        record = json.loads(origin)
        if record["dir_info"]["editable"]:
            return LockEntry(name, version, "folder", record["url"])
    except (ValueError, KeyError, TypeError):
        pass  # any other is packed from its files
    return LockEntry(name, version, "file")


def _packed(target: EnvironmentTarget, entry: LockEntry) -> LockEntry:
    """An entry for a wheel of the installed files. It has no file if they are not on record."""
    try:
        borrowed = borrow_packages(Borrow((entry.name,), str(target.environment.python)), ())
    except UndecidedError:
        return entry
    return LockEntry.of_file(
        entry.name, entry.version, File.at(borrowed.packages[entry.name].wheel)
    )


class Variants:
    """Resolves pins over one cell. All else stays as it is, unless the metadata makes it move."""

    def __init__(self, cell: LockedCell, releases: PublishedReleases) -> None:
        self.cell = cell
        self._releases = releases
        self._published = releases.matching(cell.packages)
        self._overridden: set[str] = set()  # those of which the cell already breaks a requirement
        self._is_resolvable = True
        # What the cell's packages require, and the cell does not have.
        self.absent = self._resolve_as_it_is()

    def others(self, name: str, version: str) -> tuple[list[str], list[str]]:
        """The releases that could replace ``version``: the older and the newer, nearest first."""
        if name in self.cell.packages and name not in self._published:
            return [], []
        current = Version(version)
        older: list[str] = []
        newer: list[str] = []
        for release in self._releases.of(name):
            if release.version != current and self._can_install(name, release):
                (older if release.version < current else newer).append(str(release.version))
        return older[::-1], newer

    def changes(self, pins: Mapping[str, str]) -> Entries:
        """What installing ``pins`` over the cell replaces or adds. Raises UnresolvedError."""
        changed = {}
        for name, entry in self._resolve(pins).items():
            old = self.cell.packages.get(name)
            if old and version_order(old.version) == version_order(entry.version):
                continue
            if name in pins or name not in self.absent:
                changed[name] = entry
        return changed

    def _can_install(self, name: str, release: Release) -> bool:
        if release.yanked or release.version.is_prerelease:
            return False
        python = f"{self.cell.target.python}.{LAST_PATCH}"
        try:
            if python not in SpecifierSet(release.files[0].requires_python or ""):
                return False
        except InvalidSpecifier:
            pass  # uv will judge it
        return name in self._built or bool(best_wheel(release.wheels, self.cell.target))

    @cached_property
    def _built(self) -> list[str]:
        """The packages that the cell has from source. No other is built for a trial."""
        built = []
        for name, release in self._published.items():
            has_source = len(release.wheels) < len(release.files)
            if has_source and not best_wheel(release.wheels, self.cell.target):
                built.append(name)
        return built

    def _resolve_as_it_is(self) -> Entries:
        """Set aside the requirements that the cell breaks already, so that they move nothing."""
        while True:
            try:
                resolved = self._resolve({}, is_fixed=True)
            except UnresolvedError as error:
                names = {declared.name for declared in error.refusal.declared}
                new = (names & self.cell.packages.keys()) - self._overridden
                self._overridden |= new
                if not new:
                    self._overridden, self._is_resolvable = set(), False
                    return {}
            else:
                return {
                    name: resolved[name] for name in resolved.keys() - self.cell.packages.keys()
                }

    def _resolve(self, pins: Mapping[str, str], *, is_fixed: bool = False) -> Entries:
        """Resolve the whole cell with ``pins``; if the cell does not resolve, the pins alone."""
        requirements = [f"{name}=={version}" for name, version in pins.items()]
        overrides, preferred = [], {}
        for name, entry in self.cell.packages.items():
            if name in pins:
                continue
            exact = self._exactly(entry)
            if name in self._overridden or name not in self._published:
                overrides.append(exact)
            if name in self._published:
                preferred[name] = entry.version
            if self._is_resolvable:
                requirements.append(exact if is_fixed or name not in self._published else name)
        return resolve_entries(
            self._releases.settings,
            self.cell.target,
            ["-", "--no-sources", *binary_flags(self._built)],
            requirements=requirements,
            overrides=overrides,
            preferred=preferred,
        )

    def _exactly(self, entry: LockEntry) -> str:
        """A requirement for this very package."""
        if entry.name in self._published:
            return f"{entry.name}=={entry.version}"
        return direct_requirement(entry, self.cell.target)
