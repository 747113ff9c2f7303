"""The sections on what is wrong: known breaks and their fixes, caveats, and findings."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from string import ascii_uppercase

from msgspec import structs

from smokegrid.model.cause import Cause
from smokegrid.model.results import BROKEN, NOT_KNOWN, UNINSTALLABLE, CellResult, Finding
from smokegrid.model.selectors import version_order
from smokegrid.model.text import count, listed, one_line
from smokegrid.reports.document import Entry, Section, left_out
from smokegrid.reports.layout import NO_EXTRA, Layout, Regions
from smokegrid.reports.marks import flags, host_name, notes
from smokegrid.reports.markup import Code, Phrase, sentences
from smokegrid.results import store
from smokegrid.results.advice import unreleased
from smokegrid.results.causes import (
    CauseGroup,
    by_cause,
    deciding_failures,
    distinct_blames,
    group_cells,
    probe_cause,
)
from smokegrid.results.caveats import Caveat, cell_caveats, gravest_first, probe_title, severity
from smokegrid.results.missing_bounds import BoundFinder, MissingBound, missing_bounds, version_in
from smokegrid.results.nearest import NearestPasses, nearest_passing
from smokegrid.results.recommend import pinned_requirements

# Each entry is checked against all cells, so even a full report has a limit: it stays linear.
_MOST_ENTRIES, _MOST_FULL_ENTRIES = 15, 100
_MOST_VARIANTS = 3  # of the errors, places and bounds under one entry
_FEW_CONFLICTS = 3
_LETTERS = [*ascii_uppercase, *map("".join, product(ascii_uppercase, repeat=2))]
_VERBS = {"fail": "fails", "crash": "crashes", "timeout": "times out"}
_SUMMARIES = {
    "missing-module": "a module is missing",
    "missing-name": "a name is missing from its module",
    "missing-symbol": "a native library needs a symbol that is not there",
    "missing-library": "a native library cannot be loaded",
    "wrong-processor": "a native library was built for another processor",
    "old-glibc": "a native library needs a newer glibc",
    "crash": "Python crashes",
    "timeout": "it runs out of time",
}


def _limit(full: bool) -> int:
    return _MOST_FULL_ENTRIES if full else _MOST_ENTRIES


# Known breaks


def failure_keys(layout: Layout, *, full: bool = False) -> dict[int, str]:
    """By a cell's ``id``, the letter under which its cause is listed."""
    groups = by_cause(layout.cells, BROKEN)[: _limit(full)]
    keys = {}
    for letter, group in zip(_LETTERS, groups, strict=False):
        keys.update(dict.fromkeys(map(id, group.cells), letter))
    return keys


def failures_section(layout: Layout, *, full: bool = False) -> Section:
    """Each cause once: where it shows, what happens, and which pins passed instead."""
    groups = by_cause(layout.cells, BROKEN)
    if not groups:
        return Section("Known breaks")
    installable = [cell for cell in layout.cells if cell.verdict not in UNINSTALLABLE]
    regions = Regions(layout, installable)
    finder, fixes = BoundFinder(layout.results), _Fixes(layout)
    entries, named = [], set()
    for letter, group in zip(_LETTERS, groups[: _limit(full)], strict=False):
        details = [*_errors(group, layout), _hosts(group, layout)]
        bounds = []
        if not layout.audit:  # its cells differ in hundreds of pins, and its findings say which
            bounds = finder.explain([group.cells])
            details.append(fixes.describe(group.cells[-1], bounds))
        for bound in bounds[:_MOST_VARIANTS]:
            if bound not in named:
                details.append(Phrase("Missing upstream bound: ", _bound(bound)))
            named.add(bound)
        where = "; ".join(regions.describe(group.cells)) or "This cell"
        text = Phrase(_what_happens(group.cells), f" ({_size(group)}).")
        entries.append(Entry(f"{letter}. {where}", text, list(filter(None, details))))
    rest = left_out(len(groups), len(entries), "causes")
    return Section("Known breaks", entries=entries, footnote=rest)


def _size(group: CauseGroup) -> str:
    """``2 cells, forced``, with the flags that all of the cells have."""
    shared = set(flags(group.cells[0]))
    for cell in group.cells:
        shared.intersection_update(flags(cell))
    return ", ".join([count(len(group.cells), "cell"), *sorted(shared)])


