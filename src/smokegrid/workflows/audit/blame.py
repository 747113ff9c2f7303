"""Adding to a failed cell's reason the pins that work, and the marker that keeps them from it."""

from collections.abc import Sequence

from smokegrid.model.results import BROKEN, CellResult
from smokegrid.packages.locks.model import LockedCell, public_version
from smokegrid.workflows.audit.findings.known import spell_pins
from smokegrid.workflows.audit.findings.places import join
from smokegrid.workflows.audit.findings.splits import uneven_lines

_MOST_PINS = 5
Probed = tuple[LockedCell, CellResult]


def explain_failures(probed: Sequence[Probed]) -> None:
    for cell, result in probed:
        if result.verdict in BROKEN and (hint := _hint(cell, result, probed)):
            result.reason += f"; {hint}"


def _hint(cell: LockedCell, result: CellResult, probed: Sequence[Probed]) -> str | None:
    failed = {probe.name for probe in result.probes if probe.failed and probe.decides}

    def distance(other: Probed) -> tuple[bool, bool, int]:
        near = other[0].selection == cell.selection, other[0].target.python == cell.target.python
        return not near[0], not near[1], len(_differences((cell, result), other))

    passing = [
        (other, outcome)
        for other, outcome in probed
        if outcome.verdict == "pass"
        and failed <= {probe.name for probe in outcome.probes if probe.outcome == "pass"}
    ]
    if not passing:
        return _suspects(cell, result, probed)
    nearest = min(passing, key=distance)
    other, changed = nearest[0], _differences((cell, result), nearest)
    both = [other, cell] if other.selection == cell.selection else []
    lines = {name: uneven_lines(name, both) for name in changed}
    changed.sort(key=lambda name: not lines[name])
    hint = f"{_place(other, cell)} passes"
    if changed:
        hint += f" with {spell_pins({n: other.pins.get(n) for n in changed[:_MOST_PINS]})}"
        hint += f" and {len(changed) - _MOST_PINS} more changes" if changed[_MOST_PINS:] else ""
    if at_fault := [line for name in changed for line in lines[name]]:
        hint += f"; the marker at fault is in {join(at_fault[:_MOST_PINS])}"
    return hint


def _suspects(cell: LockedCell, result: CellResult, probed: Sequence[Probed]) -> str | None:
    """With no pass to compare, a split can still be named, unless its other side fails too."""
    others = [
        other
        for other, outcome in probed
        if (other.selection, other.target.python) == (cell.selection, cell.target.python)
        and outcome.verdict not in BROKEN
    ]
    lines = [
        line
        for other in others
        for name in result.installed
        if name in other.packages and other.pins[name] != cell.pins.get(name)
        for line in uneven_lines(name, [other, cell])
    ]
    return f"other platforms get other versions, by {join(lines[:_MOST_PINS])}" if lines else None


def _differences(mine: Probed, theirs: Probed) -> list[str]:
    """The probed packages that the two cells lock differently: by version, or else at all."""
    names = sorted({*mine[1].installed, *theirs[1].installed})
    ours, others = mine[1].pins, theirs[1].pins
    changed = [
        name
        for name in names
        if public_version(ours.get(name) or "") != public_version(others.get(name) or "")
    ]
    return [name for name in changed if name in ours and name in others] or changed


def _place(other: LockedCell, cell: LockedCell) -> str:
    extra = f"extra {other.extra}" if other.extra else "no extra"
    words = [extra] if other.selection != cell.selection else []
    words += [other.target.platform] if other.target.platform != cell.target.platform else []
    words += [f"Python {other.target.python}"] if other.target.python != cell.target.python else []
    return " on ".join(words)
