"""The sections that tell a maintainer what to change: an audit's findings, and missing bounds."""

from collections import defaultdict

from msgspec.structs import replace

from smokegrid.reports.document import Entry, Section, left_out
from smokegrid.reports.layout import NO_EXTRA, Layout
from smokegrid.results.bounds import missing_bounds
from smokegrid.results.summary import some

_MOST_BOUNDS = 15


def findings_sections(layout: Layout) -> list[Section]:
    """A finding that several extras share is listed once. None is ever left out."""
    extras: dict[tuple[str, str, str, str | None], set[str]] = defaultdict(set)
    for finding in layout.results.findings or []:
        key = (finding.package, finding.kind, finding.message, finding.accepted)
        extras[key].add(finding.extra or "")
    found: list[Entry] = []
    accepted: list[Entry] = []
    for key in sorted(extras, key=lambda key: (key[:3], key[3] or "")):
        package, kind, message, why = key
        names = [name or NO_EXTRA for name in sorted(extras[key])]
        details = [f"extra: {some(names, 20)}"] if any(extras[key]) else []
        details += [f"accepted: {why}"] if why is not None else []
        entry = Entry(f"{package} ({kind})" if package else kind, message, details)
        (found if why is None else accepted).append(entry)
    return [Section("Findings", entries=found), Section("Accepted findings", entries=accepted)]


def bounds_section(layout: Layout) -> Section:
    bounds = [] if layout.audit else missing_bounds(replace(layout.results, cells=layout.cells))
    sentences = list(map(str, bounds))
    return Section(
        "Bounds missing from upstream metadata",
        entries=[Entry("", sentence) for sentence in sentences[:_MOST_BOUNDS]],
        footnote=left_out(len(sentences), _MOST_BOUNDS, "bounds"),
    )
