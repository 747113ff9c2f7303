"""The release gate. It passes only on evidence: whatever is missing or unknown stops it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from smokegrid.matrix.cells import EVERY_CELL
from smokegrid.matrix.model import Expectation, Policy
from smokegrid.model.case import level_rank
from smokegrid.model.errors import BadInputError, Status, exit_status
from smokegrid.model.results import (
    BROKEN,
    FAILED,
    NOT_KNOWN,
    UNINSTALLABLE,
    CellResult,
    MatrixInfo,
    Results,
)
from smokegrid.model.selectors import Selector
from smokegrid.model.text import count, listed, printable
from smokegrid.results.causes import deciding_failures, probe_names
from smokegrid.results.compare import (
    CellChange,
    Pair,
    compare,
    fail_alike,
    finding_key,
    match_cells,
    passes,
)
from smokegrid.results.coverage import (
    covers_all_of,
    is_whole,
    missing_on_platform,
    missing_shards,
    partial_reason,
    spot_checks,
    untested_ends,
)
from smokegrid.results.demands import (
    Demand,
    Problem,
    ProblemSeverity,
    RequiredLevel,
    RequiredProbe,
    RequiredTarget,
    proven_level,
    shortfalls,
    why_not_passed,
)
from smokegrid.results.join import NOTE_KIND
from smokegrid.results.selection import check_names, outcome_of, select_cells, values_seen
from smokegrid.results.store import cause_of
from smokegrid.results.targets import with_run_targets


@dataclass(frozen=True)
class Decision:
    """The gate's answer."""

    cells: list[CellResult]  # those that had to pass; with ``only_new``, every one
    problems: list[Problem]  # each of these stops the gate
    warnings: list[Problem]
    changes: list[CellChange]  # since the baseline
    only_new: bool = False

    @property
    def status(self) -> Status:
        """The exit status of ``smokegrid gate``."""
        severities = {problem.severity for problem in self.problems}
        return exit_status(refused="blocks" in severities, undecided="unknown" in severities)


