"""The release gate. It passes only on evidence: whatever is missing or unknown stops it."""

from collections.abc import Iterator
from dataclasses import dataclass

from smokegrid.matrix.model import Expectation, Policy
from smokegrid.model.errors import Status
from smokegrid.model.results import NOT_APPLICABLE, NOT_KNOWN, CellResult, MatrixInfo, Results
from smokegrid.model.selectors import Selector
from smokegrid.model.text import printable
from smokegrid.results.compare import Change, compare, match_cells, passes
from smokegrid.results.coverage import combinations, holds_all_of, is_whole, missing_shards
from smokegrid.results.demands import Problem, cause_of, each_demand, height, shortfalls, together
from smokegrid.results.join import NOTE_KIND
from smokegrid.results.selection import check_names, outcome_of, select_cells, values_seen

EVERY_CELL = Selector(())


@dataclass(frozen=True)
class Decision:
    cells: list[CellResult]  # those that had to pass
    problems: list[Problem]
    changes: list[Change]

    @property
    def status(self) -> Status:
        weights = {problem.weight for problem in self.problems}
        if "blocks" in weights:
            return Status.REFUSED
        return Status.UNDECIDED if "not known" in weights else Status.DONE


def stored_policy(matrix: MatrixInfo) -> Policy:
    return Policy(
        supported=tuple(map(Selector.parse, matrix.supported)),
        expected=tuple(Expectation(Selector.parse(x.when), x.reason) for x in matrix.expected),
        require_probes=tuple(matrix.require_probes),
        level=matrix.require_level,
    )


def guards_every_cell(policy: Policy, baseline: Results | None) -> bool:
    """With no supported set and no pass to protect, there would be nothing else to check."""
    return not policy.supported and not (baseline and any(map(passes, baseline.cells)))


def decide(results: Results, policy: Policy, baseline: Results | None = None) -> Decision:
    for selector in policy.supported:
        check_names(results.cells, selector)
    pairs, gone = match_cells(baseline.cells, results.cells) if baseline else ([], [])
    protected = [(old, new) for old, new in pairs if old and passes(old)]
    supported = [select_cells(results.cells, selector) for selector in policy.supported]
    chosen = {id(cell) for cells in supported for cell in cells}
    problems = [*_shards(results), *_findings(results)]
    for selector, cells in zip(policy.supported, supported, strict=True):
        problems += _coverage(results, selector, cells)
    if guards_every_cell(policy, baseline):
        cells = [cell for cell in results.cells if not _fails_as_expected(cell, policy)]
        if results.kind == "audit":  # an extra that ships none of the probed packages
            cells = [cell for cell in cells if cell.reason != NOT_APPLICABLE]
        chosen |= set(map(id, cells))
        problems += _coverage(results, EVERY_CELL, cells)
        if not all(map(passes, cells)):
            message = "no supported set is declared, so every cell must pass; see --supported"
            problems.append(Problem("warning", message))

    # A cell that is not supported has only to do as well as it did in the baseline. But a demand
    # that would then fall on no cell at all, such as a misspelt probe, falls on every one.
    demands = each_demand(policy)
    unmet = [d for d in demands if not chosen and all(shortfalls(old, d) for old, _ in protected)]
    eased = {
        id(new): together([d for d in demands if d in unmet or not shortfalls(old, d)])
        for old, new in protected
        if id(new) not in chosen
    }
    chosen |= set(eased)
    guarded = [cell for cell in results.cells if id(cell) in chosen]
    for cell in guarded:
        problems += shortfalls(cell, eased.get(id(cell), policy))
    problems += [
        Problem("not known", "passed in the baseline, and is gone from these results", cell)
        for cell in filter(passes, gone)
    ]
    problems += [problem for old, new in protected for problem in _lost_ground(old, new)]
    problems += [*_expectations(results, policy), *_caveats(guarded)]
    changes = compare(baseline.cells, results.cells) if baseline else []
    if not is_whole(results):  # the red cells that a partial run left out are no news
        changes = [change for change in changes if change.kind != "gone" or passes(change.cell)]
    return Decision(guarded, problems, changes)


def _shards(results: Results) -> Iterator[Problem]:
    if missing := missing_shards(results):
        yield Problem("not known", f"missing shard {', '.join(missing)}; merge every shard first")


def _findings(results: Results) -> Iterator[Problem]:
    for finding in results.findings or []:
        if not finding.accepted:
            yield Problem("blocks", f"unaccepted finding ({finding.kind}): {finding.message}")


def _coverage(results: Results, selector: Selector, cells: list[CellResult]) -> Iterator[Problem]:
    name = f"the supported set {selector}" if selector.conditions else "the matrix"
    if not holds_all_of(results, selector):
        size = results.matrix.size
        share = f" ({len(combinations(results.cells))} of {size} cells)" if size else ""
        share += f", with --only {' '.join(results.only)}" if results.only else ""
        yield Problem("not known", f"this run is partial{share}, and may lack cells of {name}")
    elif not cells:
        seen = values_seen(results.cells, selector) or "nothing was seen to pass"
        yield Problem("blocks", f"{name} has no cell to check: {seen}")


def _expectations(results: Results, policy: Policy) -> Iterator[Problem]:
    for expected in policy.expected:
        cells = [cell for cell in results.cells if expected.when.holds(cell.facts)]
        if not cells and is_whole(results):
            yield Problem("warning", f"the expected failure at {expected.when} matches no cell")
        for cell in cells:
            wanted = f"expected to fail with {expected.reason!r}"
            if passes(cell):
                yield Problem("warning", f"{wanted}, but passes", cell)
            elif cell.verdict not in NOT_KNOWN and not _fails_as_expected(cell, policy):
                message = f"{wanted}, but fails for another reason: {outcome_of(cell)}"
                yield Problem("warning", message, cell)


def _fails_as_expected(cell: CellResult, policy: Policy) -> bool:
    """Only the deciding probes count: an advisory one may fail with that text in any cell."""
    if cell.verdict in ("pass", *NOT_KNOWN) or cell.flaky:
        return False
    errors = [probe.error for probe in cell.probes if probe.failed and probe.decides]
    evidence = printable("\n".join([cell.reason, cell.detail, *errors]))
    return any(x.when.holds(cell.facts) and x.reason in evidence for x in policy.expected)


def _lost_ground(old: CellResult, new: CellResult) -> Iterator[Problem]:
    if not passes(new):
        return
    if new.level and height(new.level) < height(old.level):
        yield Problem("warning", f"reached level {new.level}; the baseline has {old.level}", new)
    passed = {probe.name for probe in old.probes if probe.outcome == "pass"}
    for probe in new.probes:
        if probe.failed and probe.name in passed:
            message = f"advisory probe {probe.name} passed in the baseline: {cause_of(probe)}"
            yield Problem("warning", message, new)


def _caveats(cells: list[CellResult]) -> Iterator[Problem]:
    """Passes that rest on something other than the cell as its users get it."""
    for cell in filter(passes, cells):
        if cell.only_read:
            yield Problem("warning", "only read; nothing was imported or run", cell)
        if cell.replayed:
            yield Problem("warning", "replayed on another platform, not run natively", cell)
        if cell.borrowed:
            yield Problem("warning", "ran with packages borrowed from an interpreter", cell)
        for note in cell.notes:
            if note.kind in (NOTE_KIND, "forced"):
                yield Problem("warning", f"{note.kind}: {note.message}", cell)
