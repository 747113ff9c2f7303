"""Printing what drift found."""

from collections import Counter

import msgspec

from smokegrid.model.text import count
from smokegrid.reports.github import annotation
from smokegrid.reports.markup import plain
from smokegrid.workflows.drift.findings import Finding


def as_json(findings: list[Finding]) -> str:
    return msgspec.json.format(msgspec.json.encode(findings), indent=1).decode()


def as_text(finding: Finding) -> str:
    first, *rest = finding.message.split("\n")
    head = f"{finding.file}:{finding.line}: {finding.severity}: {finding.symbol}".rstrip(": ")
    # A line that starts with a colon could be taken for a workflow command.
    head = f"./{head}" if head.lstrip().startswith("::") else head
    return "\n    ".join(map(plain, [head, first, *rest]))


def as_annotation(finding: Finding) -> str:
    level = "error" if finding.severity == "break" else "warning"
    title = f"{finding.severity}: {finding.symbol}".rstrip(": ")
    return annotation(level, finding.message, title=title, file=finding.file, line=finding.line)


def tally(findings: list[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return f"{count(counts['break'], 'break')}, {counts['review']:,} to review"