@dataclass(frozen=True)
class Gate:
    """What results must show in order to pass."""

    policy: Policy
    baseline: Results | None = None
    only_new: bool = False
    skip_conflicts: bool = False

    def __post_init__(self) -> None:
        if self.only_new and self.baseline is None:
            raise BadInputError("--only-new needs --baseline, the results to compare with")

    @property
    def demands(self) -> list[Demand]:
        """What a required cell must show, beyond a pass."""
        demands: list[Demand] = []
        for name in self.policy.require_probes:
            demands.append(RequiredProbe(name))
        if self.policy.level:
            demands.append(RequiredLevel(self.policy.level))
        demands += map(RequiredTarget.parse, self.policy.require_targets)
        return demands

    @property
    def checks_every_cell(self) -> bool:
        """With no supported set and no pass to protect, there would be nothing else to check."""
        if self.only_new:
            return True
        has_a_pass = self.baseline is not None and any(map(passes, self.baseline.cells))
        return not self.policy.supported and not has_a_pass

    def decide(self, results: Results) -> Decision:
        baseline = self.baseline and with_run_targets(self.baseline)
        return replace(self, baseline=baseline)._decide(with_run_targets(results))

    def _decide(self, results: Results) -> Decision:
        for selector in self.policy.supported:
            check_names(results.cells, selector)
        old_cells = self.baseline.cells if self.baseline else []
        pairs, gone = match_cells(old_cells, results.cells)

        found = [*_missing_shards(results), *self._findings(results)]
        if self.only_new:
            cells, problems = self._check_new(results, pairs)
        else:
            cells, problems = self._check_required(results, pairs)
        found += self._excuse_spot_checks(results, cells, problems)
        found += self._gone(results, gone)
        for old, new in pairs:
            if old and passes(old) and passes(new):
                found += _lost_ground(old, new)
        found += _expectations(results, self.policy)
        found += _untested_ranges(results, self.policy)
        for cell in filter(passes, cells):
            found += _limits_of_a_pass(cell)
        if results.created and results == self.baseline:
            message = "the baseline is a copy of these results, so it can show no regression"
            found.append(Problem("same-baseline", "warning", message))

        problems, warnings = [], []
        for problem in found:
            if problem.severity == "warning":
                warnings.append(problem)
            else:
                problems.append(problem)
        return Decision(cells, problems, warnings, self._changes(results), self.only_new)

    def _check_required(
        self, results: Results, pairs: Sequence[Pair]
    ) -> tuple[list[CellResult], list[Problem]]:
        """The cells that are supported or passed in the baseline, and their problems."""
        supported, problems = self._supported_cells(results, pairs)
        applies_to_all = [] if supported else self._never_met(pairs)
        required = []
        for old, cell in pairs:
            if id(cell) in supported:
                demands = self.demands
            elif old and passes(old):
                demands = [*applies_to_all, *self._met_by(old)]
            else:
                continue
            required.append(cell)
            problems += shortfalls(cell, demands)
        return required, problems

    def _supported_cells(
        self, results: Results, pairs: Sequence[Pair]
    ) -> tuple[set[int], list[Problem]]:
        """The ids of the supported cells, and what is wrong with the sets that select them."""
        supported: set[int] = set()
        conflicts: set[int] = set()
        problems: list[Problem] = []
        for selector, cells in self._supported_sets(results):
            left = []
            for cell in cells:
                if self.skip_conflicts and cell.verdict == "conflict":
                    conflicts.add(id(cell))
                else:
                    supported.add(id(cell))
                    left.append(cell)
            if not covers_all_of(results, selector):
                problems.append(_partial_run(results, selector))
            elif left and (missing := missing_on_platform(results, selector)):
                message = f"{_name_of(selector)} lacks {count(missing, 'cell')} on that platform"
                problems.append(Problem("partial-run", "unknown", message, subject=str(selector)))
            elif not left:
                problems.append(_no_cell(results, selector, all_conflict=bool(cells)))
            if selector == EVERY_CELL and not all(map(passes, left)):
                message = "no supported set is declared, so every cell must pass; see --supported"
                problems.append(Problem("no-supported-set", "warning", message))
        for old, cell in pairs:
            if id(cell) in conflicts and not (old and passes(old)):  # a regression still blocks
                message = f"skipped, as the packages' metadata rules it out: {cell.reason}"
                problems.append(Problem("skipped-conflict", "warning", message, cell))
        return supported, problems

    def _supported_sets(self, results: Results) -> Iterator[tuple[Selector, list[CellResult]]]:
        for selector in self.policy.supported:
            yield selector, select_cells(results.cells, selector)
        if self.checks_every_cell:
            cells = []
            for cell in results.cells:
                if _applies(cell) and not _fails_as_expected(cell, self.policy):
                    cells.append(cell)
            yield EVERY_CELL, cells

    def _optional(self, results: Results) -> set[int]:
        """The ids of the spot checks, but for those in a supported set that names a platform."""
        cells = spot_checks(results)
        optional = set(map(id, cells))
        for selector in self.policy.supported:
            if "platform" in selector.names:
                optional -= set(map(id, select_cells(cells, selector)))
        return optional

    def _excuse_spot_checks(
        self, results: Results, required: list[CellResult], problems: list[Problem]
    ) -> Iterator[Problem]:
        """A passing spot check need meet no demand, if its native cell is held to them."""
        optional = self._optional(results)
        native = {cell.key[:3] for cell in required if not cell.emulated}
        optional &= {id(cell) for cell in required if cell.key[:3] in native}
        for problem in problems:
            is_untested = problem.severity == "unknown" and problem.kind != "verdict"
            if problem.cell and is_untested and id(problem.cell) in optional:
                platform = problem.cell.platform
                message = (
                    f"{problem.subject} was not tested on {platform}, which is only spot-checked; "
                    f"to demand it there, add platform=={platform} to a supported set"
                )
                problem = replace(problem, severity="warning", message=message)
            yield problem

    def _met_by(self, old: CellResult) -> list[Demand]:
        return [demand for demand in self.demands if not shortfalls(old, [demand])]

    def _never_met(self, pairs: Sequence[Pair]) -> list[Demand]:
        """The demands that no cell met in the baseline, such as a misspelt probe.

        The baseline excuses no cell from these, since they would then be checked nowhere.
        """
        met: set[Demand] = set()
        for old, _ in pairs:
            if old:
                met.update(self._met_by(old))
        return [demand for demand in self.demands if demand not in met]

    def _check_new(
        self, results: Results, pairs: Sequence[Pair]
    ) -> tuple[list[CellResult], list[Problem]]:
        """Every cell, and the problems of each that the baseline lacks."""
        never_met = self._never_met(pairs)
        cells: list[CellResult] = []
        problems: list[Problem] = []
        for old, cell in pairs:
            if not _applies(cell):
                continue
            cells.append(cell)
            for problem in shortfalls(cell, self.demands):
                if problem.kind == "verdict":
                    problems += _new_verdict(problem, old, cell)
                elif self._is_new_shortfall(problem, old, cell, never_met):
                    problems.append(problem)
                else:
                    message = f"short of this in the baseline too: {problem.message}"
                    problems.append(replace(problem, severity="warning", message=message))
        if results.kind != "audit" and all(cell.verdict in UNINSTALLABLE for cell in cells):
            message = "no cell could be installed, so nothing was tested"
            problems.append(Problem("no-cell", "unknown", message))
        return cells, problems

    def _is_new_shortfall(
        self, problem: Problem, old: CellResult | None, cell: CellResult, never_met: list[Demand]
    ) -> bool:
        """Whether the baseline fails to excuse a passing cell from a demand that it misses."""
        if problem.severity == "unknown" and problem in shortfalls(cell, never_met):
            return True
        if old and _is_broken(old):  # no failure is new, but a demand may now be untested
            return problem.severity == "unknown"
        if old is None or not passes(old):
            return True
        for earlier in shortfalls(old, self.demands):
            if (earlier.kind, earlier.subject) == (problem.kind, problem.subject):
                return problem.severity == "blocks" and earlier.severity != "blocks"
        return True

    def _findings(self, results: Results) -> Iterator[Problem]:
        old = set()
        if self.only_new and self.baseline:
            old = set(map(finding_key, self.baseline.findings or []))
        for finding in results.findings or []:
            if finding.accepted:
                continue
            message = f"unaccepted finding ({finding.kind}): {finding.message}"
            severity: ProblemSeverity = "blocks" if finding.severity == "break" else "warning"
            if finding_key(finding) in old:
                severity, message = "warning", f"in the baseline too: {message}"
            yield Problem("finding", severity, message, None, finding.package, finding)

    def _gone(self, results: Results, gone: Sequence[CellResult]) -> Iterator[Problem]:
        """The baseline's passes that these results lack.

        An axis such as ``latest`` moves on, so ``--only-new`` minds only if the run is partial.
        """
        severity: ProblemSeverity = "warning" if self.only_new and is_whole(results) else "unknown"
        optional = self._optional(self.baseline) if self.baseline else set()
        for cell in filter(passes, gone):
            if id(cell) in optional:
                message = f"the baseline's spot check on {cell.platform} was not repeated"
                yield Problem("gone", "warning", message, cell)
                continue
            message = "passed in the baseline, and is gone from these results"
            yield Problem("gone", severity, message, cell)

    def _changes(self, results: Results) -> list[CellChange]:
        if not self.baseline:
            return []
        changes = compare(self.baseline.cells, results.cells)
        if is_whole(results):
            return changes
        # The red cells that a partial run left out are no news.
        return [change for change in changes if change.kind != "gone" or passes(change.cell)]


