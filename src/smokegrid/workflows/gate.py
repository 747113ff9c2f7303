"""``gate``: setting a gate up, running the cells that it depends on, and retrying its failures."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from msgspec import structs

from smokegrid.engine.engine import Engine
from smokegrid.matrix.cells import cases_of, cells_meeting, list_cells
from smokegrid.matrix.model import Combination, Matrix, Policy
from smokegrid.model.case import Level
from smokegrid.model.errors import BadInputError
from smokegrid.model.results import NOT_KNOWN, UNINSTALLABLE, CellResult, Note, Results
from smokegrid.model.selectors import Selector
from smokegrid.model.values import parse_required_target
from smokegrid.results.compare import combination, passes
from smokegrid.results.coverage import is_whole
from smokegrid.results.demands import shortfalls
from smokegrid.results.gate import Gate
from smokegrid.results.selection import conditions_of, outcome_of
from smokegrid.results.store import FILE_NAME, is_same_file, load_results
from smokegrid.system.fields import at
from smokegrid.workflows.run import run_cells


def with_demands(
    policy: Policy,
    supported: Selector,
    probes: Sequence[str],
    level: Level | None,
    targets: Sequence[str],
) -> Policy:
    """A matrix's policy, with the user's own demands laid over it."""
    if not all(name.strip() for name in probes):
        raise BadInputError("--require-probe needs a name")
    with at("--require-target"):
        targets = [*policy.require_targets, *map(parse_required_target, targets)]
    if supported.conditions:
        policy = replace(policy, supported=(supported,))
    return replace(
        policy,
        require_probes=tuple(dict.fromkeys([*policy.require_probes, *probes])),
        level=level or policy.level,
        require_targets=tuple(dict.fromkeys(targets)),
    )


def check_baseline(
    results: Results | str | PathLike[str], baseline: Results | str | PathLike[str]
) -> None:
    """Refuse results that are their own baseline, since they could show no regression."""
    if isinstance(results, Results) or isinstance(baseline, Results):
        is_the_same = results is baseline
    else:
        is_the_same = is_same_file(Path(results), Path(baseline))
    if is_the_same:
        raise BadInputError(
            "the baseline is the results themselves, so no regression could show. Compare with "
            "earlier results: write the new ones to another folder with `run --out`"
        )


def cells_to_run(matrix: Matrix, gate: Gate) -> list[Combination]:
    """The cells that are supported, passed in the baseline, or are expected to fail."""
    if gate.checks_every_cell:
        return list_cells(matrix)
    selectors = list(gate.policy.supported)
    selectors += [expected.when for expected in gate.policy.expected]
    if gate.baseline:
        for cell in filter(passes, gate.baseline.cells):
            if cell.pins.keys() == set(matrix.axis_names):
                selectors.append(Selector.parse(conditions_of(cell)))
    return cells_meeting(matrix, selectors)


def check_no_report_is_lost(out: Path, cells: Sequence[Combination]) -> None:
    """Refuse to replace a whole report with the few cells of a gate."""
    if not (out / FILE_NAME).exists():
        return
    old = load_results(out)
    coming = {combination(cell.pins, cell.python) for cell in cells}
    loses_a_cell = any(combination(cell.pins, cell.python) not in coming for cell in old.cells)
    if loses_a_cell and is_whole(old) and not old.covers:
        raise BadInputError(f"--out {out} holds a full report; choose another folder")


def run_for_gate(engine: Engine, matrix: Matrix, cells: Sequence[Combination]) -> Results:
    """Run ``cells``, and record that they are all that the supported set has."""
    results = run_cells(engine, matrix, cells)
    results.covers = [selector.texts for selector in matrix.policy.supported]
    return results


def worth_retrying(results: Results, gate: Gate) -> list[CellResult]:
    """The cells that stop the gate, but for those where a second try must say the same."""
    stopping = set()
    for problem in gate.decide(results).problems:
        cell = problem.cell
        if cell is None or cell.verdict in UNINSTALLABLE:
            continue
        if problem.severity == "blocks" or cell.verdict == "undecided":
            stopping.add(id(cell))
    return [cell for cell in results.cells if id(cell) in stopping]


def retry(
    engine: Engine, matrix: Matrix, gate: Gate, results: Results, cells: list[CellResult]
) -> Results:
    """``results`` after a second try of ``cells``. One that then differs is marked as flaky."""
    cases = list(cases_of(matrix, [Combination(cell.python, cell.pins) for cell in cells]))
    settled = {}
    for first, second in zip(cells, engine.evaluate_all(cases, fresh=True), strict=True):
        settled[first.key] = _settle(first, second, gate)
    now = [settled.get(cell.key, cell) for cell in results.cells]
    return structs.replace(results, cells=now, hosts=engine.hosts_of(now))


def _settle(first: CellResult, second: CellResult, gate: Gate) -> CellResult:
    """One result from two tries of a cell."""
    if first.verdict in NOT_KNOWN:
        return second
    if second.verdict in NOT_KNOWN:
        return first
    if first.verdict == second.verdict and _blocks(first, gate) == _blocks(second, gate):
        return first
    note = Note("flaky", f"a second try gave {outcome_of(second)}")
    return structs.replace(first, flaky=True, notes=[*first.notes, note])


def _blocks(cell: CellResult, gate: Gate) -> bool:
    return any(problem.severity == "blocks" for problem in shortfalls(cell, gate.demands))
