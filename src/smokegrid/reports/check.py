"""What ``check`` prints: the breaks, the fix for the user's own tool, and what was left."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from smokegrid.model.case import Target
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import CellResult, Finding
from smokegrid.model.selectors import version_order
from smokegrid.model.text import count, join_words, listed, one_line
from smokegrid.packages.locks.poetry import PoetryLock
from smokegrid.packages.locks.targets import marker_environment
from smokegrid.workflows.check.fix import FixOutcome
from smokegrid.workflows.check.run import Check, CheckedCell
from smokegrid.workflows.check.targets import CheckTarget, EnvironmentTarget, ProjectTarget

PIP_TOOLS = ("pip", "uv-pip")

_MOST_SHOWN = 8  # of the things not checked, unless all are asked for
_EXTRA_FLAGS = {"uv": "--optional", "poetry": "--optional", "pdm": "--group"}
_EVIDENCE = {
    "emulated": "its own wheels, under an emulator",
    "replayed": "its versions, run on this machine",
    "read": "read, not run",
}


def break_lines(check: Check) -> list[str]:
    """Each break once, with who asked and where it occurs."""
    return finding_lines(check, "break")


def fix_lines(check: Check, flags: Sequence[str] = ()) -> list[str]:
    """Each fix once, or what was tried. ``flags`` tell an installer where packages come from."""
    lines: list[str] = []
    for cell in check.cells:
        if cell.fix and cell.fix.pins and not _is_inherited(cell, check):
            lines += _fix(check, cell, flags)
        elif cell.fix and not cell.fix.pins:
            lines += _no_fix(cell.fix)
    return _printable(list(dict.fromkeys(lines)))


def remark_lines(check: Check, *, full: bool) -> list[str]:
    """The reviews if ``full``, and what was not checked."""
    lines = []
    reviews = grouped(check, "review")
    if full and reviews:
        lines += ["", "For review; the program is not known to reach these:"]
        lines += [f"  {line}" for line in finding_lines(check, "review")]
    if check.not_checked:
        shown = check.not_checked if full else check.not_checked[:_MOST_SHOWN]
        lines += ["", "Not checked:", *(f"  {item.package}: {item.why}" for item in shown)]
        if hidden := len(check.not_checked) - len(shown):
            lines.append(f"  and {hidden} more, which --full lists")
    return _printable(lines)


def closing_lines(check: Check, *, full: bool) -> list[str]:
    """The remarks, and the counts."""
    lines, reviews = remark_lines(check, full=full), grouped(check, "review")
    breaks = len(grouped(check, "break"))
    summary = count(breaks, "break") if breaks else "No break found"
    if not breaks and check.status:
        summary = "Could not be decided: no break found, but not everything ran,"
    summary += f" in {scope(check)}."
    if reviews and not full:
        summary += f" {len(reviews)} for review, which --full lists."
    if lines or breaks:
        lines.append("")
    return _printable([*lines, summary])


def as_json(check: Check, flags: Sequence[str] = ()) -> dict[str, object]:
    """The check as ``--json`` prints it."""
    fixes = []
    for cell in check.cells:
        if cell.fix:
            tried = [_pins(attempt.pins) for attempt in cell.fix.tried]
            fixes.append(
                {
                    **_place(cell.result),
                    "pins": _pins(cell.fix.pins),
                    "command": _command(check, cell, flags) if cell.fix.pins else None,
                    "tried": tried,
                    "remark": cell.fix.remark,
                }
            )
    return {
        "status": int(check.status),
        "findings": list(map(finding_data, check.findings)),
        "culprits": [],
        "fix": _pins(check.fix),
        "fixes": fixes,
        "not_checked": [{"package": item.package, "why": item.why} for item in check.not_checked],
        "cells": [{**_place(cell.result), "verdict": cell.result.verdict} for cell in check.cells],
    }


def finding_data(finding: Finding) -> dict[str, object]:
    return {
        "kind": finding.kind,
        "severity": finding.severity,
        "evidence": finding.evidence,
        "asker": finding.asker,
        "lacker": finding.lacker,
        "missing": finding.missing,
        "file": finding.file or None,
        "line": finding.line or None,
        "platform": finding.platform,
        "python": finding.python,
        "extra": finding.extra,
        "message": finding.message,
    }


def _place(result: CellResult) -> dict[str, object]:
    return {"platform": result.platform, "python": result.python, "extra": result.extra or None}


def _pins(versions: dict[str, str]) -> list[str]:
    return [f"{name}=={version}" for name, version in versions.items()]


def _printable(lines: list[str]) -> list[str]:
    """Each line with its indent, and no control character."""
    return [line[: len(line) - len(line.lstrip(" "))] + one_line(line, 2000) for line in lines]


def grouped(check: Check, severity: str) -> list[list[Finding]]:
    """The findings of one severity, with those that differ only in their cell together."""
    groups = defaultdict(list)
    for finding in check.findings:
        if finding.severity == severity:
            groups[finding.message, finding.file, finding.line].append(finding)
    return list(groups.values())


def described(group: list[Finding], check: Check) -> list[str]:
    """A group's message; then who asked and where it occurs, if that adds something."""
    return list(filter(None, (group[0].message, _asker(group[0], check), _where(group, check))))


