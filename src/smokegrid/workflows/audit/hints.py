"""Hints for a broken cell: the pins that work elsewhere, and the marker that keeps them from it."""

from collections.abc import Mapping

from smokegrid.model.results import BROKEN, CellResult
from smokegrid.model.text import join_words
from smokegrid.packages.locks.model import LockedCell, RequirementLine, public_version
from smokegrid.workflows.audit.findings import uneven_lines
from smokegrid.workflows.audit.known import deciding_failures, passed_probes, spell_pins

_MOST_SHOWN = 5


def add_hints(results: Mapping[LockedCell, CellResult]) -> None:
    """Give each broken cell a hint, where the other cells suggest one."""
    for cell, result in results.items():
        if result.verdict not in BROKEN:
            continue
        if passing := _nearest_pass(cell, results):
            hint = _compare(cell, passing, _differences(result, results[passing]))
        else:
            hint = _suspect_lines(cell, results)
        if hint:
            result.reason += f"; {hint}"


def _nearest_pass(cell: LockedCell, results: Mapping[LockedCell, CellResult]) -> LockedCell | None:
    """The most similar cell in which the probes that failed here pass."""
    failed = {probe.name for probe in deciding_failures(results[cell])}
    candidates = []
    for other, result in results.items():
        if result.verdict == "pass" and failed <= passed_probes(result):
            candidates.append(other)

    def distance(other: LockedCell) -> tuple[bool, bool, int]:
        return (
            other.selection != cell.selection,
            other.target.python != cell.target.python,
            len(_differences(results[cell], results[other])),
        )

    return min(candidates, key=distance, default=None)


def _compare(cell: LockedCell, passing: LockedCell, changed: list[str]) -> str:
    at_fault: list[RequirementLine] = []
    if passing.selection == cell.selection:
        for name in changed:
            at_fault += uneven_lines(name, [passing, cell])
    marked = {line.name for line in at_fault}
    shown = sorted(changed, key=lambda name: name not in marked)[:_MOST_SHOWN]

    hint = f"{_describe_place(passing, cell)} passes"
    if shown:
        hint += " with " + spell_pins({name: passing.pins.get(name) for name in shown})
    if len(changed) > len(shown):
        hint += f" and {len(changed) - len(shown)} more changes"
    if at_fault:
        hint += f"; the marker at fault is in {join_words(at_fault[:_MOST_SHOWN])}"
    return hint


def _suspect_lines(cell: LockedCell, results: Mapping[LockedCell, CellResult]) -> str:
    """Name a split when there is no pass to compare with, unless its other side fails too."""
    lines = []
    for other, result in results.items():
        same_row = (other.selection, other.target.python) == (cell.selection, cell.target.python)
        if not same_row or result.verdict in BROKEN:
            continue
        for name in results[cell].installed:
            if name in result.pins and result.pins[name] != results[cell].pins.get(name):
                lines += uneven_lines(name, [other, cell])
    if not lines:
        return ""
    return f"other platforms get other versions, by {join_words(lines[:_MOST_SHOWN])}"


def _differences(first: CellResult, second: CellResult) -> list[str]:
    """The probed packages that two cells lock at different versions; if none, those one lacks."""
    changed, one_sided = [], []
    for name in sorted({*first.installed, *second.installed}):
        if public_version(first.pins.get(name)) == public_version(second.pins.get(name)):
            continue
        if name in first.pins and name in second.pins:
            changed.append(name)
        else:
            one_sided.append(name)
    return changed or one_sided


def _describe_place(other: LockedCell, cell: LockedCell) -> str:
    """Where ``other`` is, as far as that differs from ``cell``."""
    words = []
    if other.selection != cell.selection:
        words.append(f"extra {other.extra}" if other.extra else "no extra")
    if other.target.platform != cell.target.platform:
        words.append(str(other.target.platform))
    if other.target.python != cell.target.python:
        words.append(f"Python {other.target.python}")
    return " on ".join(words)
