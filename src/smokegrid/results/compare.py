"""What changed between a baseline and today's results."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from msgspec import UNSET

from smokegrid.model.results import NOT_KNOWN, CellResult
from smokegrid.model.selectors import Facts, version_order
from smokegrid.results.selection import moved

Kind = Literal["regressed", "not known now", "gone", "new reason", "fixed", "known now", "new"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Change:
    kind: Kind
    cell: CellResult  # as it is now; as it was, if it is gone
    before: CellResult | None = None

    @property
    def moved(self) -> list[str]:
        """The unpinned dependencies whose versions changed."""
        old, new = self.before, self.cell
        if old and new.extra is not UNSET and not (old.installed and new.installed):
            return moved(old.pins, new.pins)
        return (
            moved(old.installed, new.installed) if old and old.installed and new.installed else []
        )


def passes(cell: CellResult) -> bool:
    return cell.verdict == "pass" and not cell.flaky


def combination(pins: Facts, python: str) -> Hashable:
    """Equal for equal versions, however they are spelt."""
    return (frozenset((name, version_order(value)) for name, value in pins.items()), python)


def match_cells(
    baseline: Sequence[CellResult], cells: Sequence[CellResult]
) -> tuple[list[tuple[CellResult | None, CellResult]], list[CellResult]]:
    """Each cell with its counterpart in the baseline, and the baseline's cells that have none."""
    identity = _identity(baseline, cells)
    old = {identity(cell): cell for cell in sorted(baseline, key=passes)}
    here = set(map(identity, cells))
    pairs = [(old.get(identity(cell)), cell) for cell in cells]
    return pairs, [cell for cell in baseline if identity(cell) not in here]


def compare(baseline: Sequence[CellResult], cells: Sequence[CellResult]) -> list[Change]:
    pairs, gone = match_cells(baseline, cells)
    changes = [Change(kind, new, old) for old, new in pairs if (kind := _kind(old, new))]
    changes += [Change("gone", cell, cell) for cell in gone]
    return sorted(changes, key=lambda change: KINDS.index(change.kind))


def _identity(*runs: Sequence[CellResult]) -> Callable[[CellResult], Hashable]:
    several_platforms = any(len({cell.platform for cell in cells}) > 1 for cells in runs)

    def identity(cell: CellResult) -> Hashable:
        if cell.extra is not UNSET:  # an audit's pins are what changes from one run to the next
            return cell.key[1:]
        return (combination(cell.pins, cell.python), cell.platform if several_platforms else None)

    return identity


def _kind(old: CellResult | None, new: CellResult) -> Kind | None:
    if old is None:
        return "new"
    if new.verdict in NOT_KNOWN:
        return None if old.verdict in NOT_KNOWN else "not known now"
    if old.verdict in NOT_KNOWN:
        return "known now"
    if passes(old) != passes(new):
        return "regressed" if passes(old) else "fixed"
    same_cause = old.cause == new.cause if old.cause and new.cause else old.reason == new.reason
    return None if passes(new) or (old.verdict == new.verdict and same_cause) else "new reason"
