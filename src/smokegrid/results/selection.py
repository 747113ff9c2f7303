"""Picking cells out of results by conditions, and naming them."""

from collections.abc import Mapping, Sequence

from msgspec import UNSET

from smokegrid.model.errors import BadInputError, suggest
from smokegrid.model.results import CellResult
from smokegrid.model.selectors import ABSENT, WORD_NAMES, Selector, version_order
from smokegrid.results.join import runs_of


def select_cells(cells: Sequence[CellResult], selector: Selector) -> list[CellResult]:
    """The cells that meet ``selector`` on any host, or may: not knowing lets no cell slip out.

    A cell that was never installed has no version of a package that is not an axis.
    """
    known = {"python", *WORD_NAMES, *(name for cell in cells for name in cell.pins)}
    on_axes = Selector(tuple(c for c in selector.conditions if c.name in known))
    others = Selector(tuple(c for c in selector.conditions if c.name not in known))

    def meets_others(cell: CellResult) -> bool:
        if cell.extra is not UNSET:  # an audit's pins are all that there is
            return others.holds(cell.facts)
        if not cell.installed:
            return cell.verdict != "pass" or not others.conditions
        return any(others.holds(run.installed) for run in runs_of(cell) if run.installed)

    return [cell for cell in cells if on_axes.holds(cell.facts) and meets_others(cell)]


def check_names(cells: Sequence[CellResult], selector: Selector) -> None:
    """A misspelt name must not select nothing or, with ``==absent``, everything."""
    names = {name for cell in cells for name in cell.facts}
    names |= {name for cell in cells for run in cell.runs for name in run.differs}
    for name in sorted(selector.names - names) if cells else []:
        close = suggest(name, names)
        axes = {"python", *(name for cell in cells for name in list(cell.pins)[:20])}
        hint = close if close.endswith("?") else suggest(name, axes)
        raise BadInputError(f"no cell has a package named {name!r}; {hint}")


def values_seen(cells: Sequence[CellResult], selector: Selector) -> str:
    """What the cells do have for the names in ``selector``, for when it selects none."""
    lines = []
    for name in sorted(selector.names):
        values = sorted({cell.facts.get(name) for cell in cells}, key=version_order)
        lines.append(f"{name} has {', '.join(value or ABSENT for value in values) or 'no cell'}")
    return "; ".join(lines)


def conditions_of(cell: CellResult) -> list[str]:
    """Conditions that pick this cell, as ``explain`` takes them."""
    python = f"python=={cell.python}"
    if cell.extra is not UNSET:
        return [f"extra=={cell.extra or 'none'}", f"platform=={cell.platform}", python]
    return [*(f"{name}=={value or ABSENT}" for name, value in cell.pins.items()), python]


def label(cell: CellResult) -> str:
    return " ".join(conditions_of(cell))


def outcome_of(cell: CellResult) -> str:
    """The verdict and its reason."""
    verdict = f"{cell.verdict} (flaky)" if cell.flaky else cell.verdict
    return f"{verdict}: {cell.reason}" if cell.reason else verdict


def moved(old: Mapping[str, str | None], new: Mapping[str, str | None]) -> list[str]:
    """``name 1.0 -> 2.0`` for each name whose version differs."""
    return [
        f"{name} {old.get(name) or ABSENT} -> {new.get(name) or ABSENT}"
        for name in sorted({*old, *new})
        if old.get(name) != new.get(name)
    ]
