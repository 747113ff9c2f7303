"""What a change of packages breaks, found by reading wheels. Nothing is installed or run.

The project's uses are judged against each changed package as ``drift`` does it, and the packages
that depend on a changed one are link-checked.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from msgspec import structs

from smokegrid.model.case import Discovery, Probes, SourceImport, Target
from smokegrid.model.cause import Blame, Cause
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import CellResult, Finding, ProbeResult
from smokegrid.packages.installed import InstalledPackages
from smokegrid.packages.locks.model import LockedCell, LockGraph, reachable
from smokegrid.static.imports import top_level
from smokegrid.static.links import Crossing
from smokegrid.workflows.audit.config import AuditConfig
from smokegrid.workflows.check.cells import no_wheel_probe
from smokegrid.workflows.check.findings import NotChecked, findings_of, not_checked_in
from smokegrid.workflows.check.project_uses import ProjectUses
from smokegrid.workflows.check.readable import PackageOpener, Providers, ReadablePackages
from smokegrid.workflows.check.reading import MOST_NATIVE_BYTES, LinkReading
from smokegrid.workflows.drift.wording import describe_doubt

PackageSet = LockedCell | InstalledPackages
_NOBODY = Providers(())


@dataclass
class ChangeReading:
    """What reading shows of one cell's change.

    A new finding's ``package`` is the changed package that brings it, and its message starts with
    that change. Where the ``asker`` and the ``lacker`` both have to change, it is the lacker.
    """

    new: list[Finding] = field(default_factory=list)  # breaks first
    old: list[Finding] = field(default_factory=list)  # breaks that both sides have
    not_checked: list[NotChecked] = field(default_factory=list)
    is_undecided: bool = False  # a wheel that matters could not be fetched


class ChangeReader:
    """Reads the changes of one project's cells, and does what they have in common once.

    ``folder`` holds the project's source, and ``old_folder`` the source before the change, if that
    is another.
    """

    def __init__(
        self, config: AuditConfig, folder: Path | None = None, old_folder: Path | None = None
    ) -> None:
        self._config = config
        self._folders = folder, old_folder
        self._opener = PackageOpener(config)
        self._source: ProjectUses | None = None

    def compare(
        self,
        old: PackageSet,
        new: PackageSet,
        discovery: Discovery,
        target: Target,
        *,
        native: bool = True,
        new_imports: Collection[str] = (),
    ) -> ChangeReading:
        """Compare the two sides of one cell. ``discovery`` is that of the new side's probes.

        With ``native``, shared objects and missing wheels are checked too. Where the cell is also
        installed and probed, that has been done. ``new_imports`` are the specs that only the new
        source imports, so that their failure is new even where no package has changed.
        """
        if _are_the_same(old, new) and not new_imports:
            return ChangeReading()
        before, after = self._open(old), self._open(new)
        change = _CellChange(before, after, discovery, target)
        if isinstance(new, LockedCell):
            change.extra, change.graph = new.extra, new.graph
            change.still_locked = {entry.name for entry in new.lock.entries()}
        self._source = self._source or ProjectUses(discovery, *self._folders)
        change.compare_uses(self._source)
        change.check_imports(new_imports)
        change.compare_links()
        if native:
            change.add_results(self._no_wheel(old, before), self._no_wheel(new, after))
            change.compare_native_code()
        return change.finish()

    def _open(self, side: PackageSet) -> ReadablePackages:
        if isinstance(side, InstalledPackages):
            return self._opener.installed(side)
        return self._opener.locked(side)

    def _no_wheel(self, side: PackageSet, packages: ReadablePackages) -> list[ProbeResult]:
        if isinstance(side, InstalledPackages):
            return []
        files = self._opener.files_of(side.lock)
        probes = []
        for name in packages.unread:
            if probe := no_wheel_probe(side.packages[name], side, files, self._config):
                probes.append(probe)
        return probes


class _CellChange:
    """The two sides of one cell, and what has been found so far."""

    def __init__(
        self, old: ReadablePackages, new: ReadablePackages, discovery: Discovery, target: Target
    ) -> None:
        self._old, self._new, self._discovery, self._target = old, new, discovery, target
        self.extra: str | None = None
        self.graph: LockGraph | None = None
        self.still_locked: set[str] = set()  # for any extra, group or platform
        self._found = ChangeReading()
        self._changed = _changed_packages(old, new) - {discovery.project}
        self._unread = old.unread.keys() | new.unread.keys()

    @cached_property
    def _askers(self) -> set[str]:
        """The changed packages and all that depend on one. Any may import a module that is gone."""
        if self._old.providers.keys() - self._new.providers.keys():
            return set(self._new.versions)
        dependents = defaultdict(set)
        for name in self._new.versions:
            if name in self._new.releases:
                required: Iterable[str] = self._new.releases[name].requires
            else:
                required = self._changed if self.graph is None else self.graph.get(name, ())
            for other in required:
                dependents[other].add(name)
        return reachable(dependents, self._changed) & self._new.versions.keys()

    @cached_property
    def _new_reading(self) -> LinkReading:
        return LinkReading(self._new, self._discovery, self._target, self._askers)

    @cached_property
    def _old_reading(self) -> LinkReading:
        return LinkReading(self._old, self._discovery, self._target, self._askers | self._changed)

    def _sides_of(self, top: str) -> tuple[Providers, Providers] | None:
        """Who provides a top-level module on each side; None if one of them could not be read."""
        sides = self._old.providers.get(top, _NOBODY), self._new.providers.get(top, _NOBODY)
        if self._unread.intersection(sides[0].names + sides[1].names):
            return None
        return sides

    def _may_be_provided(self, lacker: str) -> bool:
        """Whether a package that is gone may have an heir: one that is new and was not read."""
        is_gone = lacker not in self._new.versions
        return is_gone and bool(self._new.unread.keys() - self._old.versions.keys())

    # The project's own code

    def compare_uses(self, source: ProjectUses) -> None:
        """Judge the project's uses of each top-level module that has other providers now."""
        for top in sorted(source.roots & self._old.providers.keys()):
            sides = self._sides_of(top)
            if not sides:
                continue
            names = []
            for name in sides[0].names + sides[1].names:
                if name in self._changed and name not in names:
                    names.append(name)
            if not names:
                continue
            try:
                verdicts = source.judge(top, *sides)
            except UndecidedError as error:
                self._new_reading.note_failure(names, error)
                continue
            for finding in verdicts.new:
                package = finding.package if finding.package in names else names[0]
                if self._is_survivable(finding, package, source):
                    finding = structs.replace(finding, severity="review")
                self._add_new(self._placed(finding), package)
            for finding in verdicts.old:
                if any(not (use.caught or use.conditional) for use in self._imports_at(finding)):
                    self._found.old.append(self._placed(finding))
            for why in verdicts.left_open:
                self._found.not_checked.append(NotChecked(names[0], why))

    def check_imports(self, specs: Collection[str]) -> None:
        """Look up the imports that the project's source has gained."""
        uses = tuple(use for use in self._discovery.uses if use.spec in specs)
        reading = LinkReading(self._new, replace(self._discovery, uses=uses), self._target, ())
        known = set(map(_line_of, self._found.new))
        added = set()
        for finding in self._findings(list(reading.project_results())):
            if _line_of(finding) not in known:
                added.add(_line_of(finding))
                self._found.new.append(finding)
        self._found.old = [old for old in self._found.old if _line_of(old) not in added]
        self._new_reading.failures |= reading.failures

    def _is_survivable(self, finding: Finding, package: str, source: ProjectUses) -> bool:
        """Whether this cell may well not run a line, or get its module from elsewhere."""
        is_removed = package not in self._new.versions
        if (is_removed and package in self.still_locked) or self._may_be_provided(package):
            return True
        if not source.is_import_statement(finding):
            return False
        # An import that is only for another Python or platform is not among the cell's.
        imports = self._imports_at(finding)
        if finding.kind == "missing-name" and any(use.catches_only_modules for use in imports):
            return False
        return all(use.caught or (is_removed and use.conditional) for use in imports)

    def _imports_at(self, finding: Finding) -> list[SourceImport]:
        return [use for use in self._discovery.uses if (use.file, use.line) == _line_of(finding)]

    def _placed(self, finding: Finding) -> Finding:
        return structs.replace(
            finding,
            asker=self._discovery.project or None,
            extra=self.extra,
            platform=self._target.platform,
            python=self._target.python,
        )

    # The code of other packages

    def compare_links(self) -> None:
        """Check the askers' imports, and look at the old side for those that fail."""
        for top, crossings in self._new_reading.crossings.items():
            sides = self._sides_of(top)
            if not sides or sides == (_NOBODY, _NOBODY):
                continue
            was, now = sides
            for crossing, cause in self._new_reading.broken(crossings, now):
                self._compare_link(crossing, cause, was)
            if was is not now:
                self._review_doubts(crossings, was, now)

    def _review_doubts(self, crossings: list[Crossing], was: Providers, now: Providers) -> None:
        """Point to the imports that the old source showed to work, and the new one leaves open."""
        doubtful = [crossing for crossing in crossings if crossing.spec in now.doubts]
        failed_before = dict(self._old_reading.broken(doubtful, was))
        for crossing in doubtful:
            owner = was.owner(crossing.spec)
            if not owner or crossing in failed_before or crossing.spec in was.doubts:
                continue
            cause = Cause("missing-name", blame=Blame(lacker=owner.name, missing=crossing.spec))
            why = describe_doubt(now.doubts[crossing.spec])
            message = f"{crossing.spec.replace(':', '.')} may be gone: {why}"
            for finding in self._findings(self._new_reading.link_results(crossing, cause)):
                if finding.severity == "break":  # so the program gets to it
                    review = structs.replace(finding, severity="review", message=message)
                    self._add_new(review, owner.name)

    def _compare_link(self, crossing: Crossing, cause: Cause, was: Providers) -> None:
        assert cause.blame
        failed_before = self._old_reading.broken([crossing], was)
        owner = was.owner(crossing.spec)
        if not cause.blame.lacker:
            if failed_before or not owner:
                return  # an optional package, which neither side has
            cause = structs.replace(cause, blame=structs.replace(cause.blame, lacker=owner.name))
        is_old = failed_before and self._was_made(crossing)
        if is_old and not self._new_reading.runs_on_import(crossing):
            return  # following the calls to each old fault would take too long
        results = self._new_reading.link_results(crossing, cause)
        if not failed_before:
            lacker = cause.blame.lacker if cause.blame else None
            package = lacker if lacker in self._changed or not owner else owner.name
            for result in results:
                result.decides &= not self._may_be_provided(package or "")
            for finding in self._findings(results):
                if package not in self._new.versions:
                    message = f"{crossing.asker} still imports {finding.missing}"
                    finding = structs.replace(finding, message=message)
                self._add_new(finding, package or crossing.asker)
        elif breaks := [result for result in results if result.decides]:
            before = self._old_results(crossing, failed_before[0][1])
            self.add_results(before, breaks, may_blame_lacker=False)

    def _was_made(self, crossing: Crossing) -> bool:
        """Whether the same file made an import on the old side."""
        release = self._old.releases.get(crossing.asker)
        module = release.code.files.modules.get(crossing.module) if release else None
        if not release or not module or module.source != crossing.file:
            return False
        return bool(release.code.locate(crossing))

    def _old_results(self, crossing: Crossing, cause: Cause) -> list[ProbeResult]:
        """The old side's failures of the same import, wherever the asker made it then."""
        alone = LinkReading(self._old, self._discovery, self._target, [crossing.asker])
        same = []
        for other in alone.crossings.get(top_level(crossing.spec), ()):
            if other.spec == crossing.spec:
                same.append(other)
        results: list[ProbeResult] = []
        for reading in (alone, self._old_reading):  # the second follows every package's imports
            for other in same:
                results += reading.link_results(other, cause)
                if any(result.decides for result in results):
                    return results
        return results

    def compare_native_code(self) -> None:
        results = self._new_reading.native_results(MOST_NATIVE_BYTES)
        self._note_skipped(results)
        if any(result.failed for result in results):
            self.add_results(self._old_reading.native_results(MOST_NATIVE_BYTES), results)

    def add_results(
        self, old: list[ProbeResult], new: list[ProbeResult], *, may_blame_lacker: bool = True
    ) -> None:
        """Sort the new side's failures into those that the old side has too, and the others."""
        before = defaultdict(set)
        for finding in self._findings(old):
            before[_identity(finding)].add(finding.severity)
        for finding in self._findings(new):
            severities = before[_identity(finding)]
            if not severities & {"break", finding.severity}:
                suspects = [finding.lacker if may_blame_lacker else None, finding.asker]
                self._add_new(finding, self._changed_among(suspects) or finding.package)
            elif finding.severity == "break":
                self._found.old.append(finding)

    def _changed_among(self, suspects: list[str | None]) -> str | None:
        """The first that changed or, failing that, a changed package that requires one of them."""
        dependents = []
        for name, release in self._new.releases.items():
            if not release.requires.isdisjoint(suspects):
                dependents.append(name)
        for suspect in (*suspects, *dependents):
            if suspect in self._changed:
                return suspect
        return None

    # The result

    def _findings(self, results: list[ProbeResult]) -> list[Finding]:
        return findings_of(self._as_cell(results), Probes())

    def _as_cell(self, results: list[ProbeResult]) -> CellResult:
        return CellResult(
            pins=dict(self._new.versions),
            python=self._target.python,
            verdict="untested",
            platform=self._target.platform,
            extra=self.extra,
            probes=results,
        )

    def _note_skipped(self, results: list[ProbeResult]) -> None:
        self._found.not_checked += not_checked_in(self._as_cell(results), "")

    def _add_new(self, finding: Finding, package: str) -> None:
        was, now = self._old.versions.get(package), self._new.versions.get(package)
        change = f"{package} {was} -> {now}"
        if not was or not now:
            change = f"{package} {was} was removed" if was else f"{package} {now} was added"
        message = f"{change}: {finding.message}" if package in self._changed else finding.message
        self._found.new.append(structs.replace(finding, package=package, message=message))

    def finish(self) -> ChangeReading:
        """Name what was left out, and give the result."""
        found = self._found
        self._note_skipped(self._new_reading.unread_results())
        found.is_undecided = bool(self._new_reading.failures or self._old_reading.failures)
        for name in sorted((self._askers | self._changed) - {self._discovery.project}):
            for side in (self._new, self._old) if name in self._changed else (self._new,):
                if why := side.left_out(name):
                    found.not_checked.append(NotChecked(name, why))
                    found.is_undecided |= name in side.failed
        found.not_checked = list(dict.fromkeys(found.not_checked))
        found.new.sort(key=lambda finding: finding.severity != "break")
        return found


def _line_of(finding: Finding) -> tuple[str, int]:
    return finding.file, finding.line


def _identity(finding: Finding) -> tuple[str, str, str | None]:
    """What makes two sides' findings the same fault. Its file and line may have moved."""
    return finding.kind, finding.asker or finding.package, finding.missing


def _are_the_same(old: PackageSet, new: PackageSet) -> bool:
    if isinstance(old, LockedCell) and isinstance(new, LockedCell):
        return old.packages == new.packages
    return False


def _changed_packages(old: ReadablePackages, new: ReadablePackages) -> set[str]:
    """Those with another version, or whose wheel has other code under the same version."""
    changed = set()
    for name in old.versions.keys() | new.versions.keys():
        fingerprints = set()
        for side in (old, new):
            if name in side.releases:
                fingerprints.add(side.releases[name].code.fingerprint)
        if old.versions.get(name) != new.versions.get(name) or len(fingerprints - {0}) > 1:
            changed.add(name)
    return changed
