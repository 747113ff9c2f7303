"""smokegrid explain"""

import argparse
import shlex
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from msgspec import UNSET

from smokegrid.model.errors import BadInputError, Status
from smokegrid.model.results import BROKEN, CellResult, ProbeResult, Results
from smokegrid.model.selectors import Selector
from smokegrid.model.text import count, one_line, printable
from smokegrid.reports.markup import table
from smokegrid.results.compare import passes
from smokegrid.results.demands import why_not_passed
from smokegrid.results.join import indirectness
from smokegrid.results.nearest import nearest_passing
from smokegrid.results.rebuild import not_from_an_index, run_command, uv_command
from smokegrid.results.selection import (
    check_names,
    conditions_of,
    label,
    moved,
    outcome_of,
    select_cells,
    values_seen,
)
from smokegrid.results.store import load_results

_MOST_LISTED = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results", type=Path, metavar="RESULTS", help="a results.json, or its folder"
    )
    parser.add_argument(
        "conditions",
        nargs="*",
        metavar="NAME==V",
        help="which cell; also python==3.12, and in an audit extra==NAME and platform==NAME",
    )


def main(args: argparse.Namespace) -> int:
    results, selector = load_results(args.results), Selector.parse(args.conditions)
    check_names(results.cells, selector)
    cells = select_cells(results.cells, selector)
    if not cells:
        message = values_seen(results.cells, selector) or "the results are empty"
        if selector.conditions:
            message = f"no cell has {selector}: {message}"
        raise BadInputError(message)
    if len({tuple(conditions_of(cell)) for cell in cells}) == 1:
        sections: list[str] = []
        for cell in sorted(cells, key=indirectness):
            sections += filter(None, _explain(results, cell))
        text = "\n\n".join(sections)
    else:
        text = _choices(args.results, cells)
    print(printable(text))
    return Status.DONE


def _choices(path: Path, cells: list[CellResult]) -> str:
    ordered = sorted(cells, key=lambda cell: (cell.verdict not in BROKEN, not cell.probes))
    rows = []
    for cell in ordered[:_MOST_LISTED]:
        rows.append((label(cell), one_line(outcome_of(cell), 110)))
    listing = table(["cell", "verdict"], rows)
    if len(cells) > len(rows):
        listing += f"\nand {len(cells) - len(rows):,} more"
    example = shlex.join(["smokegrid", "explain", str(path), *conditions_of(ordered[0])])
    return f"{listing}\n\n{count(len(cells), 'cell')} match. Name one:\n  {example}"


def _explain(results: Results, cell: CellResult) -> Iterator[str]:
    yield "\n".join([label(cell), outcome_of(cell), *_circumstances(cell)])
    yield _section("The installer said", cell.detail)
    if cell.probes:
        yield _probe_table(cell)
    yield from _evidence(cell.probes)
    if not passes(cell):
        yield _section("Nearest passing cell", _nearest(cell, results.cells))
    yield _section("Rebuild its environment", _rebuild(results, cell))


def _section(title: str, body: str) -> str:
    body = printable(body).strip("\n")  # first, as indent takes \r and \f for ends of lines
    return f"{title}:\n{indent(body, '  ')}" if body.strip() else ""


def _circumstances(cell: CellResult) -> Iterator[str]:
    """Yield a line on who is to blame, where the cell ran, and each of its notes."""
    if blame := cell.blame:
        if asker := " at ".join(filter(None, (blame.asker, blame.where))):
            yield f"raised in: {asker}"
        if blame.missing and blame.lacker:
            yield f"missing: {blame.missing} (not in {blame.lacker})"
        elif blame.missing:
            yield f"missing: {blame.missing}"
    facts = {
        "level reached": cell.level,
        "host": cell.host or cell.platform,
        "emulated": cell.emulated and f"{cell.platform}'s own wheels ran under an emulator",
        "replayed": cell.replayed and f"these are {cell.platform}'s pins, run on another platform",
        "reused": cell.reused and "this result was taken from the cache",
        "borrowed": ", ".join(cell.borrowed),
    }
    for name, value in facts.items():
        if value:
            yield f"{name}: {value}"
    for note in cell.notes:
        yield f"note ({note.kind}): {note.message}"
    for run in cell.runs:
        here = {name: cell.installed.get(name) for name in run.differs}
        if run.level and (differs := moved(here, run.differs)):
            yield f"versions on {run.host}: {', '.join(differs)}"


def _probe_table(cell: CellResult) -> str:
    """Tabulate the probes, leaving out columns that are empty."""
    columns: dict[str, list[str]] = {}
    for probe in cell.probes:
        for header, value in _probe_row(cell, probe).items():
            columns.setdefault(header, []).append(value)
    shown = {header: values for header, values in columns.items() if any(values)}
    return table(list(shown), zip(*shown.values(), strict=True))


def _probe_row(cell: CellResult, probe: ProbeResult) -> dict[str, str]:
    remarks = [probe.method]
    for name, value in probe.recorded.items():
        remarks.append(f"{name}={value}")
    if probe.outcome == "skipped" and probe.error:
        remarks.insert(0, why_not_passed(probe))
    return {
        "probe": probe.name,
        "outcome": "not known" if probe.unknown else probe.outcome,
        "level": probe.level,
        "target": probe.target,
        "role": "decides" if cell.decided_by(probe) else "advisory",
        "host": probe.host,
        "remarks": "; ".join(filter(None, remarks)),
    }


def _evidence(probes: list[ProbeResult]) -> Iterator[str]:
    """Yield each failure in full, deciding ones first. Probes that say the same share a section."""
    names: dict[str, list[str]] = {}
    for probe in sorted(probes, key=lambda probe: not probe.decides):
        if not probe.failed:
            continue
        text = probe.error or probe.cause
        if probe.log.strip() not in probe.error:
            text += f"\nIts output ended:\n{probe.log}"
        names.setdefault(text, []).append(probe.name)
    for text, group in names.items():
        yield _section(", ".join(group), text)


def _nearest(cell: CellResult, cells: list[CellResult]) -> str:
    other = nearest_passing(cell, cells)
    if not other:
        return "none: no cell passed"
    changes = moved({**cell.pins, "python": cell.python}, {**other.pins, "python": other.python})
    lines = [label(other), f"change: {one_line(', '.join(changes), 600) or 'the platform alone'}"]
    for probe in other.probes:
        if probe.failed:
            lines.append(f"but {probe.name} (advisory) fails there: {why_not_passed(probe)}")
    return "\n".join(lines)


def _rebuild(results: Results, cell: CellResult) -> str:
    if cell.extra is not UNSET and (cell.emulated or not cell.installed):
        return ""  # the project's lock is the way to build it
    if cell.emulated:  # uv by itself would install this machine's wheels
        return f"# MATRIX is its file or bundled name:\n{run_command(cell)}"
    lines = [uv_command(results, cell)]
    if left_out := not_from_an_index(results, cell):
        lines.append(f"# Left out, as local or borrowed: {', '.join(sorted(left_out))}")
    if cell.extra is UNSET:
        reason = "With those too" if left_out else "If the matrix has its own index or wheels"
        lines += [f"# {reason} (MATRIX is its file or bundled name):", f"# {run_command(cell)}"]
    return "\n".join(lines)
