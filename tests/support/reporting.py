"""Made-up results for the tests of reports, and readers of what reports say."""

from html.parser import HTMLParser
from itertools import product

from markdown_it import MarkdownIt

from smokegrid.model.cause import Blame
from smokegrid.model.results import CellResult, MatrixInfo, Note, ProbeResult, Results

AWKWARD = (
    "a|b `tick` <script>alert(1)</script> \x1b[31mred\x1b[0m \x00\x07 *bold* __init__ [x](y) "
    "&amp; ]]> </code> \\| <!-- smokegrid:end --> <!-- smokegrid:start -->\n# heading"
)


def cell(verdict="pass", python="3.12", pins=None, **fields):
    return CellResult(pins=pins or {}, python=python, verdict=verdict, **fields)


def results(*cells, **fields):
    return Results(format=1, cells=list(cells), **fields)


def grid(axes, judge):
    """A whole run over ``axes``, where ``judge(**pins)`` gives each cell's fields."""
    combinations = [dict(zip(axes, row, strict=True)) for row in product(*axes.values())]
    matrix = MatrixInfo(name="demo", size=len(combinations), axes=[[name] for name in axes])
    return results(*(cell(pins=pins, **judge(**pins)) for pins in combinations), matrix=matrix)


def versions(number):
    return [f"1.{minor}" for minor in range(number)]


def stack():
    """216 cells in the shape of a real stack: mostly conflicts, and two faults."""

    def judge(core, kernels, ffi):
        core, kernels, ffi = (int(version[2:]) for version in (core, kernels, ffi))
        if (kernels and core < 7) or (core > 3 and ffi not in (2, 3)):
            return {"verdict": "conflict", "reason": "needs a newer core"}
        if core <= 3 and ffi > 2:
            return {"verdict": "crash", "cause": "SIGABRT: twice", "reason": f"SIGABRT in {ffi}"}
        if core > 3 and not kernels:
            return {"verdict": "fail", "reason": "No module named 'core.target'"}
        return {"level": "compile", "installed": {"torch": "2.13.0"}}

    return grid({"core": versions(9), "kernels": versions(3), "ffi": versions(8)}, judge)


def awkward_results():
    """Results with awkward text in every place that takes text."""
    text = AWKWARD
    probe = ProbeResult(text, "fail", text, text, method=text, recorded={text: text}, log=text)
    skipped = ProbeResult("skipped", "skipped", text)
    rest = {"notes": [Note(text, text)], "host": text, "detail": text, "borrowed": [text]}
    return results(
        cell("fail", pins={"a": "1"}, reason=text, probes=[probe], blame=Blame(*[text] * 4)),
        cell(pins={"a": text}, probes=[probe, skipped], **rest),
        matrix=MatrixInfo(name=text, description=text, requires=[text]),
        created=text,
    )


class Rendered(HTMLParser):
    """What a reader sees of Markdown: its ``text``, its ``tags``, and ``tables`` by heading."""

    def __init__(self, markdown):
        super().__init__()
        self.text, self.tags, self.tables = "", set(), {}
        self._start, self._heading = 0, ""
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag in ("h3", "summary", "td", "th"):
            self._start = len(self.text)
        if tag == "tr":
            self.tables.setdefault(self._heading, []).append([])

    def handle_endtag(self, tag):
        if tag in ("h3", "summary"):
            self._heading = self.text[self._start :]
        if tag in ("td", "th"):
            self.tables[self._heading][-1].append(self.text[self._start :])

    def handle_data(self, data):
        self.text += data
