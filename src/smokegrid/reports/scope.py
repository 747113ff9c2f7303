"""The sections on what was tested, where and with which probes, and on what was not."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from smokegrid.model.case import LEVELS, level_rank
from smokegrid.model.results import BROKEN, NOT_KNOWN, CellResult, HostRun, ProbeResult, Results
from smokegrid.model.selectors import version_order
from smokegrid.model.text import count, listed, one_line
from smokegrid.model.values import requirement_name
from smokegrid.reports.document import Entry, Section, Table, left_out
from smokegrid.reports.layout import Dimension, Layout, Regions
from smokegrid.reports.marks import chief_first, differences, host_runs, not_run
from smokegrid.reports.markup import Code, sentences
from smokegrid.results.causes import group_cells
from smokegrid.results.caveats import probe_title
from smokegrid.results.summary import level_reached

_MOST_VALUES = 30
_MOST_GROUPS = 10
_MOST_ROWS = 60
_FEW_CELLS = 12
_BORROWED = "A borrowed package is the host's own copy, used in place of a fresh install."


def setting(layout: Layout) -> str:
    """A sentence on what all cells share, and so what every claim rests on."""
    if layout.results.kind == "drift":  # nothing was installed
        return ""
    fixed = layout.fixed_values
    parts = []
    if "python" in fixed:
        parts.append(f"Python {fixed.pop('python')}")
    if "platform" in fixed:
        parts.append(fixed.pop("platform"))
    if layout.axes:  # otherwise the grid's one row has them
        for name, value in fixed.items():
            parts.append(f"{name} {value}")
    if layout.results.matrix.requires:
        parts.append(listed(_required(layout.results), 4))
    return f"With {', '.join(parts)}." if parts else ""


def _required(results: Results) -> list[str]:
    """The matrix's requirements. A host that borrowed a package did not go by its requirement."""
    borrowed: set[str] = set()
    for cell in results.cells:
        borrowed.update(cell.borrowed)
        for run in cell.runs:
            borrowed.update(run.borrowed)
    texts = []
    for text in results.matrix.requires:
        if requirement_name(text) in borrowed:
            text += " (unless a host used its own)"
        texts.append(text)
    return texts


# What was tested


def tested_section(layout: Layout) -> Section:
    """Every version, setting and host."""
    results, matrix = layout.results, layout.results.matrix
    entries = []
    for dimension in layout.axes + layout.fixed:
        if results.kind != "drift" or dimension.name != "python":  # no Python ran the package
            entries.append(Entry(name_with_extras(dimension, results), _values(dimension)))
    settings = {
        "In every cell": listed(_required(results), _MOST_VALUES),
        "Overridden where a cell would conflict": ", ".join(matrix.overrides),
        "May be built from source": ", ".join(matrix.build),
        "Other dependencies": matrix.exclude_newer and f"as released by {matrix.exclude_newer}",
    }
    for lead, text in settings.items():
        if text:
            entries.append(Entry(lead, text))
    hosts = set(results.hosts)
    for cell in layout.cells:
        hosts.add(cell.host)
    for host in sorted(hosts - {""}):
        entries.append(Entry("Host", host))
    entries += _host_differences(layout)
    title = "What was tested"
    if results.kind == "drift":
        title = "What was read"
    elif all(cell.verdict in NOT_KNOWN for cell in layout.cells):
        title = "What was listed"
    return Section(title, entries=entries)


def name_with_extras(dimension: Dimension, results: Results) -> str:
    names = []
    for name in dimension.name.split(" + "):
        if extras := results.matrix.extras.get(name):
            name += f"[{','.join(extras)}]"
        names.append(name)
    return " + ".join(names)


def _values(dimension: Dimension) -> str:
    values = dimension.values
    if len(values) <= _MOST_VALUES:
        return ", ".join(values)
    return f"{len(values):,} values, from {values[0]} to {values[-1]}"


def _host_differences(layout: Layout) -> list[Entry]:
    """The cells that did not run with just their own packages, or on just one host."""
    groups = group_cells(layout.cells, lambda cell: _differences_of(cell, layout.results))
    regions = Regions(layout, layout.cells)
    entries = []
    for (what, text, how), cells in sorted(groups[:_MOST_GROUPS], key=lambda group: group[0]):
        details = list(filter(None, [how, *regions.describe(cells)]))
        entries.append(Entry(f"{count(len(cells), 'cell')} {what}", text, details))
    return entries + _more(len(groups), "differences between hosts")


def _differences_of(cell: CellResult, results: Results) -> Iterator[tuple[str, str, str]]:
    if cell.borrowed:
        taken = []
        for name in chief_first(cell.borrowed, results):
            taken.append(f"{name} {cell.installed.get(name, '')}".strip())
        yield "borrowed from an existing interpreter", listed(taken, 3), ""
    for run in cell.runs:
        changes = differences(run, cell, results)
        if not (changes or run.borrowed or run.verdict != cell.verdict or run.host != cell.host):
            continue
        how = f"{_outcome(run)} there"
        # If the chief package has the cell's version, what came with it is not named.
        if changes and chief_first({*run.differs, *run.borrowed}, results)[0] in run.differs:
            how += f", with {changes[0]}"
            if len(changes) > 1:
                how += ", and other differences"
        elif changes:
            how += ", with differences among the dependencies"
        if run.borrowed:
            how += f"; it borrowed {listed(chief_first(run.borrowed, results), 3)}"
        yield "merged with a run on", run.host or "another host", how


