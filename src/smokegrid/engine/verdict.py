"""From what happened to a case to its verdict, cause and level."""

from collections.abc import Collection, Sequence

from msgspec import structs

from smokegrid.model.case import LEVELS, Case, Level, Refusal
from smokegrid.model.cause import Cause
from smokegrid.model.results import FAILED, CellResult, Host, ProbeResult, Verdict
from smokegrid.model.text import clip, one_line, without_paths
from smokegrid.packages.uv import UvError


def blank_result(case: Case, host: Host | None, emulated: bool = False) -> CellResult:
    """A case's place in the table, and the host that took it, if one did."""
    platform = case.target.platform or (host.platform if host else None)
    return CellResult(
        pins=case.coordinates.pins,
        extra=case.coordinates.extra,
        python=case.target.python,
        verdict="untested",
        platform=platform,
        replayed=bool(host and platform != host.platform and not emulated),
        emulated=emulated,
        host=host.key if host else "",
    )


def refused(blank: CellResult, refusal: Refusal) -> CellResult:
    """The result of a case that does not resolve."""
    why = Cause("harness", refusal.reason, external=True)
    if refusal.verdict != "undecided":
        why = Cause(refusal.verdict, refusal.reason, declared=refusal.declared)
    result = blank.concluded(refusal.verdict, why)
    return structs.replace(result, detail=clip(refusal.detail, 4000))


def undecided(blank: CellResult, error: Exception | str) -> CellResult:
    """The result of a case that the harness could not evaluate."""
    detail = error.words if isinstance(error, UvError) else ""
    return refused(blank, Refusal("undecided", one_line(without_paths(str(error)), 500), detail))


def judge(cell: CellResult, fatal_notes: Collection[str]) -> CellResult:
    """Give a cell that was probed its verdict."""
    deciding = [probe for probe in cell.probes if probe.decides]
    cell = structs.replace(cell, level=_level(deciding))
    if failed := [probe for probe in deciding if probe.failed]:
        return cell.concluded(*_worst_failure(failed))
    for note in cell.notes:
        if note.kind in fatal_notes:
            return cell.concluded("fail", Cause("fatal-note", note.message, subject=note.kind))
    for note in cell.notes:
        if note.kind == "not-emulated" and "swallowed-import" in fatal_notes:
            return cell.concluded("undecided", Cause("probe-unknown", note.message))
    for probe in deciding:
        if probe.unknown:
            why = Cause("probe-unknown", probe.error, subject=probe.name)
            return cell.concluded("undecided", why)
    if not any(probe.outcome == "pass" for probe in deciding):
        return cell.concluded("untested", Cause("no-probe", deciding[0].error if deciding else ""))
    return structs.replace(cell, verdict="pass")


def _worst_failure(failed: Sequence[ProbeResult]) -> tuple[Verdict, Cause]:
    """The lowest level counts first: a stack that cannot be imported fails all above it too."""
    worst = min(failed, key=lambda probe: (FAILED.index(probe.outcome), LEVELS.index(probe.level)))
    assert worst.why
    assert worst.outcome != "skipped"
    for probe in failed:  # one that failed alike may know who asked
        if probe.why and probe.cause == worst.cause and probe.blame and probe.blame.asker:
            return worst.outcome, probe.why
    return worst.outcome, worst.why


def _level(deciding: Sequence[ProbeResult]) -> Level | None:
    """The highest level at which a probe passed by running, with none failing at or below it."""
    reached = None
    for level in LEVELS:
        there = [probe for probe in deciding if probe.level == level]
        if any(probe.failed or probe.unknown for probe in there):
            break
        if any(probe.outcome == "pass" and not probe.method for probe in there):
            reached = level
    return reached
