"""One self-contained HTML page: the pins to install, a grid to explore, and the report's sections.

Like the Markdown, it holds no time, timing or cache mark, so a rerun leaves it unchanged.
"""

import base64
import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from importlib.resources import files

import jinja2

from smokegrid.model.results import BROKEN, Results
from smokegrid.model.text import printable
from smokegrid.reports import failures, scope
from smokegrid.reports.document import Section, Table
from smokegrid.reports.evidence import evidence_table
from smokegrid.reports.grid import grid_section
from smokegrid.reports.layout import Layout
from smokegrid.reports.marks import flags
from smokegrid.reports.markup import Code, Phrase
from smokegrid.reports.page_data import LOOKS, TERMS, Remark, look, page_data, remarks, summary
from smokegrid.reports.passes import standing, tested_further
from smokegrid.results.caveats import is_forced
from smokegrid.results.recommend import Recommendation, recommendations
from smokegrid.results.summary import caveats, headline, level_reached, title

_SCRIPTS = ("dom.js", "view.js", "search.js", "grid.js", "works.js", "detail.js", "controls.js")


@dataclass(frozen=True)
class _Card:
    """The pins for one line of the stack, as the top of the page shows them."""

    name: str
    pins: Recommendation
    command: str  # empty if a plain install would be refused
    position: int  # of the cell that its Details button opens
    evidence: list[tuple[str, str]]  # a look, and how far the pins were tested
    table: Table | None  # the same, by platform and GPU target
    remarks: list[Remark]
    alternative: str  # nearby pins that were tested further, if there are any


def page(results: Results) -> str:
    """Render the results as an HTML file that loads nothing else."""
    layout = Layout(results)
    recommended = recommendations(results)
    script = "\n".join(map(_asset, _SCRIPTS))
    counts = _count_looks(layout)
    used_flags = set().union(*map(flags, layout.cells))
    return _template().render(
        title=title(results),
        description=results.matrix.description,
        headline=headline(results),
        setting=scope.setting(layout),
        notices=caveats(results),
        cards=[_card(pins, layout) for pins in recommended],
        counts=counts,
        flags=sorted((used_flags & TERMS.keys()) - counts.keys()),
        has_supported=bool(results.matrix.supported),
        has_levels=any(map(level_reached, layout.cells)),
        has_late_failures=any(cell.level and cell.verdict in BROKEN for cell in layout.cells),
        plain_grid=grid_section(layout, signs=True, full=True),
        sections=_sections(layout),
        looks=LOOKS,
        terms=TERMS,
        data=page_data(layout, recommended),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _count_looks(layout: Layout) -> dict[str, int]:
    """How many cells have each look that is used, in the order of the legend."""
    seen = Counter(look(cell, layout.results) for cell in layout.cells)
    counts = {}
    for name in LOOKS:
        if seen[name]:
            counts[name] = seen[name]
    return counts


def _sections(layout: Layout) -> list[Section]:
    """The text below the grid: what is wrong and what is not known, then the folded evidence."""
    shown = [
        failures.failures_section(layout, full=True),
        *failures.findings_sections(layout),
        failures.caveats_section(layout, full=True),
        failures.uninstallable_section(layout, full=True),
        failures.unknown_section(layout, full=True),
        scope.untested_section(layout),
        scope.hosts_section(layout),
    ]
    evidence = [
        failures.bounds_section(layout),
        scope.tested_section(layout),
        scope.probes_section(layout),
        scope.recorded_section(layout),
    ]
    for section in evidence:
        shown.append(replace(section, folded=True))
    return sorted(filter(None, shown), key=lambda section: section.folded)


def _card(pins: Recommendation, layout: Layout) -> _Card:
    evidence = []
    found = []
    for cell in pins.cells:
        text = summary(cell, layout.results)
        if any(axis.name == "python" for axis in layout.axes):
            text = f"Python {cell.python}: {text}"
        evidence.append((look(cell, layout.results), text))
        found += remarks(cell)
    command = ""
    if not any(map(is_forced, pins.cells)):
        command = f"uv pip install {pins.arguments}"
    return _Card(
        name=pins.line.name or standing(pins),
        pins=pins,
        command=command,
        position=layout.cells.index(pins.cells[-1]),
        evidence=evidence,
        table=evidence_table(layout.results, [pins]),
        remarks=list(dict.fromkeys(found)),
        alternative=tested_further(pins, layout),
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["text"] = printable
    environment.tests["code"] = lambda value: isinstance(value, Code)
    environment.tests["phrase"] = lambda value: isinstance(value, Phrase)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(_asset("page.html"))


def _asset(name: str) -> str:
    return (files("smokegrid.reports") / "assets" / name).read_text(encoding="utf-8")
