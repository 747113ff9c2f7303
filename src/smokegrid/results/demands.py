"""What the gate demands of one cell, and the problems that it reports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from smokegrid.model.case import LEVELS, Level, level_rank
from smokegrid.model.errors import suggest
from smokegrid.model.results import NOT_KNOWN, CellResult, Finding, ProbeResult
from smokegrid.model.text import one_line
from smokegrid.model.values import parse_required_target
from smokegrid.results.compare import passes
from smokegrid.results.selection import outcome_of
from smokegrid.results.targets import probes_for, target_level

ProblemSeverity = Literal["blocks", "unknown", "warning"]
ProblemKind = Literal[
    # About one cell.
    "verdict",
    "required-probe",
    "required-level",
    "required-target",
    "gone",
    "skipped-conflict",
    "skipped-probe",
    "lost-level",
    "lost-probe",
    "indirect-evidence",
    "expectation",
    # About the results as a whole.
    "finding",
    "missing-shard",
    "partial-run",
    "no-cell",
    "untested-range",
    "no-supported-set",
    "same-baseline",
]


@dataclass(frozen=True)
class Problem:
    """Something that stops the gate, or that it warns of."""

    kind: ProblemKind
    severity: ProblemSeverity
    message: str
    cell: CellResult | None = None
    subject: str = ""  # the probe, level, target, package or supported set that it is about
    finding: Finding | None = None


@dataclass(frozen=True)
class RequiredProbe:
    """The probe of this name must pass or, if there is none, each whose name contains it."""

    name: str

    def check(self, cell: CellResult) -> Iterator[Problem]:
        probes = [probe for probe in cell.probes if probe.name == self.name]
        if not probes:
            probes = [probe for probe in cell.probes if self.name in probe.name]
        if not probes:
            hint = suggest(self.name, {probe.name for probe in cell.probes})
            message = f"no probe has {self.name!r} in its name; {hint}"
            yield Problem("required-probe", "unknown", message, cell, self.name)
        for probe in probes:
            if probe.outcome != "pass":
                message = f"required probe {probe.name}: {probe.outcome}: {why_not_passed(probe)}"
                severity: ProblemSeverity = "blocks" if probe.failed else "unknown"
                yield Problem("required-probe", severity, message, cell, probe.name)


@dataclass(frozen=True)
class RequiredLevel:
    """The cell must have reached this level."""

    level: Level

    def check(self, cell: CellResult) -> Iterator[Problem]:
        reached = proven_level(cell)
        if level_rank(reached) >= level_rank(self.level):
            return
        message = f"level {self.level} is required, and the cell reached {reached or 'none'}"
        severity: ProblemSeverity = "unknown"
        if probe := self._obstacle(cell):
            message += f" ({probe.name}: {probe.outcome}: {why_not_passed(probe)})"
            if probe.failed:
                severity = "blocks"
        yield Problem("required-level", severity, message, cell, self.level)

    def _obstacle(self, cell: CellResult) -> ProbeResult | None:
        """A probe that failed at this level, or else one that was skipped on the way to it."""
        for probe in cell.probes:
            if probe.failed and probe.level == self.level:
                return probe
        on_the_way = LEVELS[level_rank(proven_level(cell)) + 1 : level_rank(self.level) + 1]
        for probe in cell.probes:
            if probe.outcome == "skipped" and probe.level in on_the_way:
                return probe
        return None


@dataclass(frozen=True)
class RequiredTarget:
    """The cell must have a pass for this GPU target, at this level or a higher one."""

    target: str
    level: Level

    @classmethod
    def parse(cls, text: str) -> Self:
        target, _, level = parse_required_target(text).partition(":")
        return cls(target, "run" if level == "run" else "compile")

    def check(self, cell: CellResult) -> Iterator[Problem]:
        reached = target_level(cell, self.target)
        if level_rank(reached) >= level_rank(self.level):
            return
        subject = f"{self.target}:{self.level}"
        for probe in probes_for(cell, self.target):
            if probe.failed and not probe.fact and level_rank(probe.level) > level_rank(reached):
                message = f"{subject} is required, and {probe.name} failed: {why_not_passed(probe)}"
                yield Problem("required-target", "blocks", message, cell, subject)
                return
        message = f"{subject} is required, and {self._what_is_missing(cell)}"
        yield Problem("required-target", "unknown", message, cell, subject)

    def _what_is_missing(self, cell: CellResult) -> str:
        if self.level == "run":
            missing = "was not run there"
            if target_level(cell, self.target):
                missing = f"was only compiled for {self.target}"
            return f"the cell {missing}; run it on an {self.target} GPU, and merge the results"
        for probe in probes_for(cell, self.target):
            if probe.outcome == "skipped":
                return f"{probe.name} was skipped: {why_not_passed(probe)}"
        mark = f'level("compile", target="{self.target}")'
        return f"no probe compiled for {self.target}; mark one with {mark}, and run again"


Demand = RequiredProbe | RequiredLevel | RequiredTarget


def shortfalls(cell: CellResult, demands: Sequence[Demand]) -> list[Problem]:
    """Why ``cell`` does not count as a pass. Empty if it does."""
    if not passes(cell):
        severity: ProblemSeverity = "blocks"
        if cell.verdict in NOT_KNOWN and not cell.flaky:
            severity = "unknown"
        return [Problem("verdict", severity, outcome_of(cell), cell)]
    problems: list[Problem] = []
    for demand in demands:
        problems += demand.check(cell)
    return problems


def proven_level(cell: CellResult) -> Level | None:
    """The level that a passing cell counts as having reached.

    One that ran anything got through the lowest, even if the results omit its level.
    """
    if cell.only_read:
        return None
    return cell.level or LEVELS[0]


def why_not_passed(probe: ProbeResult) -> str:
    """Why a probe failed or was skipped, on one line."""
    return one_line(probe.cause or probe.error or "no reason was given")
