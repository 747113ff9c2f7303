"""Cells grouped by what went wrong in them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from smokegrid.probing.outcome import Blame, ProbeResult
from smokegrid.results.model import VERDICTS, CellResult, Verdict
from smokegrid.text import one_line

Key = TypeVar("Key", bound=tuple[str | int, ...])


@dataclass(frozen=True)
class Cause:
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


def by_cause(cells: Iterable[CellResult], verdicts: Iterable[Verdict] = VERDICTS) -> list[Cause]:
    wanted = set(verdicts)
    groups = group_cells(
        (cell for cell in cells if cell.verdict in wanted),
        lambda cell: [(cause_of(cell), cell.verdict)],
    )
    return [Cause(members[0].verdict, text, members) for (text, _), members in groups]


def cause_of(cell: CellResult) -> str:
    """The line that is the same in every cell with this cell's fault."""
    errors = (probe_cause(probe) for probe in cell.probes if probe.failed and probe.decides)
    return one_line(cell.cause, 500) or one_line(cell.reason, 500) or next(errors, "")


def probe_cause(probe: ProbeResult) -> str:
    """Without a stored cause, the last line of the error, where a traceback has its message."""
    return one_line(probe.cause) or one_line(probe.error.strip().rpartition("\n")[2])


def blame_sentence(blame: Blame | None) -> str:
    if not blame:
        return ""
    place = " at ".join(filter(None, (blame.asker, blame.where)))
    if not blame.lacker:
        return f"raised in {place}" if place else ""
    lack = f"{blame.lacker} lacks {blame.missing or 'the name'}"
    return f"{lack}, asked for by {place}" if place else lack
