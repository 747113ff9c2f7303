from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from smokegrid.packages.locks.model import reachable
from smokegrid.workflows.search import DeltaSearch, find_nearest


@given(st.integers(0, 300), st.integers(0, 300), st.integers(0, 300))
def test_the_nearest_point_is_found_in_few_trials(size, boundary, first_unusable):
    asked = set()

    def side_of(place):
        asked.add(place)
        if place >= first_unusable:
            return "skip"
        return "far" if place >= boundary else "near"

    expected = boundary if boundary < min(size, first_unusable) else None
    assert find_nearest(size, side_of) == expected
    tried = [place for place in asked if place < first_unusable]
    assert len(tried) <= 2 * (min(boundary, size) + 1).bit_length()


def test_points_that_cannot_be_tried_are_stepped_over():
    sides = ["near", "skip", "near", "skip", "near", "far", "skip", "far"]
    assert find_nearest(len(sides), sides.__getitem__) == 5


NAMES = "abcdefgh"
subsets = st.frozensets(st.sampled_from(NAMES), min_size=1, max_size=3)
pairs = st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(NAMES)), max_size=6)


def delta_search(edges):
    graph = {name: {needed for asker, needed in edges if asker == name} for name in NAMES}
    return DeltaSearch({name: frozenset(reachable(graph, [name])) for name in NAMES})


@given(st.lists(subsets, min_size=1, max_size=3), pairs, subsets, st.one_of(st.none(), subsets))
def test_a_failing_set_is_shrunk_through_allowed_subsets_only(faults, edges, suspects, unclear):
    search = delta_search(edges)

    def side_of(subset):
        assert search.with_needs(subset) == subset
        if any(fault <= subset for fault in faults):
            return "far"
        return "skip" if unclear and unclear <= subset else "near"

    found = search.minimize(search.everything, sorted(suspects), side_of, lambda subset: None)
    assert side_of(found) == "far"
    for name in found:
        assert side_of(found - search.with_dependents([name])) != "far"


@given(st.lists(subsets, max_size=4), pairs)
def test_the_first_revert_is_the_smallest_that_undoes_every_set(faults, edges):
    search = delta_search(edges)
    possible = []
    for size in range(len(faults) + 1):
        for names in combinations(NAMES, size):
            revert = search.with_dependents(names)
            if all(revert & fault for fault in faults):
                possible.append(revert)
    reverts = search.reverts(faults)
    assert set(reverts) <= set(possible)
    assert len(reverts[0]) == min(map(len, possible))
