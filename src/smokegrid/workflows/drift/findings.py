"""Findings, and the ways to print them."""

import msgspec

from smokegrid.model.text import one_line
from smokegrid.static.compare.change import Change, Severity
from smokegrid.static.source.project import Unread
from smokegrid.static.uses import Use

_LONGEST_SIGNATURE = 400


class Finding(msgspec.Struct, frozen=True):
    """The fields are those of the JSON output."""

    file: str
    line: int
    symbol: str
    severity: Severity
    message: str
    since: str | None = None  # the first release that is seen to have the change
    old: str | None = None  # signatures
    new: str | None = None
    moved_to: str | None = None
    unread: bool = False  # a file could not be parsed, so the check is not complete


def about_use(use: Use, change: Change, since: list[str], moved: str | None) -> Finding:
    """``since`` ends with the first release seen with the change, after any that went unread."""
    message = change.text + (f"; it moved to {moved}" if moved else "")
    if since:
        unread = f", or earlier: {', '.join(since[:-1])} could not be read" if since[:-1] else ""
        message += f" (since {since[-1]}{unread})"
    message += f"; {change.note}" if change.note else ""
    name = use.symbol.rpartition(".")[2]
    old, new = (name + signature if signature else None for signature in (change.old, change.new))
    for label, signature in (("old", old), ("new", new)):
        message += f"\n{label}: {one_line(signature, _LONGEST_SIGNATURE)}" if signature else ""
    place = (use.file, use.line, use.symbol, change.severity)
    return Finding(*place, message, since[-1] if since else None, old, new, moved, change.unparsed)


def about_unread(unread: Unread) -> Finding:
    message = f"this file was not checked: it {unread.cause}"
    return Finding(unread.file, unread.line, "", "review", message, unread=True)
