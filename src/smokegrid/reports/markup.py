"""Putting text and tables into Markdown or a terminal, so that every value stays text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal, Self

import tabulate

from smokegrid.model.text import one_line

_LIMIT = 2000
# What is left alone is what Markdown leaves alone: tile_kernels, tilelang<0.1.12, torch>=2.
_SPECIAL = re.compile(
    r"[\\`*\[\]|~$&]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[#+=%:-]|(?<=\))=$"
    r"|<(?!=?\d)|<(?=\S*@)|(?<![\w,])>|>(?!=?\d)"
)
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")
# MkDocs shows the backslash before any of these, so they are written as character references.
_REFERENCES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"} | {
    character: f"&#{ord(character)};" for character in "~$=%:"
}
_UNFIT_FOR_BACKTICKS = re.compile(r"\||<(?!=?\d)")
# tabulate measures wide characters only if wcwidth happens to be installed, and equal results
# must give equal bytes. So each is followed by a filler while tabulate counts characters.
_FILLER = "\0"


class Code(str):
    """Text that is best shown in a fixed-width font."""


class Phrase(str):
    """Text of which some parts are ``Code``. As a string, it is its parts joined."""

    parts: tuple[str, ...]

    def __new__(cls, *parts: str) -> Self:
        phrase = super().__new__(cls, "".join(parts))
        phrase.parts = ()
        for part in parts:
            if isinstance(part, Phrase):
                phrase.parts += part.parts
            else:
                phrase.parts += (part,)
        return phrase


def sentences(*texts: str) -> Phrase:
    """Join the texts that are not empty with spaces."""
    parts: list[str] = []
    for text in filter(None, texts):
        parts += [" ", text]
    return Phrase(*parts[1:])


def escape(text: str) -> str:
    """``text`` as one line of Markdown that GitHub, MkDocs and MyST all render as itself."""
    if isinstance(text, Phrase):
        return _escape_phrase(text)
    line = one_line(text, _LIMIT)
    if not isinstance(text, Code) or not line:
        return _LIST_NUMBER.sub(r"\g<0>\\", _escape_characters(line))
    if _UNFIT_FOR_BACKTICKS.search(line):
        return f"<code>{_escape_characters(line)}</code>"
    if "`" not in line:
        return f"`{line}`"
    fence = "`" * (1 + max(map(len, re.findall("`+", line))))
    return f"{fence} {line} {fence}"


def _escape_phrase(phrase: Phrase) -> str:
    """Escape each stretch of plain text as a whole, and keep the spaces around code."""
    pieces, stretch = [], ""
    for part in (*phrase.parts, Code()):
        if not isinstance(part, Code):
            stretch += part
            continue
        if stretch.startswith(" "):
            pieces.append(" ")
        pieces.append(escape(stretch))
        if stretch.strip() and stretch.endswith(" "):
            pieces.append(" ")
        pieces.append(escape(part))
        stretch = ""
    return "".join(pieces).strip()


def _escape_characters(line: str) -> str:
    return _SPECIAL.sub(lambda found: _REFERENCES.get(found[0], "\\" + found[0]), line)


def plain(text: str) -> str:
    """``text`` as one line for a terminal."""
    return one_line(text, _LIMIT)


def table(
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    style: Literal["text", "markdown"] = "text",
) -> str:
    """A table with no final newline. ``1.10`` is not a number here, and ``|`` is not a border."""

    def show(value: object) -> str:
        if value is None:
            return ""
        text = value if isinstance(value, str) else str(value)
        if style == "markdown":
            return _widen(escape(text))
        return _widen(plain(text))

    table_format = "pipe" if style == "markdown" else "simple"
    mode, tabulate.WIDE_CHARS_MODE = tabulate.WIDE_CHARS_MODE, False
    try:
        drawn = tabulate.tabulate(
            [list(map(show, row)) for row in rows],
            headers=list(map(show, headers)),
            tablefmt=table_format,
            disable_numparse=True,
        )
    finally:
        tabulate.WIDE_CHARS_MODE = mode
    return drawn.replace(_FILLER, "")


def _widen(text: str) -> str:
    """Put a filler after each character that takes two columns."""
    if text.isascii():
        return text
    widened = []
    for character in text:
        widened.append(character)
        if unicodedata.east_asian_width(character) in "WF":
            widened.append(_FILLER)
    return "".join(widened)
