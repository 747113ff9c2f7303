"""The published table. It holds no time, timing or cache mark, so a rerun leaves it unchanged."""

from smokegrid.model.results import Results
from smokegrid.reports.document import Entry, Section
from smokegrid.reports.layout import Layout
from smokegrid.reports.markup import escape
from smokegrid.reports.outline import sections
from smokegrid.reports.scope import setting
from smokegrid.reports.tables import table
from smokegrid.results.summary import caveats, headline, title


def markdown(results: Results) -> str:
    layout = Layout(results)
    blocks = [
        f"## {escape(title(results))}",
        escape(results.matrix.description),
        f"**{escape(headline(results))}** {escape(setting(layout))}".rstrip(),
        "\n>\n".join(f"> {escape(line)}" for line in caveats(results)),
        *map(_section, sections(layout)),
    ]
    return _paragraphs(blocks) + "\n"


def _section(section: Section) -> str:
    body = [
        table(section.table.headers, section.table.rows, "markdown") if section.table else "",
        "\n".join(map(_entry, section.entries)),
        escape(section.footnote),
    ]
    if section.folded:
        return _paragraphs([f"<details><summary>{section.title}</summary>", *body, "</details>"])
    return _paragraphs([f"### {section.title}", *body])


def _entry(entry: Entry) -> str:
    lead = escape(entry.lead)
    first = ": ".join(filter(None, (lead and f"**{lead}**", escape(entry.text))))
    return "\n".join([f"- {first}", *(f"  - {escape(detail)}" for detail in entry.details)])


def _paragraphs(blocks: list[str]) -> str:
    return "\n\n".join(filter(None, blocks))
