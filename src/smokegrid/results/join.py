"""One result for a cell that ran more than once. The worst stands, whatever the order."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import json
from msgspec.structs import replace

from smokegrid.model.case import LEVELS, Level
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

NOTE_KIND = "merged"
_VERDICTS = (*BROKEN, *UNINSTALLABLE, "pass", *NOT_KNOWN)  # an earlier one stands over a later
_OUTCOMES = (*FAILED, "pass", "skipped")
_DIFFERENCES_SHOWN = 6


@dataclass(frozen=True)
class Run:
    """What one host, with one set of versions, found."""

    host: str
    installed: dict[str, str]
    borrowed: list[str]
    verdict: Verdict
    level: Level | None


def runs_of(cell: CellResult) -> list[Run]:
    if not cell.runs:
        return [Run(cell.host, cell.installed, cell.borrowed, cell.verdict, cell.level)]
    return [
        Run(run.host, _installed(cell, run), run.borrowed, run.verdict, run.level)
        for run in cell.runs
    ]


def join_cells(results: Sequence[CellResult]) -> CellResult:
    """Join results that have one key."""
    cells = _without_replays(results)
    if all(cell == cells[0] for cell in cells):
        return cells[0]
    groups = _group_runs([run for cell in cells for run in runs_of(cell)])
    runs = sorted(map(_worst_run, groups), key=_own_packages_first)
    base, several = runs[0], len(runs) > 1
    worst = min(cells, key=lambda c: (_VERDICTS.index(c.verdict), _bytes(_explanation(c))))
    notes = {note for cell in cells for note in cell.notes if note.kind != NOTE_KIND}
    notes |= {_describe(run, base) for run in runs[1:]}
    return replace(
        worst,
        level=_level(runs, worst.verdict),
        probes=_join_probes(cells, name_hosts=several),
        notes=sorted(notes, key=lambda note: (note.kind, note.message)),
        pins=min((cell.pins for cell in cells), key=list),
        installed=dict(sorted(base.installed.items())),
        borrowed=base.borrowed,
        host=base.host,
        runs=[_stored(run, base) for run in runs] if several else [],
        reused=all(cell.reused for cell in cells),
        flaky=any(cell.flaky for cell in cells) or any(map(_flipped, groups)),
        seconds=max(cell.seconds for cell in cells),
    )


def _without_replays(cells: Sequence[CellResult]) -> list[CellResult]:
    """A native run replaces a replay, unless it found out less."""
    failed = {p.name for c in cells if c.replayed for p in c.probes if p.failed and p.decides}

    def standing(cell: CellResult) -> tuple[bool, ...]:
        ran = {probe.name for probe in cell.probes if probe.outcome != "skipped"}
        # Its pass says nothing of a failure if it was given other probes, or a lower --level.
        evades = cell.verdict == "pass" and not cell.replayed and bool(ran and failed - ran)
        return (cell.verdict in NOT_KNOWN, cell.verdict == "untested", evades, cell.replayed)

    if len({cell.replayed for cell in cells}) == 1:
        return list(cells)
    replayed = min(cells, key=standing).replayed
    return [cell for cell in cells if cell.replayed == replayed]


def _group_runs(runs: list[Run]) -> list[list[Run]]:
    """By host and versions. A host's answer replaces its own earlier "not known"."""
    answered = {(run.host, bool(run.borrowed)) for run in runs if run.verdict not in NOT_KNOWN}
    groups = defaultdict(list)
    for run in runs:
        if run.verdict not in NOT_KNOWN or (run.host, bool(run.borrowed)) not in answered:
            groups[run.host, _bytes(run.installed), tuple(run.borrowed)].append(run)
    return list(groups.values())


def _worst_run(group: list[Run]) -> Run:
    run = min(group, key=lambda run: _VERDICTS.index(run.verdict))
    return Run(run.host, run.installed, run.borrowed, run.verdict, _level(group, run.verdict))


