"""From a cell's probes to findings, and to what was not checked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from smokegrid.model.case import Probes
from smokegrid.model.cause import Blame, Cause
from smokegrid.model.results import CellResult, Finding, ProbeResult
from smokegrid.model.text import one_line
from smokegrid.static.doubts import ParseFailure

_LACKED = {
    "missing-module": "",
    "missing-name": "",
    "missing-symbol": "symbol ",
    "missing-library": "library ",
}
_LONGEST_MESSAGE = 600


@dataclass(frozen=True)
class NotChecked:
    """Something that nothing is known about."""

    package: str
    why: str


def unread_source(package: str, failure: ParseFailure) -> NotChecked:
    """A source file that could not be read or parsed."""
    if not failure.line:
        return NotChecked(package, one_line(f"{failure.file} cannot be read: {failure.message}"))
    why = failure.message or "it is nested too deeply"
    return NotChecked(package, one_line(f"{failure.file}:{failure.line} cannot be parsed: {why}"))


def skipped_probe(package: str, why: str, *, decides: bool = False) -> ProbeResult:
    """The result that stands for something not checked. If it ``decides``, no pass is possible."""
    cause = Cause("probe-unknown", one_line(why, _LONGEST_MESSAGE), subject=package)
    return ProbeResult(package, "skipped", cause.message, decides=decides, unknown=True, why=cause)


def failed_probe(name: str, cause: Cause, method: str, *, decides: bool) -> ProbeResult:
    """The result that stands for a fault which reading has found."""
    result = ProbeResult.failure("fail", cause, cause.message)
    result.name, result.method, result.decides = name, method, decides
    return result


def breaks_of(result: CellResult) -> list[Cause]:
    """The causes of a cell's breaks."""
    return [probe.why for probe in result.probes if probe.failed and probe.decides and probe.why]


def findings_of(result: CellResult, probes: Probes) -> list[Finding]:
    """A finding for each probe that failed, breaks first."""
    failed = [probe for probe in result.probes if probe.failed]
    failed.sort(key=lambda probe: not probe.decides)
    return [_finding(probe, result, probes) for probe in failed]


def not_checked_in(result: CellResult, name: str) -> Iterator[NotChecked]:
    """What a cell's result leaves open. ``name`` stands for the cell as a whole."""
    for probe in result.probes:
        if probe.unknown:
            package = probe.why.subject if probe.why else ""
            yield NotChecked(package or probe.name, probe.error)
    for note in result.notes:
        if note.kind == "substituted":
            yield NotChecked(name, note.message)
    if result.why and result.why.kind == "harness":
        yield NotChecked(name, f"nothing could be run: {result.why.message}")


def _finding(probe: ProbeResult, result: CellResult, probes: Probes) -> Finding:
    cause = probe.why or Cause("exception", probe.cause)
    blame = cause.blame or Blame()
    file, line = blame.where or "", ""
    if file.rpartition(":")[2].isdecimal():
        file, _, line = file.rpartition(":")
    evidence = result.how_run
    versions = {**result.pins, **result.installed}
    message = ": ".join(filter(None, (_heading(probe, cause, probes), _fault(cause, versions))))
    return Finding(
        kind=cause.kind,
        extra=result.extra or None,
        package=blame.lacker or blame.asker or "",
        message=one_line(message, _LONGEST_MESSAGE),
        severity="break" if probe.decides else "review",
        file=file,
        line=int(line or 0),
        evidence="read" if probe.method else evidence,
        asker=blame.asker,
        lacker=blame.lacker,
        missing=blame.missing,
        platform=result.platform,
        python=result.python,
    )


def _heading(probe: ProbeResult, cause: Cause, probes: Probes) -> str:
    """What does not work; nothing if that is just what is missing."""
    if cause.kind in ("no-wheel", "conflict"):
        return f"{probe.name} cannot be installed"
    if probe.name in probes.commands:
        return f"`{one_line(probe.name, 80)}` fails"
    spec = cause.subject
    if probe.name in (*probes.imports, *probes.checks):
        spec = probe.name
    if not spec:
        return f"{probe.name} fails"
    if cause.blame and f"{spec}:".startswith(f"{cause.blame.missing}:"):
        return ""
    return f"{spec.replace(':', '.')} cannot be imported"


def _fault(cause: Cause, versions: Mapping[str, str | None]) -> str:
    """Why it does not: who lacks what where that is known, and otherwise the error."""
    blame = cause.blame or Blame()
    text = cause.message
    is_removed = cause.kind == "missing-module" and versions and blame.lacker not in versions
    if blame.lacker and blame.missing and cause.kind in _LACKED and not is_removed:
        lacker = " ".join(filter(None, (blame.lacker, versions.get(blame.lacker))))
        text = f"{lacker} has no {_LACKED[cause.kind]}{blame.missing.replace(':', '.')}"
    elif blame.missing and cause.kind == "missing-module":
        text = f"no installed package has {blame.missing}"
    if tests := cause.tests:
        text += f" ({tests.failed} of {tests.total} tests failed, {tests.sharing} with this error)"
    return text
