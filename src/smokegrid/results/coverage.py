"""How much of its matrix a results file holds."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from packaging.specifiers import SpecifierSet

from smokegrid.model.results import CellResult, Results
from smokegrid.model.selectors import ABSENT, WORD_NAMES, Condition, Selector


def missing_shards(results: Results) -> list[str]:
    """Such as ``["2/4"]``."""
    if not (shards := results.shards):
        return []
    absent = sorted(set(range(1, shards.total + 1)) - set(shards.present))
    return [f"{number}/{shards.total}" for number in absent]


def combinations(cells: Iterable[CellResult]) -> set[object]:
    """The matrix's cells among ``cells``. One that ran on two platforms counts once."""
    return {cell.key if cell.extra is None or cell.extra else cell.key[:2] for cell in cells}


def is_whole(results: Results) -> bool:
    if results.matrix.size:
        return len(combinations(results.cells)) >= results.matrix.size
    return not (results.only or results.covers or missing_shards(results))


def covered(results: Results) -> list[Selector]:
    """Selectors of which a partial run is known to hold every cell."""
    found = [Selector.parse(texts) for texts in results.covers]
    if results.only and not missing_shards(results):
        by_name = defaultdict(list)
        for condition in Selector.parse(results.only).conditions:
            by_name[condition.name].append(condition)
        found += map(Selector, product(*by_name.values()))
    return found


def holds_all_of(results: Results, selector: Selector) -> bool:
    """Whether no cell of the matrix that meets ``selector`` was left out of the run."""
    return is_whole(results) or any(
        all(_implies(selector, condition) for condition in region.conditions)
        for region in covered(results)
    )


def _implies(selector: Selector, wider: Condition) -> bool:
    if wider in selector.conditions:
        return True
    tests = [c.test for c in selector.conditions if c.name == wider.name and ABSENT not in c.test]
    if not tests or wider.name in WORD_NAMES or ABSENT in wider.test:
        return bool(tests) and wider.test == f"!={ABSENT}"
    try:
        return SpecifierSet(",".join(tests)).is_subset(SpecifierSet(wider.test))
    except ValueError:  # === has no range
        return False
