"""What the gate demands of one cell."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from smokegrid.matrix.model import Policy
from smokegrid.model.case import LEVELS, Level
from smokegrid.model.errors import suggest
from smokegrid.model.results import NOT_KNOWN, CellResult, ProbeResult
from smokegrid.model.text import one_line
from smokegrid.results.selection import outcome_of

Weight = Literal["blocks", "not known", "warning"]


@dataclass(frozen=True)
class Problem:
    weight: Weight
    message: str
    cell: CellResult | None = None


def shortfalls(cell: CellResult, policy: Policy) -> list[Problem]:
    """Why ``cell`` does not count as a pass; empty if it does."""
    if cell.verdict != "pass" or cell.flaky:
        unknown = cell.verdict in NOT_KNOWN and not cell.flaky
        return [Problem("not known" if unknown else "blocks", outcome_of(cell), cell)]
    problems = [problem for name in policy.require_probes for problem in _probe(cell, name)]
    return [*problems, *(_level(cell, policy.level) if policy.level else ())]


def each_demand(policy: Policy) -> list[Policy]:
    """One policy for each required probe, and one for the level."""
    probes = [Policy(require_probes=(name,)) for name in policy.require_probes]
    return [*probes, Policy(level=policy.level)] if policy.level else probes


def together(demands: list[Policy]) -> Policy:
    return Policy(
        require_probes=tuple(name for demand in demands for name in demand.require_probes),
        level=next((demand.level for demand in demands if demand.level), None),
    )


def height(level: Level | None) -> int:
    """A pass that ran got through the lowest level, even where the results do not say so."""
    return LEVELS.index(level or LEVELS[0])


def cause_of(probe: ProbeResult) -> str:
    return one_line(probe.cause or probe.error or "no reason was given")


def _probe(cell: CellResult, name: str) -> Iterator[Problem]:
    exact = [probe for probe in cell.probes if probe.name == name]
    probes = exact or [probe for probe in cell.probes if name in probe.name]
    if not probes:
        hint = suggest(name, {probe.name for probe in cell.probes})
        yield Problem("not known", f"no probe has {name!r} in its name; {hint}", cell)
    for probe in probes:
        if probe.outcome != "pass":
            message = f"required probe {probe.name}: {probe.outcome}: {cause_of(probe)}"
            yield Problem("blocks" if probe.failed else "not known", message, cell)


def _level(cell: CellResult, level: Level) -> Iterator[Problem]:
    if cell.only_read:
        yield Problem("not known", f"level {level} is required, and the cell reached none", cell)
        return
    if height(cell.level) >= height(level):
        return
    message = f"level {level} is required, and the cell reached {cell.level or LEVELS[0]}"
    wanted = [p for p in cell.probes if height(cell.level) < height(p.level) <= height(level)]
    failed = [probe for probe in wanted if probe.failed and probe.level == level]
    for probe in (failed or [probe for probe in wanted if probe.outcome == "skipped"])[:1]:
        message += f" ({probe.name}: {probe.outcome}: {cause_of(probe)})"
    yield Problem("blocks" if failed else "not known", message, cell)
