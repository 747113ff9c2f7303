"""Bounds that packages should declare: their metadata allowed a cell, and the cell broke."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations, product

from packaging.utils import canonicalize_name

from smokegrid.model.results import BROKEN, CellResult, Results
from smokegrid.model.selectors import Condition, version_order
from smokegrid.model.values import requirement_name
from smokegrid.results.causes import by_cause
from smokegrid.results.ranges import version_ranges
from smokegrid.results.summary import is_partial

_Pair = tuple[str, str]  # a package, and one that it uses
_DECLARED = re.compile(r"([\w.-]+)(?:\[[^\]]*\])?==\S+ requires ([\w.-]+)")


@dataclass(frozen=True)
class MissingBound:
    package: str
    versions: str  # "0.1.10 to 0.1.11"
    needs: str  # "apache-tvm-ffi<0.1.12"

    def __str__(self) -> str:
        return f"{self.package} {self.versions} needs {self.needs}"


@dataclass(frozen=True)
class _Fault:
    cells: list[CellResult]
    clear: list[CellResult]  # cells that are seen to be free of it
    others: list[CellResult]  # cells where another fault may hide it


def missing_bounds(results: Results) -> list[MissingBound]:
    """For each cause, the bounds on one package that part its cells from those free of it."""
    probed = [cell for cell in results.cells if _is_evidence(cell)]
    uses = {*_declared_pairs(results.cells), *_blamed_pairs(probed)}
    backwards = _backwards(results, uses)
    versions: dict[tuple[str, str], set[str]] = defaultdict(set)
    for fault in _faults(probed):
        blamed = _blamed_pairs(fault.cells)
        pairs = dict.fromkeys([*blamed, *_guesses(results, fault, uses, backwards)])
        options = [(pair, needs) for pair in pairs if (needs := _needs(fault, *pair))]
        if not options:
            continue
        (package, _), needs = max(
            options, key=lambda o: (o[0] in blamed, *_fit(fault, o[0], o[1], backwards))
        )
        for version, bound in needs.items():
            versions[package, bound].add(version)
    return [
        MissingBound(package, _spell(package, lacking, results), bound)
        for (package, bound), lacking in sorted(versions.items())
    ]


def _spell(package: str, versions: set[str], results: Results) -> str:
    """A partial run may lack a version in the middle of a range."""
    if is_partial(results):
        return ", ".join(sorted(versions, key=version_order))
    return version_ranges(versions, _versions_of(package, results.cells))


def _is_evidence(cell: CellResult) -> bool:
    """A forced cell is one that the metadata already rules out."""
    forced = any(note.kind == "forced" for note in cell.notes)
    return cell.verdict in ("pass", *BROKEN) and not cell.flaky and not forced


def _guesses(
    results: Results, fault: _Fault, uses: set[_Pair], backwards: set[_Pair]
) -> list[_Pair]:
    """Pairs that no error names. A library gets no bound on a package that is built on it.

    A package that is the same in every cell fits any fault, so it needs more to speak for it.
    """
    if results.kind == "audit":
        return []
    pinned = list(dict.fromkeys(name for cell in fault.cells for name in cell.pins))
    required = [name for name in map(requirement_name, results.matrix.requires) if name]
    askers = {cell.blame.asker for cell in fault.cells if cell.blame}
    suspects = [name for name in required if name in askers] or required
    alone = len(suspects) == len(pinned) == 1
    pairs = [p for p in permutations(pinned, 2) if p not in backwards or p[0] in askers]
    pairs += [pair for pair in product(suspects, pinned) if alone or pair in uses]
    return [pair for pair in pairs if pair in uses or pair[::-1] not in uses]


def _backwards(results: Results, uses: set[_Pair]) -> set[_Pair]:
    """With nothing else to go by, a matrix lists a package before those that it is built on."""
    order = combinations((name for axis in results.matrix.axes for name in axis), 2)
    return {(later, earlier) for earlier, later in order} - uses


def _faults(cells: list[CellResult]) -> Iterator[_Fault]:
    for group in (cause.cells for cause in by_cause(cells, BROKEN)):
        telling = set.intersection(*map(_probes_with_its_cause, group))
        members = set(map(id, group))
        clear, others = list[CellResult](), list[CellResult]()
        for cell in (cell for cell in cells if id(cell) not in members):
            passed = {probe.name for probe in cell.probes if probe.outcome == "pass"}
            (clear if cell.verdict == "pass" or passed & telling else others).append(cell)
        yield _Fault(group, clear, others)


def _probes_with_its_cause(cell: CellResult) -> set[str]:
    failed = [probe for probe in cell.probes if probe.failed and probe.decides]
    return {probe.name for probe in failed if probe.cause in (cell.cause or cell.reason, "")}


def _declared_pairs(cells: list[CellResult]) -> set[_Pair]:
    """Which package requires which, as far as the conflicts tell."""
    reasons = {cell.reason for cell in cells if cell.verdict == "conflict"}
    found = (pair for reason in reasons for pair in _DECLARED.findall(reason))
    return {(canonicalize_name(package), canonicalize_name(needed)) for package, needed in found}


def _blamed_pairs(cells: list[CellResult]) -> list[_Pair]:
    blames = [cell.blame for cell in cells if cell.blame]
    return sorted(
        {(b.asker, b.lacker) for b in blames if b.asker and b.lacker and b.asker != b.lacker}
    )


def _needs(fault: _Fault, package: str, dependency: str) -> dict[str, str]:
    """For each version of ``package`` that has the fault, a bound that keeps it away."""
    bad, good = (_spread(package, dependency, cells) for cells in (fault.cells, fault.clear))
    return {
        version: dependency + _specifier(good[version], bad[version])
        for version in sorted(bad, key=version_order)
        if good[version] and not good[version] & bad[version]
    }


def _spread(package: str, dependency: str, cells: list[CellResult]) -> dict[str, set[str]]:
    spread = defaultdict(set)
    for cell in cells:
        if (version := _version(package, cell)) and (other := _version(dependency, cell)):
            spread[version].add(other)
    return spread


def _specifier(good: set[str], bad: set[str]) -> str:
    low, high = min(good, key=version_order), max(good, key=version_order)
    below = {version for version in bad if version_order(version) < version_order(low)}
    above = {version for version in bad if version_order(version) > version_order(high)}
    parts = [f">={low.partition('+')[0]}"] if below else []
    parts += [f"!={version}" for version in sorted(bad - below - above, key=version_order)]
    parts += [f"<{min(above, key=version_order).partition('+')[0]}"] if above else []
    return ",".join(parts)


def _fit(fault: _Fault, pair: _Pair, needs: dict[str, str], backwards: set[_Pair]) -> list[int]:
    """Best explains the most, claims no other fault, runs forwards, and is an upper bound."""
    bounds = {version: Condition.parse(text) for version, text in needs.items()}

    def ruled_out(cells: list[CellResult]) -> int:
        pairs = ((bounds.get(_version(pair[0], cell) or ""), cell) for cell in cells)
        return sum(not bound.holds(cell.facts) for bound, cell in pairs if bound)

    upper = all("<" in text for text in needs.values())
    return [ruled_out(fault.cells), -ruled_out(fault.others), pair not in backwards, upper]


def _version(name: str, cell: CellResult) -> str | None:
    version = cell.pins.get(name) or cell.installed.get(name)
    return version if version_order(version)[0] == 1 else None


def _versions_of(name: str, cells: Iterable[CellResult]) -> list[str]:
    return sorted({v for cell in cells if (v := _version(name, cell))}, key=version_order)
