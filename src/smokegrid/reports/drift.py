"""What ``drift`` found, as findings, and those as text, JSON and annotations."""

import json
import textwrap
from collections import Counter
from operator import attrgetter

import msgspec

from smokegrid.model.results import Finding
from smokegrid.model.text import count, one_line
from smokegrid.reports.github import annotation
from smokegrid.reports.markup import plain
from smokegrid.workflows.drift.check import DriftCheck, DriftOutcome
from smokegrid.workflows.drift.wording import describe_parse_failure, use_finding

_LONGEST_SIGNATURE = 400
_JSON_FIELDS = (
    *("file", "line", "symbol", "severity", "message"),
    *("since", "old", "new", "moved_to", "unread"),
)


def drift_findings(check: DriftCheck, outcome: DriftOutcome) -> list[Finding]:
    """One finding for each affected use and each file that does not parse, in source order."""
    findings = unparsed_source_findings(check)
    for item in outcome.affected:
        finding = use_finding(item, check.package, check.old_version, check.new_version)
        findings.append(_with_signatures(finding))
    for failure in outcome.parse_failures:  # such as the module of a base class
        use = check.uses[0]
        message = f"not every use was checked: {describe_parse_failure(failure)}"
        findings.append(_unparsed_finding(check, message, use.file, use.line, use.symbol))

    # Two uses on one line, such as a read and a call, can give the same finding.
    key = attrgetter("file", "line", "severity", "symbol", "message")
    unique = {key(finding): finding for finding in findings}
    return sorted(unique.values(), key=key)


def unparsed_source_findings(check: DriftCheck) -> list[Finding]:
    """One finding for each of the program's own files that does not parse."""
    findings = []
    for failure in check.source_failures:
        message = f"this file was not checked: {describe_parse_failure(failure, 'it')}"
        findings.append(_unparsed_finding(check, message, failure.file, failure.line))
    return findings


def findings_json(findings: list[Finding]) -> str:
    """A JSON list, in which every finding has every field."""
    rows = []
    for finding in findings:
        rows.append({name: getattr(finding, name) for name in _JSON_FIELDS})
    return msgspec.json.format(msgspec.json.encode(rows), indent=1).decode()


def finding_text(finding: Finding) -> str:
    """The place on one line, as a compiler gives it, and the message indented below."""
    heading = f"{finding.file}:{finding.line}: {_title(finding)}"
    return "\n    ".join(map(plain, [heading, *finding.message.split("\n")]))


def finding_annotation(finding: Finding) -> str:
    """The finding as an annotation for GitHub Actions."""
    level = "error" if finding.severity == "break" else "warning"
    return annotation(
        level, finding.message, title=_title(finding), file=finding.file, line=finding.line
    )


def drift_summary(
    check: DriftCheck, outcome: DriftOutcome, findings: list[Finding], is_complete: bool
) -> str:
    """The names that could not be checked, if any, and a last line with the counts."""
    lines = []
    if outcome.unchecked:
        lines.append("Not checked, because the package's source does not show these names:")
        names = ", ".join(outcome.unchecked)
        lines += textwrap.wrap(
            names, 100, initial_indent="    ", subsequent_indent="    ", break_long_words=False
        )
    severities = Counter(finding.severity for finding in findings)
    files, places = set(), set()
    for use in check.uses:
        if not use.guessed:
            files.add(use.file)
            places.add((use.file, use.line))
    counts = (
        f"{check.package} {check.old_version} to {check.new_version}: "
        f"{count(severities['break'], 'break')}, {severities['review']:,} to review. "
        f"Checked {count(len(places), 'line')} in {count(len(files), 'file')}."
    )
    if not is_complete:
        counts += " The check is not complete."
    return "\n".join([*lines, counts])


def imports_toml(specs: list[str]) -> str:
    """The ``imports`` of a matrix file."""
    lines = ["imports = ["]
    for spec in specs:
        lines.append(f"  {json.dumps(spec, ensure_ascii=False)},")
    return "\n".join([*lines, "]"])


def _with_signatures(finding: Finding) -> Finding:
    lines = [finding.message]
    for label, signature in (("old", finding.old), ("new", finding.new)):
        if signature:
            lines.append(f"{label}: {one_line(signature, _LONGEST_SIGNATURE)}")
    return msgspec.structs.replace(finding, message="\n".join(lines))


def _title(finding: Finding) -> str:
    return ": ".join(filter(None, (finding.severity, finding.symbol)))


def _unparsed_finding(
    check: DriftCheck, message: str, file: str, line: int, symbol: str = ""
) -> Finding:
    return Finding(
        kind="unparsed",
        extra=None,
        package=check.package,
        message=message,
        severity="review",
        file=file,
        line=line,
        symbol=symbol,
        unread=True,
    )