def _outcome(run: HostRun) -> str:
    if run.level and run.verdict == "pass":
        return f"pass ({run.level})"
    return run.verdict


def hosts_section(layout: Layout) -> Section:
    """One line for each host, if there are several or one had packages of its own."""
    shares: dict[str, list[tuple[CellResult, HostRun]]] = defaultdict(list)
    borrowed = False
    for cell in layout.cells:
        for run in host_runs(cell):
            if run.host or run.borrowed or cell.runs:
                shares[run.host].append((cell, run))
                borrowed |= bool(run.borrowed)
    if len(shares) < 2 and not borrowed and not any(cell.runs for cell in layout.cells):
        return Section("")
    hosts = sorted(shares, key=lambda host: (-len(shares[host]), host))
    entries = []
    for host in hosts[:_MOST_GROUPS]:
        entries.append(Entry(host or "An unnamed host", _share(shares[host], layout.results)))
    entries += _more(len(hosts), "hosts")
    return Section("Hosts", entries=entries, footnote=_BORROWED if borrowed else "")


def _share(runs: list[tuple[CellResult, HostRun]], results: Results) -> str:
    """How many cells a host ran and how far, and the chief package that it did not share."""
    cells, levels, kept = set(), set(), False
    for cell, run in runs:
        cells.add(cell.key)
        levels.add(run.level)
        kept |= run.kept
    text = count(len(cells), "cell")
    if emulated := {cell.key for cell, _ in runs if cell.emulated}:
        text += f" ({len(emulated):,} emulated)"
    if highest := max(levels, key=level_rank):
        text += f", up to the {highest} level"
    if kept:
        text += ", kept from an earlier run"
    own: dict[str, set[str]] = defaultdict(set)
    for cell, run in runs:
        names = chief_first({*run.differs, *run.borrowed}, results)
        if not names or run.verdict in NOT_KNOWN:
            continue
        name = names[0]
        usual = cell.installed.get(name)
        version = run.differs.get(name, usual) or "absent"
        if name in run.differs:
            version += f" (in place of {usual or 'none'})"
        verb = "borrowed" if name in run.borrowed else "had"
        own[f"{verb} {name}"].add(version)
    for what in sorted(own)[:3]:
        versions = sorted(own[what], key=lambda text: (version_order(text.split()[0]), text))
        text += f"; {what} {' or '.join(versions[:_MOST_GROUPS])}"
    return text


# What was not tested


def untested_section(layout: Layout) -> Section:
    """Probes that did not run or could not tell, platforms not run natively, and all else."""
    groups = group_cells(layout.cells, _skipped)
    probed = [cell for cell in layout.cells if cell.probes]
    regions = Regions(layout, probed)
    entries = []
    for (unknown, why, titles), cells in groups[:_MOST_GROUPS]:
        if unknown:
            where = "; ".join(regions.describe(cells)) or count(len(cells), "cell")
            entries.append(Entry(f"Result not known for {where}", titles, [why]))
        else:
            entries.append(Entry(f"Skipped in {count(len(cells), 'passing cell')} ({why})", titles))
    entries += _more(len(groups), "groups of skipped probes")
    entries += _not_native(layout)
    entries += _only_read(layout)
    return Section("What was not tested", entries=entries, footnote=_beyond(layout))


def _not_native(layout: Layout) -> list[Entry]:
    """The platforms that were emulated or replayed."""
    emulated, replayed = set(), set()
    for cell in layout.cells:
        if cell.emulated:
            emulated.add(cell.platform or "")
        elif cell.replayed:
            replayed.add(cell.platform or "")
    entries = []
    if emulated:
        why = "the wheels for it ran under emulation"
        entries.append(Entry(f"Real {', '.join(sorted(emulated))} hardware", why))
    if replayed:
        why = "only their versions were tested, replayed on another platform"
        entries.append(Entry(f"The binaries of {', '.join(sorted(replayed))}".strip(), why))
    return entries


def _skipped(cell: CellResult) -> Iterator[tuple[bool, str, str]]:
    """Whether they could not tell, why, and their titles, for the probes that no host ran."""
    titles: dict[tuple[bool, str], set[str]] = defaultdict(set)
    for probe in not_run(cell):
        if probe.fact:
            continue
        # A break explains the probes that did not run after it, but not one that only reads.
        if cell.verdict == "pass" or (probe.unknown and probe.method and cell.verdict in BROKEN):
            why = one_line(probe.error) or "no reason given"
            titles[probe.unknown, why].add(f'"{probe_title(probe)}"')
    for (unknown, why), group in titles.items():
        yield unknown, why, listed(sorted(group), 6)


