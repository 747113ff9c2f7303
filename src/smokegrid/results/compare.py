"""What changed between a baseline and today's results."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from msgspec import UNSET

from smokegrid.model.results import NOT_KNOWN, CellResult, Finding, MatrixInfo
from smokegrid.model.selectors import Facts, version_order
from smokegrid.results.selection import moved

ChangeKind = Literal[
    "regressed", "not known now", "gone", "new reason", "fixed", "known now", "new"
]
CHANGE_KINDS: tuple[ChangeKind, ...] = get_args(ChangeKind)

_LINE_NUMBER = re.compile(r"(?<=\w):\d+(?=\))")  # as in (pyproject.toml:11)

Pair = tuple[CellResult | None, CellResult]
"""A cell as the baseline has it, if it does, and as it is now."""


@dataclass(frozen=True)
class CellChange:
    """How one cell differs from the baseline."""

    kind: ChangeKind
    cell: CellResult  # as it is now; as it was, if it is gone
    before: CellResult | None = None

    @property
    def moved(self) -> list[str]:
        """The unpinned dependencies whose versions changed."""
        old, new = self.before, self.cell
        if old and old.installed and new.installed:
            return moved(old.installed, new.installed)
        if old and new.extra is not UNSET:
            return moved(old.pins, new.pins)
        return []


def passes(cell: CellResult) -> bool:
    """Whether the cell passed, and did so every time."""
    return cell.verdict == "pass" and not cell.flaky


def combination(pins: Facts, python: str) -> Hashable:
    """A key that is equal for equal versions, however they are spelt."""
    versions = set()
    for name, value in pins.items():
        versions.add((name, version_order(value)))
    return (frozenset(versions), python)


def finding_key(finding: Finding) -> tuple[str, ...]:
    """What makes two findings the same, even if one is accepted or its line has moved."""
    message = _LINE_NUMBER.sub("", finding.message)
    what = (finding.kind, finding.extra or "", finding.package, message)
    return (*what, finding.severity, finding.file, finding.symbol)


def changed_probes(old: MatrixInfo, new: MatrixInfo) -> list[str]:
    """The probe files that differ between two runs, or that only one of them has."""
    names = sorted({*old.probes, *new.probes})
    return [name for name in names if old.probes.get(name) != new.probes.get(name)]


def match_cells(
    baseline: Sequence[CellResult], cells: Sequence[CellResult]
) -> tuple[list[Pair], list[CellResult]]:
    """Each cell with its counterpart in the baseline, and the baseline's cells that have none."""
    by_platform = _has_several_platforms(baseline) or _has_several_platforms(cells)

    def identity(cell: CellResult) -> Hashable:
        if cell.extra is not UNSET:  # an audit's pins are what changes from one run to the next
            return cell.key[1:]
        if by_platform:
            return (combination(cell.pins, cell.python), cell.platform)
        return combination(cell.pins, cell.python)

    old = {}
    for cell in sorted(baseline, key=passes):  # of a cell that is there twice, the pass counts
        old[identity(cell)] = cell
    pairs: list[Pair] = []
    for cell in cells:
        pairs.append((old.get(identity(cell)), cell))
    present = set(map(identity, cells))
    gone = [cell for cell in baseline if identity(cell) not in present]
    return pairs, gone


def compare(baseline: Sequence[CellResult], cells: Sequence[CellResult]) -> list[CellChange]:
    """The cells that differ from the baseline, gravest first."""
    pairs, gone = match_cells(baseline, cells)
    changes = []
    for cell in gone:
        changes.append(CellChange("gone", cell, cell))
    for old, new in pairs:
        if kind := _change_kind(old, new):
            changes.append(CellChange(kind, new, old))
    return sorted(changes, key=lambda change: CHANGE_KINDS.index(change.kind))


def _has_several_platforms(cells: Sequence[CellResult]) -> bool:
    return len({cell.platform for cell in cells}) > 1


def _change_kind(old: CellResult | None, new: CellResult) -> ChangeKind | None:
    if old is None:
        return "new"
    if new.verdict in NOT_KNOWN:
        return None if old.verdict in NOT_KNOWN else "not known now"
    if old.verdict in NOT_KNOWN:
        return "known now"
    if passes(new):
        return None if passes(old) else "fixed"
    if passes(old):
        return "regressed"
    return None if fail_alike(old, new) else "new reason"


def fail_alike(old: CellResult, new: CellResult) -> bool:
    """Whether two cells that do not pass have one verdict for one cause."""
    if old.verdict != new.verdict:
        return False
    if old.cause and new.cause:
        return old.cause == new.cause
    return old.reason == new.reason
