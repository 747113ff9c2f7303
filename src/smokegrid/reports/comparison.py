"""What ``check --against`` and ``--upgrade`` print: the new breaks, and what to hold back."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from smokegrid.model.results import Finding
from smokegrid.model.text import count, join_words, listed, one_line
from smokegrid.reports import check as check_report
from smokegrid.system.host import this_platform
from smokegrid.workflows.check.comparison import ComparedCell, Comparison
from smokegrid.workflows.check.targets import EnvironmentTarget, ProjectTarget

_LONGEST_LINE = 100_000  # a command must not be cut
_TITLES = {
    "flaky": "Flaky probes, for which no package is blamed:",
    "old": "Old problems, which the other side has too, and which do not block:",
    "unknown": "Failures that may or may not be new:",
}
_UPGRADE_COMMANDS = {
    "uv": "uv lock --upgrade",
    "poetry": "poetry update",
    "pdm": "pdm update",
    "pipenv": "pipenv update",
}


def comparison_lines(
    comparison: Comparison, flags: Sequence[str] = (), *, full: bool = False
) -> list[str]:
    """The whole report. ``flags`` tell an installer where packages come from."""
    sections = defaultdict(list)
    for finding in comparison.findings:
        sections[_section_of(finding)].append(finding)
    lines = [headline(comparison), *_listed(comparison, sections["break"])]
    lines += advice_lines(comparison, flags)
    for section, title in _TITLES.items():
        if sections[section]:
            lines += ["", title, *_listed(comparison, sections[section])]
    if full and comparison.changes:
        lines += ["", "Changes:"]
        for change in comparison.changes:
            lines.append(f"  {one_line(str(change))}")
    rest = replace(comparison, findings=sections["review"])
    return [*lines, *check_report.remark_lines(rest, full=full), "", _closing(rest, full)]


def headline(comparison: Comparison) -> str:
    """How many packages changed, and how many breaks are new."""
    names = {change.name for change in comparison.changes}
    verb = "would change" if comparison.is_upgrade else "changed"
    if names:
        changed = f"{count(len(names), 'package')} {verb}."
    elif all(cell.old and cell.locked for cell in comparison.compared):
        changed = f"No package {verb}."
    else:
        changed = "Not both sides could be resolved."
    if breaks := len(check_report.grouped(comparison, "break")):
        return f"{changed} {count(breaks, 'new break')}:"
    if comparison.status:
        return f"{changed} Could not be decided: no new break is certain, but not all is known."
    if any(cell.is_reached for cell in comparison.compared):
        return f"{changed} No new break."
    return changed


def advice_lines(comparison: Comparison, flags: Sequence[str] = ()) -> list[str]:
    """What to hold back, and the commands that do it."""
    lines = []
    if comparison.broken and not comparison.is_probed:
        return ["Nothing was run, so no fix was tested; for one, leave out --no-probe."]
    if comparison.conflict:
        lines.append(one_line(f"No one fix suits every cell: {comparison.conflict}."))
    elif comparison.broken and all(cell.held for cell in comparison.broken):
        lines.append(one_line(_holding(comparison), _LONGEST_LINE))
    return [*lines, *_command_lines(comparison, flags)]


def as_json(comparison: Comparison, flags: Sequence[str] = ()) -> dict[str, object]:
    """The comparison as ``--json`` prints it: what a check has, and more."""
    answer = check_report.as_json(comparison, flags)
    findings = []
    for finding in comparison.findings:
        more = {"new": finding.is_new, "culprits": finding.culprits}
        findings.append(check_report.finding_data(finding) | more)
    changes = []
    for change in comparison.changes:
        old, new = change.old and change.old.version, change.new and change.new.version
        changes.append({"package": change.name, "old": old, "new": new})
    command = _lock_command(comparison, flags)
    if not command and not _pins_come_first(comparison):
        command = _upgrade_command(comparison, flags)
    return answer | {
        "findings": findings,
        "culprits": comparison.culprits,
        "changes": changes,
        "held_back": sorted({change.name for change in comparison.held}),
        "upgrade": _safe_pins(comparison, comparison.compared),
        "command": command or None,
    }


def _section_of(finding: Finding) -> str:
    if finding.severity == "break":
        return "break"
    if finding.kind == "flaky":
        return "flaky"
    return {True: "review", False: "old", None: "unknown"}[finding.is_new]


def _listed(comparison: Comparison, findings: list[Finding]) -> list[str]:
    """Findings of one severity, indented, in the words of a check."""
    if not findings:
        return []
    lines = check_report.finding_lines(replace(comparison, findings=findings), findings[0].severity)
    return [f"  {line}" for line in lines]


def _command_lines(comparison: Comparison, flags: Sequence[str]) -> list[str]:
    target = comparison.target
    title = "Tested upgrade" if comparison.is_upgrade else "Tested fix"
    if command := _lock_command(comparison, flags):
        lines = [one_line(f"{title}: {command}", _LONGEST_LINE)]
        if isinstance(target, ProjectTarget) and target.folder != Path.cwd():
            lines.append(f"  in {one_line(str(target.lock.path.parent))}")
        return lines

    command = one_line(_upgrade_command(comparison, flags), _LONGEST_LINE)
    if not command:
        return [*check_report.fix_lines(comparison, flags), *_leftovers(comparison)]
    if _pins_come_first(comparison):
        return [*check_report.fix_lines(comparison, flags), f"Then: {command}"]
    lines = [f"{title}: {command}"]
    if target.tool in check_report.PIP_TOOLS and isinstance(target, ProjectTarget):
        lines.append(f"  to keep it, pin the same in {one_line(target.name)}")
    return lines


def _pins_come_first(comparison: Comparison) -> bool:
    """Whether the tool's own upgrade would bring the break, unless the fix is added before it."""
    return bool(comparison.fix) and comparison.target.tool in _UPGRADE_COMMANDS


