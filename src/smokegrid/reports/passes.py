"""The sections on what works: the pins to install, and every combination that passed."""

from smokegrid.model.case import level_rank
from smokegrid.model.results import NOT_KNOWN, CellResult, HostRun, Results
from smokegrid.model.selectors import Selector
from smokegrid.model.text import count, listed, one_line
from smokegrid.reports.document import Entry, Section, Snippet, Table, left_out
from smokegrid.reports.evidence import evidence_table
from smokegrid.reports.layout import Box, Layout, Regions
from smokegrid.reports.marks import (
    caveat_titles,
    chief_first,
    clean_level,
    flags,
    host_name,
    host_runs,
    not_run,
    notes,
    remarks,
)
from smokegrid.reports.markup import Code, Phrase, sentences
from smokegrid.results.advice import unreleased
from smokegrid.results.causes import group_cells
from smokegrid.results.caveats import cell_caveats, is_forced, severity
from smokegrid.results.nearest import nearest_passing
from smokegrid.results.recommend import Recommendation, pinned_requirements, recommendations
from smokegrid.results.selection import select_cells
from smokegrid.results.summary import level_reached

_MOST_ROWS, _MOST_FULL_ROWS = 25, 300


def pins_section(layout: Layout) -> Section:
    """The answer: the pins that ``advise`` gives for each line of the stack, or why none."""
    title = "What to install"
    if layout.audit:  # its lock has the pins
        return Section(title)
    if not layout.works:
        return Section(title, footnote=_nothing_works(layout))
    if layout.results.kind == "drift":
        where = "; ".join(Regions(layout, layout.cells).describe(layout.works)) or "this release"
        answer = f"Reading the source found no break with {where}. Run your tests before you pin."
        return Section("What reading found", footnote=answer)
    snippets = []
    recommended = recommendations(layout.results)
    for item in recommended:
        lead = standing(item)
        if item.line.name:
            lead += f" for {item.line.name}"
        snippets.append(Snippet(Entry(lead, _evidence(item, layout)), item.requirements))
    if not snippets and all(map(unreleased, layout.works)):
        return Section(title, footnote="No release passed, only a working copy or a git address.")
    return Section(title, evidence_table(layout.results, recommended), snippets=snippets)


def standing(item: Recommendation) -> str:
    """What the pins are called. Those with a known bug are only the best that there is."""
    return "Best available" if severity(item.caveats) else "Recommended"


def _nothing_works(layout: Layout) -> str:
    if not layout.cells or any(cell.verdict in NOT_KNOWN for cell in layout.cells):
        return "Nothing is known to work."
    return "No cell passed."


def _evidence(item: Recommendation, layout: Layout) -> str:
    """How far the pins were tested, and all that a reader must know before using them."""
    found = [_how_far(item, layout.results)]
    titles = listed(caveat_titles(item.caveats), 3)
    if severity(item.caveats):
        found.insert(0, f"these pins have a known bug: they fail {titles}. Apart from that,")
    elif titles:
        found.append(f"Caveat: they fail {titles}.")
    if any(map(is_forced, item.cells)):
        found.append("They install only with an override of a declared requirement.")
    if any(map(notes, item.cells)):
        found.append("See the caveats below.")
    if item.absent:
        found.append(f"Do not install {', '.join(item.absent)}.")
    if item.supported is False:
        found.append("They are outside the supported set.")
    if any(cell.emulated for cell in item.cells):
        found.append("They ran under emulation.")
    if any(cell.replayed for cell in item.cells):
        found.append("They were replayed on another platform.")
    return sentences(*found, tested_further(item, layout))


def _how_far(item: Recommendation, results: Results) -> str:
    """The level that the pins reached and on what, and the number of checks that did not run."""
    if any(cell.only_read for cell in item.cells):
        return "these pins were only read; nothing was imported or run."
    text = "these pins passed"
    if item.level:
        text += f" to the {item.level} level"
    if len({cell.python for cell in results.cells}) > 1:
        text += f" on Python {', '.join(cell.python for cell in item.cells)}"
    text += _on_host(item.cells[-1], results)
    if skipped := skipped_checks(item.cells):
        text += f"; {skipped}"
    return text + "."


