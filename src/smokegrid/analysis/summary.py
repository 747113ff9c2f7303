"""What a set of results comes to, in the few words that every report starts with."""

from collections import Counter
from collections.abc import Iterable

from msgspec import UNSET

from smokegrid.matrix.model import LEVELS, Level
from smokegrid.results.model import NOT_KNOWN, VERDICTS, CellResult, Finding, Results
from smokegrid.text import count


def is_audit(results: Results) -> bool:
    return (
        results.kind == "audit"
        or results.findings is not UNSET
        or any(cell.extra is not UNSET for cell in results.cells)
    )


def title(results: Results) -> str:
    return results.matrix.name or ("Lock audit" if is_audit(results) else "Compatibility")


def tally(cells: Iterable[CellResult]) -> str:
    """``15 pass, 15 fail, 10 crash, 176 conflict``."""
    counts = Counter(cell.verdict for cell in cells)
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS if counts[verdict])


def headline(results: Results) -> str:
    cells = results.cells
    line = f"{count(len(cells), 'cell')}: {tally(cells)}" if cells else "No cells"
    if results.findings is not UNSET:
        accepted = len(results.findings) - len(open_findings(results))
        line += f"; {count(len(open_findings(results)), 'finding')}"
        line += f" and {accepted:,} accepted" if accepted else ""
    return line + "."


def open_findings(results: Results) -> list[Finding]:
    return [finding for finding in results.findings or [] if finding.accepted is None]


def level_reached(cell: CellResult) -> Level | None:
    """A file from another writer may leave the level out; a pass then has its probes' level."""
    if cell.level or cell.verdict != "pass":
        return cell.level
    passed = {probe.level for probe in cell.probes if probe.outcome == "pass"}
    failed = {probe.level for probe in cell.probes if probe.failed}
    return max(passed - failed, key=LEVELS.index, default=None)


def missing_shards(results: Results) -> str:
    """A sentence on the shards that are not here, or nothing."""
    shards = results.shards
    here = {n for n in shards.present if 1 <= n <= shards.total} if shards else set()
    if not shards or len(here) >= shards.total:
        return ""
    missing = [str(n) for n in range(1, min(shards.total, len(here) + 12) + 1) if n not in here]
    more = ", ..." if len(missing) < shards.total - len(here) else ""
    which = f"shard {missing[0]}" if len(missing) == 1 else f"shards {', '.join(missing)}{more}"
    return f"Incomplete: {which} of {shards.total} {'is' if len(missing) == 1 else 'are'} missing."


def is_partial(results: Results) -> bool:
    """Whether the matrix has cells that these results say nothing about."""
    size = results.matrix.size
    narrowed = len(results.cells) < size if size else bool(results.only)
    return narrowed or bool(missing_shards(results))


def caveats(results: Results) -> list[str]:
    """What a reader must know before trusting the rest."""
    lines = [missing_shards(results)]
    if is_partial(results):
        size = results.matrix.size
        share = f"{len(results.cells):,} of the matrix's {size:,}" if size else "only some"
        only = f" (--only {' '.join(results.only)})" if results.only else ""
        lines.append(f"Partial run: {share} cells{only}. The others were not tested.")
    if unknown := [cell for cell in results.cells if cell.verdict in NOT_KNOWN]:
        lines.append(
            f"Not known: {count(len(unknown), 'cell')} ({tally(unknown)}), "
            "neither shown to work nor to be incompatible."
        )
    return [line for line in lines if line]
