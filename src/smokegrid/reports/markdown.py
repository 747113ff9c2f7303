"""The published table, in the Markdown that GitHub, MkDocs and MyST have in common.

It holds no time, timing or cache mark, so a rerun leaves it unchanged.
"""

from smokegrid.model.results import Results
from smokegrid.reports.document import Entry, Section
from smokegrid.reports.layout import Layout
from smokegrid.reports.markup import Code, Phrase, escape, plain
from smokegrid.reports.outline import sections
from smokegrid.reports.passes import pins_section
from smokegrid.reports.scope import setting
from smokegrid.reports.tables import table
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
        f"**{escape(headline(results))}** {escape(setting(layout))}".rstrip(),
        "\n>\n".join(f"> {escape(line)}" for line in caveats(results)),
    ]
    for section in filter(None, [pins_section(layout), *sections(layout, full=full)]):
        blocks += _section(section)
    if not full:
        blocks.append(escape(_THE_REST))
    return "\n\n".join(filter(None, blocks)) + "\n"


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
        items += [f"    - {escape(line)}" for line in entry.details]  # MkDocs needs four spaces
    return [*blocks, "\n".join(items), escape(section.footnote)]


def _first_line(entry: Entry) -> str:
    lead = escape(entry.lead)
    return ": ".join(filter(None, (lead and f"**{lead}**", escape(entry.text))))
