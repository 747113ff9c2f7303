from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reporting import cell

from smokegrid.results.ranges import boxes, version_ranges

TESTED = ["0.1.10", "0.1.9", "0.1.11", "0.1.12", "0.1.15", None]


@pytest.mark.parametrize(
    ("chosen", "text"),
    [
        ([], ""),
        (["0.1.15", "0.1.11", "0.1.10", "0.1.9"], "0.1.9 to 0.1.11, 0.1.15"),
        (["0.1.9", "0.1.10"], "0.1.9, 0.1.10"),
        (["0.1.9", "0.1.11", "0.1.15"], "0.1.9, 0.1.11, 0.1.15"),
        ([None, "0.1.9", "0.1.10"], "absent, 0.1.9, 0.1.10"),
    ],
)
def test_version_ranges(chosen, text):
    assert version_ranges(chosen, TESTED) == text


@given(st.dictionaries(st.tuples(*[st.sampled_from(["1", "2", None])] * 3), st.booleans()))
def test_boxes_hold_each_chosen_cell_once_and_nothing_else(passes):
    cells = [
        cell("pass" if ok else "fail", pins=dict(zip("abc", point, strict=True)))
        for point, ok in passes.items()
    ]
    chosen = [c for c in cells if c.verdict == "pass"]
    found = boxes(chosen, cells)
    held = [point for box in found for point in product(box["a"], box["b"], box["c"])]
    assert sorted(held, key=str) == sorted((p for p, ok in passes.items() if ok), key=str)
    assert boxes(chosen[::-1], cells[::-1]) == found


def test_a_full_product_is_one_box():
    cells = [cell(python=p, pins={"a": a}) for p in ("3.9", "3.10") for a in ("1.10", "1.9")]
    assert boxes(cells, cells) == [{"a": ["1.9", "1.10"], "python": ["3.9", "3.10"]}]


def test_a_combination_that_also_failed_is_in_no_box():
    cells = [cell("pass", pins={"a": "1"}), cell("fail", pins={"a": "1"})]
    assert boxes(cells[:1], cells) == []
