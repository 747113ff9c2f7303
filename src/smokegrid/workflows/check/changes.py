"""What differs between two sides of a cell, and which mixtures of them the metadata allows."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from smokegrid.model.case import Target
from smokegrid.model.errors import UndecidedError
from smokegrid.model.selectors import version_order
from smokegrid.model.values import pinned_version
from smokegrid.packages.locks.contents import CONNECTIONS, LockFiles
from smokegrid.packages.locks.model import UNVERSIONED, LockedCell, LockEntry, reachable
from smokegrid.packages.locks.resolved import Entries
from smokegrid.packages.locks.targets import best_wheel
from smokegrid.workflows.search import Subset


@dataclass(frozen=True)
class PackageChange:
    """A package that was replaced, added or removed."""

    name: str
    old: LockEntry | None
    new: LockEntry | None

    @property
    def old_pin(self) -> str | None:
        """The version that undoes the change, if a version can."""
        if not self.old or self.old.source in ("git", "folder") or self.old.version == UNVERSIONED:
            return None
        if self.new and _is_same_version(self.old, self.new):
            return None
        return self.old.version

    def __str__(self) -> str:
        if not self.old or not self.new:
            return f"{self.old} was removed" if self.old else f"{self.new} was added"
        before, after = _label(self.old), _label(self.new)
        if before == after:
            return f"{self.old} has other files"
        return f"{self.name} {before} -> {after}"


def _label(entry: LockEntry) -> str:
    return f"{entry.version} ({entry.revision[:9]})" if entry.revision else entry.version


def changes_between(old: Entries, new: Entries, target: Target) -> dict[str, PackageChange]:
    """The packages of which ``target`` gets other code, by name."""
    changes = {}
    for name in sorted(old.keys() | new.keys()):
        before, after = old.get(name), new.get(name)
        if not (before and after and _is_same(before, after, target)):
            changes[name] = PackageChange(name, before, after)
    return changes


def ruled_out(old: Entries, new: LockedCell) -> dict[str, PackageChange]:
    """The changes that a cell's requirements demand. They are known even if it does not resolve."""
    changes = {}
    for line in new.lines:
        before = old.get(line.name)
        if not _admits(line.specifier, before):
            wanted = pinned_version(line.specifier) or str(line.specifier) or UNVERSIONED
            after = LockEntry(line.name, wanted, "index")
            changes[line.name] = PackageChange(line.name, before, after)
    return changes


def _is_same_version(old: LockEntry, new: LockEntry) -> bool:
    return version_order(old.version) == version_order(new.version)


def _is_same(old: LockEntry, new: LockEntry, target: Target) -> bool:
    """Whether the versions are equal, and the files too as far as both sides name them."""
    if not _is_same_version(old, new):
        return False
    if {old.source, new.source} & {"git", "folder"}:
        is_same_place = (old.location, old.subdirectory) == (new.location, new.subdirectory)
        return is_same_place and old.revision == new.revision
    if not ((old.wheels or old.sdist) and (new.wheels or new.sdist)):
        return True
    before = best_wheel(old.wheels, target) or old.sdist
    after = best_wheel(new.wheels, target) or new.sdist
    if not before or not after:
        return before is after
    if before.sha256 and after.sha256:
        return before.sha256 == after.sha256
    return before.filename == after.filename


