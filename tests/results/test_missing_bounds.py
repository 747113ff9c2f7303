import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement
from support.verdicts import cell, probe, results

from smokegrid.results.missing_bounds import BoundEdge, missing_bounds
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


def test_a_release_that_only_fails_differently_is_no_way_out():
    first = pair("fail", "1", "1", reason="old", probes=[probe("a", "fail"), probe("b", "fail")])
    second = pair("fail", "1", "2", reason="new", probes=[probe("a"), probe("b", "fail")])
    assert bounds(first, second) == []
    assert bounds(first, second, pair("pass", "1", "3")) == ["app 1 needs lib>=3"]


def test_a_bound_excludes_releases_that_fail_for_another_cause():
    cells = [pair("pass", "2.0.3", "2.3.8"), pair("fail", "2.0.3", "3.0.0", reason="one error")]
    cells.append(pair("fail", "2.0.3", "3.1.3", reason="another"))
    [bound] = missing_bounds(results(*cells))
    assert str(bound) == "app 2.0.3 needs lib<3.0.0"
    assert bound.edges == (BoundEdge(passed="2.3.8", failed="3.0.0"),)


RELEASES = ["1.0", "1.0+cpu", "1.0+gpu", "1.0.post1", "2.0rc1", "2.0", "3.0"]
OUTCOMES = [("pass", ""), ("pass", ""), ("fail", "a"), ("crash", "b"), ("conflict", "c")]


@given(st.dictionaries(st.sampled_from(RELEASES), st.sampled_from(OUTCOMES)))
def test_a_bound_admits_a_pass_and_no_failure(outcomes):
    cells = [pair(verdict, "1", lib, reason=why) for lib, (verdict, why) in outcomes.items()]
    for bound in missing_bounds(results(*cells)):
        admitted = Requirement(bound.needs).specifier.filter(outcomes, prereleases=True)
        assert {outcomes[lib][0] for lib in admitted} - {"conflict"} == {"pass"}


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


def test_the_nearest_pass_avoids_a_known_bug():
    bug = probe("sums", "fail", level="run", decides=False)
    broken, buggy = pair("fail", "1", "2"), pair("pass", "1", "1", probes=[bug])
    cells = results(broken, buggy, pair("pass", "2", "1")).cells
    assert nearest_passing(cells[0], cells) is cells[2]
    assert nearest_passing(cells[0], cells[:2]) is cells[1]