def skipped_checks(cells: list[CellResult]) -> str:
    """``2 checks did not run (needs a GPU)``, or nothing if some host ran each of them."""
    skipped = {}
    for cell in cells:
        for probe in not_run(cell):
            if not probe.fact:
                skipped[probe.name] = one_line(probe.error, 80) or "skipped"
    if not skipped:
        return ""
    reasons = listed(sorted(set(skipped.values())), 2)
    return f"{count(len(skipped), 'check')} did not run ({reasons})"


def _on_host(cell: CellResult, results: Results) -> str:
    """Name the host that took the cell furthest, if it is one of several or is not ordinary."""

    def furthest(run: HostRun) -> tuple[bool, int, bool]:
        return (run.verdict == "pass", level_rank(run.level), not run.borrowed)

    run = max(host_runs(cell), key=furthest)
    host = results.hosts.get(run.host)
    text = ""
    if cell.runs or len(results.hosts) > 1 or (host and host.gpus):
        text = f" on {host_name(run.host, results)}"
    if names := chief_first({*run.differs, *run.borrowed}, results):
        version = run.differs.get(names[0], cell.installed.get(names[0]))
        text += f", with that host's own {names[0]} {version or '(absent)'}"
    return text


def tested_further(item: Recommendation, layout: Layout) -> str:
    """Point to the nearest pins of the line that reached a higher level and are no worse."""
    chosen = item.cells[-1]
    better = []
    for cell in select_cells(layout.works, Selector.parse(item.line.keep)):
        if unreleased(cell):
            continue
        higher = level_rank(clean_level(cell)) > level_rank(level_reached(chosen))
        no_worse = not flags(cell) and set(cell_caveats(cell)) <= set(item.caveats)
        same_packages = cell.python == chosen.python and _absent(cell) == _absent(chosen)
        if higher and no_worse and same_packages:
            better.append(cell)
    other = nearest_passing(chosen, better)
    if not other:
        return ""
    pins = pinned_requirements(layout.results, chosen)
    changed = [pin for pin in pinned_requirements(layout.results, other) if pin not in pins]
    if not changed:
        return ""
    reached = f"the {clean_level(other)} level{_on_host(other, layout.results)}"
    return Phrase("With ", Code(" ".join(changed)), f" instead, they passed to {reached}.")


def _absent(cell: CellResult) -> set[str]:
    return {name for name in cell.pins if cell.pins[name] is None}


def works_sections(layout: Layout, *, full: bool = False) -> list[Section]:
    """Tables of the passes: those with no known bug, and apart from them those with one."""
    clean, buggy = [], []
    for cell in layout.works:
        if severity(cell_caveats(cell)):
            buggy.append(cell)
        else:
            clean.append(cell)
    title = "What reading found no break in" if layout.results.kind == "drift" else "What works"
    limit = _MOST_FULL_ROWS if full else _MOST_ROWS
    return [
        _passes_table(title, clean, layout, limit),
        _passes_table("What passes with a known bug", buggy, layout, limit),
    ]


def _passes_table(title: str, cells: list[CellResult], layout: Layout, limit: int) -> Section:
    """A table in which every combination of a row's versions is one of ``cells``."""
    if not cells:
        return Section(title)
    pinned = layout.fixed_values
    if layout.axes or pinned.keys() - {"python", "platform"}:
        pinned.pop("python", None)
        pinned.pop("platform", None)
    names = [axis.name for axis in layout.axes]
    headers = [*names, *pinned, "Level reached", "Remarks"]
    rows = _rows(cells, layout)
    shown, caution = [], ""
    for box, level, remark in rows[:limit]:
        sides = []
        for axis, side in zip(layout.axes, box, strict=True):
            sides.append(axis.describe(side))
            if " to " in sides[-1]:
                caution = "A range stands for the tested versions in it."
        shown.append([*sides, *pinned.values(), level, remark])
    footnote = sentences(caution, left_out(len(rows), limit, "rows"))
    return Section(title, Table(headers, shown).without_empty_columns(), footnote=footnote)


def _rows(cells: list[CellResult], layout: Layout) -> list[tuple[Box, str, str]]:
    """Each row's versions, level and remarks. The newest comes first."""

    def looks(cell: CellResult) -> list[tuple[str, str]]:
        return [(clean_level(cell) or "", "; ".join(remarks(cell, layout.results)))]

    rows = []
    for (level, remark), alike in group_cells(cells, looks):
        for box in layout.boxes(map(layout.point, alike)):
            rows.append((box, level, remark))
    return sorted(rows, key=lambda row: (tuple(map(max, row[0])), row[1:]), reverse=True)