def finding_lines(check: Check, severity: str) -> list[str]:
    """Each finding of one severity once, with who asked and where it occurs."""
    lines = []
    for group in grouped(check, severity):
        message, *details = described(group, check)
        lines += [message, *(f"  {line}" for line in details)]
    return _printable(lines)


def _asker(finding: Finding, check: Check) -> str:
    versions: dict[str, str | None] = {}
    for cell in check.cells:
        result = cell.result
        if (result.platform, result.extra or None) == (finding.platform, finding.extra):
            versions = {**result.pins, **result.installed}
    words = []
    if finding.asker:
        words += ["asked for by" if finding.missing else "in", finding.asker]
        words.append(versions.get(finding.asker) or "")
    if finding.file:
        words.append(f"at {finding.file}:{finding.line}".removesuffix(":0"))
    return " ".join(filter(None, words))


def _where(group: list[Finding], check: Check) -> str:
    """The cells of a finding, unless they are all of them, and its evidence unless it ran."""
    results = [cell.result for cell in check.cells]
    parts = []
    if group[0].platform and len(group) < len(results):
        extras = {finding.extra for finding in group}
        parts.append(f"on {join_words(finding.platform for finding in group)}")
        if extras != {result.extra or None for result in results}:
            names = sorted(f"extra {extra}" if extra else "no extra" for extra in extras)
            parts.append(f"with {join_words(names)}")
        if len({result.python for result in results}) > 1:
            parts.append(f"under Python {join_words(finding.python for finding in group)}")
    evidence = {finding.evidence for finding in group}
    if group[0].platform and "ran" not in evidence:
        parts.append(f"({_EVIDENCE[str(group[0].evidence)]})")
    return " ".join(parts)


def scope(check: Check) -> str:
    """The target, with how much of it there is."""
    results = [cell.result for cell in check.cells]
    packages: set[str] = set()
    for result in results:
        packages.update(result.pins)
    parts = [count(len(packages), "package")]
    if extras := {result.extra for result in results if result.extra}:
        parts.append(count(len(extras), "extra"))
    parts.append(f"Python {join_words(result.python for result in results)}")
    parts.append(join_words(result.platform for result in results))
    return f"{check.target.name} ({'; '.join(parts)})"


def _is_inherited(cell: CheckedCell, check: Check) -> bool:
    """Whether the project without this cell's extra has the same fix, which then covers it."""
    for other in check.cells:
        is_base = other.result.platform == cell.result.platform and not other.result.extra
        if cell.result.extra and is_base and cell.fix and other.fix:
            return other.fix.pins == cell.fix.pins
    return False


