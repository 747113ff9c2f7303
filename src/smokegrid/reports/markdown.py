"""The published table, in the Markdown that GitHub, MkDocs and MyST have in common.

It holds no time, timing or cache mark, so a rerun leaves it unchanged.
"""

from smokegrid.model.results import Results
from smokegrid.reports import failures, passes, scope
from smokegrid.reports.document import Entry, Section
from smokegrid.reports.grid import grid_section
from smokegrid.reports.layout import Layout
from smokegrid.reports.markup import Code, Phrase, escape, plain, table
from smokegrid.results.summary import caveats, headline, title

_THE_REST = Phrase(
    "For every probe, conflict and host, see the HTML page or ",
    Code("smokegrid report --full"),
    ".",
)


def markdown(results: Results, *, full: bool = False) -> str:
    """The pins, the grid, the known breaks and what was not tested. ``full`` adds the rest."""
    layout = Layout(results)
    blocks = [
        f"## {_heading(title(results))}",
        escape(results.matrix.description),
        f"**{escape(headline(results))}** {escape(scope.setting(layout))}".rstrip(),
        "\n>\n".join(f"> {escape(line)}" for line in caveats(results)),
    ]
    for section in filter(None, _sections(layout, full)):
        blocks += _section(section)
    if not full:
        blocks.append(escape(_THE_REST))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _sections(layout: Layout, full: bool) -> list[Section]:
    """The answer first. A full report adds the evidence, and ends with its longest parts."""
    found = [
        passes.pins_section(layout),
        *failures.findings_sections(layout),
        grid_section(layout, signs=True, full=full),
        failures.failures_section(layout, full=full),
        failures.caveats_section(layout, full=full),
        failures.uninstallable_section(layout, full=full),
        failures.unknown_section(layout, full=full),
        scope.hosts_section(layout),
        scope.untested_section(layout),
    ]
    if not full:
        return found
    if not layout.audit:  # its grid already says what works, in about as few rows
        found += passes.works_sections(layout, full=True)
    found += [
        failures.bounds_section(layout),
        scope.tested_section(layout),
        scope.probes_section(layout),
        scope.recorded_section(layout),
    ]
    return sorted(found, key=lambda section: section.folded)


def _heading(text: str) -> str:
    """A ``#`` at the end of a heading would be dropped, so it is written as a reference."""
    line = escape(text)
    if line.endswith("#") and line != "\\#":
        return line[:-1] + "&#35;"
    return line


def _section(section: Section) -> list[str]:
    blocks = [f"### {section.title}"]
    for snippet in section.snippets:
        blocks.append(_first_line(snippet.introduction))
        blocks.append("\n".join(["```text", *map(plain, snippet.lines), "```"]))
    if section.table:
        blocks.append(table(section.table.headers, section.table.rows, "markdown"))
    items = []
    for entry in section.entries:
        items.append(f"- {_first_line(entry)}")
        for line in entry.details:
            items.append(f"    - {escape(line)}")  # MkDocs needs four spaces
    return [*blocks, "\n".join(items), escape(section.footnote)]


def _first_line(entry: Entry) -> str:
    lead = escape(entry.lead)
    return ": ".join(filter(None, (lead and f"**{lead}**", escape(entry.text))))
