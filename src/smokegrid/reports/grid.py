"""Every cell in one table, in version order. Neighbours that look alike share a row or column."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from smokegrid.model.results import CellResult
from smokegrid.reports.document import Section, Table, left_out
from smokegrid.reports.failures import caveat_keys, failure_keys
from smokegrid.reports.layout import Layout, Point
from smokegrid.reports.marks import MEANINGS, clean_level, flags, mark, state
from smokegrid.results.coverage import spot_checks
from smokegrid.results.recommend import supported_keys
from smokegrid.results.summary import tally

NOT_RUN = "-"
CONFLICT = "·"  # in a large table, where the word would drown the cells that install
SUPPORTED = "★"

_FEW_CELLS = 24
_FEW_ROWS, _MOST_ROWS, _MOST_FULL_ROWS = 8, 40, 300
_FEW_COLUMNS, _MOST_COLUMNS = 3, 12
_SELF_EXPLAINING = {"pass", "fail", "crash", "timeout", "advisory"}


@dataclass
class _Row:
    sides: list[list[int]]  # for each axis on the left, the positions that the row stands for
    marks: list[str]


def grid_section(layout: Layout, *, signs: bool, full: bool = False) -> Section:
    if not layout.cells:
        return Section("Grid")
    keys = caveat_keys(layout, full=full) | failure_keys(layout, full=full)
    repeats = [] if full else _agreeing_spot_checks(layout, keys)
    if repeats:
        left = set(map(id, repeats))
        cells = [cell for cell in layout.cells if id(cell) not in left]
        layout = Layout(replace(layout.results, cells=cells))
    table = _table(layout, _marks(layout, keys, signs))
    if table is None:
        return Section("Grid", footnote="The grid is too wide for a table; the HTML page has it.")
    limit = _MOST_FULL_ROWS if full or layout.audit else _MOST_ROWS
    rows = table.rows
    if len(rows) > limit:  # rows of nothing but conflicts go first
        first_mark = max(len(layout.axes) - 1, 1)
        rows = [row for row in rows if set(row[first_mark:]) != {CONFLICT}] or rows
    shown = Table(table.headers, rows[:limit])
    notes = [*_legend(layout, shown), left_out(len(table.rows), len(shown.rows), "rows")]
    if repeats:
        notes.append(_spot_check_note(repeats, layout))
    return Section("Grid", shown, footnote=" ".join(filter(None, notes)))


def _agreeing_spot_checks(layout: Layout, keys: dict[int, str]) -> list[CellResult]:
    """The spot checks, if none shows anything that its native cell does not. They need no rows."""

    def ending(cell: CellResult) -> tuple[object, ...]:
        return (cell.key[:3], cell.verdict, cell.flaky, keys.get(id(cell), cell.cause))

    native = set()
    for cell in layout.cells:
        if not cell.emulated:
            native.add(ending(cell))
            native.add((*ending(cell)[:-1], cell.cause))  # a caveat's probe may not be emulated
    checks = spot_checks(layout.results)
    return checks if native.issuperset(map(ending, checks)) else []


def _spot_check_note(repeats: list[CellResult], layout: Layout) -> str:
    platforms = ", ".join(sorted({cell.platform or "" for cell in repeats}))
    note = f"Also emulated on {platforms}, with the same verdicts and causes: {tally(repeats)}."
    if native := layout.fixed_values.get("platform"):
        return f"The grid is for {native}. {note}"
    return note


def _marks(layout: Layout, keys: dict[int, str], signs: bool) -> dict[Point, str]:
    """The text for each place. A file that has one combination twice shows both verdicts."""
    supported = supported_keys(layout.results)
    dotted = len(layout.cells) > _FEW_CELLS and not layout.audit
    found: dict[Point, set[str]] = defaultdict(set)
    for cell in layout.cells:
        text = mark(cell, keys.get(id(cell), ""), signs=signs)
        if dotted and text == "conflict":
            text = CONFLICT
        if cell.key in supported:
            text += f" {SUPPORTED}"
        found[layout.point(cell)].add(text)
    marks = {}
    for point, texts in found.items():
        marks[point] = " / ".join(sorted(texts))
    return marks


def _table(layout: Layout, marks: dict[Point, str]) -> Table | None:
    """The last axis that fits runs across. None if no axis fits."""
    if not layout.axes:
        shared = layout.fixed_values
        return Table([*shared, "Result"], [[*shared.values(), marks[()]]])
    if len(layout.axes) == 1:
        axis = layout.axes[0]
        texts = [marks[point] for point in sorted(marks)]
        rows = []
        for run in _runs(texts, join=len(texts) > _FEW_ROWS):
            rows.append([axis.describe(run), texts[run[0]]])
        return Table([axis.name, "Result"], rows)
    for across in reversed(range(len(layout.axes))):
        if table := _crossed(layout, marks, across):
            return table
    return None


def _crossed(layout: Layout, marks: dict[Point, str], across: int) -> Table | None:
    """A table with one axis across. Of the others, that with the fewest values comes first."""
    top = layout.axes[across]
    down = list(range(len(layout.axes)))
    down.remove(across)
    if not layout.audit:
        down.sort(key=lambda index: len(layout.axes[index].values))
    lines: dict[Point, list[str]] = defaultdict(lambda: [NOT_RUN] * len(top.values))
    for point, text in marks.items():
        line = tuple(point[index] for index in down)
        lines[line][point[across]] = text
    join_columns = len(top.values) > _FEW_COLUMNS and not layout.audit
    columns = _runs(list(zip(*lines.values(), strict=True)), join=join_columns)
    if len(columns) > _MOST_COLUMNS:
        return None

    rows = []
    for row in _rows(lines, join=len(lines) > _FEW_ROWS and not layout.audit):
        texts = []
        for index, side in zip(down, row.sides, strict=True):
            texts.append(layout.axes[index].describe(side))
        for column in columns:
            texts.append(row.marks[column[0]])
        rows.append(texts)
    names = [layout.axes[index].name for index in down]
    heads = list(map(top.describe, columns))
    if top.name != "platform":
        heads[0] = f"{top.name} {heads[0]}"
    return Table(names + heads, rows)


def _rows(lines: dict[Point, list[str]], *, join: bool) -> list[_Row]:
    """The lines in order. With ``join``, neighbouring values with equal rows share them."""
    if () in lines:
        return [_Row([], lines[()])]
    blocks: dict[int, dict[Point, list[str]]] = defaultdict(dict)
    for point in sorted(lines):
        blocks[point[0]][point[1:]] = lines[point]
    positions = list(blocks)
    inner = [_rows(block, join=join) for block in blocks.values()]
    rows = []
    for run in _runs(inner, join=join):
        side = [positions[index] for index in run]
        for row in inner[run[0]]:
            rows.append(_Row([side, *row.sides], row.marks))
    return rows


def _runs(items: Sequence[object], *, join: bool) -> list[list[int]]:
    """The items' positions. With ``join``, those of equal neighbours are put together."""
    runs: list[list[int]] = []
    for position, item in enumerate(items):
        if join and position > 0 and item == items[position - 1]:
            runs[-1].append(position)
        else:
            runs.append([position])
    return runs


def _legend(layout: Layout, table: Table) -> list[str]:
    """A sentence for each mark that is used and does not explain itself."""
    words: set[str] = set()
    for row in table.rows:
        words.update(" ".join(row).split())
    used: set[str] = set()
    for cell in layout.cells:
        used.update([state(cell), *flags(cell)])
    legend = []
    if SUPPORTED in words:
        legend.append(f"{SUPPORTED} marks the supported set.")
    if any(map(clean_level, layout.cells)):
        legend.append("In brackets: the level reached, of import, compile and run.")
    if not any("warning" in word for word in words):
        used.discard("warning")  # those cells point to their caveats
    for word, meaning in MEANINGS.items():
        if word == "conflict" and CONFLICT in words:
            legend.append(f"A dot is a conflict: {meaning}.")
        elif word in used - _SELF_EXPLAINING:
            legend.append(f"{word.capitalize()}: {meaning}.")
    if NOT_RUN in words:
        legend.append("A dash: not in this run, so not tested.")
    if "to" in words.union(*map(str.split, table.headers)):
        legend.append("A range stands for the tested versions in it.")
    return legend
