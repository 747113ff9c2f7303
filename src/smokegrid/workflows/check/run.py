"""``check``, step by step: the cells of a target, their findings, and a fix for the broken ones."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from msgspec import structs

from smokegrid.engine.engine import Engine
from smokegrid.engine.verdict import undecided
from smokegrid.model.case import Case, Coordinates, Discovery, Existing, Probes, Target
from smokegrid.model.cause import Blame, Cause
from smokegrid.model.errors import Status, UndecidedError, exit_status
from smokegrid.model.results import (
    FORMAT,
    CellResult,
    Finding,
    MatrixInfo,
    Results,
    timestamp,
)
from smokegrid.model.text import count, without_addresses, without_credentials
from smokegrid.model.version import __version__
from smokegrid.packages.locks.contents import LockFiles, ModuleProviders
from smokegrid.packages.locks.model import UNVERSIONED, ExtrasAndGroups, LockedCell, LockEntry
from smokegrid.packages.locks.resolved import ResolvedLock, UnresolvedError
from smokegrid.packages.locks.targets import best_wheel
from smokegrid.static.markers import for_target
from smokegrid.system.host import inspect_machine, this_platform
from smokegrid.workflows.audit.cells import selections_of, targets_of, unprobed_result
from smokegrid.workflows.audit.config import AuditConfig
from smokegrid.workflows.audit.findings import find_splits, merge_occurrences
from smokegrid.workflows.check.cells import CellChecker, judged
from smokegrid.workflows.check.findings import (
    NotChecked,
    breaks_of,
    failed_probe,
    findings_of,
    not_checked_in,
    skipped_probe,
)
from smokegrid.workflows.check.fix import FixOutcome, FixSearch, break_key
from smokegrid.workflows.check.readable import PackageOpener
from smokegrid.workflows.check.reading import READ, LinkReading
from smokegrid.workflows.check.targets import (
    CheckOptions,
    CheckTarget,
    EnvironmentTarget,
    ProjectTarget,
    import_from_folder,
)
from smokegrid.workflows.check.variants import PublishedReleases, Variants, copy_of

log = logging.getLogger(__name__)

ONLY_READ = "nothing was run (--no-probe), so only what the files show was found"


@dataclass
class CheckedCell:
    """One environment that the target stands for."""

    result: CellResult
    probes: Probes = field(default_factory=Probes)
    locked: LockedCell | None = None  # None for an environment, and where nothing resolved
    fix: FixOutcome | None = None

    @property
    def is_broken(self) -> bool:
        return bool(breaks_of(self.result))


@dataclass
class Check:
    """What is known of a target."""

    target: CheckTarget
    cells: list[CheckedCell]
    findings: list[Finding]
    not_checked: list[NotChecked]

    @property
    def status(self) -> Status:
        refused = any(finding.severity == "break" for finding in self.findings)
        unknown = any(cell.result.verdict == "undecided" for cell in self.cells)
        return exit_status(refused=refused, undecided=unknown)

    @property
    def fix(self) -> dict[str, str]:
        """Pins that mend every broken cell; none if one has no fix, or two need different ones."""
        pins: dict[str, str] = {}
        for cell in self.cells:
            if not cell.is_broken:
                continue
            if not cell.fix or not cell.fix.pins:
                return {}
            for name, version in cell.fix.pins.items():
                if pins.setdefault(name, version) != version:
                    return {}
        return pins


class Checker:
    """Checks one target. ``scratch`` has to outlive it."""

    def __init__(
        self, engine: Engine, target: CheckTarget, options: CheckOptions, scratch: Path
    ) -> None:
        self._engine, self._target, self._options, self._scratch = engine, target, options, scratch
        self._cells: CellChecker | None = None

    def examine(self) -> Check:
        """Find what is broken."""
        target = self._target
        not_checked, of_the_lock = [], []
        if isinstance(target, EnvironmentTarget):
            cells = [self._examine_environment(target)]
        else:
            cells = self._examine_project(target)
            not_checked += target.not_checked
            of_the_lock = _lock_reviews(target, cells)
        findings = []
        for cell in cells:
            findings += findings_of(cell.result, cell.probes)
            not_checked += not_checked_in(cell.result, target.name)
        if not self._options.probe:
            not_checked.append(NotChecked(target.name, ONLY_READ))
        findings.sort(key=lambda finding: finding.severity != "break")
        return Check(target, cells, findings + of_the_lock, list(dict.fromkeys(not_checked)))

    def find_fixes(self, check: Check) -> None:
        """Search for a fix for each broken cell. One that mended another cell is tried first."""
        target = self._target
        sources = target.lock.scope.sources if isinstance(target, ProjectTarget) else None
        releases = PublishedReleases(sources or self._options.sources)
        found: list[dict[str, str]] = []
        for cell in check.cells:
            if not cell.is_broken:
                continue
            log.info("searching for a fix")
            try:
                if isinstance(target, EnvironmentTarget):
                    cell.fix = self._fix_environment(target, cell, releases)
                elif cell.locked and self._cells:
                    variants = Variants(cell.locked, releases)
                    cell.fix = FixSearch(self._cells, variants, cell.probes, cell.result).run(found)
                else:
                    cell.fix = FixOutcome(remark="the requirements have to be installable first")
            except UndecidedError as error:
                why = without_addresses(without_credentials(str(error)))
                cell.fix = FixOutcome(remark=f"the search could not be made: {why}")
            if cell.fix.pins and cell.fix.pins not in found:
                found.append(cell.fix.pins)

    def results(self, check: Check) -> Results:
        """The check as results.json holds an audit, for the table, the page and the gate."""
        cells = [cell.result for cell in check.cells]
        name = Path(check.target.name).resolve().name
        if isinstance(check.target, ProjectTarget):
            name = check.target.lock.scope.name
        return Results(
            format=FORMAT,
            kind="audit",
            created=timestamp(),
            smokegrid=__version__,
            matrix=MatrixInfo(name=name, size=len(cells)),
            hosts=self._engine.hosts_of(cells),
            findings=check.findings,
            cells=cells,
        )

    # An environment

    def probe_environment(self, target: EnvironmentTarget, probes: Probes) -> CellResult:
        """Run probes in an environment, where it is."""
        installed = target.environment.installed.versions
        packages = Existing(str(target.environment.python))
        log.info("probing the %s of %s", count(len(installed), "package"), target.name)
        case = Case(Coordinates(extra=None), packages, Target(target.python), probes)
        (result,) = self._engine.evaluate_all([case])
        return structs.replace(result, pins=dict(installed))

    def _examine_environment(self, target: EnvironmentTarget) -> CheckedCell:
        probes = self._options.probes(Discovery(), Path.cwd())
        if self._options.probe:
            return CheckedCell(self.probe_environment(target, probes), probes)
        pins = dict(target.environment.installed.versions)
        return CheckedCell(structs.replace(_read_environment(target), pins=pins), probes)

    def _fix_environment(
        self, target: EnvironmentTarget, cell: CheckedCell, releases: PublishedReleases
    ) -> FixOutcome:
        """Search in copies of the environment, once a plain copy is seen to have its breaks."""
        sources = self._options.sources
        copy = copy_of(target, releases, sources)
        files = LockFiles(copy.lock, sources)
        checker = CellChecker.for_copies(target, self._engine, files, self._scratch)
        (result,) = checker.check([(copy, cell.probes)], quiet=True)
        if not result.probes:
            raise UndecidedError(result.reason)
        own, copied = (set(map(break_key, breaks_of(one))) for one in (cell.result, result))
        if not own <= copied:
            return FixOutcome(remark=not_reproduced(cell.result, copied))
        return FixSearch(checker, Variants(copy, releases), cell.probes, result, copied - own).run()

    # A project

    def plan_project(self, target: ProjectTarget) -> tuple[CellChecker, list[CheckedCell]]:
        """A project's cells with their probes, none of which has run, and what runs them."""
        files = LockFiles(target.lock, target.lock.scope.sources)
        self._cells = CellChecker(self._engine, files, target.config, self._scratch)
        cells = list(self._list_cells(target, files))
        locked = [cell.locked for cell in cells if cell.locked]
        for cell in cells:
            if cell.locked:
                cell.probes = self._project_probes(target, cell.locked, locked, files)
        return self._cells, cells

    def with_probes(self, cell: LockedCell) -> tuple[LockedCell, Probes]:
        """Prepare a further cell of the project, as ``plan_project`` does its own."""
        assert isinstance(self._target, ProjectTarget)
        assert self._cells
        cell = self._with_own_package(self._target, cell)
        return cell, self._project_probes(self._target, cell, [cell], self._cells.files)

    def _examine_project(self, target: ProjectTarget) -> list[CheckedCell]:
        checker, cells = self.plan_project(target)
        work = [(cell.locked, cell.probes) for cell in cells if cell.locked]
        if self._options.probe:
            results = checker.check(work)
        else:
            results = []
            for number, (one, probes) in enumerate(work, 1):
                log.info("reading the wheels of cell %d of %d", number, len(work))
                results.append(checker.read(one, probes))
        for cell, result in zip((cell for cell in cells if cell.locked), results, strict=True):
            cell.result = result
        return cells

    def _list_cells(self, target: ProjectTarget, files: LockFiles) -> Iterator[CheckedCell]:
        """The cells, with no result yet but for those that do not resolve."""
        lock, config = target.lock, target.config
        if isinstance(lock, ResolvedLock):
            log.info("resolving %s", target.name)
        for selection, place in product(selections_of(lock, config), targets_of(lock, config)):
            blank = LockedCell(lock, selection, place, {})
            result = unprobed_result(blank, "untested", Cause("no-probe"))
            try:
                cell = self._with_own_package(target, _resolve_cell(blank, files))
            except UnresolvedError as error:
                is_asked = config.extras or not selection.extras
                if error.refusal.verdict == "undecided" and not is_asked:
                    yield CheckedCell(_unavailable_extra(result, error, target.name))
                else:
                    yield CheckedCell(unresolved_result(result, error, target.name))
            else:
                yield CheckedCell(result, locked=cell)

    def _imports(self, target: ProjectTarget) -> list[str]:
        """The imports that the user names, in the project's settings or with a flag."""
        return list(dict.fromkeys((*target.config.imports, *self._options.imports)))

    def _with_own_package(self, target: ProjectTarget, cell: LockedCell) -> LockedCell:
        """The cell with the project itself if the user's own probes need it, and else without."""
        home = target.folder.as_uri()
        own = [entry for entry in cell.packages.values() if entry.location == home]
        packages = {name: entry for name, entry in cell.packages.items() if entry not in own}
        needs_it = self._options.commands or any(
            import_from_folder(spec, target.folder) for spec in self._imports(target)
        )
        is_package = own or (target.is_package and target.tool != "uv")
        if needs_it and is_package:
            entry = (
                own[0] if own else LockEntry(target.discovery.project, UNVERSIONED, "folder", home)
            )
            packages[entry.name] = entry
        return replace(cell, packages=packages)

    def _project_probes(
        self, target: ProjectTarget, cell: LockedCell, cells: list[LockedCell], files: LockFiles
    ) -> Probes:
        others = {entry for other in cells for entry in other.packages.values()}
        elsewhere = [entry for entry in others if entry.name not in cell.packages]
        discovery = replace(
            for_target(target.discovery, cell.target),
            distributions=_direct_dependencies(cell),
            partial=target.discovery.partial or bool(elsewhere),
        )
        home = target.folder.as_uri()
        has_itself = any(entry.location == home for entry in cell.packages.values())
        providers = ModuleProviders(files, target.config.provides)
        here = list(cell.packages.values())
        imports, checks = [], {}
        for spec in self._imports(target):
            module = spec.partition(":")[0]
            if (code := import_from_folder(spec, target.folder)) and not has_itself:
                checks[spec] = code
            elif code or not providers.find(module, elsewhere) or providers.find(module, here):
                imports.append(spec)  # but for a cell that lacks a package which another has
        return replace(
            self._options.probes(discovery, target.folder), imports=tuple(imports), checks=checks
        )


