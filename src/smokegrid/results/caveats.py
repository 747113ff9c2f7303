"""Caveats: probes that failed in a cell without deciding its verdict."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from smokegrid.model.case import LEVELS, Level
from smokegrid.model.results import CellResult, Outcome, ProbeResult
from smokegrid.model.selectors import version_order
from smokegrid.model.text import one_line
from smokegrid.results.causes import probe_cause


@dataclass(frozen=True)
class Caveat:
    """A known bug that does not decide the verdict: an advisory probe that failed."""

    probe: str  # its name
    title: str  # what a pass would have meant; the name, if the probe has no title
    level: Level
    outcome: Outcome
    cause: str  # the error on one line

    @property
    def minor(self) -> bool:
        """Whether it is only a failed import, which a user of that import sees at once."""
        return self.level == "import" and self.outcome == "fail"


def probe_title(probe: ProbeResult) -> str:
    """What the probe checks in plain words, or else its name."""
    return one_line(probe.title).removesuffix(".") or probe.name


def cell_caveats(cell: CellResult) -> list[Caveat]:
    """The cell's caveats, highest level first. A probe that records a fact is never one.

    In a broken cell, an advisory probe that only repeats the cell's own error is left out.
    """
    if cell.verdict != "pass" and not cell.level:
        return []
    own_errors, advisory = set(), []
    for probe in cell.probes:
        if not probe.failed or probe.fact:
            continue
        if cell.decided_by(probe):
            own_errors.add(probe_cause(probe))
        else:
            advisory.append(probe)
    found = set()
    for probe in advisory:
        cause = probe_cause(probe)
        if cause not in own_errors:
            found.add(Caveat(probe.name, probe_title(probe), probe.level, probe.outcome, cause))
    return sorted(found, key=gravest_first)


def shared_caveats(cells: Iterable[CellResult]) -> Callable[[CellResult], set[Caveat]]:
    """Make a lookup of the caveats that a cell's versions have on any platform.

    A platform on which a probe did not run must not make those versions look sound.
    """
    found: dict[object, set[Caveat]] = defaultdict(set)
    for cell in cells:
        found[cell.key[:3]].update(cell_caveats(cell))
    return lambda cell: found[cell.key[:3]]


def gravest_first(caveat: Caveat) -> tuple[int, bool, str, str, str]:
    """A sort key: a kernel that computes the wrong thing comes before a name that has moved."""
    return (-LEVELS.index(caveat.level), caveat.minor, caveat.probe, caveat.outcome, caveat.cause)


def severity(caveats: Iterable[Caveat]) -> int:
    """Rank the gravest caveat by its level. 0 means that there is none, or only minor ones."""
    gravest = 0
    for caveat in caveats:
        if not caveat.minor:
            gravest = max(gravest, LEVELS.index(caveat.level) + 1)
    return gravest


def prerelease_count(cell: CellResult) -> int:
    """How many of the cell's pins are pre-releases, which an installer takes only if asked."""
    return sum(version_order(pin)[1].is_prerelease for pin in cell.pins.values())


def is_forced(cell: CellResult) -> bool:
    """Whether the cell was installed by overriding a declared requirement."""
    return any(note.kind == "forced" for note in cell.notes)
