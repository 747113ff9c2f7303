"""Saying "these cells" briefly: runs of versions, and products of them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby, islice, permutations
from typing import TypeVar

from smokegrid.model.selectors import ABSENT, source_label, version_order

T = TypeVar("T", bound=Hashable)

_ORDERS_TRIED = 6


def version_ranges(chosen: Iterable[str | None], tested: Iterable[str | None]) -> str:
    """``0.1.9 to 0.1.11, 0.1.15``. A range holds no tested version that is not chosen.

    A path or a git address lies between no two releases, so it is always named.
    """
    picked = set(chosen)
    versions, sources = [], []
    for value in sorted(filter(None, {*picked, *tested})):
        if not source_label(value):
            versions.append(value)
        elif value in picked:
            sources.append(value)
    versions.sort(key=version_order)
    parts = [ABSENT] if None in picked else []
    for is_picked, group in groupby(versions, key=picked.__contains__):
        run = list(group)
        if is_picked and len(run) > 2:
            parts.append(f"{run[0]} to {run[-1]}")
        elif is_picked:
            parts += run
    return ", ".join(parts + sources)


def products(points: Iterable[tuple[T, ...]]) -> list[tuple[frozenset[T], ...]]:
    """Few products of sets that hold each of ``points`` once, and nothing else. In no order."""
    distinct = set(points)
    units = []
    for point in distinct:
        units.append(tuple(frozenset([value]) for value in point))
    varying = []
    for dimension, values in enumerate(zip(*distinct, strict=True)):
        if len(set(values)) > 1:
            varying.append(dimension)
    orders = islice(permutations(reversed(varying)), _ORDERS_TRIED)
    return min((_join(units, order) for order in orders), key=len)


def _join(
    found: list[tuple[frozenset[T], ...]], order: Sequence[int]
) -> list[tuple[frozenset[T], ...]]:
    """Along each dimension in turn, join the products that differ in no other."""
    for at in order:
        joined: dict[tuple[frozenset[T], ...], set[T]] = defaultdict(set)
        for product in found:
            joined[product[:at] + product[at + 1 :]] |= product[at]
        found = []
        for rest, values in joined.items():
            found.append((*rest[:at], frozenset(values), *rest[at:]))
    return found
