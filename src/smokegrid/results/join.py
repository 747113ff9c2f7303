"""One result for a cell that ran more than once. The worst stands, whatever the order."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import json
from msgspec.structs import replace

from smokegrid.model.case import Level, level_rank
from smokegrid.model.results import (
    BROKEN,
    FAILED,
    NOT_KNOWN,
    UNINSTALLABLE,
    CellResult,
    HostRun,
    Note,
    ProbeResult,
    Verdict,
)
from smokegrid.results.causes import deciding_failures, probe_names

NOTE_KIND = "merged"
_VERDICTS = (*BROKEN, *UNINSTALLABLE, "pass", *NOT_KNOWN)  # an earlier one stands over a later
_OUTCOMES = (*FAILED, "pass", "skipped")
_DIFFERENCES_SHOWN = 6


@dataclass(frozen=True)
class CellRun:
    """What one host, with one set of versions, found in a cell."""

    host: str
    installed: dict[str, str]
    borrowed: list[str]
    verdict: Verdict
    level: Level | None
    kept: bool = False


def runs_of(cell: CellResult) -> list[CellRun]:
    """Each run that went into a cell, with its versions in full."""
    if not cell.runs:
        return [CellRun(cell.host, cell.installed, cell.borrowed, cell.verdict, cell.level)]
    runs = []
    for run in cell.runs:
        installed = {}
        for name, version in {**cell.installed, **run.differs}.items():
            if version is not None:
                installed[name] = version
        runs.append(CellRun(run.host, installed, run.borrowed, run.verdict, run.level, run.kept))
    return runs


def join_cells(results: Sequence[CellResult]) -> CellResult:
    """Join results that have one key."""
    cells = _strongest(results)
    if all(cell == cells[0] for cell in cells):
        return cells[0]
    groups = _group_runs(cells)
    runs = sorted(map(_worst_run, groups), key=_own_packages_first)
    base, has_several_runs = runs[0], len(runs) > 1
    worst = min(cells, key=_worst_first)
    stored_runs = []
    if has_several_runs:
        stored_runs = [_as_stored(run, base) for run in runs]
    return replace(
        worst,
        level=_joined_level(runs, worst.verdict),
        probes=_join_probes(cells, name_hosts=has_several_runs),
        notes=_join_notes(cells, runs),
        pins=min((cell.pins for cell in cells), key=list),
        installed=dict(sorted(base.installed.items())),
        borrowed=base.borrowed,
        builds=_join_builds(cells, base),
        host=base.host,
        runs=stored_runs,
        reused=all(cell.reused for cell in cells),
        flaky=any(cell.flaky for cell in cells) or any(map(_flipped, groups)),
        seconds=max(cell.seconds for cell in cells),
    )


def _strongest(cells: Sequence[CellResult]) -> list[CellResult]:
    """Keep one kind of run: native, else emulated, else replayed, unless that found out less."""
    if len(set(map(indirectness, cells))) == 1:
        return list(cells)

    def most_telling_first(cell: CellResult) -> tuple[int, ...]:
        evades = cell.verdict == "pass" and _misses_a_failure(cell, cells)
        ran_nothing = cell.verdict == "pass" and cell.only_read
        unknown = (cell.verdict in NOT_KNOWN, cell.verdict == "untested")
        return (*unknown, evades, ran_nothing, indirectness(cell))

    best = indirectness(min(cells, key=most_telling_first))
    return [cell for cell in cells if indirectness(cell) == best]


def indirectness(cell: CellResult) -> int:
    """A sort key: a native run, then an emulated one, then a replay."""
    if cell.emulated:
        return 1
    return 2 if cell.replayed else 0


def _misses_a_failure(cell: CellResult, others: Sequence[CellResult]) -> bool:
    """Whether a weaker run failed a probe that this one did not run, as with a lower --level."""
    ran = probe_names(cell, "pass", *FAILED)
    for other in others:
        failed = {probe.name for probe in deciding_failures(other)}
        if ran and failed - ran and indirectness(other) > indirectness(cell):
            return True
    return False


def _group_runs(cells: Sequence[CellResult]) -> list[list[CellRun]]:
    """The cells' runs by host and versions. A host's answer replaces its own "not known"."""
    runs: list[CellRun] = []
    for cell in cells:
        runs += runs_of(cell)
    answered = set()
    for run in runs:
        if run.verdict not in NOT_KNOWN:
            answered.add((run.host, bool(run.borrowed)))
    groups = defaultdict(list)
    for run in runs:
        if run.verdict not in NOT_KNOWN or (run.host, bool(run.borrowed)) not in answered:
            groups[run.host, _encoded(run.installed), tuple(run.borrowed)].append(run)
    return list(groups.values())


def _worst_run(group: list[CellRun]) -> CellRun:
    run = min(group, key=lambda run: _VERDICTS.index(run.verdict))
    level = _joined_level(group, run.verdict)
    kept = all(other.kept for other in group)
    return CellRun(run.host, run.installed, run.borrowed, run.verdict, level, kept)


def _flipped(group: list[CellRun]) -> bool:
    """Whether the same host, versions and depth of probing gave both a pass and a failure."""
    passed, broken = [], []
    for run in group:
        if run.verdict == "pass":
            passed.append(level_rank(run.level))
        elif run.verdict in BROKEN:
            broken.append(level_rank(run.level))
    return bool(group[0].host and passed and broken) and max(passed) > min(broken)


def _own_packages_first(run: CellRun) -> tuple[object, ...]:
    return (not run.installed, len(run.borrowed), run.kept, _encoded(run))


def _worst_first(cell: CellResult) -> tuple[object, ...]:
    """A sort key. Ties go by the fields that a joined cell takes from one part alone."""
    explanation = (cell.reason, cell.cause, cell.blame, cell.why, cell.detail)
    return (_VERDICTS.index(cell.verdict), not cell.why, _encoded(explanation))


def _joined_level(runs: list[CellRun], verdict: Verdict) -> Level | None:
    """Among the runs with this verdict: the highest level of a pass, the lowest of any other."""
    levels = []
    for run in runs:
        if run.verdict == verdict:
            levels.append(run.level)
    if verdict == "pass":
        return max(levels, key=level_rank, default=None)
    return min(levels, key=level_rank, default=None)


def _join_builds(cells: list[CellResult], base: CellRun) -> dict[str, str]:
    builds = {}
    for cell in sorted(cells, key=lambda cell: _encoded(cell.builds)):
        for name, content in cell.builds.items():
            if cell.installed.get(name) == base.installed.get(name):
                builds[name] = content
    return dict(sorted(builds.items()))


def _join_notes(cells: list[CellResult], runs: list[CellRun]) -> list[Note]:
    base, *others = runs
    notes = set()
    for run in others:
        notes.add(_merged_note(run, base))
    for cell in cells:
        for note in cell.notes:
            if note.kind != NOTE_KIND:
                notes.add(note)
    return sorted(notes, key=lambda note: (note.kind, note.message))


def _join_probes(cells: list[CellResult], name_hosts: bool) -> list[ProbeResult]:
    """Each probe's worst outcome for each target, once for each different thing that hosts saw."""
    by_name: dict[str, list[ProbeResult]] = {name: [] for name in _probe_order(cells)}
    for cell in cells:
        for probe in cell.probes:
            host = (probe.host or cell.host) if name_hosts else ""
            by_name[probe.name].append(replace(probe, host=host))
    joined: list[ProbeResult] = []
    for probes in by_name.values():
        title = max(probe.title for probe in probes)  # results of earlier releases have none
        distinct: dict[bytes, ProbeResult] = {}
        for probe in sorted(_worst_outcomes(probes), key=_fullest_first):
            seen = (probe.target, probe.cause, probe.recorded, probe.decides, probe.unknown)
            distinct.setdefault(_encoded(seen), replace(probe, title=title))
        joined += distinct.values()
    return joined


