"""Every cell in one small table: rows that look alike are one row, and so are such columns."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from smokegrid.reports.document import Section, Table, left_out
from smokegrid.reports.failures import failure_keys
from smokegrid.reports.layout import Layout, Point
from smokegrid.reports.marks import MEANINGS, flags, mark, state
from smokegrid.results.summary import level_reached

NOT_RUN = "-"
CONFLICT = "·"  # in a large table, where the word would drown the cells that install
_FEW_CELLS = 24
_FEW_ROWS, _MOST_ROWS, _MOST_AUDIT_ROWS = 8, 40, 300
_FEW_COLUMNS, _MOST_COLUMNS = 3, 12


def grid_section(layout: Layout, *, signs: bool) -> Section:
    if not layout.cells:
        return Section("Grid")
    marks = _marks(layout, signs)
    if len(marks) > _FEW_CELLS and not layout.audit:
        marks = {point: CONFLICT if text == "conflict" else text for point, text in marks.items()}
    table = _crossed(layout, marks) if len(layout.axes) > 1 else _listed(layout, marks)
    if table is None:
        return Section("Grid", footnote="The grid is too wide for a table; the HTML page has it.")
    table.rows.sort(key=lambda row: _is_ruled_out(row[len(layout.axes) - 1 :]))
    limit = _MOST_AUDIT_ROWS if layout.audit else _MOST_ROWS
    shown = Table(table.headers, table.rows[:limit])
    notes = (_legend(layout, shown), left_out(len(table.rows), limit, "rows"))
    return Section("Grid", shown, footnote=" ".join(filter(None, notes)))


def _is_ruled_out(marks: list[str]) -> bool:
    """Such a row comes last, and is the first to go if the table is too long."""
    return set(marks) == {CONFLICT}


def _marks(layout: Layout, signs: bool) -> dict[Point, str]:
    """A file that has one combination twice shows both verdicts."""
    keys = failure_keys(layout)
    found: dict[Point, list[str]] = defaultdict(list)
    for cell in layout.cells:
        found[layout.point(cell)].append(mark(cell, keys.get(id(cell), ""), signs=signs))
    return {point: " / ".join(sorted(set(texts))) for point, texts in found.items()}


def _listed(layout: Layout, marks: dict[Point, str]) -> Table:
    if not layout.axes:
        names, values = zip(*((d.name, d.values[0]) for d in layout.fixed), strict=True)
        return Table([*names, "Result"], [[*values, marks[()]]])
    axis = layout.axes[0]
    runs = _runs([marks[(i,)] for i in range(len(axis.values))], len(axis.values) > _FEW_ROWS)
    return Table([axis.name, "Result"], [[axis.describe(run), marks[(run[0],)]] for run in runs])


def _crossed(layout: Layout, marks: dict[Point, str]) -> Table | None:
    """The last axis that fits runs across."""
    tables = (_across(layout, marks, i) for i in reversed(range(len(layout.axes))))
    return next(filter(None, tables), None)


def _across(layout: Layout, marks: dict[Point, str], across: int) -> Table | None:
    top, sides = layout.axes[across], layout.axes[:across] + layout.axes[across + 1 :]
    lines: dict[Point, list[str]] = defaultdict(lambda: [NOT_RUN] * len(top.values))
    for point, text in marks.items():
        lines[point[:across] + point[across + 1 :]][point[across]] = text
    columns = _runs(
        list(zip(*lines.values(), strict=True)),
        len(top.values) > _FEW_COLUMNS and not layout.audit,
    )
    if len(columns) > _MOST_COLUMNS:
        return None
    join = len(lines) > _FEW_ROWS
    alike: dict[object, list[Point]] = defaultdict(list)
    for point, line in lines.items():  # an audit keeps a row for each extra
        alike[(tuple(line), point[0] if layout.audit else 0) if join else point].append(point)
    boxes = [box for points in alike.values() for box in layout.boxes(points)]
    rows = [
        [axis.describe(side) for axis, side in zip(sides, box, strict=True)]
        + [lines[tuple(map(min, box))][column[0]] for column in columns]
        for box in sorted(boxes, key=lambda box: tuple(map(min, box)))
    ]
    heads = [top.describe(column) for column in columns]
    heads[0] = heads[0] if top.name == "platform" else f"{top.name} {heads[0]}"
    return Table([axis.name for axis in sides] + heads, rows)


def _runs(looks: Sequence[object], join: bool) -> list[list[int]]:
    """Positions, with neighbours that look alike put together if ``join``."""
    return [list(run) for _, run in groupby(range(len(looks)), looks.__getitem__ if join else None)]


def _legend(layout: Layout, table: Table) -> str:
    used = {word for cell in layout.cells for word in (state(cell), *flags(cell))}
    used -= {"pass", "fail", "crash", "timeout", "advisory"}
    dotted = any(CONFLICT in row for row in table.rows)
    names = {"conflict": "A dot is a conflict"} if dotted else {}
    parts = [
        f"{names.get(word, word.capitalize())}: {text}."
        for word, text in MEANINGS.items()
        if word in used
    ]
    if any(map(level_reached, layout.cells)):
        parts.insert(0, "In brackets: the level reached, of import, compile and run.")
    if any(NOT_RUN in row for row in table.rows):
        parts.append("A dash: not in this run, so not tested.")
    return " ".join(parts)