def _what_happens(cells: list[CellResult]) -> str:
    """The cause in plain words, and the first titled check that shows it."""
    cell = cells[-1]
    failed = deciding_failures(cell)
    if failed and all(probe.method for probe in failed):
        return "reading the package shows a break; it was not run"
    summary = _summary(store.cause_of(cell))
    if failed and failed[0].title:
        return Phrase(f'the check "{probe_title(failed[0])}" fails: ', summary)
    return summary


def _summary(cause: Cause | None) -> str:
    if not cause:
        return "an error is raised"
    if cause.kind == "fatal-note":
        return f"it has a {cause.subject} note, which this matrix makes fatal"
    blame = cause.blame
    if blame and blame.missing:
        owner = blame.lacker or "the environment"
        name = Code(blame.missing.replace(":", "."))
        return Phrase(f"{blame.asker or 'the probe'} needs ", name, f", which {owner} lacks")
    if cause.kind in _SUMMARIES:
        return _SUMMARIES[cause.kind]
    if blame and blame.asker:
        return f"{blame.asker} raises an error"
    return "an error is raised"


def _errors(group: CauseGroup, layout: Layout) -> list[str]:
    """The error as a log would show it, with the places that it comes from."""
    if layout.results.kind == "drift":  # each probe is a use of its own
        causes = map(probe_cause, deciding_failures(group.cells[0]))
        return list(map(Code, dict.fromkeys(causes))) or [Code(group.text)]
    cause = store.cause_of(group.cells[0])
    if layout.audit or (cause and cause.kind == "fatal-note"):  # their reasons say more
        reasons = set()
        for cell in group.cells:
            reasons.add(one_line(cell.reason, 1000) or group.text)
        return _error_lines(sorted(reasons))
    places = []
    for blame in distinct_blames(group.cells):
        if blame.where and blame.where not in places:
            places.append(blame.where)
    parts = ["Error: ", Code(group.text or "none was recorded")]
    joiner = ", at "
    for place in places[:_MOST_VARIANTS]:
        parts += [joiner, Code(place)]
        joiner = " and "
    return [Phrase(*parts)]


def _error_lines(errors: list[str]) -> list[str]:
    return [Phrase("Error: ", Code(error)) for error in errors[:_MOST_VARIANTS]]


def _hosts(group: CauseGroup, layout: Layout) -> str:
    """Say so if some host passed these cells."""
    broken, passed = set(), set()
    for cell in group.cells:
        for run in cell.runs:
            name = host_name(run.host, layout.results)
            if run.verdict in BROKEN:
                broken.add(name)
            elif run.verdict == "pass" and run.level:
                passed.add(f"{name} ({run.level} level)")
            elif run.verdict == "pass":
                passed.add(name)
    if not passed:
        return ""
    return f"Seen on {'; '.join(sorted(broken))}. Not seen on {'; '.join(sorted(passed))}."


class _Fixes:
    """Finds passing pins for each break. A bound alone is no fix: it may lead to another break."""

    def __init__(self, layout: Layout) -> None:
        self._results = layout.results
        released = [cell for cell in layout.works if not unreleased(cell)]
        self._nearest = NearestPasses(released, also=layout.cells)
        by_severity = defaultdict(list)
        for cell in released:
            if not flags(cell):
                by_severity[severity(cell_caveats(cell))].append(cell)
        self._soundest = by_severity[min(by_severity, default=0)]

    def describe(self, broken: CellResult, bounds: list[MissingBound]) -> str:
        """The passing pins nearest to a broken cell, and whatever else they depend on."""
        fixed = self._within(bounds, broken) or self._nearest.to(broken)
        if not fixed:
            return "No fix is known: no released combination passed."
        pins = Code(" ".join(pinned_requirements(self._results, fixed)))
        if fixed.only_read:
            return Phrase("Nearest with no break found: ", pins, " (read, not run).")
        words = ["Fix:", pins or "run it"]
        dropped = []
        for name, version in broken.pins.items():
            if version and not fixed.pins.get(name):
                dropped.append(name)
        if dropped:
            words.append(f"without {', '.join(sorted(dropped))}")
        if fixed.python != broken.python:
            words.append(f"on Python {fixed.python}")
        if fixed.platform != broken.platform:
            words.append(f"on {fixed.platform}")
        qualifiers = flags(fixed)
        if severity(cell_caveats(fixed)):
            qualifiers.append("with caveats")
        if qualifiers:
            return Phrase(sentences(*words), f", which passed ({', '.join(qualifiers)}).")
        return Phrase(sentences(*words), ", which passed.")

    def _within(self, bounds: list[MissingBound], broken: CellResult) -> CellResult | None:
        """The nearest pass that keeps a release which lacks a bound, and changes its dependency."""
        staying: list[CellResult] = []
        for bound in bounds[:_MOST_VARIANTS]:
            for cell in self._soundest:
                if version_in(cell, bound.package) in bound.releases:
                    staying.append(cell)
        return nearest_passing(broken, staying)


