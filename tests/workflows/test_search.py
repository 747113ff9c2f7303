from hypothesis import given
from hypothesis import strategies as st

from smokegrid.workflows.search import find_nearest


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
