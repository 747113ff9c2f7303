"""How much of its matrix, and of a supported range, a results file holds."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import product

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from smokegrid.model.case import Pins
from smokegrid.model.results import CellResult, Results
from smokegrid.model.selectors import ABSENT, WORD_NAMES, Condition, Selector, pin_conditions
from smokegrid.model.text import listed
from smokegrid.results.selection import select_cells


def missing_shards(results: Results) -> list[str]:
    """The shards of a split run that are not in ``results``, such as ``["2/4"]``."""
    if not (shards := results.shards):
        return []
    present = set(shards.present)
    missing = []
    for number in range(1, shards.total + 1):
        if number not in present:
            missing.append(f"{number}/{shards.total}")
    return missing


def combinations(cells: Iterable[CellResult]) -> set[object]:
    """The matrix's cells among ``cells``. One that ran on two platforms counts once."""
    found: set[object] = set()
    for cell in cells:
        if cell.extra is None or cell.extra:  # an audit's
            found.add(cell.key)
        else:
            found.add(cell.key[:2])
    return found


def spot_checks(results: Results) -> list[CellResult]:
    """The emulated cells of a platform that repeats only some of the matrix's native cells."""
    native = combinations(cell for cell in results.cells if not cell.emulated)
    by_platform = defaultdict(list)
    for cell in results.cells:
        by_platform[cell.platform].append(cell)
    found = []
    for cells in by_platform.values():
        if all(cell.emulated for cell in cells) and combinations(cells) < native:
            found += cells
    return found


def missing_on_platform(results: Results, selector: Selector) -> int:
    """How many combinations meet ``selector`` but for its platform, and were not run there."""
    if "platform" not in selector.names or results.kind == "audit":
        return 0
    anywhere = select_cells(results.cells, selector.about(selector.names - {"platform"}))
    return len(combinations(anywhere) - combinations(select_cells(anywhere, selector)))


def has_every_cell(results: Results) -> bool:
    """Whether ``results`` hold every cell of the matrix as it was run, with any flags applied."""
    if results.matrix.size:
        return len(combinations(results.cells)) >= results.matrix.size
    return not (results.only or results.covers or missing_shards(results))


def is_whole(results: Results) -> bool:
    """Whether ``results`` hold every cell of the matrix file."""
    return has_every_cell(results) and not results.matrix.left_out


def partial_reason(results: Results) -> str:
    """What keeps ``results`` from being whole, such as "2 of 6 cells, with --only lib<2"."""
    reasons = []
    if not has_every_cell(results):
        if size := results.matrix.size:
            reasons.append(f"{len(combinations(results.cells)):,} of {size:,} cells")
        else:
            reasons.append("only some cells")
    if results.only:
        reasons.append(f"with --only {' '.join(results.only)}")
    if rows := results.matrix.left_out:
        reasons.append(f"flags left out {listed(list(map(_row_label, rows)))}")
    return ", ".join(reasons)


def _row_label(row: Pins) -> str:
    return " ".join(pin_conditions(row)) or "versions that could not be listed"


def covered(results: Results) -> list[Selector]:
    """Selectors of which a partial run holds every cell that its matrix had."""
    found = [Selector.parse(texts) for texts in results.covers]
    if results.only and not missing_shards(results):
        by_name = defaultdict(list)
        for condition in Selector.parse(results.only).conditions:
            by_name[condition.name].append(condition)
        found += map(Selector, product(*by_name.values()))
    return found


def covers_all_of(results: Results, selector: Selector) -> bool:
    """Whether every cell of the matrix file that meets ``selector`` is in ``results``."""
    for row in results.matrix.left_out:
        if selector.about(row).holds(row):
            return False
    if has_every_cell(results):
        return True
    for region in covered(results):
        if all(_implies(selector, condition) for condition in region.conditions):
            return True
    return False


def _implies(selector: Selector, wider: Condition) -> bool:
    """Whether every cell that meets ``selector`` is sure to meet ``wider``."""
    if wider in selector.conditions:
        return True
    tests = []
    for condition in selector.conditions:
        if condition.name == wider.name and ABSENT not in condition.test:
            tests.append(condition.test)
    if not tests:
        return False
    if wider.name in WORD_NAMES or ABSENT in wider.test:
        return wider.test == f"!={ABSENT}"
    try:
        return SpecifierSet(",".join(tests)).is_subset(SpecifierSet(wider.test))
    except ValueError:  # === has no range
        return False


def untested_ends(supported: Selector, cells: Iterable[CellResult]) -> list[str]:
    """Where a range of one package reaches past the versions of ``cells``, as in "below 2.9.2".

    The index is not asked, so the range is tried on its own bounds and on the next version number.
    Thus ``<0.1.12`` does not reach past 0.1.11, and ``<0.2`` does.
    """
    (name,) = supported.names
    bounds = _range_bounds(supported)
    tested = []
    for cell in cells:
        with suppress(InvalidVersion):
            tested.append(Version(Version(cell.facts.get(name) or "").public))
    if not bounds or not tested:
        return []
    lowest, highest = min(tested), max(tested)
    candidates = {Version("0"), *bounds, *map(_next_version, [*bounds, highest])}
    admitted = [version for version in candidates if supported.holds({name: str(version)})]
    ends = []
    if admitted and min(admitted) < lowest:
        ends.append(f"below {lowest}")
    if admitted and max(admitted) > highest:
        ends.append(f"above {highest}")
    return ends


def _range_bounds(selector: Selector) -> list[Version]:
    """The versions that a range names. Empty if the conditions are no range of versions."""
    bounds = []
    for condition in selector.conditions:
        try:
            specifiers = SpecifierSet(condition.test)
        except InvalidSpecifier:  # a word, a path or an address
            continue
        for specifier in specifiers:
            if specifier.operator in ("==", "===") and not specifier.version.endswith(".*"):
                return []
            bounds.append(Version(specifier.version.removesuffix(".*")))
    return bounds


def _next_version(version: Version) -> Version:
    *leading, last = version.release
    return Version(f"{version.epoch}!{'.'.join(map(str, [*leading, last + 1]))}")
