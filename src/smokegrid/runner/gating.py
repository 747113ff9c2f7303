"""Running the cells that a gate depends on, and giving failures a second try."""

from collections.abc import Callable
from dataclasses import replace

from msgspec import structs

from smokegrid.analysis.compare import combination, passes
from smokegrid.analysis.demands import shortfalls
from smokegrid.analysis.gate import decide, guards_every_cell
from smokegrid.analysis.selection import outcome_of
from smokegrid.matrix.model import Cell, Matrix, Policy
from smokegrid.probing.outcome import Note
from smokegrid.results.model import NOT_KNOWN, UNINSTALLABLE, CellResult, Results
from smokegrid.runner.options import RunOptions
from smokegrid.runner.pool import run_cells
from smokegrid.runner.run import Progress, run_matrix


def run_guarded(
    matrix: Matrix, baseline: Results | None, options: RunOptions, progress: Progress | None = None
) -> Results:
    """Run the cells that are supported, passed in the baseline, or are expected to fail."""
    results = run_matrix(matrix, options, keep=what_matters(matrix, baseline), progress=progress)
    covers = [selector.texts for selector in matrix.policy.supported]
    return structs.replace(results, covers=covers)


def worth_retrying(results: Results, policy: Policy, baseline: Results | None) -> list[CellResult]:
    """Cells that stop the gate, but for those where a second try must say the same."""
    problems = decide(results, policy, baseline).problems
    stopped = {
        id(p.cell)
        for p in problems
        if p.cell and (p.weight == "blocks" or p.cell.verdict == "undecided")
    }
    return [c for c in results.cells if id(c) in stopped and c.verdict not in UNINSTALLABLE]


def retry(
    matrix: Matrix, results: Results, cells: list[CellResult], options: RunOptions
) -> Results:
    work = [(matrix, Cell(cell.python, cell.pins)) for cell in cells]
    again = run_cells(work, replace(options, use_cache=False))
    settled = {a.key: _settle(a, b, matrix.policy) for a, b in zip(cells, again, strict=True)}
    return structs.replace(results, cells=[settled.get(cell.key, cell) for cell in results.cells])


def what_matters(matrix: Matrix, baseline: Results | None) -> Callable[[Cell], bool]:
    policy = matrix.policy
    if guards_every_cell(policy, baseline):
        return lambda cell: True
    old = baseline.cells if baseline else []
    passed = {combination(cell.pins, cell.python) for cell in old if passes(cell)}
    rules = [*policy.supported, *(expected.when for expected in policy.expected)]

    def matters(cell: Cell) -> bool:
        facts = cell.facts  # a condition on a package that is no axis may turn out to hold
        return combination(cell.pins, cell.python) in passed or any(
            all(c.holds(facts) for c in rule.conditions if c.name in facts) for rule in rules
        )

    return matters


def _settle(first: CellResult, second: CellResult, policy: Policy) -> CellResult:
    if first.verdict in NOT_KNOWN:
        return second
    if second.verdict in NOT_KNOWN or _standing(first, policy) == _standing(second, policy):
        return first
    note = Note("flaky", f"a second try gave {outcome_of(second)}")
    return structs.replace(first, flaky=True, notes=[*first.notes, note])


def _standing(cell: CellResult, policy: Policy) -> tuple[str, bool]:
    return cell.verdict, any(problem.weight == "blocks" for problem in shortfalls(cell, policy))