def _fix(check: Check, cell: CheckedCell, flags: Sequence[str]) -> Iterator[str]:
    target = check.target
    yield f"Tested fix: {_command(check, cell, flags)}"
    if isinstance(target, EnvironmentTarget):
        if target.tool == "uv-pip":
            python = shlex.quote(str(target.environment.python))
            yield f"  with that environment active, or with --python {python}"
    elif target.tool in PIP_TOOLS:
        yield f"  to keep it, pin the same in {target.name}"
    elif target.folder != Path.cwd():
        yield f"  in {target.lock.path.parent}"


def _command(check: Check, cell: CheckedCell, flags: Sequence[str]) -> str:
    assert cell.fix
    target, pins = check.target, _pins(cell.fix.pins)
    if isinstance(target, ProjectTarget) and (marker := _marker(check, cell)):
        pins = [f"{pin}; {marker}" for pin in pins]
    if target.tool in PIP_TOOLS:
        words = [*pip_install(target), *pins, *flags]
    else:
        words = [target.tool, "install" if target.tool == "pipenv" else "add"]
        words += [*_list_flags(target.tool, cell), *pins, *(flags if target.tool == "uv" else ())]
    return shlex.join(words)


def pip_install(target: CheckTarget) -> list[str]:
    """The start of the command that installs pins, for a target of pip or uv's pip interface."""
    if target.tool == "uv-pip":
        return ["uv", "pip", "install"]
    if isinstance(target, EnvironmentTarget):
        return [str(target.environment.python), "-m", "pip", "install"]
    return ["pip", "install"]


def _list_flags(tool: str, cell: CheckedCell) -> list[str]:
    """The flags that put a fix into the group or extra which has its packages."""
    if group := _group_of_fix(cell):
        if tool == "pipenv":
            return ["--dev"] if group == "dev" else ["--categories", group]
        return ["--dev", "--group", group] if tool == "pdm" else ["--group", group]
    if not cell.result.extra:
        return []
    lock = cell.locked.lock if cell.locked else None
    if isinstance(lock, PoetryLock) and lock.is_from_poetry_1:
        return ["--optional"]  # there it takes no name
    return [_EXTRA_FLAGS[tool], str(cell.result.extra).partition("+")[0]]


def _group_of_fix(cell: CheckedCell) -> str | None:
    """The dependency group without which the cell would have none of the packages of its fix."""
    locked = cell.locked
    if not (locked and cell.fix and locked.selection.groups):
        return None
    names = cell.fix.pins.keys() & locked.packages.keys()
    for groups in ((), *zip(locked.selection.groups)):
        try:
            packages = locked.lock.packages(replace(locked.selection, groups=groups), locked.target)
        except UndecidedError:
            return None
        if names & packages.keys():
            return next(iter(groups), None)
    return None


def _marker(check: Check, cell: CheckedCell) -> str:
    """A marker for the cell's platform, if another platform was not seen to pass with its pins."""
    assert cell.fix
    for other in check.cells:
        if other.result.extra != cell.result.extra or other.result.platform == cell.result.platform:
            continue
        versions = {**other.result.pins, **(other.fix.pins if other.fix else {})}
        if not cell.fix.pins.items() <= versions.items():
            variables = marker_environment(Target(cell.result.python, cell.result.platform))
            names = ("sys_platform", "platform_machine")
            return " and ".join(f'{name} == "{variables[name]}"' for name in names)
    return ""


def _no_fix(outcome: FixOutcome) -> Iterator[str]:
    remark = f": {outcome.remark}" if outcome.remark else ""
    if not outcome.tried:
        yield f"No fix found{remark or ': no other release of the packages involved could help'}."
        return
    yield f"No fix found{remark}. Tried:"
    versions = defaultdict(set)
    for attempt in outcome.tried:
        for name, version in attempt.pins.items():
            versions[name].add(version)
    for name, tried in versions.items():
        yield f"  {name} {listed(sorted(tried, key=version_order), 20)}"
    if outcome.partial:
        pins, left = " ".join(_pins(outcome.partial.pins)), outcome.partial.breaks
        yield f"  {pins} mends a part, and leaves: {left[0].message}"
