"""The sections on cells that did not pass, each grouped by cause."""

import re
from string import ascii_uppercase

from smokegrid.model.results import BROKEN, NOT_KNOWN, UNINSTALLABLE
from smokegrid.model.text import count, one_line
from smokegrid.reports.document import Entry, Section, left_out
from smokegrid.reports.layout import Layout
from smokegrid.reports.marks import flags
from smokegrid.reports.markup import Code
from smokegrid.reports.regions import Regions
from smokegrid.results.causes import CauseGroup, blame_sentences, by_cause, cause_of

_KEYS = ascii_uppercase[:15]
_MOST_CAUSES = 15


def failure_keys(layout: Layout) -> dict[int, str]:
    """By a cell's ``id``, the letter under which its cause is listed."""
    causes = zip(_KEYS, by_cause(layout.cells, BROKEN), strict=False)
    return {id(cell): key for key, cause in causes for cell in cause.cells}


def failures_section(layout: Layout) -> Section:
    causes = by_cause(layout.cells, BROKEN)
    regions = Regions(layout, (cell for cell in layout.cells if cell.verdict not in UNINSTALLABLE))
    entries = [
        _entry(cause, f"{key}. ", regions.describe(cause.cells) + _who(cause, layout))
        for key, cause in zip(_KEYS, causes, strict=False)
    ]
    rest = left_out(len(causes), len(_KEYS), "causes")
    return Section("What fails, by cause", entries=entries, footnote=rest)


def unknown_section(layout: Layout) -> Section:
    return _plain_section("Not known", by_cause(layout.cells, NOT_KNOWN), layout, folded=False)


def uninstallable_section(layout: Layout) -> Section:
    """Conflicts are most of a large grid and no news, unless they are all that there is to say."""
    causes = by_cause(layout.cells, UNINSTALLABLE)
    folded = len(causes) > 3 and any(cell.verdict == "pass" for cell in layout.cells)
    return _plain_section("What cannot be installed", causes, layout, folded=folded)


def _plain_section(
    title: str, causes: list[CauseGroup], layout: Layout, *, folded: bool
) -> Section:
    regions = Regions(layout, layout.cells)
    entries = [_entry(cause, "", regions.describe(cause.cells)) for cause in causes[:_MOST_CAUSES]]
    rest = left_out(len(causes), _MOST_CAUSES, "causes")
    return Section(title, entries=entries, footnote=rest, folded=folded)


def _entry(cause: CauseGroup, key: str, details: list[str]) -> Entry:
    shared = set.intersection(*(set(flags(cell)) for cell in cause.cells))
    lead = ", ".join(
        [f"{key}{cause.verdict} in {count(len(cause.cells), 'cell')}", *sorted(shared)]
    )
    return Entry(lead, Code(cause.text), details)


def _who(cause: CauseGroup, layout: Layout) -> list[str]:
    """What the cells say beyond their common cause: an audit's reason has the marker at fault."""
    blames = blame_sentences(cause.cells)
    if blames and not layout.audit:
        return blames[:2]
    reasons = {one_line(cell.reason, 1000).removeprefix(cause_of(cell)) for cell in cause.cells}
    rests = sorted({reason.lstrip(" ;,.:") for reason in reasons} - {""})[:3]
    return list(dict.fromkeys(line for rest in rests for line in _lines(rest))) or blames[:2]


def _lines(rest: str) -> list[str]:
    """``(who is involved); what to do about it``, as two lines."""
    found = re.fullmatch(r"\(([^()]+)\)(?:; (.+))?", rest)
    return list(filter(None, found.groups())) if found else [rest]
