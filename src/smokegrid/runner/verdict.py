"""From a cell's probe results to its verdict, reason and level."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import structs

from smokegrid.matrix.model import LEVELS, Level
from smokegrid.probing.outcome import FAILED, Blame, ProbeResult
from smokegrid.results.model import CellResult


def judge(cell: CellResult, fatal_notes: Collection[str]) -> CellResult:
    deciding = [probe for probe in cell.probes if probe.decides]
    cell = structs.replace(cell, level=_level(deciding))
    # The lowest level first: a stack that cannot be imported fails everything above it too.
    failed = [probe for probe in deciding if probe.failed]
    if failed:
        worst = min(failed, key=lambda x: (FAILED.index(x.outcome), LEVELS.index(x.level)))
        alike = (x for x in failed if x.cause == worst.cause and x.blame and x.blame.asker)
        blame = next(alike, worst).blame
        reason = worst.cause + _involved(blame, cell.installed)
        return structs.replace(
            cell, verdict=worst.outcome, reason=reason, cause=worst.cause, blame=blame
        )
    if note := next((note for note in cell.notes if note.kind in fatal_notes), None):
        cause = f"{note.kind} is fatal in this matrix"
        return structs.replace(cell, verdict="fail", reason=f"{cause}: {note.message}", cause=cause)
    if unknown := next((probe for probe in deciding if probe.unknown), None):
        reason = f"{unknown.name} could not tell: {unknown.error}"
        return structs.replace(cell, verdict="undecided", reason=reason, cause=reason)
    if not any(probe.outcome == "pass" for probe in deciding):
        why = f": {deciding[0].error}" if deciding else ""
        return structs.replace(cell, verdict="untested", reason=f"no deciding probe ran{why}")
    return structs.replace(cell, verdict="pass")


def _level(deciding: Sequence[ProbeResult]) -> Level | None:
    reached = None
    for level in LEVELS:
        there = [probe for probe in deciding if probe.level == level]
        if any(probe.failed or probe.unknown for probe in there):
            break
        if any(probe.outcome == "pass" and not probe.method for probe in there):
            reached = level
    return reached


def _involved(blame: Blame | None, installed: Mapping[str, str]) -> str:
    if not blame:
        return ""
    parts = []
    if blame.asker:
        verb = "asked by" if blame.missing else "in"
        parts.append(f"{verb} {blame.asker} {installed.get(blame.asker)} at {blame.where}")
    if blame.lacker:
        parts.append(f"{blame.lacker} {installed.get(blame.lacker)} lacks it")
    elif blame.asker and blame.missing and ":" not in blame.missing:
        parts.append("no installed distribution has it")
    return f" ({'; '.join(parts)})" if parts else ""
