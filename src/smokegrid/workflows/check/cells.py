"""Checking the cells of a project: choosing what to install, running the probes, and reading."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec import structs

from smokegrid.engine.engine import Engine
from smokegrid.engine.verdict import judge, undecided
from smokegrid.model.case import Case, Coordinates, Exact, Probes
from smokegrid.model.cause import Blame, Cause
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import CellResult, Note, ProbeResult
from smokegrid.model.text import without_addresses, without_credentials
from smokegrid.packages.locks.contents import LockFiles
from smokegrid.packages.locks.model import LockedCell, LockEntry
from smokegrid.packages.locks.resolved import FixedLock, ResolvedLock
from smokegrid.packages.locks.targets import best_wheel
from smokegrid.packages.settings import local_path
from smokegrid.system.files import digest
from smokegrid.system.host import this_platform
from smokegrid.workflows.audit.cases import (
    NoStandInError,
    NoWheelError,
    PackageChooser,
    Placement,
)
from smokegrid.workflows.audit.cells import unprobed_result
from smokegrid.workflows.audit.config import AuditConfig
from smokegrid.workflows.audit.findings import missing_wheel
from smokegrid.workflows.check.findings import failed_probe, skipped_probe
from smokegrid.workflows.check.readable import PackageOpener
from smokegrid.workflows.check.reading import MOST_NATIVE_BYTES, READ, LinkReading
from smokegrid.workflows.check.targets import EnvironmentTarget

log = logging.getLogger(__name__)

NOT_RUN = Cause("no-probe", "nothing was run")


@dataclass(eq=False)
class _Plan:
    """What will be run for one cell, and what is known of it without running."""

    cell: LockedCell
    probes: Probes
    build: set[str]
    left_out: dict[str, ProbeResult] = field(default_factory=dict)
    known: list[ProbeResult] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    case: Case | None = None
    error: UndecidedError | None = None

    def leave_out(self, name: str, why: str, *, decides: bool = False) -> None:
        self.left_out[name] = skipped_probe(name, why, decides=decides)


@dataclass
class CellChecker:
    """Checks cells of one lock, or variants of them. ``scratch`` has to outlive it."""

    engine: Engine
    files: LockFiles
    config: AuditConfig
    scratch: Path
    interpreter: str = ""  # the path of the Python to use, if it has to be a certain one
    variables: dict[str, str] = field(default_factory=dict)  # for every probe
    _results: dict[str, CellResult] = field(default_factory=dict)  # by what was installed and run

    @classmethod
    def for_copies(
        cls, target: EnvironmentTarget, engine: Engine, files: LockFiles, scratch: Path
    ) -> Self:
        """A checker for copies of an environment, which use its interpreter."""
        checker = cls(engine, files, AuditConfig(), scratch, target.interpreter.path)
        if not (target.environment.root / "pyvenv.cfg").exists():
            # The standard library is part of the target, so it must get no bytecode.
            checker.variables["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")
        return checker

    def check(
        self,
        cells: Sequence[tuple[LockedCell, Probes]],
        *,
        quiet: bool = False,
        fresh: bool = False,
    ) -> list[CellResult]:
        """Install and probe each cell. Another platform's native code is read, and the rest run.

        With ``fresh``, no earlier result is used.
        """
        plans = [_Plan(cell, probes, set(self.config.build)) for cell, probes in cells]
        self._run(plans, quiet, fresh)
        self._run([plan for plan in plans if self._drop_builds(plan)], quiet, fresh)
        return list(map(self._result, plans))

    def read(self, cell: LockedCell, probes: Probes) -> CellResult:
        """Check a cell by reading its wheels. Nothing is installed."""
        assert probes.discover
        packages = self._opener.locked(cell)
        reading = LinkReading(packages, probes.discover, cell.target)
        found = []
        for name in packages.unread:
            if probe := no_wheel_probe(cell.packages[name], cell, self.files, self.config):
                found.append(probe)
        found += [*reading.python_results(), *reading.native_results(MOST_NATIVE_BYTES)]
        for name in packages.versions:
            if why := packages.left_out(name):
                found.append(skipped_probe(name, why, decides=name in packages.failed))
        return judged(structs.replace(unprobed_result(cell, "untested", NOT_RUN), probes=found))

    @cached_property
    def _opener(self) -> PackageOpener:
        return PackageOpener(self.config)

    def _run(self, plans: Sequence[_Plan], quiet: bool, fresh: bool) -> None:
        """Evaluate the plans' cases. Those that install and run the same do so once."""
        new: dict[str, Case] = {}
        for plan in plans:
            try:
                plan.case = self._case(plan)
            except UndecidedError as error:
                plan.case, plan.error = None, error
            if plan.case and (fresh or _key(plan.case) not in self._results):
                new.setdefault(_key(plan.case), plan.case)
        if quiet:
            for key, case in new.items():
                (self._results[key],) = self.engine.evaluate([case], fresh=fresh)
        elif new:
            results = self.engine.evaluate_all([*new.values()], fresh=fresh)
            self._results.update(zip(new, results, strict=True))

    def _case(self, plan: _Plan) -> Case | None:
        """The case for all of a cell that can be installed here; None if nothing is to be run."""
        cell, probes = plan.cell, replace(plan.probes, env=plan.probes.env | self.variables)
        placement = Placement.of(cell, self.engine)
        for entry in cell.packages.values():
            self._plan_source(entry, plan)
        packages = self._choose(plan, placement)
        if not packages:
            return None
        if plan.left_out and probes.discover:
            probes = replace(probes, discover=replace(probes.discover, partial=True))
        packages = replace(_by_name(packages, cell), interpreter=self.interpreter)
        return Case(Coordinates({}, cell.extra), packages, placement.target(cell), probes)

    def _plan_source(self, entry: LockEntry, plan: _Plan) -> None:
        """A local folder is built. A repository is built only if the user asks for it."""
        name = entry.name
        if name in plan.build or name in plan.left_out or name in self.config.substitutes:
            return
        if entry.source == "git":
            plan.leave_out(name, f"it comes from a git repository; pass --build {name}")
        elif entry.source == "folder":
            folder = local_path(entry.location) or Path()
            if (folder / "pyproject.toml").exists() or (folder / "setup.py").exists():
                plan.build.add(name)
            else:
                plan.leave_out(name, "its folder is not checked out")

    def _choose(self, plan: _Plan, placement: Placement) -> Exact | None:
        """The cell's files, less what cannot be had here. None if the cell cannot be installed."""
        while not plan.known:
            kept = {
                name: entry
                for name, entry in plan.cell.packages.items()
                if name not in plan.left_out
            }
            config = structs.replace(self.config, build=sorted(plan.build))
            chooser = PackageChooser(self.files, config, self.scratch)
            try:
                packages, plan.notes = chooser.closure(
                    replace(plan.cell, packages=kept), kept, placement
                )
            except NoStandInError as error:
                if not error.packages <= kept.keys():
                    raise
                for name in error.packages:
                    why = f"it has no wheel for {placement.platform}, so nothing of it was run"
                    plan.leave_out(name, why)
            except NoWheelError as error:
                for name in sorted(error.packages):
                    self._plan_without_wheel(self.files.with_files(kept[name]), plan)
            else:
                return packages
        return None

    def _plan_without_wheel(self, entry: LockEntry, plan: _Plan) -> None:
        """An installer would build it if it can, and so does check."""
        if entry.sdist and entry.name not in plan.build:
            log.debug("%s has no wheel for %s, so it is built", entry, plan.cell.target.platform)
            plan.build.add(entry.name)
        elif probe := no_wheel_probe(entry, plan.cell, self.files, self.config):
            plan.known.append(probe)
        else:
            raise UndecidedError(f"{entry} has no file that can be installed")

    def _drop_builds(self, plan: _Plan) -> bool:
        """If a cell with builds could not be installed, plan to check the rest. True if so."""
        if not plan.case:
            return False
        result = self._results[_key(plan.case)]
        built = (plan.build & plan.cell.packages.keys()) - plan.left_out.keys()
        if not built or not result.why or result.why.kind != "harness" or result.probes:
            return False
        for name in sorted(built):
            plan.leave_out(name, f"it has to be built, and {result.reason}", decides=True)
        return True

    def _result(self, plan: _Plan) -> CellResult:
        cell = plan.cell
        result = unprobed_result(cell, "untested", NOT_RUN)
        if plan.error:
            return undecided(result, without_addresses(without_credentials(str(plan.error))))
        known = [*plan.known, *plan.left_out.values()]
        if not plan.case:
            why = f"nothing was run for {cell.target.platform}, where it cannot be installed"
            known += [skipped_probe(probe.name, why) for probe in plan.known]
            return judged(structs.replace(result, probes=known))

        ran = self._results[_key(plan.case)]
        result = structs.replace(
            ran,
            pins=cell.pins,
            extra=cell.extra,
            platform=cell.target.platform,
            replayed=Placement.of(cell, self.engine).replays(cell),
            notes=[*plan.notes, *ran.notes],
        )
        if ran.why and ran.why.kind == "harness":
            return result
        if result.replayed and plan.probes.discover:
            known += self._read_native_code(plan)
        probes = ran.probes
        if plan.left_out:
            probes = [_excused(probe, plan.probes) for probe in probes]
        return judged(structs.replace(result, probes=[*probes, *known]))

    def _read_native_code(self, plan: _Plan) -> list[ProbeResult]:
        assert plan.probes.discover
        packages = self._opener.locked(plan.cell)
        unread = []
        for name, why in packages.unread.items():
            if name not in plan.left_out:
                what = f"any native code for {plan.cell.target.platform}"
                unread.append(skipped_probe(name, f"{what}: {why}"))
        reading = LinkReading(packages, plan.probes.discover, plan.cell.target)
        return [*reading.native_results(), *unread]


