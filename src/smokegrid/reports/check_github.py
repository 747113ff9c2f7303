"""A check in a GitHub workflow: annotations on the lines at fault, and the step summary."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from smokegrid.model.errors import Status
from smokegrid.model.results import Finding
from smokegrid.model.text import count
from smokegrid.reports import check as check_report
from smokegrid.reports import comparison as comparison_report
from smokegrid.reports.github import annotation
from smokegrid.reports.markup import Code, escape, table
from smokegrid.workflows.check.comparison import Comparison
from smokegrid.workflows.check.run import Check
from smokegrid.workflows.check.targets import ProjectTarget

_MOST_ERRORS = 10  # GitHub shows no more of one step's
_TITLE = "smokegrid check"

FileLine = tuple[Path, int | None]


def annotations(check: Check, flags: Sequence[str] = ()) -> Iterator[str]:
    """Workflow commands: one for the answer, and an error for each line at fault."""
    level = "warning" if check.status == Status.UNDECIDED else "notice"
    yield annotation(level, "\n".join([_headline(check), *_advice(check, flags)]), title=_TITLE)
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    errors = []
    for group in check_report.grouped(check, "break"):
        message = "\n".join(check_report.described(group, check))
        places = [
            place for place in _at_fault(group[0], check) if place[0].is_relative_to(workspace)
        ]
        for path, line in places:
            file = str(path.relative_to(workspace))
            errors.append(annotation("error", message, title=_TITLE, file=file, line=line))
        if not places:
            errors.append(annotation("error", message, title=_TITLE))
    yield from errors[:_MOST_ERRORS]


def step_summary(check: Check, flags: Sequence[str] = ()) -> str:
    """The check as Markdown: its breaks and their fix, and then the rest, folded."""
    parts = [
        f"## {escape(_headline(check))}",
        _bullets(check_report.grouped(check, "break"), check),
    ]
    if advice := "\n".join(_advice(check, flags)):
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", advice)), default=0))
        parts.append(f"{fence}text\n{advice}\n{fence}")
    if check.not_checked:
        items = [f"- {escape(Code(one.package))}: {escape(one.why)}" for one in check.not_checked]
        parts += ["### Not checked", "\n".join(items)]

    old: list[list[Finding]] = []
    others: list[list[Finding]] = []
    for group in check_report.grouped(check, "review"):
        if group[0].is_new is False:
            old.append(group)
        else:
            others.append(group)
    if old:
        parts.append(
            _folded(f"{count(len(old), 'old problem')}, not blocking", _bullets(old, check))
        )
    if others:
        parts.append(_folded(f"{len(others)} for review", _bullets(others, check)))
    if isinstance(check, Comparison) and check.changes:
        parts.append(_folded(count(len(check.changes), "change"), _changes(check)))
    parts.append(escape(f"Checked {check_report.scope(check)}."))
    return "\n\n".join(filter(None, parts))


def _headline(check: Check) -> str:
    if isinstance(check, Comparison):
        return re.sub(":$", ".", comparison_report.headline(check))
    if breaks := check_report.grouped(check, "break"):
        return f"{count(len(breaks), 'break')}."
    return "Could not be decided: not everything ran." if check.status else "No break found."


def _advice(check: Check, flags: Sequence[str]) -> list[str]:
    if isinstance(check, Comparison):
        return comparison_report.advice_lines(check, flags)
    return check_report.fix_lines(check, flags)


def _at_fault(finding: Finding, check: Check) -> Iterator[FileLine]:
    """The project's line that asks for what is missing, and the lock's line of each culprit."""
    target = check.target
    if isinstance(check, Comparison) and check.is_upgrade:  # whose new side is in no file
        target = check.old
    if not isinstance(target, ProjectTarget):
        return
    source = target.folder / finding.file
    if finding.asker in (None, target.discovery.project) and source.is_file():
        yield source.resolve(), finding.line or None
    for name in finding.culprits or [finding.package]:
        path, line = target.lock.place_of(name, _version(name, finding, check))
        if line or finding.culprits:  # one that the change removed has no line
            yield path.resolve(), line


def _version(name: str, finding: Finding, check: Check) -> str:
    """A package's version in the cell of a finding."""
    for cell in check.cells:
        result = cell.result
        place = (result.platform, result.python, result.extra or None)
        if place == (finding.platform, finding.python, finding.extra):
            return result.pins.get(name) or ""
    return ""


def _bullets(groups: Sequence[list[Finding]], check: Check) -> str:
    lines = []
    for group in groups:
        first, *rest = check_report.described(group, check)
        lines += [f"- {escape(first)}", *(f"  - {escape(line)}" for line in rest)]
    return "\n".join(lines)


def _changes(comparison: Comparison) -> str:
    rows = []
    for change in comparison.changes:
        old, new = (entry.version if entry else "absent" for entry in (change.old, change.new))
        rows.append([change.name, old, new, "culprit" * (change.name in comparison.culprits)])
    return table(["Package", "Old", "New", ""], rows, "markdown")


def _folded(title: str, markdown: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{markdown}\n\n</details>"
