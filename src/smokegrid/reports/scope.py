"""The sections on what was tested, where and how, and on what was not."""

from collections.abc import Iterator

from smokegrid.model.case import LEVELS
from smokegrid.model.results import NOT_KNOWN, CellResult, HostRun, Results
from smokegrid.model.text import count, one_line
from smokegrid.model.values import requirement_name
from smokegrid.reports.document import Entry, Section
from smokegrid.reports.layout import Dimension, Layout
from smokegrid.reports.marks import chief_first, differences
from smokegrid.reports.regions import Regions
from smokegrid.results.causes import group_cells
from smokegrid.results.summary import level_reached, some

_MOST_VALUES = 30
_MOST_GROUPS = 10


def tested_section(layout: Layout) -> Section:
    matrix = layout.results.matrix
    dimensions = layout.axes + layout.fixed
    if layout.results.kind == "drift":  # no Python ran the package
        dimensions = [d for d in dimensions if d.name != "python"]
    entries = [Entry(_name(d, layout.results), _values(d)) for d in dimensions]
    facts = {
        "In every cell": some(_required(layout.results), _MOST_VALUES),
        "Overridden where a cell would conflict": ", ".join(matrix.overrides),
        "May be built from source": ", ".join(matrix.build),
        "Other dependencies": matrix.exclude_newer and f"as released by {matrix.exclude_newer}",
    }
    entries += [Entry(lead, text) for lead, text in facts.items() if text]
    hosts = {*layout.results.hosts, *(cell.host for cell in layout.cells)} - {""}
    entries += [Entry("Host", host) for host in sorted(hosts)]
    tested = any(cell.verdict not in NOT_KNOWN for cell in layout.cells)
    return Section(
        "What was tested" if tested else "What was listed", entries=entries + surroundings(layout)
    )


def setting(layout: Layout) -> str:
    """What all cells share, and so what every claim rests on."""
    if layout.results.kind == "drift":  # nothing was installed
        return ""
    fixed = {dimension.name: dimension.values[0] for dimension in layout.fixed}
    parts = [f"Python {fixed['python']}"] if "python" in fixed else []
    parts += [fixed["platform"]] if "platform" in fixed else []
    parts += [some(_required(layout.results), 4)] if layout.results.matrix.requires else []
    return f"With {', '.join(parts)}." if parts else ""


def _required(results: Results) -> list[str]:
    """A host that brought its own copy of a package did not go by the requirement."""
    borrowed = {name for cell in results.cells for name in cell.borrowed}
    borrowed |= {name for cell in results.cells for run in cell.runs for name in run.borrowed}
    return [
        f"{text} (except where borrowed)" if requirement_name(text) in borrowed else text
        for text in results.matrix.requires
    ]


def surroundings(layout: Layout) -> list[Entry]:
    """Cells that did not run with just their own packages, or on just one host."""
    groups = group_cells(layout.cells, lambda cell: _surroundings(cell, layout.results))
    regions = Regions(layout, layout.cells if groups else [])
    entries = [
        Entry(f"{count(len(cells), 'cell')} {what}", text, [*filter(None, [how]), *where])
        for (what, text, how), cells in sorted(groups[:_MOST_GROUPS], key=lambda group: group[0])
        for where in [regions.describe(cells)]
    ]
    return entries + _more(len(groups), "differences between hosts")


def _surroundings(cell: CellResult, results: Results) -> Iterator[tuple[str, str, str]]:
    if cell.borrowed:
        names = chief_first(cell.borrowed, results)
        taken = [f"{name} {cell.installed.get(name, '')}".strip() for name in names]
        yield "borrowed from an existing interpreter", some(taken, 3), ""
    for run in cell.runs:
        changes = differences(run, cell, results)
        if changes or run.borrowed or run.verdict != cell.verdict or run.host != cell.host:
            level = f" ({run.level})" if run.level and run.verdict == "pass" else ""
            how = f"{run.verdict}{level} there{_with(changes, run, results)}"
            own = some(chief_first(run.borrowed, results), 3)
            how += f"; it borrowed {own}" if own else ""
            yield "merged with a run on", run.host or "another host", how


def _with(changes: list[str], run: HostRun, results: Results) -> str:
    """If the chief borrowed package has the cell's version, what came with it is not named."""
    if not changes:
        return ""
    if chief_first({*run.differs, *run.borrowed}, results)[0] not in run.differs:
        return ", with differences among the dependencies"
    return f", with {changes[0]}" + (", and other differences" if len(changes) > 1 else "")


def untested_section(layout: Layout) -> Section:
    groups = group_cells(layout.cells, _skipped)
    entries = [
        Entry(f"Skipped in {count(len(cells), 'passing cell')}", why, [names])
        for (names, why), cells in groups[:_MOST_GROUPS]
    ]
    entries += _more(len(groups), "groups of skipped probes")
    if replayed := sorted({cell.platform or "" for cell in layout.cells if cell.replayed}):
        why = "only their versions were tested, replayed on another platform"
        entries.append(Entry(f"The binaries of {', '.join(replayed)}".strip(), why))
    return Section("What was not tested", entries=entries, footnote=_beyond(layout))


def _skipped(cell: CellResult) -> Iterator[tuple[str, str]]:
    """In a merged cell, a probe that one host skipped may have run on another."""
    ran = {probe.name for probe in cell.probes if probe.outcome != "skipped"}
    names: dict[str, set[str]] = {}
    for probe in cell.probes:
        if probe.name not in ran and cell.verdict == "pass":
            why = ("not known: " if probe.unknown else "") + (one_line(probe.error) or "skipped")
            names.setdefault(why, set()).add(probe.name)
    return ((some(sorted(group), 6), why) for why, group in names.items())


def _beyond(layout: Layout) -> str:
    if layout.results.kind == "drift":
        return "Nothing was installed, imported or run. Other versions were not read."
    tried = {level_reached(cell) for cell in layout.cells}
    tried |= {p.level for cell in layout.cells for p in cell.probes if p.outcome != "skipped"}
    levels = " or ".join(level for level in LEVELS[1:] if level not in tried)
    missing = f"Nothing was tested at the {levels} level. " if levels and tried - {None} else ""
    return f"{missing}Other versions, Pythons and platforms were not tested."


def _name(dimension: Dimension, results: Results) -> str:
    extras = results.matrix.extras
    names = dimension.name.split(" + ")
    return " + ".join(f"{n}[{','.join(extras[n])}]" if extras.get(n) else n for n in names)


def _values(dimension: Dimension) -> str:
    values = dimension.values
    if len(values) <= _MOST_VALUES:
        return ", ".join(values)
    return f"{len(values):,} values, from {values[0]} to {values[-1]}"


def _more(total: int, things: str) -> list[Entry]:
    return [Entry(f"and {total - _MOST_GROUPS:,} more {things}")] if total > _MOST_GROUPS else []