def _resolve_cell(blank: LockedCell, files: LockFiles) -> LockedCell:
    """The cell with its packages. Raises UnresolvedError.

    If another platform lacks a wheel, it gets this machine's versions, from which a fix can start.
    """
    lock, selection, place = blank.lock, blank.selection, blank.target
    try:
        return lock.cell(selection, place)
    except UnresolvedError as error:
        if error.refusal.verdict != "no-wheel" or place.platform == this_platform():
            raise
        with suppress(UndecidedError):
            packages = {}
            here = lock.packages(selection, Target(place.python, this_platform()))
            for name, entry in here.items():
                if entry.source == "index":  # uv has listed only the files for this machine
                    entry = files.with_files(replace(entry, wheels=(), sdist=None))
                packages[name] = entry
            for name in packages.keys() & error.refusal.wheelless:
                if not packages[name].sdist and not best_wheel(packages[name].wheels, place):
                    return replace(blank, packages=packages)
        raise


def _direct_dependencies(cell: LockedCell) -> tuple[str, ...] | None:
    """What the project asks for, groups aside. None if that is not known, as in a list of all."""
    lines = cell.lock.lines(ExtrasAndGroups(cell.selection.extras), cell.target)
    names = {line.name for line in lines or cell.lines} & cell.packages.keys()
    is_listing = cell.lock.path.name not in ("uv.lock", "pyproject.toml")
    if is_listing and names == cell.packages.keys() and all(line.is_exact for line in lines):
        return None
    return tuple(sorted(names)) or None