class Mixtures:
    """Makes some of a cell's changes and not the others.

    A package that came or went only because a changed one requires it is no change of its own: it
    is in a mixture whenever something there requires it. ``direct`` are those that the project
    itself asks for. ``needs`` gives, for each other change, all that has to be made with it.
    """

    def __init__(
        self, old: LockedCell, new: LockedCell, files: LockFiles, direct: Collection[str]
    ) -> None:
        self.changes = changes_between(old.packages, new.packages, new.target)
        self._old, self._new = old, new
        self._old_requires = _requirements(old, files)
        self._new_requires = _requirements(new, files)
        self.added = self._brought_along(new, self._new_requires, direct)
        self._removed = self._brought_along(old, self._old_requires, direct)
        self.needs = self._needs()
        self.demanded = set(ruled_out(old.packages, new))  # by the project's own requirements

    def cell(self, made: Subset) -> LockedCell:
        """The old side with the changes in ``made``."""
        packages = {}
        for name, entry in self._new.packages.items():
            if name not in self.changes or name in made:
                packages[name] = entry
        kept = (self.needs.keys() - made) & self._old.packages.keys()
        for name in kept | _followers(kept, self._old_requires, self._removed):
            packages[name] = self._old.packages[name]
        for name in _followers(made, self._new_requires, self.added):
            packages[name] = self._new.packages[name]
        return replace(self._new, packages=packages)

    def bringing(self, name: str) -> Subset:
        """The changes that have to be made for one package to be as the new side has it."""
        if name in self.needs:
            return self.needs[name]
        requires, among = self._new_requires, self.added
        if name in self._removed:
            requires, among = self._old_requires, self._removed
        changes: set[str] = set()
        for change, needed in self.needs.items():
            if name in _followers([change], requires, among):
                changes |= needed
        return frozenset(changes)

    def _brought_along(
        self, side: LockedCell, requires: dict[str, list[Requirement]], direct: Collection[str]
    ) -> set[str]:
        """The packages that only this side has, and only for the sake of changed ones."""
        shared = self._old.packages.keys() & self._new.packages.keys()
        candidates = side.packages.keys() - shared - set(direct)
        required: set[str] = set()
        for name, requirements in requires.items():
            if name in self.changes:
                required |= _names(requirements)
            else:
                candidates -= _names(requirements)
        candidates &= required
        return _followers(self.changes.keys() - candidates, requires, candidates)

    def _needs(self) -> dict[str, Subset]:
        """A new release may rule out another's old one, and an old release another's new one."""
        needs = defaultdict(set)
        for name in self.changes:
            for requirement in self._new_requires.get(name, ()):
                other = self.changes.get(requirement.name)
                if other and not _admits(requirement.specifier, other.old):
                    needs[name].add(other.name)
            for requirement in self._old_requires.get(name, ()):
                other = self.changes.get(requirement.name)
                if other and not _admits(requirement.specifier, other.new):
                    needs[other.name].add(name)
        own = self.changes.keys() - self.added - self._removed
        closed = {}
        for name in sorted(own):
            closed[name] = frozenset(reachable(needs, [name]) & own)
        return closed


def _followers(
    roots: Iterable[str], requires: dict[str, list[Requirement]], among: set[str]
) -> set[str]:
    """Those of ``among`` that ``roots`` require, directly or through one another."""
    graph = {}
    for name, requirements in requires.items():
        graph[name] = _names(requirements) & among
    return reachable(graph, roots) & among


def _names(requirements: list[Requirement]) -> set[str]:
    return {requirement.name for requirement in requirements}


def _admits(specifier: SpecifierSet, entry: LockEntry | None) -> bool:
    if not entry:
        return False
    is_unversioned = entry.public_version is None
    return is_unversioned or specifier.contains(entry.version, prereleases=True)


def _requirements(cell: LockedCell, files: LockFiles) -> dict[str, list[Requirement]]:
    """What each package requires in its cell, with what the extras that it asks for bring.

    A requirement that the cell itself breaks has been overridden, and is left out.
    """
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        lists = pool.map(lambda entry: _declared(entry, cell, files), cell.packages.values())
        declared = dict(zip(cell.packages, lists, strict=True))
    asked: dict[str, set[str]] = defaultdict(set)
    for line in cell.lines:
        with suppress(InvalidRequirement):
            asked[line.name] |= Requirement(line.text).extras

    requires = {}
    for name in cell.packages:
        found = []
        pending = list(product([name], ("", *asked[name])))
        for owner, extra in pending:  # which grows on the way
            for requirement in _in_force(declared[owner], extra, cell):
                if requirement.name != name:
                    found.append(requirement)
                for more in requirement.extras:
                    if (requirement.name, more) not in pending:
                        pending.append((requirement.name, more))
        requires[name] = found
    return requires


def _in_force(declared: list[Requirement], extra: str, cell: LockedCell) -> list[Requirement]:
    """The requirements that ``extra`` adds, or else the plain ones, if the cell meets them."""
    found = []
    for requirement in declared:
        marker = str(requirement.marker or "")
        is_inherited = extra and cell.lock.meets(cell.target, marker)
        applies = cell.lock.meets(cell.target, marker, extra) and not is_inherited
        if applies and _admits(requirement.specifier, cell.packages.get(requirement.name)):
            found.append(requirement)
    return found


def _declared(entry: LockEntry, cell: LockedCell, files: LockFiles) -> list[Requirement]:
    """The requirements in a package's wheel; with none to read, the names in the lock."""
    lines = sorted((cell.graph or {}).get(entry.name, ()))
    with suppress(UndecidedError):
        if wheels := files.with_files(entry, cell.target).wheels:
            wheel = best_wheel(wheels, cell.target) or wheels[0]
            lines = files.wheel(wheel).metadata.get("requires_dist", [])
    declared = []
    for line in lines:
        with suppress(InvalidRequirement):
            requirement = Requirement(line)
            requirement.name = canonicalize_name(requirement.name)
            declared.append(requirement)
    return declared