def stored_policy(matrix: MatrixInfo) -> Policy:
    """The policy that a run copied from its matrix file into its results."""
    expected = []
    for item in matrix.expected:
        expected.append(Expectation(Selector.parse(item.when), item.reason))
    return Policy(
        supported=tuple(map(Selector.parse, matrix.supported)),
        expected=tuple(expected),
        require_probes=tuple(matrix.require_probes),
        level=matrix.require_level,
        require_targets=tuple(matrix.require_targets),
    )


def _applies(cell: CellResult) -> bool:
    """False for an audit's cell in which there was nothing to probe."""
    why = cause_of(cell)
    return not (why and why.kind == "not-applicable")


def _is_broken(cell: CellResult) -> bool:
    return cell.verdict in BROKEN or cell.flaky


def _new_verdict(problem: Problem, old: CellResult | None, cell: CellResult) -> Iterator[Problem]:
    """What ``--only-new`` makes of a cell that does not pass."""
    if _is_broken(cell):
        if old and _is_broken(old):
            known = "broken in the baseline too"
            if not fail_alike(old, cell):
                known += ", but for another reason"
            problem = replace(problem, severity="warning", message=f"{known}: {problem.message}")
        yield problem
    elif cell.verdict in NOT_KNOWN:
        if old and old.verdict == cell.verdict == "untested":
            problem = replace(problem, severity="warning")
        yield problem
    elif old and passes(old):
        message = f"passed in the baseline, and can no longer be installed: {problem.message}"
        yield replace(problem, severity="warning", message=message)


def _missing_shards(results: Results) -> Iterator[Problem]:
    if missing := missing_shards(results):
        message = f"missing shard {listed(missing)}; merge every shard first"
        yield Problem("missing-shard", "unknown", message)


