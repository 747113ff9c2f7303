"""Cells grouped by what went wrong in them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from msgspec.structs import replace

from smokegrid.model.cause import Blame
from smokegrid.model.results import BROKEN, VERDICTS, CellResult, Outcome, ProbeResult, Verdict
from smokegrid.model.text import one_line
from smokegrid.model.wording import cause_line
from smokegrid.results import store

# A number that is a word by itself: not part of a name, a version or a quotation.
_NUMBER = re.compile(r"(?<= )(\d+)(?=[,;:)]?(?: |$))")

Key = TypeVar("Key", bound=tuple[str | int, ...])


@dataclass(frozen=True)
class CauseGroup:
    """The cells that have one verdict for one cause."""

    verdict: Verdict
    text: str
    cells: list[CellResult]


def group_cells(
    cells: Iterable[CellResult], keys_of: Callable[[CellResult], Iterable[Key]]
) -> list[tuple[Key, list[CellResult]]]:
    """Each key with the cells that have it, the largest group first. A cell may have several."""
    groups: dict[Key, list[CellResult]] = defaultdict(list)
    for cell in cells:
        for key in set(keys_of(cell)):
            groups[key].append(cell)
    return sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))


def by_cause(
    cells: Iterable[CellResult], verdicts: Iterable[Verdict] = VERDICTS
) -> list[CauseGroup]:
    """Group the cells that have one of ``verdicts`` by their cause, the largest group first."""
    wanted = set(verdicts)
    chosen = [cell for cell in cells if cell.verdict in wanted]
    groups = []
    for _, members in group_cells(chosen, lambda cell: [(_pattern(cell), cell.verdict)]):
        groups.append(CauseGroup(members[0].verdict, _common(members), members))
    return groups


def _pattern(cell: CellResult) -> str:
    """The cause without its numbers: an index or a size often moves from release to release."""
    if cell.verdict in BROKEN:
        return without_numbers(fault_line(cell))
    return fault_line(cell)


def without_numbers(cause: str) -> str:
    """A cause's text with every number that stands alone made the same."""
    return _NUMBER.sub("0", cause)


def _common(cells: list[CellResult]) -> str:
    """The cells' cause, with ``N`` for a number in which they differ."""
    texts = map(_NUMBER.split, set(map(fault_line, cells)))
    pieces = []
    for variants in zip(*texts, strict=True):
        if len(set(variants)) == 1:
            pieces.append(variants[0])
        else:
            pieces.append("N")
    return "".join(pieces)


def fault_line(cell: CellResult) -> str:
    """The line that is the same in every cell with this cell's fault."""
    cause = store.cause_of(cell)
    if cause and cell.verdict in BROKEN:
        return one_line(cause_line(cause), 500)
    if cause and cause.kind == "borrowed-conflict":  # only the reason names the borrowed version
        return one_line(cell.reason, 500)
    return one_line(cell.cause or cell.reason, 500)


def deciding_failures(cell: CellResult) -> list[ProbeResult]:
    """The probes whose failures gave the cell its verdict."""
    return [probe for probe in cell.probes if probe.failed and probe.decides]


def probe_names(cell: CellResult, *outcomes: Outcome) -> set[str]:
    """The names of the cell's probes that had one of ``outcomes``, on any host."""
    return {probe.name for probe in cell.probes if probe.outcome in outcomes}


def probe_cause(probe: ProbeResult) -> str:
    """A probe's error on one line: its cause, or else the last line of its traceback."""
    return one_line(probe.cause) or one_line(probe.error.strip().rpartition("\n")[2])


def steady(evidence: str) -> str:
    """Remove the memory addresses that make one crash read differently in every run."""
    return re.sub(r"\b0x[0-9a-f]{10,}\b", "0x...", evidence)


def distinct_blames(cells: Iterable[CellResult]) -> list[Blame]:
    """The cells' blames, one for each file. A line that moved reads as ``a.py:7, 9``."""
    lines: dict[Blame, set[int]] = defaultdict(set)
    for cell in cells:
        if not cell.blame:
            continue
        file, _, line = (cell.blame.where or "").rpartition(":")
        if file and line.isdecimal():
            lines[replace(cell.blame, where=file)].add(int(line))
        else:
            lines.setdefault(cell.blame, set())
    blames = []
    for blame, numbers in lines.items():
        if numbers:
            blame = replace(blame, where=f"{blame.where}:{', '.join(map(str, sorted(numbers)))}")
        blames.append(blame)
    return sorted(blames, key=repr)


def blame_sentence(blame: Blame | None) -> str:
    """Say who lacks a name and who asked for it, or else where the error was raised."""
    if not blame:
        return ""
    place = " at ".join(filter(None, (blame.asker, blame.where)))
    if not blame.lacker:
        return place and f"raised in {place}"
    lack = f"{blame.lacker} lacks {blame.missing or 'the name'}"
    return f"{lack}, asked for by {place}" if place else lack
