"""What a command prints when its cells are done."""

from dataclasses import replace
from textwrap import indent

from smokegrid.model.results import Results
from smokegrid.model.text import count, one_line
from smokegrid.reports.document import Entry, Section
from smokegrid.reports.failures import failures_section, uninstallable_section, unknown_section
from smokegrid.reports.findings import findings_sections
from smokegrid.reports.grid import grid_section
from smokegrid.reports.layout import Layout
from smokegrid.reports.markup import plain
from smokegrid.reports.passes import warnings_section, works_section
from smokegrid.reports.scope import surroundings, untested_section
from smokegrid.reports.tables import table
from smokegrid.results.summary import caveats, headline, title

_MOST_WARNINGS = 5
_LONGEST = 100


def summary(results: Results) -> str:
    """Plain text with no final newline. The counts come last, where the eye lands."""
    layout = Layout(results)
    found = [
        grid_section(layout, signs=False) if layout.audit else works_section(layout, brief=True),
        failures_section(layout),
        *findings_sections(layout),
        uninstallable_section(layout),
        unknown_section(layout),
        _one_line_each(warnings_section(layout, _MOST_WARNINGS)),
        Section("Hosts and borrowed packages", entries=surroundings(layout)),
        replace(_one_line_each(untested_section(layout)), footnote=""),
    ]
    closing = [f"{title(results)}: {headline(results)}", *caveats(results)]
    if reused := sum(cell.reused for cell in results.cells):
        closing.append(f"Reused from the cache: {reused:,} of {count(len(results.cells), 'cell')}.")
    blocks = [_section(section) for section in found if section and not section.folded]
    return "\n\n".join([*blocks, "\n".join(map(plain, closing))])


def _one_line_each(section: Section) -> Section:
    """For what decides no verdict. The written reports have it in full."""
    entries = []
    for entry in section.entries:
        details = one_line("; ".join(entry.details), _LONGEST)
        lead = f"{entry.lead} ({details})" if details else entry.lead
        entries.append(Entry(lead, one_line(entry.text, _LONGEST)))
    return replace(section, entries=entries)


def _section(section: Section) -> str:
    lines = [table(section.table.headers, section.table.rows, "text")] if section.table else []
    lines += [*map(_entry, section.entries), plain(section.footnote)]
    return f"{section.title}\n" + indent("\n".join(filter(None, lines)), "  ")


def _entry(entry: Entry) -> str:
    """A package's text never starts a line, where CI could take it for a command."""
    first = ": ".join(filter(None, map(plain, (entry.lead, entry.text))))
    return "\n".join([f"- {first}", *(f"    - {plain(detail)}" for detail in entry.details)])
