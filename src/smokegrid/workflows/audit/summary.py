"""What an audit prints when it only reads the lock: its findings, and what they cover."""

from smokegrid.model.results import Finding, Results
from smokegrid.model.text import count, one_line
from smokegrid.workflows.audit.findings.places import join


def lock_summary(results: Results) -> str:
    findings, cells = results.findings or [], results.cells
    accepted = sum(finding.accepted is not None for finding in findings)
    lines = [_line(finding) for finding in findings if finding.accepted is None]
    if lines:
        lines += [
            "To live with a finding, add it to [[tool.smokegrid.audit.accept]].",
            "",
        ]
    total = count(len(findings) - accepted, "finding")
    total += f" ({accepted} more accepted)" if accepted else ""
    extras = len({cell.extra for cell in cells if cell.extra})
    scope = f"{count(extras, 'extra')}; " if extras else ""
    scope += f"{join(x.platform for x in cells)}; Python {join(x.python for x in cells)}"
    name = one_line(results.matrix.name)
    lines.append(f"{name}: {total} in {count(len(cells), 'cell')} ({scope}). Nothing was probed.")
    return "\n".join(lines)


def _line(finding: Finding) -> str:
    where = f" in extra {finding.extra}" if finding.extra else ""
    return one_line(f"- {finding.package} ({finding.kind}){where}: {finding.message}", 2000)