def _name_of(selector: Selector) -> str:
    return f"the supported set {selector}" if selector.conditions else "the matrix"


def _partial_run(results: Results, selector: Selector) -> Problem:
    message = (
        f"this run is partial ({partial_reason(results)}), and may lack cells of "
        f"{_name_of(selector)}; run the whole matrix, or name what was run with --supported"
    )
    return Problem("partial-run", "unknown", message, subject=str(selector))


def _no_cell(results: Results, selector: Selector, all_conflict: bool) -> Problem:
    if results.kind == "audit" and not any(map(_applies, results.cells)):
        return Problem("no-cell", "unknown", "no cell of this audit could be probed")
    why = values_seen(results.cells, selector) or "nothing was seen to pass"
    if all_conflict:
        why = "the packages' metadata rules out every one"
    message = f"{_name_of(selector)} has no cell to check: {why}"
    return Problem("no-cell", "blocks", message, subject=str(selector))


def _untested_ranges(results: Results, policy: Policy) -> Iterator[Problem]:
    for selector in policy.supported:
        cells = select_cells(results.cells, selector)
        for name in sorted(selector.names):
            own = selector.about([name])
            if ends := untested_ends(own, cells):
                message = f"{own} is supported, but no version {' or '.join(ends)} was tested"
                yield Problem("untested-range", "warning", message, subject=name)


def _expectations(results: Results, policy: Policy) -> Iterator[Problem]:
    for expected in policy.expected:
        cells = [cell for cell in results.cells if expected.when.holds(cell.facts)]
        if not cells and is_whole(results):
            message = f"the expected failure at {expected.when} matches no cell"
            yield Problem("expectation", "warning", message)
        wanted = f"expected to fail with {expected.reason!r}"
        for cell in cells:
            if passes(cell):
                yield Problem("expectation", "warning", f"{wanted}, but passes", cell)
            elif cell.verdict not in NOT_KNOWN and not _fails_as_expected(cell, policy):
                message = f"{wanted}, but fails for another reason: {outcome_of(cell)}"
                yield Problem("expectation", "warning", message, cell)


def _fails_as_expected(cell: CellResult, policy: Policy) -> bool:
    """Whether the cell has the error that the matrix expects of it.

    Only the deciding probes count, since an advisory one may fail with that text in any cell.
    """
    if cell.verdict in ("pass", *NOT_KNOWN) or cell.flaky:
        return False
    texts = [cell.reason, cell.detail]
    for probe in deciding_failures(cell):
        texts.append(probe.error)
    evidence = printable("\n".join(texts))
    for expected in policy.expected:
        if expected.when.holds(cell.facts) and expected.reason in evidence:
            return True
    return False


def _lost_ground(old: CellResult, new: CellResult) -> Iterator[Problem]:
    """Where a cell that still passes does less well than in the baseline."""
    before = proven_level(old)
    if before and new.level and level_rank(new.level) < level_rank(before):
        message = f"reached level {new.level}; the baseline has {before}"
        yield Problem("lost-level", "warning", message, new, before)
    passed = probe_names(old, "pass") - probe_names(old, *FAILED)  # it may differ by GPU
    for probe in new.probes:
        if probe.failed and not probe.fact and probe.name in passed:
            message = f"advisory probe {probe.name} passed in the baseline: {why_not_passed(probe)}"
            yield Problem("lost-probe", "warning", message, new, probe.name)


def _limits_of_a_pass(cell: CellResult) -> Iterator[Problem]:
    """What a pass left untested, and where it rests on something other than the cell itself."""
    for probe in cell.probes:
        if probe.decides and probe.outcome == "skipped":
            message = f"deciding probe {probe.name} was skipped: {why_not_passed(probe)}"
            yield Problem("skipped-probe", "warning", message, cell, probe.name)
    limits = {}
    if cell.only_read:
        limits["read"] = "only read; nothing was imported or run"
    if cell.emulated:
        limits["emulated"] = f"emulated: {cell.platform}'s own wheels ran, but not on its hardware"
    if cell.replayed:
        limits["replayed"] = "replayed on another platform: its own binaries were not run"
    if cell.borrowed:
        limits["borrowed"] = "ran with packages borrowed from an interpreter"
    for subject, message in limits.items():
        yield Problem("indirect-evidence", "warning", message, cell, subject)
    for note in cell.notes:
        if note.kind in (NOTE_KIND, "forced"):
            message = f"{note.kind}: {note.message}"
            yield Problem("indirect-evidence", "warning", message, cell, note.kind)
