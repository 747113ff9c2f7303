from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smokegrid.results.ranges import products, version_ranges

TESTED = ["0.1.10", "0.1.9", "0.1.11", "0.1.12", "0.1.15", None]


@pytest.mark.parametrize(
    ("chosen", "text"),
    [
        ([], ""),
        (["0.1.15", "0.1.11", "0.1.10", "0.1.9"], "0.1.9 to 0.1.11, 0.1.15"),
        (["0.1.9", "0.1.10"], "0.1.9, 0.1.10"),
        (["0.1.9", "0.1.11", "0.1.15"], "0.1.9, 0.1.11, 0.1.15"),
        ([None, "0.1.9", "0.1.10"], "absent, 0.1.9, 0.1.10"),
        (["git+a", "./a", "0.1.15", "0.1.12", "0.1.11"], "0.1.11 to 0.1.15, ./a, git+a"),
    ],
)
def test_version_ranges(chosen, text):
    assert version_ranges(chosen, TESTED) == text


@given(st.lists(st.tuples(*[st.sampled_from(["1", "2", None])] * 3), unique=True))
def test_products_hold_each_point_once_and_nothing_else(points):
    found = products(points)
    held = [point for sides in found for point in product(*sides)]
    assert sorted(held, key=str) == sorted(points, key=str)
    assert set(products(points[::-1])) == set(found)


def test_a_full_product_is_one():
    assert products(product("12", "ab")) == [({"1", "2"}, {"a", "b"})]