def _bound(bound: MissingBound) -> Phrase:
    """The bound, and what lies untested at its edges."""
    edges = []
    for edge in bound.edges:
        sides = [f"{edge.passed} (passed)", f"{edge.failed} (failed)"]
        if version_order(edge.failed) < version_order(edge.passed):
            sides.reverse()
        edges.append(" and ".join(sides))
    between = " or between ".join(edges[:_MOST_VARIANTS])
    if len(edges) > _MOST_VARIANTS:
        between += " or next to the other excluded releases"
    return Phrase(
        f"{bound.package} {bound.versions} needs ",
        Code(bound.needs),
        f". Any release between {between} is untested.",
    )


def bounds_section(layout: Layout) -> Section:
    """The bounds of all causes together, as a list to take upstream."""
    if layout.audit:
        return Section("")
    bounds = missing_bounds(structs.replace(layout.results, cells=layout.cells))
    entries = []
    for bound in bounds[:_MOST_FULL_ENTRIES]:
        entries.append(Entry("", _bound(bound)))
    rest = left_out(len(bounds), len(entries), "bounds")
    return Section("Bounds missing from upstream metadata", entries=entries, footnote=rest)


# Cells that have no verdict, or cannot be installed


def unknown_section(layout: Layout, *, full: bool = False) -> Section:
    return _causes_section("Not known", by_cause(layout.cells, NOT_KNOWN), layout, full)


def uninstallable_section(layout: Layout, *, full: bool = False) -> Section:
    """Conflicts are most of a large grid and no news, so a short report lists only a few."""
    groups = by_cause(layout.cells, UNINSTALLABLE)
    routine = len(groups) > _FEW_CONFLICTS and bool(layout.works)
    if routine and not full:
        return Section("")
    return _causes_section("What cannot be installed", groups, layout, full, folded=routine)


def _causes_section(
    title: str, groups: list[CauseGroup], layout: Layout, full: bool, *, folded: bool = False
) -> Section:
    regions = Regions(layout, layout.cells)
    entries = []
    for group in groups[: _limit(full)]:
        lead = f"{group.verdict} in {_size(group)}"
        entries.append(Entry(lead, Code(group.text), regions.describe(group.cells)))
    rest = left_out(len(groups), len(entries), "causes")
    return Section(title, entries=entries, footnote=rest, folded=folded)


# Caveats


@dataclass(frozen=True)
class _CaveatGroup:
    """The cells in which one advisory probe fails, or which have one note."""

    cells: list[CellResult]
    caveat: Caveat | None = None
    note: str = ""  # its kind
    message: str = ""

    @property
    def has_a_pass(self) -> bool:
        return any(cell.verdict == "pass" for cell in self.cells)


def _caveat_groups(layout: Layout) -> list[_CaveatGroup]:
    """The caveats in the order of their numbers: first those of a pass, and the gravest first."""
    by_probe: dict[tuple[str, str], dict[int, CellResult]] = defaultdict(dict)
    examples = {}
    for cell in layout.cells:
        for caveat in cell_caveats(cell):
            by_probe[caveat.probe, caveat.outcome][id(cell)] = cell
            examples[caveat.probe, caveat.outcome] = caveat
    groups = []
    for key in sorted(examples, key=lambda key: gravest_first(examples[key])):
        groups.append(_CaveatGroup(list(by_probe[key].values()), examples[key]))
    for (kind, message), cells in group_cells(layout.cells, _note_keys):
        groups.append(_CaveatGroup(cells, note=kind, message=message))
    return sorted(groups, key=lambda group: not group.has_a_pass)


def _note_keys(cell: CellResult) -> Iterator[tuple[str, str]]:
    for note in notes(cell):
        yield note.kind, one_line(note.message)


