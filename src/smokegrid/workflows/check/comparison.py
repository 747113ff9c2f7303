"""What is known of two sides of a target: each cell's changes, and which findings are new."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from msgspec import structs

from smokegrid.engine.probing.commands import PROGRAM_NOT_FOUND
from smokegrid.model.cause import Blame, Cause
from smokegrid.model.errors import Status, exit_status
from smokegrid.model.results import UNINSTALLABLE, CellResult, Finding, ProbeResult
from smokegrid.model.text import join_words, listed, one_line
from smokegrid.packages.locks.model import LockedCell
from smokegrid.workflows.check.cells import judged
from smokegrid.workflows.check.change_reading import ChangeReading
from smokegrid.workflows.check.changes import PackageChange
from smokegrid.workflows.check.culprits import Baseline, blamed_names, broken_probes, failed_probes
from smokegrid.workflows.check.findings import NotChecked, failed_probe, findings_of, not_checked_in
from smokegrid.workflows.check.reading import READ
from smokegrid.workflows.check.run import Check, CheckedCell
from smokegrid.workflows.check.targets import CheckTarget

_MOST_NAMED = 3  # of the changes in one message


@dataclass
class BreakingChanges:
    """A smallest set of changes that breaks a cell, and the result with just those made."""

    culprits: list[str]
    result: CellResult


@dataclass(kw_only=True)
class ComparedCell(CheckedCell):
    """One cell on both sides. What it inherits is about the new side."""

    old: LockedCell | None = None  # None if the old side has no such cell, or does not resolve
    changes: dict[str, PackageChange] = field(default_factory=dict)
    is_reached: bool = True  # by the change; if not, nothing is run or read
    old_result: CellResult | None = None  # None if there was no need for it
    baseline: Baseline
    reading: ChangeReading = field(default_factory=ChangeReading)
    breaking: list[BreakingChanges] = field(default_factory=list)
    held: list[PackageChange] = field(default_factory=list)  # the rest passed without them
    undone: list[PackageChange] = field(default_factory=list)  # those, and what follows them
    remark: str = ""  # why not every culprit may be named

    @property
    def place(self) -> str:
        extra = f" with extra {self.result.extra}" if self.result.extra else ""
        return f"{self.result.platform}{extra}"

    @property
    def is_comparable(self) -> bool:
        """Whether it is known which failures the old side has."""
        return not self.old_result or self.baseline.is_known(self.old_result)

    @property
    def new_breaks(self) -> list[ProbeResult]:
        return self.baseline.new_breaks(self.result) if self.is_comparable else []

    @property
    def read_breaks(self) -> list[Finding]:
        return [finding for finding in self.reading.new if finding.severity == "break"]

    @property
    def old_failed_commands(self) -> list[ProbeResult]:
        """The user's commands that fail on both sides."""
        commands = []
        for probe in failed_probes(self.result):
            if probe.name in self.probes.commands and self.baseline.is_old(probe):
                commands.append(probe)
        return commands

    @property
    def is_broken(self) -> bool:
        return bool(self.new_breaks or self.read_breaks)

    @property
    def is_undecided(self) -> bool:
        """Whether a new break may have been missed. A pass needs no old side to compare with."""
        is_in_doubt = self.result.verdict != "pass" and (self.locked or broken_probes(self.result))
        if is_in_doubt and not self.is_comparable:
            return True
        if any(map(_never_finished, self.old_failed_commands)):
            return True
        is_open = bool(self.baseline.flaky) or self.reading.is_undecided
        return is_open or self.result.verdict == "undecided"

    @property
    def culprits(self) -> set[str]:
        names = set()
        for finding in self.findings():
            names.update(finding.culprits)
        return names

    @property
    def is_held_back(self) -> bool:
        """Whether its fix is to hold back, and not another release."""
        pins = self.fix.pins if self.fix else {}
        return any(pins.get(change.name, "") == change.old_pin for change in self.held)

    def changes_of(self, names: Iterable[str]) -> list[PackageChange]:
        return [self.changes[name] for name in sorted(names)]

    def passed_versions(self) -> dict[str, str]:
        """The releases that differ from the old side's once the fix is made."""
        versions = {}
        for name, change in self.changes.items():
            if self.is_held_back and change in self.undone:
                continue
            if change.new and change.new.source == "index" and change.new.public_version:
                versions[name] = change.new.version
        if self.fix and not self.is_held_back:
            versions |= self.fix.pins
        return versions

    def set_old_result(self, result: CellResult) -> None:
        self.old_result = result
        self.baseline.old = failed_probes(result)

    def blame_without_search(self) -> None:
        """Name the changed packages that the breaks themselves point to."""
        for probe in self.new_breaks:
            blame = probe.blame or Blame()
            named = {blame.lacker, blame.asker}
            for declared in probe.why.declared if probe.why else ():
                named |= {declared.asker, declared.name}
            culprits = [name for name in self.changes if name in named]
            result = structs.replace(self.result, probes=[probe])
            self.breaking.append(BreakingChanges(culprits, result))

    def fail_for_read_breaks(self) -> None:
        """Keep a cell from showing as a pass if reading alone found its break. Do this last."""
        if not self.read_breaks or self.result.verdict not in ("pass", "untested"):
            return
        probes = list(self.result.probes)
        for finding in self.read_breaks:
            where = f"{finding.file}:{finding.line}" if finding.line else None
            blame = Blame(asker=finding.asker, where=where)
            cause = Cause("exception", finding.message, blame=blame)
            probes.append(failed_probe(where or finding.package, cause, READ, decides=True))
        self.result = judged(structs.replace(self.result, probes=probes))

    def findings(self) -> Iterator[Finding]:
        """Those of the new side, then the breaks that one of them hid, then what was read."""
        baseline = self.baseline
        for probe in failed_probes(self.result):
            if probe.name not in baseline.flaky:
                yield from self._compared(probe)
        seen = set(map(baseline.key, self.new_breaks))
        for found in self.breaking:
            for probe in baseline.new_breaks(found.result):
                if baseline.key(probe) not in seen:
                    yield self._blamed(self._finding(probe, found.result), found.culprits)
        for probe in baseline.flaky.values():
            finding = self._finding(probe, self.result)
            message = f"flaky, as it also passed with the same packages: {finding.message}"
            finding = structs.replace(finding, package="", asker=None, lacker=None)
            yield structs.replace(finding, kind="flaky", severity="review", message=message)
        for finding in self.reading.new:
            is_culprit = finding.severity == "break" and finding.package in self.changes
            if is_culprit and not finding.culprits:
                finding = structs.replace(finding, culprits=[finding.package])
            yield structs.replace(finding, is_new=True)
        for finding in self.reading.old:
            yield structs.replace(finding, severity="review", is_new=False)

    def not_checked(self, name: str) -> Iterator[NotChecked]:
        """What is left open. ``name`` stands for the cell as a whole."""
        yield from not_checked_in(self.result, name)
        yield from self.reading.not_checked
        if self.old_result and not self.is_comparable:
            why = f"whether its failures are new, as the old side gave: {self.old_result.reason}"
            yield NotChecked(name, why)
        elif self.result.verdict in UNINSTALLABLE and not (self.locked or self.is_broken):
            yield NotChecked(name, f"the changes on {self.place}, where neither side resolves")
        for probe in self.old_failed_commands:
            why = f"`{one_line(probe.name, 80)}` fails on both sides, and may hide a new break"
            yield NotChecked(name, why)
        if self.remark:
            yield NotChecked(name, f"there may be further culprits: {self.remark}")

    def _compared(self, probe: ProbeResult) -> Iterator[Finding]:
        """A new finding, or an old break as a review. An old review is of no interest."""
        finding = self._finding(probe, self.result)
        if not self.is_comparable:
            yield structs.replace(finding, severity="review")
        elif self.baseline.is_old(probe):
            if probe.decides:
                yield structs.replace(finding, severity="review", is_new=False)
        elif probe.decides:
            for culprits in self._causes(probe):
                yield self._blamed(finding, culprits)
        elif not self.changes.keys().isdisjoint(blamed_names([probe])):
            yield structs.replace(finding, is_new=True)

    def _causes(self, probe: ProbeResult) -> list[list[str]]:
        """Each set of changes that was seen to bring a break; failing that, an empty one."""
        key = self.baseline.key
        causes = []
        for found in self.breaking:
            if key(probe) in map(key, self.baseline.new_breaks(found.result)):
                causes.append(found.culprits)
        return causes or [[]]

    def _blamed(self, finding: Finding, culprits: list[str]) -> Finding:
        """A new break, whose message starts with its changes: first those that it points to."""
        finding = structs.replace(finding, is_new=True, culprits=culprits)
        if not culprits:
            return finding
        names = sorted(culprits, key=lambda name: name not in (finding.lacker, finding.asker))
        changes = [str(self.changes[name]) for name in names]
        heading = join_words(changes)
        if len(changes) > _MOST_NAMED:
            heading = listed(changes, _MOST_NAMED)
        return structs.replace(finding, package=names[0], message=f"{heading}: {finding.message}")

    def _finding(self, probe: ProbeResult, result: CellResult) -> Finding:
        return findings_of(structs.replace(result, probes=[probe]), self.probes)[0]


