"""``gate --run``: running the cells that a gate depends on, and trying its failures again."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from smokegrid.engine.engine import Engine
from smokegrid.matrix.cells import cases_of, cells_meeting, list_cells
from smokegrid.matrix.model import Combination, Matrix, Policy
from smokegrid.model.case import Level
from smokegrid.model.errors import BadInputError
from smokegrid.model.results import NOT_KNOWN, UNINSTALLABLE, CellResult, Note, Results
from smokegrid.model.selectors import Selector
from smokegrid.results.compare import passes
from smokegrid.results.demands import shortfalls
from smokegrid.results.gate import decide, guards_every_cell
from smokegrid.results.selection import conditions_of, outcome_of
from smokegrid.workflows.run import run_cells


def with_demands(
    policy: Policy, supported: Selector, probes: Sequence[str], level: Level | None
) -> Policy:
    """A matrix's policy, with the user's own demands laid over it."""
    if not all(name.strip() for name in probes):
        raise BadInputError("--require-probe needs a name")
    return replace(
        policy,
        supported=(supported,) if supported.conditions else policy.supported,
        require_probes=tuple(dict.fromkeys([*policy.require_probes, *probes])),
        level=level or policy.level,
    )


def cells_that_matter(matrix: Matrix, baseline: Results | None) -> list[Combination]:
    """The cells that are supported, passed in the baseline, or are expected to fail."""
    policy = matrix.policy
    if guards_every_cell(policy, baseline):
        return list_cells(matrix)
    selectors = [*policy.supported, *(expected.when for expected in policy.expected)]
    for cell in baseline.cells if baseline else []:
        if passes(cell) and cell.pins.keys() == set(matrix.axis_names):
            selectors.append(Selector.parse(conditions_of(cell)))
    return cells_meeting(matrix, selectors)


def run_for_gate(engine: Engine, matrix: Matrix, cells: Sequence[Combination]) -> Results:
    """Run ``cells``, and record that they are all that the supported set has."""
    results = run_cells(engine, matrix, cells)
    results.covers = [selector.texts for selector in matrix.policy.supported]
    return results


def worth_retrying(results: Results, policy: Policy, baseline: Results | None) -> list[CellResult]:
    """The cells that stop the gate, but for those where a second try must say the same."""
    stopping = set()
    for problem in decide(results, policy, baseline).problems:
        cell = problem.cell
        if cell and (problem.weight == "blocks" or cell.verdict == "undecided"):
            stopping.add(id(cell))
    installable = (cell for cell in results.cells if cell.verdict not in UNINSTALLABLE)
    return [cell for cell in installable if id(cell) in stopping]


def retry(engine: Engine, matrix: Matrix, results: Results, cells: list[CellResult]) -> Results:
    """``results`` after a second try of ``cells``. One that then differs is marked as flaky."""
    cases = list(cases_of(matrix, [Combination(cell.python, cell.pins) for cell in cells]))
    settled = {}
    for first, second in zip(cells, engine.evaluate_all(cases, fresh=True), strict=True):
        settled[first.key] = _settle(first, second, matrix.policy)
    now = [settled.get(cell.key, cell) for cell in results.cells]
    return structs.replace(results, cells=now, hosts=engine.hosts_of(now))


def _settle(first: CellResult, second: CellResult, policy: Policy) -> CellResult:
    if first.verdict in NOT_KNOWN:
        return second
    if second.verdict in NOT_KNOWN or _standing(first, policy) == _standing(second, policy):
        return first
    note = Note("flaky", f"a second try gave {outcome_of(second)}")
    return structs.replace(first, flaky=True, notes=[*first.notes, note])


def _standing(cell: CellResult, policy: Policy) -> tuple[str, bool]:
    return cell.verdict, any(problem.weight == "blocks" for problem in shortfalls(cell, policy))