def _unavailable_extra(blank: CellResult, error: UnresolvedError, name: str) -> CellResult:
    """An extra that nobody asked for may need an index that is not set up, so it is only listed."""
    why = f"its extra {blank.extra} cannot be resolved here: {error.refusal.reason}"
    return structs.replace(blank, probes=[skipped_probe(name, why)])


def unresolved_result(blank: CellResult, error: UnresolvedError, name: str) -> CellResult:
    """The result of a cell for whose requirements uv found no versions."""
    refusal = error.refusal
    if refusal.verdict == "undecided":
        return undecided(blank, refusal.reason)
    blame = Blame(lacker=refusal.wheelless[0]) if refusal.wheelless else None
    cause = Cause(refusal.verdict, refusal.reason, blame=blame, declared=refusal.declared)
    failed = [failed_probe(name, cause, READ, decides=True)]
    for other in refusal.wheelless[1:]:
        message = f"{other} has no wheel for {blank.platform} either"
        cause = Cause("no-wheel", message, blame=Blame(lacker=other))
        failed.append(failed_probe(other, cause, READ, decides=True))
    return judged(structs.replace(blank, probes=failed))


def _read_environment(target: EnvironmentTarget) -> CellResult:
    installed = target.environment.installed
    library, _, version = inspect_machine().host.libc.partition(" ")
    place = Target(target.python, this_platform(), version if library == "glibc" else None)
    reading = LinkReading(PackageOpener(AuditConfig()).installed(installed), Discovery(), place)
    result = CellResult(
        pins={},
        python=target.python,
        verdict="untested",
        platform=place.platform,
        extra=None,
        installed=installed.versions,
        probes=[*reading.python_results(), *reading.native_results()],
    )
    return judged(result)


def _lock_reviews(target: ProjectTarget, cells: list[CheckedCell]) -> list[Finding]:
    """What an audit finds in the lock alone. None of it stops the program by itself."""
    locked = [cell.locked for cell in cells if cell.locked]
    reviews = []
    for finding in (*target.lock.staleness(), *merge_occurrences(find_splits(locked), locked)):
        if not any(acceptance.covers(finding) for acceptance in target.config.accept):
            reviews.append(structs.replace(finding, severity="review", evidence="read"))
    return reviews


def not_reproduced(result: CellResult, copied: set[tuple[str, str]]) -> str:
    names: list[str | None] = []
    for cause in breaks_of(result):
        if break_key(cause) not in copied and cause.blame:
            names += [cause.blame.lacker or cause.blame.asker]
    damaged = ", ".join(dict.fromkeys(filter(None, names))) or "its packages"
    return (
        "a fresh install of the same versions does not break in that way, so the environment's "
        f"files may be damaged or come from another source; reinstall {damaged}"
    )