def _flipped(group: list[Run]) -> bool:
    """The same host, versions and depth of probing gave both a pass and a failure."""
    passed = [_height(run.level) for run in group if run.verdict == "pass"]
    broken = [_height(run.level) for run in group if run.verdict in BROKEN]
    return bool(group[0].host and passed and broken) and max(passed) > min(broken)


def _own_packages_first(run: Run) -> tuple[object, ...]:
    return (not run.installed, len(run.borrowed), _bytes(run))


def _level(runs: list[Run], verdict: Verdict) -> Level | None:
    levels = [run.level for run in runs if run.verdict == verdict]
    return (max if verdict == "pass" else min)(levels, key=_height, default=None)


def _height(level: Level | None) -> int:
    return LEVELS.index(level) if level else -1


def _join_probes(cells: list[CellResult], name_hosts: bool) -> list[ProbeResult]:
    """Each probe's worst outcome: once, or once for each different thing that hosts saw."""
    orders = [list(dict.fromkeys(probe.name for probe in cell.probes)) for cell in cells]
    orders.sort(key=lambda names: (-len(names), names))
    by_name: dict[str, list[ProbeResult]] = {name: [] for names in orders for name in names}
    for cell in cells:
        for probe in cell.probes:
            host = probe.host or cell.host if name_hosts else ""
            by_name[probe.name].append(replace(probe, host=host))
    joined: list[ProbeResult] = []
    for probes in by_name.values():
        worst = min((probe.outcome for probe in probes), key=_OUTCOMES.index)
        distinct: dict[bytes, ProbeResult] = {}
        for probe in sorted(probes, key=lambda p: (p.host, not p.why, not p.title, _bytes(p))):
            if probe.outcome == worst:
                seen = _bytes((probe.cause, probe.recorded, probe.decides, probe.unknown))
                distinct.setdefault(seen, probe)
        joined += distinct.values()
    return joined


def _differences(run: Run, base: Run) -> dict[str, str | None]:
    names = sorted({*run.installed, *base.installed})
    return {n: run.installed.get(n) for n in names if run.installed.get(n) != base.installed.get(n)}


def _stored(run: Run, base: Run) -> HostRun:
    return HostRun(run.host, run.verdict, run.level, _differences(run, base), run.borrowed)


def _installed(cell: CellResult, run: HostRun) -> dict[str, str]:
    return {name: v for name, v in {**cell.installed, **run.differs}.items() if v is not None}


def _describe(run: Run, base: Run) -> Note:
    """A note for a run on another host, or with other versions, than the cell's own."""
    differs = _differences(run, base) if run.installed else {}

    def prominence(name: str) -> tuple[bool, bool, int, str]:
        # A framework has a shorter name than the libraries that come with it.
        swapped = name in run.installed and name in base.installed
        return (not swapped, name not in run.borrowed, len(name), name)

    shown = [
        f"{name} {differs[name] or 'absent'} in place of {base.installed.get(name, 'none')}"
        for name in sorted(differs, key=prominence)[:_DIFFERENCES_SHOWN]
    ]
    shown += [f"and {len(differs) - len(shown)} more"] if len(differs) > len(shown) else []
    reached = f" at level {run.level}" if run.level and run.verdict == "pass" else ""
    versions = f", with {', '.join(shown)}" if shown else ""
    other = f" ({base.verdict} on {base.host})" if base.verdict != run.verdict else ""
    return Note(NOTE_KIND, f"{run.verdict}{reached} on {run.host or 'a host'}{versions}{other}")


def _explanation(cell: CellResult) -> tuple[object, ...]:
    """All that a joined cell takes from one of its parts. Parts that have a ``why`` sort first."""
    rest = replace(
        cell, level=None, probes=[], notes=[], pins={}, installed={}, borrowed=[], host="", runs=[]
    )
    return (not cell.why, replace(rest, reused=False, flaky=False, seconds=0.0))


def _bytes(value: object) -> bytes:
    return json.encode(value, order="deterministic")
