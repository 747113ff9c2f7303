import random
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.reporting import Rendered, cell, grid, results, stack, versions

from smokegrid.model.cause import Blame
from smokegrid.model.results import VERDICTS, MatrixInfo
from smokegrid.reports.markdown import markdown


def read(made):
    return Rendered(markdown(made))


def test_a_large_grid_reads_as_a_few_rows():
    seen = read(stack())
    assert "216 cells: 20 pass, 10 fail, 20 crash, 166 conflict." in seen.text
    assert seen.tables["What works"] == [
        ["core", "kernels", "ffi", "Level reached"],
        ["1.7, 1.8", "1.1, 1.2", "1.2, 1.3", "compile"],
        ["1.0 to 1.3", "1.0", "1.0 to 1.2", "compile"],
    ]
    assert seen.tables["Grid"][0] == ["core", "kernels", "ffi 1.0, 1.1", "1.2", "1.3", "1.4 to 1.7"]
    assert len(seen.tables["Grid"]) == 5
    assert seen.tables["Grid"][-1] == ["1.0 to 1.6", "1.1, 1.2", *"····"]
    assert "A dot is a conflict" in seen.text
    titles = ["What works", "Grid", "What fails", "Bounds missing", "What was tested", "was not"]
    assert sorted(titles, key=seen.text.index) == titles


def test_failures_are_grouped_by_cause_or_else_by_reason():
    text = read(stack()).text
    assert "A. crash in 20 cells: SIGABRT: twice\n\ncore 1.0 to 1.3 with ffi 1.3 to 1.7" in text
    assert "B. fail in 10 cells: No module named 'core.target'\n\ncore 1.4 to 1.8 with ker" in text
    assert "core 1.0 to 1.3 needs ffi<1.3" in text


def test_a_number_or_a_line_that_moves_between_releases_is_one_cause():
    cells = [
        cell("crash", pins={"a": str(n)}, cause=f"index {n} of 8", blame=Blame("b", f"b.py:{n}"))
        for n in (130, 99)
    ]
    text = read(results(*cells)).text
    assert "A. crash in 2 cells: index N of 8" in text
    assert "raised in b at b.py:99, 130" in text


def test_reasons_that_differ_only_in_who_is_involved_are_one_cause():
    cells = [cell("fail", pins={"a": n}, reason=f"Gone (in a {n} at a.py:1)") for n in "12"]
    assert "A. fail in 2 cells: Gone\n" in read(results(*cells)).text


@pytest.mark.parametrize("shape", ["no module 'x{}'", "needs b 1.{}", "needs b {}.0", "sm_{}"])
def test_names_and_versions_tell_causes_apart(shape):
    cells = [cell("fail", pins={"a": n}, cause=shape.format(n)) for n in "12"]
    assert f"B. fail in 1 cell: {shape.format(2)}" in read(results(*cells)).text


def expand(text):
    """The versions 1.0 to 1.3 that a table's cell names."""
    for part in text.split(", "):
        low, _, high = part.partition(" to ")
        yield from (f"1.{minor}" for minor in range(int(low[2:]), int((high or low)[2:]) + 1))


@settings(max_examples=40)
@given(st.lists(st.sampled_from([*VERDICTS, *["pass"] * 12]), min_size=48, max_size=48))
def test_the_tables_say_of_each_cell_what_the_results_say(verdicts):
    axes, left = {"a": versions(4), "b": versions(3), "c": versions(4)}, iter(verdicts)
    made = grid(axes, lambda **_: {"verdict": next(left)})
    truth = {tuple(c.pins.values()): c.verdict for c in made.cells}
    tables = read(made).tables
    works = [p for row in tables.get("What works", [])[1:] for p in product(*map(expand, row[:3]))]
    assert sorted(works) == sorted(p for p, verdict in truth.items() if verdict == "pass")
    head, *rows = tables["Grid"]
    shown = {
        point: next((word for word in text.split() if word.isascii()), "conflict")
        for row in rows
        for column, text in zip(head[2:], row[2:], strict=True)
        for point in product(*map(expand, [*row[:2], column.removeprefix("c ")]))
    }
    assert shown == truth


def test_no_cells():
    assert "Nothing is known to work." in read(results()).text


def test_no_axes():
    assert read(results(cell())).tables["Grid"] == [["python", "Result"], ["3.12", "✅ pass"]]


def test_one_axis_in_version_order():
    made = results(*(cell(v, pins={"a": a}) for v, a in [("fail", "1.10"), ("pass", "1.9")]))
    made.cells.append(cell("undecided", pins={"a": None}))
    rows = [["absent", "❔ undecided"], ["1.9", "✅ pass"], ["1.10", "❌ fail A"]]
    assert read(made).tables["Grid"][1:] == rows


def test_python_is_an_axis():
    made = results(*(cell(python=p, pins={"a": a}) for p in ("3.10", "3.9") for a in "12"))
    assert read(made).tables["What works"][1][:2] == ["3.9, 3.10", "1, 2"]


def test_axes_that_move_together_stay_together():
    cells = [cell(pins={"a": a, "b": b, "c": c}) for a in "12" for b, c in ("34", "56")]
    seen = read(results(*cells, matrix=MatrixInfo(axes=[["a"], ["b", "c"]])))
    assert seen.tables["Grid"][0] == ["a", "b + c 3 + 4", "5 + 6"]
    assert seen.tables["What works"][1][:2] == ["1, 2", "3 + 4, 5 + 6"]


def test_a_combination_that_was_not_run_is_not_said_to_work():
    seen = read(results(*(cell(pins={"a": a, "b": b}) for a, b in ("11", "12", "21"))))
    assert seen.tables["Grid"][2] == ["2", "✅ pass", "-"]
    assert [row[:2] for row in seen.tables["What works"][1:]] == [["2", "1"], ["1", "1, 2"]]


def test_a_partial_run_names_no_range():
    made = results(*(cell(pins={"a": a}) for a in "135"), matrix=MatrixInfo(size=5))
    assert read(made).tables["What works"][1][0] == "1, 3, 5"


def test_a_combination_listed_with_two_verdicts_does_not_work():
    seen = read(results(cell("pass", pins={"a": "1"}), cell("fail", pins={"a": "1"})))
    assert "What works" not in seen.tables
    assert seen.tables["Grid"][1][-1] == "✅ pass / ❌ fail A"


@pytest.mark.parametrize("sizes", [(10, 5, 5, 10, 2), (70, 70), (3000,)])
def test_thousands_of_cells_with_no_pattern_stay_short(sizes):
    chooser = random.Random(0)
    made = grid(
        dict(zip("abcde", map(versions, sizes), strict=False)),
        lambda **_: {"verdict": chooser.choice(VERDICTS), "reason": f"E{chooser.randrange(9)}"},
    )
    text = markdown(made)
    assert len(text) < 65_000  # what a GitHub comment holds
    assert "Not shown here" in text