def _holding(comparison: Comparison) -> str:
    actions = defaultdict(list)
    for change in comparison.held:
        if not change.old:
            actions["leave out"].append(change.name)
        elif not change.old_pin:
            actions["restore"].append(f"the old {change.name}")
        elif change.new:
            actions["hold back"].append(f"{change.name}=={change.old_pin}")
        else:
            actions["restore"].append(f"{change.name}=={change.old_pin}")
    clauses = []
    for verb in sorted(actions):
        clauses.append(f"{verb} {join_words(actions[verb])}")
    text = ", and ".join(clauses)
    text = text[0].upper() + text[1:]
    if len(comparison.undone) == len(comparison.changes):
        return f"{text}; no other change is left."
    if comparison.is_undecided:
        return f"{text}; the other changes pass as far as they could be tested."
    return f"{text}; the other changes pass."


def _leftovers(comparison: Comparison) -> list[str]:
    """An installer leaves what only the newer releases needed, and the fix was tested without."""
    if comparison.target.tool not in check_report.PIP_TOOLS or not comparison.fix:
        return []
    if not all(cell.is_held_back for cell in comparison.broken):
        return []
    names = []
    for change in comparison.undone:
        if not change.old:
            names.append(change.name)
    if not names:
        return []
    return [f"  and remove {one_line(listed(names, 50), 2000)}, which only the newer releases need"]


def _is_settled(comparison: Comparison) -> bool:
    """Whether everything was run, and passed as it is or with the fix."""
    if not comparison.is_probed or not comparison.changes or comparison.is_undecided:
        return False
    return bool(comparison.fix) or not comparison.status


def _lock_command(comparison: Comparison, flags: Sequence[str]) -> str:
    """The one ``uv lock`` that applies the answer, if the project's requirements allow it."""
    pins = comparison.fix
    is_due = _is_settled(comparison) if comparison.is_upgrade else bool(pins)
    if comparison.target.tool != "uv" or not is_due or not comparison.holds_everywhere(pins):
        return ""
    if not all(change.new for change in comparison.held):  # a removed one has to be added again
        return ""
    for cell in comparison.compared:
        for line in cell.locked.lines if cell.locked else ():
            if line.name in pins and (line.direct or pins[line.name] not in line.specifier):
                return ""
    words = ["uv", "lock"]
    if comparison.is_upgrade and isinstance(comparison.target, ProjectTarget):
        words.append("--upgrade")
        if cutoff := comparison.target.lock.scope.sources.exclude_newer:
            words.append(f"--exclude-newer={cutoff}")
    for name, version in pins.items():
        words += ["--upgrade-package", f"{name}=={version}"]
    return shlex.join([*words, *flags])


def _upgrade_command(comparison: Comparison, flags: Sequence[str]) -> str:
    """What makes the upgrade. pip is given every pin; another tool has the fix's by then."""
    target = comparison.target
    if not comparison.is_upgrade or not _is_settled(comparison):
        return ""
    if target.tool in _UPGRADE_COMMANDS:
        return _UPGRADE_COMMANDS[target.tool]
    here = [cell for cell in comparison.compared if cell.result.platform == this_platform()]
    pins = _safe_pins(comparison, here or comparison.compared[:1])
    if not pins:
        return ""
    if isinstance(target, EnvironmentTarget) and target.tool == "uv-pip":
        flags = [f"--python={target.environment.python}", *flags]
    return shlex.join([*check_report.pip_install(target), *pins, *flags])


def _safe_pins(comparison: Comparison, cells: Sequence[ComparedCell]) -> list[str]:
    """The largest safe upgrade: each version that passed, and that the old side does not have."""
    if not _is_settled(comparison):
        return []
    pins: set[str] = set()
    for cell in cells:
        for name, version in cell.passed_versions().items():
            pins.add(f"{name}=={version}")
    return sorted(pins)


def _closing(comparison: Comparison, full: bool) -> str:
    other = "an upgrade" if comparison.is_upgrade else comparison.old.name
    text = f"Compared {check_report.scope(comparison)} with {other}."
    cells = comparison.compared
    if skipped := sum(not cell.is_reached for cell in cells):
        text += f" Skipped {skipped} of {count(len(cells), 'cell')}, which no change reaches."
    if not full and (reviews := check_report.grouped(comparison, "review")):
        text += f" {len(reviews)} for review, which --full lists."
    return one_line(text, 2000)
