"""Every use against every release, as results that the other commands can read."""

import sys
from collections import defaultdict
from itertools import groupby

from smokegrid.model.results import FORMAT, CellResult, MatrixInfo, ProbeResult, Results, timestamp
from smokegrid.model.text import count, one_line, without_paths
from smokegrid.model.version import __version__
from smokegrid.reports.marks import SIGNS
from smokegrid.reports.markup import Code, escape
from smokegrid.reports.tables import table
from smokegrid.static.compare.change import Change
from smokegrid.static.release.things import Missing, Unknown
from smokegrid.static.uses import Use
from smokegrid.workflows.drift.survey import Column, Survey

_METHOD = "not run but read from the source"  # the reports put this after the level, "import"


def as_results(survey: Survey) -> Results:
    """A cell for each release, with a probe for each name that the code uses."""
    rows: dict[str, list[Use]] = defaultdict(list)
    for use in survey.uses:
        if not (use.inferred and isinstance(survey.old.follow(use)[-1], Missing | Unknown)):
            rows[use.symbol].append(use)
    cells = [_cell(survey, version, column, rows) for version, column in survey.columns().items()]
    description = (
        f"The code's uses of {survey.package}, checked against each release's source and compared "
        f"with {survey.old.version}. Nothing was installed, imported or run."
    )
    name = f"{survey.package} drift"
    return Results(
        format=FORMAT,
        kind="drift",
        created=timestamp(),
        smokegrid=__version__,
        matrix=MatrixInfo(name, description, size=len(cells), axes=[[survey.package]]),
        cells=cells,
    )


def _cell(
    survey: Survey, version: str, column: Column | None, rows: dict[str, list[Use]]
) -> CellResult:
    python = "{}.{}".format(*sys.version_info)
    cell = CellResult(pins={survey.package: version}, python=python, verdict="undecided")
    if column is None:
        cell.reason = survey.unreadable[version]
        return cell
    cell.probes = [_probe(symbol, uses, column) for symbol, uses in sorted(rows.items())]
    if failed := [probe for probe in cell.probes if probe.failed]:
        cell.verdict, cell.reason = (
            "fail",
            one_line("; ".join(dict.fromkeys(p.cause for p in failed)), 1000),
        )
    elif survey.unread or survey.unparsed(version) or any(c.unparsed for c in column.values()):
        cell.reason = "a file does not parse, so not every use was checked"
    elif any(probe.outcome == "pass" for probe in cell.probes):
        cell.verdict = "pass"
    else:
        cell.reason = "no use can be decided from the source"
    return cell


def _probe(symbol: str, uses: list[Use], column: Column) -> ProbeResult:
    changes = [(use, _as_seen(use, column)) for use in uses if use in column]
    changes.sort(key=lambda pair: (pair[1].severity != "break", pair[1].follows))
    if not changes:
        return ProbeResult(symbol, "pass", method=_METHOD)
    error = "\n".join(
        dict.fromkeys(f"{without_paths(u.file)}:{u.line}: {c.text}" for u, c in changes)
    )
    worst = changes[0][1]
    if worst.severity == "review":
        return ProbeResult(symbol, "skipped", error, unknown=True, method=_METHOD)
    name = symbol.rpartition(".")[2]
    cause = (
        worst.text if worst.gone_at is not None or name in worst.text else f"{name}: {worst.text}"
    )
    return ProbeResult(symbol, "fail", error, cause, method=_METHOD)


def _as_seen(use: Use, column: Column) -> Change:
    """A use that only follows a guarded import is no worse off than that import."""
    change = column[use]
    leaders = [c for u, c in column.items() if not c.follows and c.gone_at == change.gone_at]
    certain = any(c.severity == "break" and c.text == change.text for c in leaders)
    return change.softened("its import is guarded" if change.follows and not certain else "")


def uses_table(results: Results) -> str:
    """Markdown with a row for each use. Neighbouring releases that look alike share a column."""
    names = sorted({probe.name for cell in results.cells for probe in cell.probes})
    marks = {id(cell): _marks(cell, names) for cell in results.cells}
    groups = [list(cells) for _, cells in groupby(results.cells, lambda cell: marks[id(cell)])]
    rows = [
        [Code(name), *(marks[id(cells[0])][index] for cells in groups)]
        for index, name in enumerate(names)
    ]
    rows.sort(key=lambda row: (not any("break" in x for x in row[1:]), len(set(row[1:])) == 1))
    blocks = [
        f"## {escape(results.matrix.name)}: {count(len(names), 'name')}, "
        f"{count(len(results.cells), 'release')}",
        escape(results.matrix.description),
        table(["Use", *map(_heading, groups)], rows, "markdown"),
        "\n".join(_legend(results)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _marks(cell: CellResult, names: list[str]) -> list[str]:
    words = {"pass": ("pass", "ok"), "fail": ("fail", "break"), "skipped": ("warning", "review")}
    found = {probe.name: words[probe.outcome] for probe in cell.probes}
    pairs = [found.get(name, ("undecided", "not read")) for name in names]
    return [f"{SIGNS[sign]} {word}" for sign, word in pairs]


def _version(cell: CellResult) -> str:
    return next(iter(cell.pins.values())) or ""


def _heading(cells: list[CellResult]) -> str:
    return " to ".join(dict.fromkeys((_version(cells[0]), _version(cells[-1]))))


def _legend(results: Results) -> list[str]:
    """Each cause once, with the first release that has it."""
    first: dict[str, str] = {}
    for cell in results.cells:
        causes = [p.cause or p.error.partition("\n")[0] for p in cell.probes if p.outcome != "pass"]
        for cause in [*causes, *([cell.reason] if cell.verdict == "undecided" else [])]:
            first.setdefault(cause, _version(cell))
    return [f"- {escape(version)}: {escape(cause)}" for cause, version in first.items()]
