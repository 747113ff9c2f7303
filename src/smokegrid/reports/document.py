"""A report's content, apart from whether it is shown as Markdown, in a terminal or on a page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress


@dataclass(frozen=True)
class Table:
    headers: list[str]
    rows: list[list[str]]

    def without_empty_columns(self) -> "Table":
        filled = list(map(any, zip(*self.rows, strict=True)))
        rows = [list(compress(row, filled)) for row in self.rows]
        return Table(list(compress(self.headers, filled)), rows)


@dataclass(frozen=True)
class Entry:
    """An item of a list: a few words that stand out, a message, and lines below them."""

    lead: str
    text: str = ""
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Snippet:
    """Lines to copy, under a paragraph that introduces them."""

    introduction: Entry
    lines: Sequence[str]


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it. It is false if nothing does."""

    title: str
    table: Table | None = None
    entries: list[Entry] = field(default_factory=list)
    footnote: str = ""
    folded: bool = False  # on the page, closed until the reader asks for it
    snippets: list[Snippet] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.table or self.entries or self.snippets or self.footnote)


def left_out(total: int, shown: int, noun: str) -> str:
    """The footnote of a list that was cut short. ``noun`` is plural."""
    if total <= shown:
        return ""
    return f"Not shown here: {total - shown:,} more {noun}. The HTML page has every cell."
