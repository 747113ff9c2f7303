"""Bounds that packages should declare: their metadata allowed a cell, and the cell broke."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations, permutations, product

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from smokegrid.model.results import BROKEN, CellResult, Results
from smokegrid.model.selectors import version_order
from smokegrid.model.values import requirement_name
from smokegrid.results import store
from smokegrid.results.causes import by_cause
from smokegrid.results.caveats import is_forced
from smokegrid.results.ranges import version_ranges
from smokegrid.results.summary import is_audit, is_partial

_Pair = tuple[str, str]  # a package, and one that it uses


@dataclass(frozen=True, order=True)
class BoundEdge:
    """Two tested releases on either side of a bound. Nothing between them was tested."""

    passed: str
    failed: str


@dataclass(frozen=True)
class MissingBound:
    """A requirement that some releases of ``package`` should declare.

    It admits a release that passed with them, and none that only failed with them.
    """

    package: str
    versions: str  # "0.1.10 to 0.1.11"
    needs: str  # "apache-tvm-ffi<0.1.12"
    edges: tuple[BoundEdge, ...] = ()
    releases: frozenset[str] = frozenset()  # ``versions``, one by one

    def __str__(self) -> str:
        return f"{self.package} {self.versions} needs {self.needs}"


@dataclass(frozen=True)
class _Bound:
    """The bound of one release on one dependency."""

    specifier: str
    edges: tuple[BoundEdge, ...]
    excluded: frozenset[str]  # the dependency's releases that failed and never passed
    broken_cells: int  # how many it rules out, whatever their cause


@dataclass
class _Outcomes:
    """How one release fared with each release of a dependency."""

    passed: set[str] = field(default_factory=set)
    broken: Counter[str] = field(default_factory=Counter)


def missing_bounds(results: Results) -> list[MissingBound]:
    """The bounds that explain each cause. Releases that lack the same bound share an entry."""
    groups = by_cause(results.cells, BROKEN)
    return BoundFinder(results).explain(group.cells for group in groups)


class BoundFinder:
    """Finds bounds for one set of results. It reads all cells once for each pair of packages."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._partial, self._audit = is_partial(results), is_audit(results)
        self._uses = _declared_pairs(results.cells) | set(_blamed_pairs(results.cells))
        # With nothing else to go by, a matrix lists a package before those that it is built on.
        listed = chain(*results.matrix.axes)
        self._backwards: set[_Pair] = set()
        for earlier, later in combinations(listed, 2):
            if (later, earlier) not in self._uses:
                self._backwards.add((later, earlier))
        self._bounds: dict[_Pair, dict[str, _Bound]] = {}
        self._tested: dict[str, set[str]] = {}

    def explain(self, faults: Iterable[Sequence[CellResult]]) -> list[MissingBound]:
        """The bounds that keep these faults away. A fault is the cells that share one cause."""
        releases: dict[tuple[str, str, tuple[BoundEdge, ...]], set[str]] = defaultdict(set)
        for fault in faults:
            cells = [cell for cell in fault if _is_evidence(cell)]
            if pair := self._best_pair(cells):
                package, dependency = pair
                for version, bound in self._bounds_against(cells, pair).items():
                    releases[package, dependency + bound.specifier, bound.edges].add(version)
        found = []
        for (package, needs, edges), versions in sorted(releases.items()):
            spelt = self._spell(package, versions)
            found.append(MissingBound(package, spelt, needs, edges, frozenset(versions)))
        return found

    def _best_pair(self, cells: list[CellResult]) -> _Pair | None:
        """The pair that the error blames, or else the one whose bounds fit the cells best."""
        blamed = _blamed_pairs(cells)
        scores = {}
        for pair in [*blamed, *self._guesses(cells)]:
            bounds = self._bounds_against(cells, pair)
            if not bounds:
                continue
            explained = 0
            for cell in cells:
                if version_in(cell, pair[0]) in bounds:
                    explained += 1
            ruled_out = sum(bound.broken_cells for bound in bounds.values())
            other_faults = ruled_out - explained
            forwards = pair not in self._backwards
            upper = all("<" in bound.specifier for bound in bounds.values())
            scores[pair] = (pair in blamed, explained, -other_faults, forwards, upper)
        return max(scores, key=scores.__getitem__, default=None)

    def _guesses(self, cells: list[CellResult]) -> list[_Pair]:
        """Pairs that no error names. A library gets no bound on a package that is built on it."""
        if self._audit:
            return []
        pinned: dict[str, object] = {}  # only its keys count, in the order of the cells' pins
        askers = set()
        for cell in cells:
            pinned.update(cell.pins)
            if cell.blame:
                askers.add(cell.blame.asker)
        pairs: list[_Pair] = []
        for package, dependency in permutations(pinned, 2):
            if (package, dependency) not in self._backwards or package in askers:
                pairs.append((package, dependency))
        # A package that is the same in every cell fits any fault, so it needs more evidence.
        required = list(filter(None, map(requirement_name, self._results.matrix.requires)))
        suspects = [name for name in required if name in askers] or required
        for pair in product(suspects, pinned):
            if len(suspects) == len(pinned) == 1 or pair in self._uses:
                pairs.append(pair)
        return [pair for pair in pairs if pair in self._uses or pair[::-1] not in self._uses]

    def _bounds_against(self, cells: list[CellResult], pair: _Pair) -> dict[str, _Bound]:
        """For each release of the package, its bound, if that rules out all of its ``cells``."""
        if pair not in self._bounds:
            self._bounds[pair] = _bounds_of(pair, self._results.cells)
        found = {}
        for version, outcomes in _outcomes(pair, cells).items():
            bound = self._bounds[pair].get(version)
            if bound and bound.excluded.issuperset(outcomes.broken):
                found[version] = bound
        return found

    def _spell(self, package: str, versions: set[str]) -> str:
        """Name the versions. A partial run may lack one in the middle, so it gets no range."""
        if self._partial or len(versions) < 3:
            return ", ".join(sorted(versions, key=version_order))
        if package not in self._tested:
            self._tested[package] = set()
            for cell in self._results.cells:
                if version := version_in(cell, package):
                    self._tested[package].add(version)
        return version_ranges(versions, self._tested[package])


