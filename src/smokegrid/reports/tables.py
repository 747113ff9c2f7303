"""Tables for a terminal and for Markdown, in which every value stays text."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

import tabulate

from smokegrid.reports.markup import escape, plain

# tabulate measures wide characters only if wcwidth happens to be installed, and equal results
# must give equal bytes. So each is followed by a filler while tabulate counts characters.
_FILLER = "\0"


def table(
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    style: Literal["text", "markdown"] = "text",
) -> str:
    """A table with no final newline. ``1.10`` is not a number here, and ``|`` is not a border."""

    def show(value: object) -> str:
        text = value if isinstance(value, str) else "" if value is None else str(value)
        return _widen(escape(text) if style == "markdown" else plain(text))

    mode, tabulate.WIDE_CHARS_MODE = tabulate.WIDE_CHARS_MODE, False
    try:
        drawn = tabulate.tabulate(
            [[show(value) for value in row] for row in rows],
            headers=[show(header) for header in headers],
            tablefmt="pipe" if style == "markdown" else "simple",
            disable_numparse=True,
        )
    finally:
        tabulate.WIDE_CHARS_MODE = mode
    return drawn.replace(_FILLER, "")


def _widen(text: str) -> str:
    if text.isascii():
        return text
    return "".join(c + _FILLER if unicodedata.east_asian_width(c) in "WF" else c for c in text)
