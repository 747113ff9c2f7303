"""The sections on the probes themselves: how each fared, and what it recorded."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from smokegrid.model.case import LEVELS
from smokegrid.model.results import ProbeResult
from smokegrid.model.text import one_line
from smokegrid.reports.document import Section, Table, left_out
from smokegrid.reports.layout import Layout
from smokegrid.reports.markup import Code
from smokegrid.reports.regions import Regions
from smokegrid.results.causes import group_cells

_MOST_ROWS = 60
_FEW_CELLS = 12


def probes_section(layout: Layout) -> Section:
    runs: dict[tuple[int, str], list[ProbeResult]] = defaultdict(list)
    for cell in layout.cells:
        ran = {probe.name for probe in cell.probes if probe.outcome != "skipped"}
        for probe in cell.probes:
            if probe.outcome != "skipped" or probe.name not in ran:
                shown = replace(probe, decides=cell.decided_by(probe))
                runs[LEVELS.index(probe.level), probe.name].append(shown)
    rows = [_row(probes) for _, probes in sorted(runs.items())[:_MOST_ROWS]]
    headers = ["Probe", "Level", "Role", "Passed", "Failed", "Not tested"]
    return Section(
        "Probes",
        Table(headers, rows) if rows else None,
        footnote=left_out(len(runs), _MOST_ROWS, "probes"),
        folded=True,
    )


def _row(probes: list[ProbeResult]) -> list[str]:
    deciding = {probe.decides for probe in probes}
    role = "decides in some cells" if len(deciding) > 1 else "decides"
    methods = sorted({probe.method for probe in probes} - {""})
    counts = Counter("fail" if probe.failed else probe.outcome for probe in probes)
    return [
        Code(probes[0].name),
        ", ".join([probes[0].level, *methods]),
        role if True in deciding else "advisory",
        *(f"{counts[outcome]:,}" for outcome in ("pass", "fail", "skipped")),
    ]


def recorded_section(layout: Layout) -> Section:
    cells = [cell for cell in layout.cells if any(probe.recorded for probe in cell.probes)]
    groups = group_cells(
        cells,
        lambda cell: [
            (
                probe.name,
                ", ".join(f"{k}: {one_line(v)}" for k, v in sorted(probe.recorded.items())),
            )
            for probe in cell.probes
            if probe.recorded
        ],
    )
    regions = {
        name: Regions(layout, (c for (n, _), members in groups if n == name for c in members))
        for name in {name for (name, _), _ in groups[:_MOST_ROWS]}
    }
    rows = [
        [Code(name), values, f"{len(members):,}", "; ".join(regions[name].describe(members))]
        for (name, values), members in sorted(groups[:_MOST_ROWS], key=lambda group: group[0])
    ]
    return Section(
        "What probes recorded",
        Table(["Probe", "Recorded", "Cells", "Where"], rows) if rows else None,
        footnote=left_out(len(groups), _MOST_ROWS, "values"),
        folded=len(rows) > 4 or len(cells) > _FEW_CELLS,
    )
