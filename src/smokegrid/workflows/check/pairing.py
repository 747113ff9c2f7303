"""For each cell of a comparison's new side, the old side's cell that answers to it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from msgspec import structs

from smokegrid.model.case import Sources, Target
from smokegrid.model.cause import Cause
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import CellResult
from smokegrid.model.text import listed
from smokegrid.packages.locks.contents import LockFiles
from smokegrid.packages.locks.model import (
    ExtrasAndGroups,
    LockedCell,
    LockEntry,
    LockScope,
    public_version,
)
from smokegrid.packages.locks.resolved import FixedLock, ResolvedLock, UnresolvedError
from smokegrid.packages.settings import local_path
from smokegrid.system.host import this_platform
from smokegrid.workflows.audit.cells import selections_of, unprobed_result
from smokegrid.workflows.check.cells import NOT_RUN
from smokegrid.workflows.check.changes import changes_between, ruled_out
from smokegrid.workflows.check.comparison import ComparedCell
from smokegrid.workflows.check.culprits import Baseline
from smokegrid.workflows.check.findings import NotChecked
from smokegrid.workflows.check.run import CheckedCell, unresolved_result
from smokegrid.workflows.check.sides import Sides
from smokegrid.workflows.check.targets import EnvironmentTarget, ProjectTarget
from smokegrid.workflows.check.variants import PublishedReleases, copy_of, installed_entries

_UNCHANGED = Cause("no-probe", "the change does not reach it")


def environment_cell(target: EnvironmentTarget, sources: Sources) -> LockedCell:
    """An environment as a cell that names its versions, and cannot be installed."""
    scope = LockScope(target.name, sources=sources)
    lock = FixedLock(Path.cwd() / "environment", scope, installed_entries(target))
    return lock.cell(ExtrasAndGroups(), Target(target.python, this_platform()))


class Pairing:
    """Pairs cells. The old one gets the new side's own project, so only packages differ.

    ``files`` are those of the new side.
    """

    def __init__(self, sides: Sides, sources: Sources, files: LockFiles) -> None:
        self.sides, self._sources, self._files = sides, sources, files
        self._old, self._new = sides.old, sides.new

    @cached_property
    def releases(self) -> PublishedReleases:
        if isinstance(self._new, ProjectTarget):
            return PublishedReleases(self._new.lock.scope.sources)
        return PublishedReleases(self._sources)

    def pair(self, new: CheckedCell) -> ComparedCell:
        """A cell that has not been run, with its old side and its changes."""
        baseline = Baseline(new.probes, new.result, self.sides.new_imports)
        cell = ComparedCell(new.result, new.probes, new.locked, baseline=baseline)
        place = new.locked or self.unresolved_place(new.result)
        try:
            cell.old = self._old_cell(place)
        except UnresolvedError as error:
            blank = unprobed_result(replace(place, packages={}), "untested", NOT_RUN)
            cell.set_old_result(unresolved_result(blank, error, self._new.name))
        if not new.locked:
            if cell.old:
                cell.changes = ruled_out(cell.old.packages, place)
            return cell

        if cell.is_comparable:
            before = cell.old.packages if cell.old else {}
            cell.changes = changes_between(before, place.packages, place.target)
        cell.is_reached = bool(cell.changes or self.sides.new_imports or not cell.old)
        why = NOT_RUN if cell.is_reached else _UNCHANGED
        cell.result = unprobed_result(place, "untested", why)
        return cell

    def unresolved_place(self, result: CellResult) -> LockedCell:
        """The selection and target of a new cell that has no packages."""
        assert isinstance(self._new, ProjectTarget)
        config = structs.replace(self._new.config, extras=[result.extra or "none"])
        (selection,) = selections_of(self._new.lock, config)
        return LockedCell(self._new.lock, selection, Target(result.python, result.platform), {})

    def installable_new(self, cell: ComparedCell) -> LockedCell:
        """The new cell; for an environment, a copy of it."""
        assert cell.locked
        if isinstance(self._new, EnvironmentTarget):
            return copy_of(self._new, self.releases, self._sources)
        return cell.locked

    def installable_old(self, cell: ComparedCell, new: LockedCell) -> LockedCell:
        """The old cell, with entries that can be installed among those of ``new``."""
        assert cell.old
        old = cell.old
        if isinstance(self._old, EnvironmentTarget):
            copy = copy_of(self._old, self.releases, self._sources)
            old = self._with_new_source(replace(old, packages=copy.packages), new)
        files = LockFiles(old.lock, old.lock.scope.sources)
        new_sources = self._files.sources
        has_own_sources = replace(files.sources, project=new_sources.project) != new_sources
        packages = {name: one for name, one in new.packages.items() if name not in cell.changes}
        for name in cell.changes.keys() & old.packages.keys():
            packages[name] = entry = old.packages[name]
            if entry.source == "index" and has_own_sources:
                with suppress(UndecidedError):  # its result will say so
                    packages[name] = replace(files.with_files(entry, old.target), source="file")
        return replace(old, packages=packages)

    def changed_elsewhere(self, cells: Sequence[ComparedCell]) -> list[NotChecked]:
        """The lock's changes that are only for a group, Python or platform that is not checked."""
        old, new = self._old, self._new
        if not isinstance(old, ProjectTarget) or not isinstance(new, ProjectTarget):
            return []
        seen = {(entry.name, entry.public_version) for entry in old.lock.entries()}
        for cell in cells:
            for name, version in cell.result.pins.items():
                seen.add((name, public_version(version)))
        names = set()
        for entry in new.lock.entries():
            if entry.source != "folder" and (entry.name, entry.public_version) not in seen:
                names.add(entry.name)
        if not names or isinstance(new.lock, ResolvedLock):
            return []
        why = (
            f"the new versions of {listed(sorted(names))}, which are for other groups, extras, "
            "Pythons or platforms; choose those with --group, --extra, --python or --platform"
        )
        return [NotChecked(new.name, why)]

    def _old_cell(self, new: LockedCell) -> LockedCell | None:
        """What the old side gives the same target, with as much of the selection as it has."""
        if isinstance(self._old, EnvironmentTarget):
            cell = environment_cell(self._old, self._sources)
            cell = replace(cell, selection=new.selection, target=new.target)
            return self._with_new_source(cell, new)
        lock = self._old.lock
        if lock.latest_patch(new.target.python) is None or not lock.covers(new.target):
            return None
        extras = tuple(filter(lock.scope.extras.__contains__, new.selection.extras))
        groups = tuple(filter(lock.scope.groups.__contains__, new.selection.groups))
        return self._with_new_source(lock.cell(ExtrasAndGroups(extras, groups), new.target), new)

    def _with_new_source(self, old: LockedCell, new: LockedCell) -> LockedCell:
        """An old cell that has the project and its local packages as the new one has them."""
        packages = {}
        for name, entry in old.packages.items():
            other = new.packages.get(name)
            if other and _is_same_folder(entry, other, old, new):
                packages[name] = other
            elif not self._is_own(entry):
                packages[name] = entry
        for name, entry in new.packages.items():
            if self._is_own(entry):
                packages[name] = entry
        return replace(old, packages=packages)

    def _is_own(self, entry: LockEntry) -> bool:
        for side in (self._old, self._new):
            if not isinstance(side, ProjectTarget) or entry.source != "folder":
                continue
            if entry.name == side.discovery.project or entry.location == side.folder.as_uri():
                return True
        return False


def _is_same_folder(old: LockEntry, new: LockEntry, was: LockedCell, now: LockedCell) -> bool:
    """Whether two entries are one version of a local package, at one place beside their locks."""
    if not old.source == new.source == "folder" or old.version != new.version:
        return False
    places = set()
    for entry, cell in ((old, was), (new, now)):
        folder = local_path(entry.location) or Path()
        places.add(os.path.relpath(folder, cell.lock.path.parent.resolve()))
    return len(places) == 1 or old.location == new.location
