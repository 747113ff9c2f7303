import pytest
from support.verdicts import cell, probe, results

from smokegrid.results.bounds import missing_bounds
from smokegrid.results.nearest import nearest_passing


def bounds(*cells, **fields):
    return list(map(str, missing_bounds(results(*cells, **fields))))


def pair(verdict, app, lib, **fields):
    return cell(verdict, {"app": app, "lib": lib}, **fields)


@pytest.mark.parametrize(
    ("verdicts", "needs"),
    [
        ("pass pass fail fail", "lib<3"),
        ("fail conflict pass pass", "lib>=3"),
        ("pass fail pass pass", "lib!=2"),
        ("fail pass pass fail", "lib>=2,<4"),
    ],
)
def test_the_bound_parts_passes_from_failures(verdicts, needs):
    cells = [pair(verdict, "1", str(n)) for n, verdict in enumerate(verdicts.split(), 1)]
    assert bounds(*cells) == [f"app 1 needs {needs}"]


def test_blame_says_whose_bound_it_is():
    others = [pair("pass", "1", "1"), pair("pass", "2", "2")]
    assert bounds(pair("fail", "1", "2"), *others) == ["app 1 needs lib<2"]
    blame = {"asker": "lib", "lacker": "app"}
    assert bounds(pair("fail", "1", "2", blame=blame), *others) == ["lib 2 needs app>=2"]


def test_a_library_gets_no_bound_on_a_package_that_requires_it():
    cells = [pair("pass", "1", "1"), pair("fail", "2", "1")]
    assert bounds(*cells) == ["lib 1 needs app<2"]
    assert bounds(*cells, pair("conflict", "2", "9", reason="App==2 requires lib<9")) == []


def test_the_order_of_the_axes_says_who_is_built_on_whom():
    cells = [pair("pass", "1", "1"), pair("pass", "1", "2"), pair("pass", "2", "2")]
    cells += [pair("fail", "2", "1", reason="symbol", blame={"asker": "lib"})]
    cells += [pair("fail", "0", lib, reason="never works") for lib in "12"]
    assert bounds(*cells, matrix={"axes": [["app"], ["lib"]]}) == ["app 2 needs lib>=2"]


def test_two_faults_with_one_bound_are_one_line():
    cells = [pair("pass", app, "1") for app in "123"]
    cells += [pair("fail", app, "2", reason=f"error {app}") for app in "123"]
    assert bounds(*cells) == ["app 1 to 3 needs lib<2"]
    assert bounds(*cells, matrix={"size": 8}) == ["app 1, 2, 3 needs lib<2"]


def test_a_required_package_can_lack_a_bound():
    cells = [cell(v, n, installed={"app": "5"}) for v, n in (("pass", "1"), ("fail", "2"))]
    assert bounds(*cells, matrix={"requires": ["App==5"]}) == ["app 5 needs lib<2"]


def test_a_bystander_in_every_cell_gets_no_bound():
    fixed = {"installed": {"app": "5", "base": "7"}}
    matrix = {"requires": ["base==7", "app==5"]}
    good = cell("pass", "1", **fixed)
    assert bounds(good, cell("crash", "2", **fixed), matrix=matrix) == []
    raised = cell("crash", "2", blame={"asker": "app"}, **fixed)
    assert bounds(good, raised, matrix=matrix) == ["app 5 needs lib<2"]


def test_a_cell_with_another_fault_can_show_that_this_one_is_gone():
    first = pair("fail", "1", "1", reason="old", probes=[probe("a", "fail"), probe("b", "fail")])
    second = pair("fail", "1", "2", reason="new", probes=[probe("a"), probe("b", "fail")])
    assert bounds(first, second) == ["app 1 needs lib>=2"]


@pytest.mark.parametrize(
    "other",
    [
        pair("conflict", "1", "2"),
        pair("undecided", "1", "2"),
        pair("fail", "1", "2", flaky=True),
        pair("fail", "1", "2", notes=[{"kind": "forced", "message": "m"}]),
        pair("fail", "1", "1", python="3.13"),
    ],
)
def test_no_bound_without_evidence(other):
    assert bounds(pair("pass", "1", "1"), other) == []


def test_the_nearest_pass_changes_the_least():
    cells = results(
        pair("fail", "3", "3"),
        pair("pass", "3", "4", flaky=True),
        pair("pass", "2", "2"),
        pair("pass", "3", "0"),
        pair("pass", "3", "1"),
    ).cells
    assert nearest_passing(cells[0], cells) is cells[4]
    assert nearest_passing(cells[0], cells[:2]) is None
