"""A gate's decision for a terminal, as JSON, and for GitHub Actions."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from smokegrid.model.case import LEVELS
from smokegrid.model.errors import SmokegridError, Status
from smokegrid.model.results import CellResult
from smokegrid.model.text import count, without_credentials
from smokegrid.reports.github import annotation
from smokegrid.reports.markup import Code, escape, plain
from smokegrid.results.compare import CHANGE_KINDS, CellChange, passes
from smokegrid.results.demands import Problem, ProblemSeverity
from smokegrid.results.gate import Decision
from smokegrid.results.selection import label, outcome_of

_TITLES: dict[ProblemSeverity, str] = {
    "warning": "Warnings",
    "unknown": "Not known",
    "blocks": "Blocks the release",
}
_ANSWERS = {
    Status.DONE: "Gate passed",
    Status.REFUSED: "Gate failed",
    Status.UNDECIDED: "Gate could not decide",
}
_CELLS_SHOWN = 20
_CELLS_SHOWN_IN_A_WARNING = 3
_ANNOTATIONS_SHOWN = 9  # GitHub keeps ten of each level for a step

CellsByMessage = dict[str, list[str]]


def headline(decision: Decision) -> str:
    """The answer in one sentence."""
    required = set(map(id, decision.cells))
    stopped, blocked, others = set(), set(), 0
    for problem in decision.problems:
        if id(problem.cell) not in required:
            others += 1
            continue
        stopped.add(id(problem.cell))
        if problem.severity == "blocks":
            blocked.add(id(problem.cell))
    good = [cell for cell in decision.cells if passes(cell) and id(cell) not in stopped]

    noun = "cell" if decision.only_new else "required cell"
    share = f"{len(good):,} of {count(len(decision.cells), noun)} passed"
    if reached := _levels_reached(good):
        share += f" ({reached})"
    if decision.only_new:
        share += f"; {len(blocked) or 'none'} newly broken"
    if others:
        share += f"; {count(others, 'other problem')}"
    return f"{_ANSWERS[decision.status]}: {share}."


def _levels_reached(cells: list[CellResult]) -> str:
    """``2 at level import, 1 at level run; 1 emulated``."""
    counts = Counter(cell.level for cell in cells)
    parts = []
    for level in LEVELS:
        if counts[level]:
            parts.append(f"{counts[level]} at level {level}")
    kinds = Counter(cell.evidence for cell in cells)
    indirect = []
    for kind in ("emulated", "replayed", "read"):
        if kinds[kind]:
            indirect.append(f"{kinds[kind]} {kind}")
    return "; ".join(filter(None, map(", ".join, (parts, indirect))))


def as_text(decision: Decision) -> str:
    """The decision for a terminal. What matters most comes last, where it stays in view."""
    lines = []
    for title, groups in _sections(decision):
        lines.append(f"{title}:")
        for message, cells in groups.items():
            lines.append(f"  - {plain(message)}")
            for cell in cells:
                lines.append(f"      - {plain(cell)}")
        lines.append("")
    return "\n".join([*lines, headline(decision)])


def as_markdown(decision: Decision) -> str:
    """The decision for a step summary, with what matters most first."""
    lines = [f"## {escape(headline(decision))}"]
    for title, groups in reversed(list(_sections(decision))):
        lines += ["", f"### {title}", ""]
        for message, cells in groups.items():
            lines.append(f"- {escape(message)}")
            for cell in cells:
                lines.append(f"  - {escape(Code(cell))}")
    return "\n".join(lines)


def as_json(decision: Decision) -> str:
    """The decision as one JSON object."""
    problems = list(map(_problem_record, decision.problems))
    return _json(decision.status, problems, list(map(_problem_record, decision.warnings)))


def error_as_json(error: SmokegridError) -> str:
    """The JSON object for a gate that an error kept from deciding."""
    message = without_credentials(str(error))
    record = {"kind": "error", "severity": "unknown", "message": message}
    return _json(error.status, [record | {"subject": "", "cell": None, "finding": None}], [])


def annotations(decision: Decision) -> Iterator[str]:
    """Workflow commands: one for the answer, and one for each of the first causes."""
    level = "notice" if decision.status == Status.DONE else "error"
    yield annotation(level, headline(decision), title="smokegrid gate")
    for severity, title in reversed(_TITLES.items()):
        level = "warning" if severity == "warning" else "error"
        groups = list(_grouped_problems(decision, severity).items())
        for message, cells in groups[:_ANNOTATIONS_SHOWN]:
            yield annotation(level, "\n".join([message, *cells]), title=title)


def _json(status: Status, problems: list[dict[str, Any]], warnings: list[dict[str, Any]]) -> str:
    return json.dumps({"status": int(status), "problems": problems, "warnings": warnings}, indent=1)


def _problem_record(problem: Problem) -> dict[str, Any]:
    return {
        "kind": problem.kind,
        "severity": problem.severity,
        "message": problem.message,
        "subject": problem.subject,
        "cell": _cell_record(problem.cell),
        "finding": msgspec.to_builtins(problem.finding),
    }


def _cell_record(cell: CellResult | None) -> dict[str, Any] | None:
    if cell is None:
        return None
    return {
        "pins": cell.pins,
        "python": cell.python,
        "platform": cell.platform,
        "extra": cell.extra or None,
        "verdict": cell.verdict,
        "reason": cell.reason,
        "evidence": cell.evidence,
    }


def _sections(decision: Decision) -> Iterator[tuple[str, CellsByMessage]]:
    """Each heading with its messages, least important first."""
    for kind in reversed(CHANGE_KINDS):
        changes = [change for change in decision.changes if change.kind == kind]
        groups: CellsByMessage = {}
        for change in changes:
            groups.setdefault(_describe_change(change), []).append(label(change.cell))
        if groups:
            title = f"Since the baseline, {kind} ({count(len(changes), 'cell')})"
            yield title, _shortened(groups, _CELLS_SHOWN)
    for severity, title in _TITLES.items():
        if groups := _grouped_problems(decision, severity):
            yield title, groups


def _grouped_problems(decision: Decision, severity: ProblemSeverity) -> CellsByMessage:
    groups: CellsByMessage = {}
    for problem in (*decision.problems, *decision.warnings):
        if problem.severity == severity:
            cells = groups.setdefault(problem.message, [])
            if problem.cell:
                cells.append(label(problem.cell))
    if severity == "warning":
        return _shortened(groups, _CELLS_SHOWN_IN_A_WARNING)
    return _shortened(groups, _CELLS_SHOWN)


def _shortened(groups: CellsByMessage, limit: int) -> CellsByMessage:
    for cells in groups.values():
        if len(cells) > limit + 1:
            cells[limit:] = [f"and {len(cells) - limit:,} more"]
    return groups


def _describe_change(change: CellChange) -> str:
    now, before = outcome_of(change.cell), change.before
    if change.kind == "gone":
        return f"was {change.cell.verdict}"
    if not before:
        return now
    if change.kind != "regressed":
        return f"{now} (was {outcome_of(before)})"
    if change.moved:
        return f"{now} (moved: {', '.join(change.moved)})"
    if before.installed and change.cell.installed:
        return f"{now} (no dependency moved)"
    return now