def no_wheel_probe(
    entry: LockEntry, cell: LockedCell, files: LockFiles, config: AuditConfig
) -> ProbeResult | None:
    """The failure of a package with no file to install. On an unnamed platform, a review."""
    try:
        entry = files.with_files(entry) if entry.source == "index" else entry
    except UndecidedError:
        return None
    if entry.sdist or best_wheel(entry.wheels, cell.target) or not entry.wheels:
        return None
    scope = cell.lock.scope
    is_named = config.platforms or scope.environments or scope.required
    is_break = bool(is_named) or cell.target.platform == this_platform()
    for acceptance in config.accept:
        is_break &= (acceptance.kind, acceptance.package) != ("no-wheel", entry.name)
    message = str(missing_wheel(entry, cell.target)).partition(", so it")[0]
    cause = Cause("no-wheel", message, blame=Blame(lacker=entry.name))
    return failed_probe(entry.name, cause, READ, decides=is_break)


def judged(result: CellResult) -> CellResult:
    """A result with the verdict that its probes now give."""
    result = judge(structs.replace(result, why=None, reason="", cause="", blame=None), ())
    if result.why and result.why.kind in ("no-wheel", "conflict"):
        return result.concluded(result.why.kind, result.why)
    return result


def _key(case: Case) -> str:
    return digest(case.packages, case.target, case.probes)


def _by_name(packages: Exact, cell: LockedCell) -> Exact:
    """Ask for what was resolved from the index by name, under which uv's cache may have it."""
    if not isinstance(cell.lock, ResolvedLock | FixedLock):
        return packages
    named = []
    for package in packages.packages:
        entry = cell.packages.get(package.name)
        if entry and entry.source == "index" and package.hashes and not package.built:
            package = structs.replace(package, direct="")
        named.append(package)
    return replace(packages, packages=tuple(named))


def _excused(probe: ProbeResult, probes: Probes) -> ProbeResult:
    """In a cell that lacks some of its packages, a module that nothing has may be one of theirs.

    A probe that the user asked for has then not passed, so it leaves the cell undecided.
    """
    cause = probe.why
    if not (probe.failed and cause and cause.blame and not cause.blame.lacker):
        return probe
    if cause.kind not in ("missing-module", "missing-library"):
        return probe
    if probe.name in (*probes.commands, *probes.imports, *probes.checks):
        why = f"it may need a package that was left out: {cause.message}"
        return skipped_probe(probe.name, why, decides=True)
    return structs.replace(probe, decides=False)
