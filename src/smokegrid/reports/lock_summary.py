"""What an audit prints when it only reads the lock: its findings, and what they cover."""

from collections import Counter

from smokegrid.model.results import Finding, Results
from smokegrid.model.text import count, join_words, one_line


def lock_summary(results: Results) -> str:
    findings, cells = results.findings or [], results.cells
    unaccepted = [finding for finding in findings if finding.accepted is None]
    lines = list(map(_finding_line, unaccepted))
    if lines:
        lines += ["To live with a finding, add it to [[tool.smokegrid.audit.accept]].", ""]

    notes: Counter[str] = Counter()
    for cell in cells:
        notes.update(note.message for note in cell.notes)
    for message, number in notes.items():
        lines.append(one_line(f"- Not known in {count(number, 'cell')}: {message}", 2000))
    if notes:
        lines += ["To find out, probe the lock with --matrix or --import.", ""]

    total = count(len(unaccepted), "finding")
    if accepted := len(findings) - len(unaccepted):
        total += f" ({accepted} more accepted)"
    scope = [
        join_words(cell.platform for cell in cells),
        f"Python {join_words(cell.python for cell in cells)}",
    ]
    if extras := {cell.extra for cell in cells if cell.extra}:
        scope.insert(0, count(len(extras), "extra"))
    total += f" in {count(len(cells), 'cell')} ({'; '.join(scope)})"
    lines.append(f"{one_line(results.matrix.name)}: {total}. Nothing was probed.")
    return "\n".join(lines)


def _finding_line(finding: Finding) -> str:
    heading = f"{finding.package} ({finding.kind})"
    if finding.extra:
        heading += f" in extra {finding.extra}"
    return one_line(f"- {heading}: {finding.message}", 2000)