def _is_evidence(cell: CellResult) -> bool:
    """Whether a cell can call for a bound. The metadata already rules out a forced one."""
    return not cell.flaky and not is_forced(cell)


def _declared_pairs(cells: Iterable[CellResult]) -> set[_Pair]:
    """Which package requires which, as far as the conflicts tell."""
    pairs: set[_Pair] = set()
    for cell in cells:
        if cell.verdict == "conflict" and (cause := store.cause_of(cell)):
            for declared in cause.declared:
                pairs.add((canonicalize_name(declared.asker), declared.name))
    return pairs


def _blamed_pairs(cells: Iterable[CellResult]) -> list[_Pair]:
    pairs = set()
    for cell in cells:
        blame = cell.blame
        if blame and blame.asker and blame.lacker and blame.asker != blame.lacker:
            pairs.add((blame.asker, blame.lacker))
    return sorted(pairs)


def _outcomes(pair: _Pair, cells: Iterable[CellResult]) -> dict[str, _Outcomes]:
    """The outcomes of each release of the pair's first package."""
    outcomes: dict[str, _Outcomes] = defaultdict(_Outcomes)
    for cell in cells:
        version, other = version_in(cell, pair[0]), version_in(cell, pair[1])
        if not version or not other:
            continue
        if cell.verdict in BROKEN:
            outcomes[version].broken[other] += 1
        elif cell.verdict == "pass" and _is_evidence(cell):
            outcomes[version].passed.add(other)
    return outcomes


def _bounds_of(pair: _Pair, cells: Iterable[CellResult]) -> dict[str, _Bound]:
    """For each release of a package, the bound that excludes all that only failed with it."""
    bounds = {}
    for version, outcomes in _outcomes(pair, cells).items():
        failed = outcomes.broken.keys() - outcomes.passed
        if not failed or not outcomes.passed:
            continue
        specifier, edges = separating_specifier(outcomes.passed, failed)
        # No specifier tells some releases apart, such as two local builds of one version.
        admitted = set(SpecifierSet(specifier).filter(outcomes.passed | failed, prereleases=True))
        if admitted and not admitted & failed:
            broken_cells = sum(outcomes.broken[release] for release in failed)
            bounds[version] = _Bound(specifier, edges, frozenset(failed), broken_cells)
    return bounds


def separating_specifier(passed: set[str], failed: set[str]) -> tuple[str, tuple[BoundEdge, ...]]:
    """A specifier that excludes the failed releases, and its edges."""
    ordered = sorted(passed | failed, key=version_order)
    places = []
    for index, version in enumerate(ordered):
        if version in passed:
            places.append(index)
    first, last = places[0], places[-1]
    clauses, edges = [], []
    if first > 0:
        clauses.append(f">={_public(ordered[first])}")
        edges.append(BoundEdge(ordered[first], ordered[first - 1]))
    for index in range(first, last):
        if ordered[index] not in failed:
            continue
        clauses.append(f"!={ordered[index]}")
        for neighbour in (ordered[index - 1], ordered[index + 1]):
            if neighbour in passed:
                edges.append(BoundEdge(neighbour, ordered[index]))
    if last + 1 < len(ordered):
        clauses.append(f"<{_public(ordered[last + 1])}")
        edges.append(BoundEdge(ordered[last], ordered[last + 1]))
    return ",".join(clauses), tuple(edges)


def _public(version: str) -> str:
    return version_order(version)[1].public


def version_in(cell: CellResult, name: str) -> str | None:
    """The cell's version of a package, if it has one and it is valid."""
    version = cell.pins.get(name) or cell.installed.get(name)
    return version if version_order(version)[0] == 1 else None
