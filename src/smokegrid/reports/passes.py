"""The sections on what works, and on what should be seen although it decides no verdict."""

from collections.abc import Iterator

from smokegrid.model.results import NOT_KNOWN, CellResult, ProbeResult
from smokegrid.model.text import count, one_line
from smokegrid.reports.document import Entry, Section, Table, left_out
from smokegrid.reports.layout import Box, Layout
from smokegrid.reports.marks import gravest_first, notes, remarks
from smokegrid.reports.markup import Code
from smokegrid.reports.regions import Regions
from smokegrid.results.causes import group_cells, probe_cause
from smokegrid.results.summary import level_reached

_TITLE = "What works"
_NO_LEVEL = "not recorded"
_MOST_ROWS = 25
_MOST_WARNINGS = 15


def works_section(layout: Layout, *, brief: bool = False) -> Section:
    """Every combination of a row's versions is a cell that passed."""
    rows = _rows(layout, brief)
    if not rows:
        unknown = not layout.cells or any(cell.verdict in NOT_KNOWN for cell in layout.cells)
        return Section(
            _TITLE, footnote="Nothing is known to work." if unknown else "No cell passed."
        )
    pinned = [d for d in layout.fixed if d.name not in ("python", "platform")]
    pinned = pinned if pinned or layout.axes else layout.fixed
    headers = [*(d.name for d in layout.axes + pinned), "Level reached", "Remarks"]
    shown = [
        [axis.describe(side) for axis, side in zip(layout.axes, box, strict=True)]
        + [*(d.values[0] for d in pinned), level, remark]
        for box, level, remark in rows[:_MOST_ROWS]
    ]
    kept = [i for i in range(len(headers)) if any(row[i] not in ("", _NO_LEVEL) for row in shown)]
    ranges = any(" to " in text for row in shown for text in row[: len(layout.axes)])
    caution = "A range stands for the tested versions in it." if ranges else ""
    return Section(
        _TITLE,
        Table([headers[i] for i in kept], [[row[i] for i in kept] for row in shown]),
        footnote=f"{caution} {left_out(len(rows), _MOST_ROWS, 'rows')}".strip(),
    )


def _rows(layout: Layout, brief: bool) -> list[tuple[Box, str, str]]:
    """Newest first, as that is what people want to install."""
    doubted = {layout.point(cell) for cell in layout.cells if cell.verdict != "pass"}
    groups = group_cells(
        (cell for cell in layout.cells if layout.point(cell) not in doubted),
        lambda cell: [
            (
                level_reached(cell) or _NO_LEVEL,
                "; ".join(remarks(cell, layout.results, brief=brief)),
            )
        ],
    )
    rows = [
        (box, level, remark)
        for (level, remark), cells in groups
        for box in layout.boxes(map(layout.point, cells))
    ]
    return sorted(rows, key=lambda row: (tuple(map(max, row[0])), row[1:]), reverse=True)


def warnings_section(layout: Layout, limit: int = _MOST_WARNINGS) -> Section:
    """First what qualifies a pass; within that, the highest level, and probes before notes."""
    groups, regions = group_cells(layout.cells, _warnings), Regions(layout, _noted(layout))
    groups.sort(key=lambda group: (all(cell.verdict != "pass" for cell in group[1]), group[0][0]))
    entries = [
        Entry(f"{what} in {count(len(cells), 'cell')}", Code(message), regions.describe(cells))
        for (_, what, message), cells in groups[:limit]
    ]
    rest = left_out(len(groups), limit, "of these")
    return Section("Advisory failures and notes", entries=entries, footnote=rest)


def _noted(layout: Layout) -> list[CellResult]:
    """The cells that a warning is told apart from: those that pass, or have one themselves."""
    return [cell for cell in layout.cells if cell.verdict == "pass" or any(_warnings(cell))]


def _warnings(cell: CellResult) -> Iterator[tuple[int, str, str]]:
    """In a broken cell, advisory probes mostly repeat the cell's own error, and are left out."""
    for note in notes(cell):
        yield 1, f"{note.kind} note", one_line(note.message)
    for probe in cell.probes:
        cause = probe_cause(probe)
        if probe.failed and (cell.verdict == "pass" or _adds_to(cell, probe)):
            how = f" ({probe.method})" if probe.method else ""
            verb = {"crash": "crashes", "timeout": "times out"}.get(probe.outcome, "fails")
            yield gravest_first(probe)[0], f"{probe.name}{how} {verb}", cause


def _adds_to(cell: CellResult, probe: ProbeResult) -> bool:
    """An advisory failure at a level that the broken cell's imports did not rule out."""
    deciding = {probe_cause(other) for other in cell.probes if other.failed and other.decides}
    return bool(cell.level) and not probe.decides and probe_cause(probe) not in deciding
