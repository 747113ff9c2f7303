"""Picking cells out of results by conditions, and naming them."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from msgspec import UNSET

from smokegrid.model.errors import BadInputError, suggest
from smokegrid.model.results import CellResult
from smokegrid.model.selectors import ABSENT, WORD_NAMES, Selector, pin_conditions, version_order
from smokegrid.results.join import runs_of

_PINS_SUGGESTED = 20  # an audit's cell has a pin for every locked package


def select_cells(cells: Sequence[CellResult], selector: Selector) -> list[CellResult]:
    """The cells that meet ``selector`` on any host, or may: not knowing lets no cell slip out.

    A cell that was never installed has no version of a package that is not an axis.
    """
    on_axes = {"python", *WORD_NAMES}
    for cell in cells:
        on_axes.update(cell.pins)
    pinned, unpinned = selector.about(on_axes), selector.about(selector.names - on_axes)
    return [cell for cell in cells if pinned.holds(cell.facts) and _may_meet(cell, unpinned)]


def _may_meet(cell: CellResult, unpinned: Selector) -> bool:
    """Whether a cell may meet conditions on packages that are on no axis."""
    if not unpinned.conditions:
        return True
    if cell.extra is not UNSET:  # an audit's pins are all that there is
        return unpinned.holds(cell.facts)
    if not cell.installed:
        return cell.verdict != "pass"
    return any(run.installed and unpinned.holds(run.installed) for run in runs_of(cell))


def check_names(cells: Sequence[CellResult], selector: Selector) -> None:
    """Refuse a condition on a package that no cell has.

    A misspelt name would select nothing or, with ``==absent``, everything.
    """
    names: set[str] = set()
    axes = {"python"}
    for cell in cells:
        names.update(cell.facts)
        for run in cell.runs:
            names.update(run.differs)
        axes.update(list(cell.pins)[:_PINS_SUGGESTED])
    if cells and (unknown := selector.names - names):
        name = min(unknown)
        hint = suggest(name, get_close_matches(name, sorted(names), n=1) or axes)
        raise BadInputError(f"no cell has a package named {name!r}; {hint}")


def values_seen(cells: Sequence[CellResult], selector: Selector) -> str:
    """What the cells do have for the names in ``selector``, for when it selects none."""
    lines = []
    for name in sorted(selector.names):
        values = {cell.facts.get(name) for cell in cells}
        shown = []
        for value in sorted(values, key=version_order):
            shown.append(value or ABSENT)
        lines.append(f"{name} has {', '.join(shown) or 'no cell'}")
    return "; ".join(lines)


def conditions_of(cell: CellResult) -> list[str]:
    """Conditions that pick this cell, as ``explain`` takes them."""
    python = f"python=={cell.python}"
    if cell.extra is not UNSET:
        return [f"extra=={cell.extra or 'none'}", f"platform=={cell.platform}", python]
    return [*pin_conditions(cell.pins), python]


def label(cell: CellResult) -> str:
    """The name of a cell in messages."""
    conditions = conditions_of(cell)
    if cell.extra is UNSET and (cell.emulated or cell.replayed):
        conditions.append(f"platform=={cell.platform}")
    return " ".join(conditions)


def outcome_of(cell: CellResult) -> str:
    """The verdict and its reason."""
    verdict = f"{cell.verdict} (flaky)" if cell.flaky else cell.verdict
    return f"{verdict}: {cell.reason}" if cell.reason else verdict


def moved(old: Mapping[str, str | None], new: Mapping[str, str | None]) -> list[str]:
    """``name 1.0 -> 2.0`` for each name whose version differs."""
    lines = []
    for name in sorted({*old, *new}):
        if old.get(name) != new.get(name):
            lines.append(f"{name} {old.get(name) or ABSENT} -> {new.get(name) or ABSENT}")
    return lines
