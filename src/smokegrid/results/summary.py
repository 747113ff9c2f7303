"""What a set of results comes to, in the few words that every report starts with."""

from collections import Counter
from collections.abc import Iterable

from msgspec import UNSET

from smokegrid.model.case import LEVELS, Level
from smokegrid.model.results import NOT_KNOWN, VERDICTS, CellResult, Finding, Results
from smokegrid.model.text import count, listed
from smokegrid.results.coverage import is_whole, missing_shards, partial_reason


def is_audit(results: Results) -> bool:
    return (
        results.kind == "audit"
        or results.findings is not UNSET
        or any(cell.extra is not UNSET for cell in results.cells)
    )


def title(results: Results) -> str:
    if results.matrix.name:
        return results.matrix.name
    return "Lock audit" if is_audit(results) else "Compatibility"


def tally(cells: Iterable[CellResult]) -> str:
    """``15 pass, 15 fail, 10 crash, 176 conflict``."""
    counts = Counter(cell.verdict for cell in cells)
    parts = []
    for verdict in VERDICTS:
        if counts[verdict]:
            parts.append(f"{counts[verdict]:,} {verdict}")
    return ", ".join(parts)


def headline(results: Results) -> str:
    """``3 cells: 2 pass, 1 fail.``, and for an audit the number of findings."""
    line = "No cells"
    if results.cells:
        line = f"{count(len(results.cells), 'cell')}: {tally(results.cells)}"
    if results.findings is not UNSET:
        still_open = len(open_findings(results))
        line += f"; {count(still_open, 'finding')}"
        if accepted := len(results.findings) - still_open:
            line += f" and {accepted:,} accepted"
    return line + "."


def open_findings(results: Results) -> list[Finding]:
    return [finding for finding in results.findings or [] if finding.accepted is None]


def level_reached(cell: CellResult) -> Level | None:
    """The cell's level or, if another writer left it out of a pass, that of its probes.

    A probe that only read a file reaches no level: it did not even import.
    """
    if cell.level or cell.verdict != "pass":
        return cell.level
    passed, failed = set(), set()
    for probe in cell.probes:
        if probe.outcome == "pass" and not probe.method:
            passed.add(probe.level)
        elif probe.failed and not probe.fact:
            failed.add(probe.level)
    return max(passed - failed, key=LEVELS.index, default=None)


def shards_caveat(results: Results) -> str:
    """A sentence on the shards that are not here, or nothing."""
    missing = missing_shards(results)
    if len(missing) > 1:
        return f"Incomplete: shards {listed(missing, 12)} are missing."
    return f"Incomplete: shard {missing[0]} is missing." if missing else ""


def is_partial(results: Results) -> bool:
    """Whether the matrix may have cells that these results say nothing about."""
    return not is_whole(results) or bool(missing_shards(results))


def caveats(results: Results) -> list[str]:
    """What a reader must know before trusting the rest."""
    lines = []
    if missing := shards_caveat(results):
        lines.append(missing)
    if results.matrix.left_out:
        lines.append(f"Partial run: {partial_reason(results)}. Those were not tested.")
    elif not is_whole(results):
        size = results.matrix.size
        share = f"{len(results.cells):,} of the matrix's {size:,}" if size else "only some"
        only = f" (--only {' '.join(results.only)})" if results.only else ""
        lines.append(f"Partial run: {share} cells{only}. The others were not tested.")
    if unknown := [cell for cell in results.cells if cell.verdict in NOT_KNOWN]:
        lines.append(
            f"Not known: {tally(unknown)}. Such a cell is neither a pass nor an incompatibility."
        )
    return lines
