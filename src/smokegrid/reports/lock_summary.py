"""What an audit prints when it only reads the lock: its findings, and what they cover."""

import shlex
from collections import Counter
from pathlib import Path

from smokegrid.model.results import Finding, Results
from smokegrid.model.text import count, join_words, one_line
from smokegrid.results.summary import open_findings


def lock_summary(results: Results) -> str:
    findings, cells = results.findings or [], results.cells
    unaccepted = open_findings(results)
    lines = list(map(_finding_line, unaccepted))
    if lines:
        lines += ["To live with a finding, add it to [[tool.smokegrid.audit.accept]].", ""]

    notes: Counter[str] = Counter()
    platforms, pythons, extras = [], [], set()
    for cell in cells:
        platforms.append(cell.platform)
        pythons.append(cell.python)
        if cell.extra:
            extras.add(cell.extra)
        for note in cell.notes:
            notes[note.message] += 1
    for message, number in notes.items():
        lines.append(one_line(f"- Not known in {count(number, 'cell')}: {message}", 2000))
    if notes:
        lines += ["To find out, probe the lock with --matrix or --import.", ""]

    total = count(len(unaccepted), "finding")
    if accepted := len(findings) - len(unaccepted):
        total += f" ({accepted} more accepted)"
    scope = [join_words(platforms), f"Python {join_words(pythons)}"]
    if extras:
        scope.insert(0, count(len(extras), "extra"))
    total += f" in {count(len(cells), 'cell')} ({'; '.join(scope)})"
    lines.append(f"{one_line(results.matrix.name)}: {total}. Nothing was probed.")
    return "\n".join(lines)


def unchecked_wheels(sentence: str, lock: Path, results: Results) -> str:
    """An audit's sentence on wheels that it could not check, with the command that checks them."""
    command = ["smokegrid", "check", str(lock), "--no-probe"]
    for platform in dict.fromkeys(cell.platform for cell in results.cells):
        command += ["--platform", str(platform)]
    lines = (f"{sentence}.", f"To look them up on the index, run: {shlex.join(command)}", "")
    return "\n".join(one_line(line, 2000) for line in lines)


def _finding_line(finding: Finding) -> str:
    heading = f"{finding.package} ({finding.kind})"
    if finding.extra:
        heading += f" in extra {finding.extra}"
    return one_line(f"- {heading}: {finding.message}", 2000)