def _only_read(layout: Layout) -> list[Entry]:
    """The checks that found out without running anything. In drift's results, all of them do."""
    if layout.results.kind == "drift":
        return []
    titles: dict[str, set[str]] = defaultdict(set)
    for cell in layout.cells:
        for probe in cell.probes:
            if probe.method and probe.outcome != "skipped":
                titles[probe.method].add(f'"{probe_title(probe)}"')
    entries = []
    for method in sorted(titles)[:_MOST_GROUPS]:
        entries.append(Entry(f"Not run, only {method}", listed(sorted(titles[method]), 6)))
    return entries


def _beyond(layout: Layout) -> str:
    if layout.results.kind == "drift":
        return "Nothing was installed, imported or run. Other versions were not read."
    tried = set()
    for cell in layout.cells:
        tried.add(level_reached(cell))
        for probe in cell.probes:
            if probe.outcome != "skipped":
                tried.add(probe.level)
    found = []
    levels = " or ".join(level for level in LEVELS[1:] if level not in tried)
    if levels and tried - {None}:
        found.append(f"Nothing was tested at the {levels} level.")
    found.append("Other versions, Pythons and platforms were not tested.")
    if cutoff := layout.results.matrix.exclude_newer:
        found.append(f"Files uploaded after {cutoff} were left out.")
    return sentences(*found)


def _more(total: int, noun: str) -> list[Entry]:
    if total <= _MOST_GROUPS:
        return []
    return [Entry(f"and {total - _MOST_GROUPS:,} more {noun}")]


# The probes


def probes_section(layout: Layout) -> Section:
    """How each probe fared."""
    runs: dict[tuple[int, str], list[ProbeResult]] = defaultdict(list)
    for cell in layout.cells:
        skipped = not_run(cell)
        for probe in cell.probes:
            if probe.outcome != "skipped" or probe in skipped:
                shown = replace(probe, decides=cell.decided_by(probe))
                runs[LEVELS.index(probe.level), probe.name].append(shown)
    if not runs:
        return Section("")
    headers = ["Probe", "Checks", "Level", "Role", "Passed", "Failed", "Not tested"]
    rows = []
    for key in sorted(runs)[:_MOST_ROWS]:
        rows.append(_probe_row(runs[key]))
    roles = " ".join(row[3] for row in rows)
    legend = []
    if "advisory" in roles:
        legend.append("An advisory probe decides no verdict: its failure is a caveat.")
    if "fact" in roles:
        legend.append("A fact is only recorded, and either outcome is fine.")
    footnote = sentences(*legend, left_out(len(runs), _MOST_ROWS, "probes"))
    table = Table(headers, rows).without_empty_columns()
    return Section("Probes", table, footnote=footnote, folded=True)


def _probe_row(probes: list[ProbeResult]) -> list[str]:
    title, methods = "", set()
    outcomes: Counter[str] = Counter()
    for probe in probes:
        title = max(title, probe.title)
        methods.add(probe.method)
        outcomes[probe.outcome] += 1
    passed, skipped = outcomes["pass"], outcomes["skipped"]
    failed = len(probes) - passed - skipped
    level = ", ".join([probes[0].level, *sorted(methods - {""})])
    counts = [f"{passed:,}", f"{failed:,}", f"{skipped:,}"]
    return [Code(probes[0].name), title, level, _role(probes), *counts]


def _role(probes: list[ProbeResult]) -> str:
    """Whether one probe decides the verdict, across the cells."""
    deciding = {probe.decides for probe in probes}
    if deciding == {True}:
        return "decides"
    otherwise = "advisory"
    if any(probe.fact for probe in probes):
        otherwise = "fact"
    if deciding == {False}:
        return otherwise
    return f"decides in some cells, else {otherwise}"


def recorded_section(layout: Layout) -> Section:
    """The values that probes recorded, and the cells that have each."""
    groups = group_cells(layout.cells, _recorded)
    if not groups:
        return Section("")
    recording: dict[str, list[CellResult]] = defaultdict(list)
    for (name, _), cells in groups:
        recording[name] += cells
    rows = []
    for (name, values), cells in sorted(groups[:_MOST_ROWS], key=lambda group: group[0]):
        where = Regions(layout, recording[name]).describe(cells)
        rows.append([Code(name), values, f"{len(cells):,}", "; ".join(where)])
    return Section(
        "What probes recorded",
        Table(["Probe", "Recorded", "Cells", "Where"], rows),
        footnote=left_out(len(groups), _MOST_ROWS, "values"),
        folded=len(rows) > 4 or max(map(len, recording.values())) > _FEW_CELLS,
    )


def _recorded(cell: CellResult) -> Iterator[tuple[str, str]]:
    for probe in cell.probes:
        pairs = []
        for key, value in sorted(probe.recorded.items()):
            pairs.append(f"{key}: {one_line(value)}")
        if pairs:
            yield probe.name, ", ".join(pairs)
