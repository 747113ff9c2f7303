"""One self-contained HTML page: the report's sections, and a grid that the reader can explore.

Like the Markdown, it holds no time, timing or cache mark, so a rerun leaves it unchanged.
"""

import base64
import hashlib
from collections import Counter
from importlib.resources import files

import jinja2

from smokegrid.model.results import Results
from smokegrid.model.text import printable
from smokegrid.reports.layout import Layout
from smokegrid.reports.marks import MEANINGS, state
from smokegrid.reports.markup import Code
from smokegrid.reports.outline import sections
from smokegrid.reports.page_data import page_data
from smokegrid.reports.scope import setting
from smokegrid.results.summary import caveats, headline, title

_GLYPHS = {
    "pass": "✓",
    "advisory": "✓*",
    "warning": "✓!",
    "fail": "✗",
    "crash": "↯",
    "timeout": "◷",
    "conflict": "·",
    "no-wheel": "∅",
    "undecided": "?",
    "untested": "…",
}
_LABELS = {"advisory": "pass, advisory import fails", "warning": "pass with warning"}


def page(results: Results) -> str:
    layout = Layout(results)
    script = "\n".join(map(_asset, ("dom.js", "detail.js", "grid.js", "controls.js")))
    counts = Counter(map(state, layout.cells))
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["text"] = printable
    environment.tests["code"] = lambda value: isinstance(value, Code)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(_asset("page.html")).render(
        title=title(results),
        description=results.matrix.description,
        headline=headline(results),
        setting=setting(layout),
        caveats=caveats(results),
        states=[(name, counts[name], MEANINGS[name]) for name in _GLYPHS if counts[name]],
        glyphs=_GLYPHS,
        labels=_LABELS,
        sections=sections(layout),
        data={**page_data(layout), "glyphs": _GLYPHS, "meanings": MEANINGS},
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return (files("smokegrid.reports") / "assets" / name).read_text(encoding="utf-8")
