from support.verdicts import cell, probe, results

from smokegrid.model.selectors import Selector
from smokegrid.results.advice import advise
from smokegrid.results.caveats import cell_caveats
from smokegrid.results.recommend import ranked_pins, recommendations, supported_keys


def pair(verdict, app, lib, **fields):
    return cell(verdict, {"app": app, "lib": lib}, **fields)


def pins_by_line(found):
    return {item.line.name: item.requirements for item in recommendations(found)}


def test_each_major_version_gets_the_pins_that_advise_gives():
    cells = [pair("pass", "0.1", "1.0"), pair("pass", "0.2", "1.0"), pair("fail", "0.3", "1.0")]
    found = results(*cells, pair("pass", "0.3", "2.0"), pair("pass", "0.3", "2.1"))
    assert pins_by_line(found) == {
        "lib 1.0": ["app==0.2", "lib==1.0"],
        "lib 2.x": ["app==0.3", "lib==2.1"],
    }
    for item in recommendations(found):
        assert advise(found, Selector.parse(item.line.keep)).constraints == item.requirements


def test_supported_sets_that_share_no_version_are_lines():
    cells = [pair("pass", app, lib) for app in ("1.1", "1.2") for lib in ("2.1", "2.2")]
    supported = [["lib==2.1", "app<1.2"], ["lib==2.2"]]
    found = results(*cells, matrix={"supported": supported})
    assert [(item.line.name, item.supported) for item in recommendations(found)] == [
        ("lib 2.1", False),
        ("lib 2.2", True),
    ]
    assert [c.key in supported_keys(found) for c in found.cells] == [True, True, False, True]


def test_requirements_have_extras_and_leave_out_what_must_be_absent():
    passed = cell(pins={"app": "1", "rival": None}, installed={"base": "3"}, level="compile")
    matrix = {"extras": {"app": ["gpu"]}, "requires": ["base[fast]>=2", "mine @ <local>"]}
    [item] = recommendations(results(passed, matrix=matrix))
    assert item.arguments == "'app[gpu]==1' 'base[fast]==3'"
    assert (item.absent, item.level, item.supported) == (["rival"], "compile", None)


def test_nothing_is_recommended_unless_it_ran_and_passed():
    assert recommendations(results(cell("fail"), cell("pass", "2.0", flaky=True))) == []
    assert recommendations(results(cell(), kind="drift")) == []
    assert recommendations(results(cell(extra=None))) == []


def test_a_fact_is_no_caveat_and_does_not_sway_the_advice():
    fact = probe("test_where", "fail", decides=False, fact=True)
    bug = probe("test_sum", "fail", decides=False, level="run", title="Right sums.", cause="is 3")
    found = results(cell(), cell("pass", "1.1", probes=[fact]), cell("pass", "1.2", probes=[bug]))
    assert pins_by_line(found) == {"": ["lib==1.1"]}
    assert cell_caveats(found.cells[1]) == []
    assert [(c.title, c.cause) for c in cell_caveats(found.cells[2])] == [("Right sums", "is 3")]


def test_passing_cells_are_ranked_as_advise_would_choose():
    bug = probe("sums", "fail", level="run", decides=False)
    found = results(
        pair("pass", "1", "1+cpu"),
        pair("pass", "2", "1"),
        pair("pass", "3", "1", probes=[bug]),
        pair("fail", "4", "1"),
    )
    ranked = [requirements for _, requirements in ranked_pins(found)]
    assert ranked == [["app==2", "lib===1"], ["app==1", "lib==1+cpu"], ["app==3", "lib===1"]]
    assert ranked[0] == advise(found, Selector.parse([])).constraints
