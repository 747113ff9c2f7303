"""Every use against every release: as results that other commands read, and as a table."""

import sys
from itertools import groupby

from smokegrid.model.results import FORMAT, CellResult, MatrixInfo, ProbeResult, Results, timestamp
from smokegrid.model.text import count, one_line, without_paths
from smokegrid.model.version import __version__
from smokegrid.reports.marks import SIGNS
from smokegrid.reports.markup import Code, escape, table
from smokegrid.static.compare.changes import ApiChange
from smokegrid.static.uses import Use
from smokegrid.workflows.drift.check import DriftCheck, ReleaseColumn
from smokegrid.workflows.drift.wording import describe_change

_METHOD = "not run but read from the source"  # the reports put this after the level, "import"
_MARKS = {
    "pass": f"{SIGNS['pass']} ok",
    "fail": f"{SIGNS['fail']} break",
    "skipped": f"{SIGNS['warning']} review",
}
_NOT_READ = f"{SIGNS['undecided']} not read"


def drift_results(check: DriftCheck, columns: list[ReleaseColumn]) -> Results:
    """Results with a cell for each release, and a probe for each name that the code uses."""
    cells = [_cell(check, column) for column in columns]
    description = (
        f"The code's uses of {check.package}, checked against each release's source and compared "
        f"with {check.old_version}. Nothing was installed, imported or run."
    )
    name = f"{check.package} drift"
    return Results(
        format=FORMAT,
        kind="drift",
        created=timestamp(),
        smokegrid=__version__,
        matrix=MatrixInfo(name, description, size=len(cells), axes=[[check.package]]),
        cells=cells,
    )


def uses_table(results: Results) -> str:
    """Markdown with a row for each name. Neighbouring releases that look alike share a column."""
    names: set[str] = set()
    for cell in results.cells:
        names.update(probe.name for probe in cell.probes)
    headings = ["Use"]
    rows: dict[str, list[str]] = {name: [Code(name)] for name in sorted(names)}
    for marks, group in groupby(results.cells, _marks):
        versions = list(map(_version, group))
        headings.append(" to ".join(dict.fromkeys([versions[0], versions[-1]])))
        for name, row in rows.items():
            row.append(marks.get(name, _NOT_READ))

    sizes = f"{count(len(names), 'name')}, {count(len(results.cells), 'release')}"
    blocks = [
        f"## {escape(results.matrix.name)}: {sizes}",
        escape(results.matrix.description),
        table(headings, sorted(rows.values(), key=_row_order), "markdown"),
        _legend(results),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _cell(check: DriftCheck, column: ReleaseColumn) -> CellResult:
    python = "{}.{}".format(*sys.version_info)
    cell = CellResult(pins={check.package: column.version}, python=python, verdict=column.verdict)
    causes = []
    for name, changes in column.names.items():
        probe = _probe(check, name, changes)
        cell.probes.append(probe)
        if probe.failed:
            causes.append(probe.cause)
    if cell.verdict == "fail":
        cell.reason = one_line("; ".join(dict.fromkeys(causes)), 1000)
    elif column.error:
        cell.reason = column.error
    elif not column.all_parsed:
        cell.reason = "a file does not parse, so not every use was checked"
    elif cell.verdict == "undecided":
        cell.reason = "no use can be decided from the source"
    return cell


def _probe(check: DriftCheck, name: str, changes: list[tuple[Use, ApiChange]]) -> ProbeResult:
    if not changes:
        return ProbeResult(name, "pass", method=_METHOD)
    lines = []
    for use, change in changes:
        text = describe_change(change, check.old_version)
        lines.append(f"{without_paths(use.file)}:{use.line}: {text}")
    evidence = "\n".join(dict.fromkeys(lines))
    worst = changes[0][1]
    if not worst.is_break:
        return ProbeResult(name, "skipped", evidence, unknown=True, method=_METHOD)

    cause = describe_change(worst, check.old_version)
    if not worst.difference.name:  # a change to a call does not say which function it is about
        cause = f"{name.rpartition('.')[2]}: {cause}"
    return ProbeResult(name, "fail", evidence, cause, method=_METHOD)


def _marks(cell: CellResult) -> dict[str, str]:
    return {probe.name: _MARKS[probe.outcome] for probe in cell.probes}


def _version(cell: CellResult) -> str:
    return next(iter(cell.pins.values())) or ""


def _row_order(row: list[str]) -> tuple[bool, bool]:
    """Names with a break come first, and then those that change."""
    marks = set(row[1:])
    return _MARKS["fail"] not in marks, len(marks) == 1


def _legend(results: Results) -> str:
    """Each cause once, with the first release that has it."""
    first_version: dict[str, str] = {}
    for cell in results.cells:
        for probe in cell.probes:
            if probe.outcome != "pass":
                cause = probe.cause or probe.error.partition("\n")[0]
                first_version.setdefault(cause, _version(cell))
        if cell.verdict == "undecided":
            first_version.setdefault(cell.reason, _version(cell))
    lines = []
    for cause, version in first_version.items():
        lines.append(f"- {escape(version)}: {escape(cause)}")
    return "\n".join(lines)