def _never_finished(command: ProbeResult) -> bool:
    """Whether a command was not found or ran out of time, so that it has tested nothing."""
    return command.outcome == "timeout" or bool(
        command.why and command.why.error == PROGRAM_NOT_FOUND
    )


@dataclass(kw_only=True)
class Comparison(Check):
    """A check in which only what the old side lacks is a break."""

    old: CheckTarget
    is_upgrade: bool  # then the target is the old side, and the cells are those of its upgrade
    is_probed: bool
    conflict: str = ""  # why the cells' fixes do not add up to one

    @property
    def compared(self) -> list[ComparedCell]:
        return [cell for cell in self.cells if isinstance(cell, ComparedCell)]

    @property
    def status(self) -> Status:
        refused = any(finding.severity == "break" for finding in self.findings)
        return exit_status(refused=refused, undecided=self.is_undecided)

    @property
    def is_undecided(self) -> bool:
        """Whether a new break may have been missed, as when an old problem stops every cell."""
        is_stopped = True
        for cell in self.compared:
            if cell.is_undecided:
                return True
            if cell.is_broken or cell.result.verdict not in UNINSTALLABLE:
                is_stopped = False
        return is_stopped

    @property
    def broken(self) -> list[ComparedCell]:
        return [cell for cell in self.compared if cell.is_broken]

    @property
    def changes(self) -> list[PackageChange]:
        return self._distinct(lambda cell: cell.changes.values())

    @property
    def held(self) -> list[PackageChange]:
        return self._distinct(lambda cell: cell.held)

    @property
    def undone(self) -> list[PackageChange]:
        return self._distinct(lambda cell: cell.undone)

    @property
    def culprits(self) -> list[str]:
        names = set()
        for finding in self.findings:
            names.update(finding.culprits)
        return sorted(names)

    @property
    def fix(self) -> dict[str, str]:
        return {} if self.conflict else super().fix

    def holds_everywhere(self, pins: Mapping[str, str]) -> bool:
        """Whether every cell that has one of these packages was left with that very version."""
        for cell in self.compared:
            versions = {**cell.result.pins, **(cell.fix.pins if cell.fix else {})}
            for name, version in pins.items():
                if versions.get(name, version) != version:
                    return False
        return True

    def _distinct(
        self, changes_of: Callable[[ComparedCell], Iterable[PackageChange]]
    ) -> list[PackageChange]:
        """Each change once, however many cells have it."""
        by_text = {}
        for cell in self.compared:
            for change in changes_of(cell):
                by_text[str(change)] = change
        return sorted(by_text.values(), key=str)