def _worst_outcomes(probes: list[ProbeResult]) -> list[ProbeResult]:
    """Of one probe's results, the worst for each target. A skip stays only if it ran nowhere."""
    ran = [probe for probe in probes if probe.outcome != "skipped"]
    worst: dict[str, str] = {}
    for probe in sorted(ran, key=lambda probe: _OUTCOMES.index(probe.outcome)):
        worst.setdefault(probe.target, probe.outcome)
    return [probe for probe in ran if probe.outcome == worst[probe.target]] or probes


def _probe_order(cells: list[CellResult]) -> list[str]:
    """The probes' names, starting with those of the cell that has the most."""
    orders = []
    for cell in cells:
        orders.append(list(dict.fromkeys(probe.name for probe in cell.probes)))
    names = []
    for order in sorted(orders, key=lambda order: (-len(order), order)):
        names += order
    return names


def _fullest_first(probe: ProbeResult) -> tuple[object, ...]:
    return (probe.host, not probe.why, not probe.title, _encoded(probe))


def _differences(run: CellRun, base: CellRun) -> dict[str, str | None]:
    """The versions in ``run`` that are not those of ``base``. None is "not installed"."""
    differences = {}
    for name in sorted({*run.installed, *base.installed}):
        if run.installed.get(name) != base.installed.get(name):
            differences[name] = run.installed.get(name)
    return differences


def _as_stored(run: CellRun, base: CellRun) -> HostRun:
    differences = _differences(run, base)
    return HostRun(run.host, run.verdict, run.level, differences, run.borrowed, run.kept)


def _merged_note(run: CellRun, base: CellRun) -> Note:
    """A note for a run on another host, or with other versions, than the cell's own."""
    message: str = run.verdict
    if run.level and run.verdict == "pass":
        message += f" at level {run.level}"
    message += f" on {run.host or 'a host'}"
    if run.kept:
        message += ", kept from an earlier run"
    if run.installed and (replaced := _replaced_versions(run, base)):
        message += f", with {', '.join(replaced)}"
    if base.verdict != run.verdict:
        message += f" ({base.verdict} on {base.host})"
    return Note(NOTE_KIND, message)


def _replaced_versions(run: CellRun, base: CellRun) -> list[str]:
    differences = _differences(run, base)

    def most_prominent_first(name: str) -> tuple[bool, bool, int, str]:
        # A framework has a shorter name than the libraries that come with it.
        is_in_both = name in run.installed and name in base.installed
        return (not is_in_both, name not in run.borrowed, len(name), name)

    shown = []
    for name in sorted(differences, key=most_prominent_first)[:_DIFFERENCES_SHOWN]:
        usual = base.installed.get(name, "none")
        shown.append(f"{name} {differences[name] or 'absent'} in place of {usual}")
    if len(differences) > len(shown):
        shown.append(f"and {len(differences) - len(shown)} more")
    return shown


def _encoded(value: object) -> bytes:
    return json.encode(value, order="deterministic")