def caveat_keys(layout: Layout, *, full: bool = False) -> dict[int, str]:
    """By a passing cell's ``id``, words that point to its caveats: ``with caveats 1, 2``."""
    numbers: dict[int, list[str]] = defaultdict(list)
    for number, group in enumerate(_caveat_groups(layout)[: _limit(full)], 1):
        for cell in group.cells:
            if cell.verdict == "pass":
                numbers[id(cell)].append(str(number))
    keys = {}
    for identity, found in numbers.items():
        noun = "caveat" if len(found) == 1 else "caveats"
        keys[identity] = f"with {noun} {', '.join(found)}"
    return keys


def caveats_section(layout: Layout, *, full: bool = False, limit: int = 0) -> Section:
    """Known bugs and notes that decide no verdict. ``limit`` keeps the list shorter still."""
    groups = _caveat_groups(layout)
    compared = list(layout.works)
    for group in groups:
        compared += group.cells
    regions = Regions(layout, compared)
    entries = []
    for number, group in enumerate(groups[: limit or _limit(full)], 1):
        where = "; ".join(regions.describe(group.cells)) or "This cell"
        lead = f"Caveat {number}. {where}"
        if group.caveat:
            entries.append(_probe_entry(lead, group.caveat, group.cells, layout, full))
        else:
            entries.append(Entry(lead, Phrase(Code(group.message), f" ({group.note} note)")))
    rest = left_out(len(groups), len(entries), "caveats")
    return Section("Caveats", entries=entries, footnote=rest)


def _probe_entry(
    lead: str, caveat: Caveat, cells: list[CellResult], layout: Layout, full: bool
) -> Entry:
    """An advisory probe's failures: how it failed, where that was seen, and where it passes."""
    failures, hosts = [], set()
    for cell in reversed(cells):  # the newest first
        for probe in cell.probes:
            if (probe.name, probe.outcome) != (caveat.probe, caveat.outcome):
                continue
            failures.append(probe)
            if probe.host:
                hosts.add(host_name(probe.host, layout.results))
    errors = list(dict.fromkeys(filter(None, map(probe_cause, failures))))
    text = f'{_VERBS[caveat.outcome]} the check "{caveat.title}"'
    if method := failures[0].method:
        text += f" ({method})"
    if hosts and caveat.level == "run":
        text += f" on {'; '.join(sorted(hosts))}"

    passing = _where_it_passes(caveat.probe, layout)
    remedy = passing and f"The check passes with {passing}."
    if not errors:
        return Entry(lead, sentences(f"{text}.", remedy))
    if caveat.minor and not full:
        return Entry(lead, Phrase(f"{text}: ", Code(errors[0])))
    return Entry(lead, sentences(f"{text}.", remedy), _error_lines(errors))


def _where_it_passes(name: str, layout: Layout) -> str:
    """Describe the passing cells in which a probe passed, among those in which it ran."""
    ran, passed = [], []
    for cell in layout.works:
        outcomes = set()
        for probe in cell.probes:
            if probe.name == name and probe.outcome != "skipped":
                outcomes.add(probe.outcome)
        if outcomes:
            ran.append(cell)
        if outcomes == {"pass"}:
            passed.append(cell)
    if not passed:
        return ""
    return "; ".join(Regions(layout, ran).describe(passed))


# The findings of an audit, a check or a comparison

_NEW, _OLD = "New breaks", "Old problems, which the other side has too"
_OPEN, _ACCEPTED = "Findings", "Accepted findings"


def findings_sections(layout: Layout) -> list[Section]:
    """The findings, by what they mean. One that several extras share is listed once."""
    extras: dict[tuple[str, str, str, str | None, str], set[str]] = defaultdict(set)
    for finding in layout.results.findings or []:
        title = _findings_title(finding)
        key = (finding.package, finding.kind, finding.message, finding.accepted, title)
        extras[key].add(finding.extra or "")
    sections = {title: Section(title) for title in (_NEW, _OPEN, _OLD, _ACCEPTED)}
    for key in sorted(extras, key=lambda key: (key[:3], key[3] or "")):
        package, kind, message, why, title = key
        lead = f"{package} ({kind})" if package else kind
        details = []
        if any(extras[key]):
            names = [name or NO_EXTRA for name in sorted(extras[key])]
            details.append(f"extra: {listed(names, 20)}")
        if why is not None:
            details.append(f"accepted: {why}")
        sections[title].entries.append(Entry(lead, message, details))
    return list(sections.values())


def _findings_title(finding: Finding) -> str:
    if finding.accepted is not None:
        return _ACCEPTED
    if finding.is_new is False:
        return _OLD
    return _NEW if finding.is_new and finding.severity == "break" else _OPEN
