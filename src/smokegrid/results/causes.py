"""Cells grouped by what went wrong in them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from msgspec.structs import replace

from smokegrid.model.cause import Blame
from smokegrid.model.results import BROKEN, VERDICTS, CellResult, ProbeResult, Verdict
from smokegrid.model.text import one_line

# A number that is a word by itself: not part of a name, a version or a quotation.
_NUMBER = re.compile(r"(?<= )(\d+)(?=[,;:)]?(?: |$))")
# What a reason adds to its cause. It names versions, so it differs from cell to cell.
_INVOLVED = re.compile(r" \((?:in|asked by) \S+ \S+ at [^()]+\).*")

Key = TypeVar("Key", bound=tuple[str | int, ...])


@dataclass(frozen=True)
class CauseGroup:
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
    wanted = set(verdicts)
    groups = group_cells(
        (cell for cell in cells if cell.verdict in wanted),
        lambda cell: [(_pattern(cell, cause_of(cell)), cell.verdict)],
    )
    return [CauseGroup(members[0].verdict, _common(members), members) for _, members in groups]


def _pattern(cell: CellResult, text: str) -> str:
    """One fault's message often holds an index or a size that moves from release to release."""
    return _NUMBER.sub("0", text) if cell.verdict in BROKEN else text


def _common(cells: list[CellResult]) -> str:
    """The cells' cause, with ``N`` for a number in which they differ."""
    texts = (_NUMBER.split(text) for text in set(map(cause_of, cells)))
    return "".join(part[0] if len(set(part)) == 1 else "N" for part in zip(*texts, strict=True))


def cause_of(cell: CellResult) -> str:
    """The line that is the same in every cell with this cell's fault."""
    errors = (probe_cause(probe) for probe in cell.probes if probe.failed and probe.decides)
    reason = _INVOLVED.sub("", one_line(cell.reason, 500))
    return one_line(cell.cause, 500) or reason or next(errors, "")


def probe_cause(probe: ProbeResult) -> str:
    """Without a stored cause, the last line of the error, where a traceback has its message."""
    return one_line(probe.cause) or one_line(probe.error.strip().rpartition("\n")[2])


def steady(evidence: str) -> str:
    """Without the memory addresses that make one crash read differently in every run."""
    return re.sub(r"\b0x[0-9a-f]{10,}\b", "0x...", evidence)


def blame_sentences(cells: Iterable[CellResult]) -> list[str]:
    """One for each place, where a line that moved between releases is the same place."""
    lines: dict[Blame, set[int]] = defaultdict(set)
    for blame in filter(None, (cell.blame for cell in cells)):
        place = re.fullmatch(r"(.+):(\d+)", blame.where or "")
        lines[replace(blame, where=place[1]) if place else blame] |= (
            {int(place[2])} if place else set()
        )
    places = (
        replace(blame, where=f"{blame.where}:{', '.join(map(str, sorted(seen)))}")
        if seen
        else blame
        for blame, seen in lines.items()
    )
    return sorted(set(map(blame_sentence, places)) - {""})


def blame_sentence(blame: Blame | None) -> str:
    if not blame:
        return ""
    place = " at ".join(filter(None, (blame.asker, blame.where)))
    if not blame.lacker:
        return f"raised in {place}" if place else ""
    lack = f"{blame.lacker} lacks {blame.missing or 'the name'}"
    return f"{lack}, asked for by {place}" if place else lack
