"""Putting reports into files: a folder with every format, or a marked block of a user's file."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path

from smokegrid.model.errors import BadInputError
from smokegrid.model.results import Results
from smokegrid.reports.badge import badge
from smokegrid.reports.junit import junit
from smokegrid.reports.markdown import markdown
from smokegrid.reports.page import page
from smokegrid.results.store import FILE_NAME, dump_results
from smokegrid.system.files import write_together

FORMATS: dict[str, tuple[str, Callable[[Results], str]]] = {
    "md": ("table.md", markdown),
    "html": ("index.html", page),
    "junit": ("junit.xml", junit),
    "badge": ("badge.svg", badge),
}
START = "<!-- smokegrid:start -->"
END = "<!-- smokegrid:end -->"

_ANY_MARKER = re.compile(r"<!-- smokegrid:(?:start|end) ")
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def render(results: Results, kind: str, *, full: bool = False) -> str:
    """The report in one of ``FORMATS``. Only the Markdown has a short and a full form."""
    if kind == "md":
        return markdown(results, full=full)
    return FORMATS[kind][1](results)


def publish(results: Results, folder: Path, *, full: bool = False) -> None:
    """Write results.json and every report to ``folder``.

    If a write fails, the files in the folder still all come from one run.
    """
    contents: dict[Path, str | bytes] = {folder / FILE_NAME: dump_results(results)}
    for kind, (name, _) in FORMATS.items():
        contents[folder / name] = render(results, kind, full=full)
    write_together(contents)


def with_block(data: bytes, content: str, path: Path, name: str = "") -> bytes:
    """Put ``content`` in the block of ``name``, or else in the one with no name.

    Every byte of ``data`` outside the block is left as it is.
    """
    encoding = _WIDE.get(data[:2], "utf-8")
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError:
        raise BadInputError(f"{path}: it is not whole UTF-16; save the file as UTF-8") from None
    start, end = _span(text, name, path)
    ending = re.search(r"\r?\n", text[start:]) or re.search(r"\r?\n", text)
    block = f"\n\n{content}\n"
    if ending:
        block = block.replace("\n", ending[0])
    return (text[:start] + block + text[end:]).encode(encoding, errors)


def _span(text: str, name: str, path: Path) -> tuple[int, int]:
    """Where the block's content starts and ends."""
    markers = [START.replace("-->", f"{name} -->"), END.replace("-->", f"{name} -->")]
    if markers[0] not in text and markers[1] not in text:
        markers = [START, END]
    start = _place(text, markers[0], markers, path)
    end = _place(text, markers[1], markers, path)
    if end < start:
        raise BadInputError(f"{path}: {markers[1]} comes before {markers[0]}; swap them")
    start += len(markers[0])
    if inner := _ANY_MARKER.search(text, start, end):
        line = _line(text, inner.start())
        raise BadInputError(f"{path}: line {line} has another block's marker; move it out")
    return start, end


def _place(text: str, marker: str, pair: list[str], path: Path) -> int:
    places = [found.start() for found in re.finditer(re.escape(marker), text)]
    if not places:
        raise BadInputError(
            f"{path}: it has no {marker}; put {' and '.join(pair)} where the table belongs"
        )
    if len(places) > 1:
        lines = ", ".join(str(_line(text, place)) for place in places[:5])
        raise BadInputError(f"{path}: {marker} is there more than once (lines {lines}); keep one")
    return places[0]


def _line(text: str, place: int) -> int:
    return text.count("\n", 0, place) + 1
