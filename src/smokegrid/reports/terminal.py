"""What a command prints when its cells are done."""

from dataclasses import replace
from textwrap import indent

from smokegrid.model.results import Results
from smokegrid.model.text import count, one_line
from smokegrid.reports import failures, passes, scope
from smokegrid.reports.document import Entry, Section
from smokegrid.reports.grid import grid_section
from smokegrid.reports.layout import Layout
from smokegrid.reports.markup import plain, table
from smokegrid.results.summary import caveats, headline, title

_MOST_CAVEATS = 5
_LONGEST_LEAD, _LONGEST_TEXT = 100, 160


def summary(results: Results) -> str:
    """Plain text with no final newline. The pins and the counts come last, where the eye lands."""
    layout = Layout(results)
    overview = [grid_section(layout, signs=False)]
    if not layout.audit:
        overview = passes.works_sections(layout)
    found = [
        *overview,
        failures.failures_section(layout),
        *failures.findings_sections(layout),
        failures.uninstallable_section(layout),
        failures.unknown_section(layout),
        _shortened(failures.caveats_section(layout, limit=_MOST_CAVEATS)),
        scope.hosts_section(layout),
        replace(scope.untested_section(layout), footnote=""),
        passes.pins_section(layout),
    ]
    closing = [f"{title(results)}: {headline(results)}", *caveats(results)]
    if reused := [cell for cell in results.cells if cell.reused]:
        # A native run keeps the emulated cells of the results that it replaces.
        source = "an earlier run" if any(cell.emulated for cell in reused) else "the cache"
        total = count(len(results.cells), "cell")
        closing.append(f"Reused from {source}: {len(reused):,} of {total}.")
    blocks = []
    for section in found:
        if section:
            blocks.append(_section(section))
    return "\n\n".join([*blocks, "\n".join(map(plain, closing))])


def _shortened(section: Section) -> Section:
    """Cut each entry to one short line. The written reports have it in full."""
    entries = []
    for entry in section.entries:
        text = one_line(" ".join([entry.text, *entry.details[:1]]), _LONGEST_TEXT)
        entries.append(Entry(one_line(entry.lead, _LONGEST_LEAD), text))
    return replace(section, entries=entries)


def _section(section: Section) -> str:
    lines = []
    for snippet in section.snippets:
        lines.append(_entry(snippet.introduction))
        for line in snippet.lines:
            lines.append(f"    {plain(line)}")
    if section.table:
        lines.append(table(section.table.headers, section.table.rows, "text"))
    lines += [*map(_entry, section.entries), plain(section.footnote)]
    return f"{section.title}\n" + indent("\n".join(filter(None, lines)), "  ")


def _entry(entry: Entry) -> str:
    first = ": ".join(filter(None, map(plain, (entry.lead, entry.text))))
    lines = [f"- {first}"]
    for detail in entry.details:
        lines.append(f"    - {plain(detail)}")
    return "\n".join(lines)
