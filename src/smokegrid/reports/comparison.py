"""What ``check --against`` and ``--upgrade`` print: the new breaks, and what to hold back."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from smokegrid.model.results import Finding
from smokegrid.model.text import count, join_words, listed, one_line
from smokegrid.reports import check as check_report
from smokegrid.system.host import this_platform
from smokegrid.workflows.check.comparison import ComparedCell, Comparison
from smokegrid.workflows.check.targets import EnvironmentTarget, ProjectTarget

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
    breaks, old, flaky, reviews = [], [], [], []
    for finding in comparison.findings:
        if finding.severity == "break":
            breaks.append(finding)
        elif finding.kind == "flaky":
            flaky.append(finding)
        elif finding.is_new is False:
            old.append(finding)
        else:
            reviews.append(finding)
    lines = [headline(comparison), *_listed(comparison, breaks), *advice_lines(comparison, flags)]
    for title, findings in (
        ("Flaky probes, for which no package is blamed:", flaky),
        ("Old problems, which the other side has too, and which do not block:", old),
        ("Failures that may or may not be new:", [one for one in reviews if one.is_new is None]),
    ):
        if findings:
            lines += ["", title, *_listed(comparison, findings)]
    if full and comparison.changes:
        lines += ["", "Changes:", *(f"  {one_line(str(one))}" for one in comparison.changes)]
    rest = replace(comparison, findings=[*breaks, *(one for one in reviews if one.is_new)])
    lines += check_report.remark_lines(rest, full=full)
    return [*lines, "", _closing(rest, full)]


def headline(comparison: Comparison) -> str:
    """How many packages changed, and how many breaks are new."""
    names = {change.name for change in comparison.changes}
    verb = "would change" if comparison.is_upgrade else "changed"
    changed = f"{count(len(names), 'package')} {verb}." if names else f"No package {verb}."
    if not names and not all(cell.old and cell.locked for cell in comparison.compared):
        changed = "One side could not be resolved."
    if breaks := len(check_report.grouped(comparison, "break")):
        return f"{changed} {count(breaks, 'new break')}:"
    if comparison.status:
        return f"{changed} Could not be decided: no new break is certain, but not all is known."
    if any(cell.is_reached for cell in comparison.compared):
        return f"{changed} No new break."
    return changed


def advice_lines(comparison: Comparison, flags: Sequence[str] = ()) -> list[str]:
    """What to hold back, and the commands that do it."""
    target, lines = comparison.target, []
    broken = [cell for cell in comparison.compared if cell.is_broken]
    if broken and not comparison.is_probed:
        return ["Nothing was run, so no fix was tested; for one, leave out --no-probe."]
    if comparison.conflict:
        lines.append(f"No one fix suits every cell: {comparison.conflict}.")
    elif broken and all(cell.held for cell in broken):
        lines.append(_holding(comparison))

    if command := _lock_command(comparison, flags):
        lines.append(f"Tested {'upgrade' if comparison.is_upgrade else 'fix'}: {command}")
        if isinstance(target, ProjectTarget) and target.folder != Path.cwd():
            lines.append(f"  in {target.lock.path.parent}")
        return _one_line_each(lines)
    pins_all = comparison.is_upgrade and comparison.target.tool not in _UPGRADE_COMMANDS
    if not (pins_all and comparison.fix):
        lines += check_report.fix_lines(comparison, flags)
    if command := _upgrade_command(comparison, flags):
        lines.append(f"{'Then' if broken and not pins_all else 'Tested upgrade'}: {command}")
        if pins_all and not isinstance(comparison.target, EnvironmentTarget):
            lines.append(f"  to keep it, pin the same in {comparison.target.name}")
    elif comparison.fix and comparison.target.tool in ("pip", "uv-pip"):
        lines += _leftovers(comparison)
    return _one_line_each(lines)


def as_json(comparison: Comparison, flags: Sequence[str] = ()) -> dict[str, object]:
    """The comparison as ``--json`` prints it: what a check has, and more."""
    answer = check_report.as_json(comparison, flags)
    findings = []
    for finding in comparison.findings:
        more = {"new": finding.is_new, "culprits": finding.culprits}
        findings.append(check_report.finding_data(finding) | more)
    changes = []
    for change in comparison.changes:
        old, new = (entry.version if entry else None for entry in (change.old, change.new))
        changes.append({"package": change.name, "old": old, "new": new})
    return answer | {
        "findings": findings,
        "culprits": comparison.culprits,
        "changes": changes,
        "held_back": sorted({change.name for change in comparison.held}),
        "upgrade": _safe_pins(comparison, comparison.compared),
        "command": _lock_command(comparison, flags) or _upgrade_command(comparison, flags) or None,
    }


def _listed(comparison: Comparison, findings: list[Finding]) -> list[str]:
    """Findings of any severity, as a check lists its breaks."""
    as_breaks = [structs.replace(finding, severity="break") for finding in findings]
    lines = check_report.break_lines(replace(comparison, findings=as_breaks))
    return [f"  {line}" for line in lines]


def _one_line_each(lines: list[str]) -> list[str]:
    return ["  " * line.startswith(" ") + one_line(line, 100_000) for line in lines]


def _holding(comparison: Comparison) -> str:
    actions: dict[str, list[str]] = {"hold back": [], "leave out": [], "restore": []}
    for change in comparison.held:
        if change.old_pin:
            verb = "hold back" if change.new else "restore"
            actions[verb].append(f"{change.name}=={change.old_pin}")
        elif change.old:
            actions["restore"].append(f"the old {change.name}")
        else:
            actions["leave out"].append(change.name)
    text = ", and ".join(f"{verb} {join_words(names)}" for verb, names in actions.items() if names)
    text = text[0].upper() + text[1:]
    if len(comparison.undone) < len(comparison.changes):
        return f"{text}; the other changes pass."
    return f"{text}; no other change is left."


def _leftovers(comparison: Comparison) -> list[str]:
    """An installer leaves what only the newer releases needed, and the fix was tested without."""
    names = [change.name for change in comparison.undone if not change.old]
    if not names or not comparison.fix.keys() <= {one.name for one in comparison.undone}:
        return []
    return [f"  and remove {listed(names)}, which only the newer releases need"]


def _is_settled(comparison: Comparison) -> bool:
    """Whether everything was run, and passed as it is or with the fix."""
    if not comparison.is_probed or not comparison.changes:
        return False
    if any(cell.is_undecided for cell in comparison.compared):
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
    words = ["uv", "lock", *["--upgrade"] * comparison.is_upgrade]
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
    words = ["uv", "pip"] if target.tool == "uv-pip" else ["pip"]
    if isinstance(target, EnvironmentTarget) and target.tool == "pip":
        words[:0] = [str(target.environment.python), "-m"]
    elif isinstance(target, EnvironmentTarget):
        flags = [f"--python={target.environment.python}", *flags]
    return shlex.join([*words, "install", *pins, *flags])


def _safe_pins(comparison: Comparison, cells: Sequence[ComparedCell]) -> list[str]:
    """The largest safe upgrade: each version that passed, and that the old side does not have."""
    if not _is_settled(comparison):
        return []
    pins = set()
    for cell in cells:
        versions = {name: one.new.version for name, one in cell.changes.items() if one.new}
        fix = cell.fix.pins if cell.fix else {}
        if fix.keys() <= {change.name for change in cell.undone}:
            for change in cell.undone:
                versions.pop(change.name, None)
        else:
            versions |= fix
        pins.update(f"{name}=={version}" for name, version in versions.items())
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
