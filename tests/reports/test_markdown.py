import cProfile
import random
import re
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.reporting import Rendered, cell, grid, results, stack, versions
from support.verdicts import call

from smokegrid.model.cause import Blame, Cause
from smokegrid.model.results import VERDICTS, Gpu, Host, MatrixInfo, ProbeResult
from smokegrid.reports.badge import badge
from smokegrid.reports.markdown import markdown
from smokegrid.reports.page import page
from smokegrid.results.join import join_cells
from smokegrid.results.missing_bounds import missing_bounds


def read(made, full=True):
    return Rendered(markdown(made, full=full))


def lines(made):
    """The short table's lines as a reader sees them."""
    return [line for line in read(made, full=False).text.splitlines() if line]


def advisory(outcome, **fields):
    title = "Right results with merging."
    return ProbeResult("test_merge", outcome, level="run", decides=False, title=title, **fields)


def test_a_large_grid_reads_as_a_few_rows():
    seen = read(stack())
    assert "216 cells: 20 pass, 10 fail, 20 crash, 166 conflict." in seen.text
    assert seen.tables["What works"] == [
        ["core", "kernels", "ffi", "Level reached"],
        ["1.7, 1.8", "1.1, 1.2", "1.2, 1.3", "compile"],
        ["1.0 to 1.3", "1.0", "1.0 to 1.2", "compile"],
    ]
    good = "✅ pass (compile)"
    assert seen.tables["Grid"] == [
        ["kernels", "core", "ffi 1.0, 1.1", "1.2", "1.3", "1.4 to 1.7"],
        ["1.0", "1.0 to 1.3", good, good, "💥 crash A", "💥 crash A"],
        ["1.0", "1.4 to 1.8", "·", "❌ fail B", "❌ fail B", "·"],
        ["1.1, 1.2", "1.0 to 1.6", *"····"],
        ["1.1, 1.2", "1.7, 1.8", "·", good, good, "·"],
    ]
    assert "A dot is a conflict" in seen.text


def test_the_answer_comes_first_and_full_adds_the_rest():
    short, full = (re.findall("### (.*)", markdown(stack(), full=full)) for full in (False, True))
    assert short[:3] == ["What to install", "Grid", "Known breaks"]
    assert short[-1] == "What was not tested"
    assert set(full) - set(short) == {
        "What works",
        "Bounds missing from upstream metadata",
        "What was tested",
    }


def test_the_tilelang_table_is_short_and_starts_with_the_pins_that_advise_gives(capsys):
    folder = Path(__file__).parents[2] / "reports/tilelang"
    table = list(filter(None, call(capsys, "report", folder)[1].splitlines()))
    assert len(table) <= 70
    for keep in ("tile-kernels==1.0.0", "tile-kernels>=2"):
        advice = call(capsys, "advise", folder, "--keep", keep)[1].splitlines()
        named = ("tilelang==", "tile-kernels==", "apache-tvm-ffi==", "torch==")
        pins = "\n".join(line for line in advice if line.startswith(named))
        assert f"```text\n{pins}\n```" in "\n".join(table[:25])


def test_a_pre_release_is_recommended_only_if_no_release_passes():
    def table(release):
        verdicts = {"1.0": release, "1.1rc1": "pass", "1.1": "fail"}
        return lines(grid({"lib": verdicts}, lambda lib: {"verdict": verdicts[lib]}))

    assert "lib==1.0" in table("pass")
    assert "Fix: lib==1.0, which passed." in table("pass")
    assert "lib==1.1rc1" not in table("pass")
    assert "lib==1.1rc1" in table("fail")


def test_the_table_says_why_a_working_copy_gives_no_pins():
    made = results(cell("fail", pins={"lib": "1.0"}), cell(pins={"lib": "./checkout"}))
    assert "No release passed, only a working copy or a git address." in lines(made)


def test_an_axis_with_one_value_is_named():
    made = grid({"lib": ["./checkout"], "ffi": ["1", "2"]}, lambda **_: {})
    assert lines(made)[1] == "2 cells: 2 pass. With Python 3.12, lib ./checkout."


def test_the_supported_set_is_marked():
    cells = [cell(pins={"a": "1"}), cell("fail", pins={"a": "2"}), cell(pins={"a": "3"})]
    seen = read(results(*cells, matrix=MatrixInfo(supported=[["a<3"]])))
    assert [row[1] for row in seen.tables["Grid"][1:]] == ["✅ pass ★", "❌ fail A ★", "✅ pass"]
    assert "★ marks the supported set." in seen.text


def test_each_break_has_a_fix_that_passed_and_its_missing_bound():
    shown = lines(stack())
    start = shown.index("Known breaks") + 1
    assert shown[start : start + 7] == [
        "A. core 1.0 to 1.3 with ffi 1.3 to 1.7: Python crashes (20 cells).",
        "Error: SIGABRT: twice",
        "Fix: core==1.3 kernels==1.0 ffi==1.2, which passed.",
        "Missing upstream bound: core 1.0 to 1.3 needs ffi<1.3. "
        "Any release between 1.2 (passed) and 1.3 (failed) is untested.",
        "B. core 1.4 to 1.8 with kernels 1.0: a module is missing (10 cells).",
        "Error: No module named 'core.target'",
        "Fix: core==1.8 kernels==1.1 ffi==1.3, which passed.",
    ]


def test_a_break_is_told_from_its_typed_cause_and_its_probes_title():
    why = Cause("missing-name", "Gone", blame=Blame("app", "app/x.py:3", "lib", "lib.old:name"))
    probe = ProbeResult("test_app", "fail", title="app imports")
    shown = lines(results(cell(pins={"lib": "2"}, probes=[probe]).concluded("fail", why)))
    start = shown.index("Known breaks") + 1
    assert shown[start : start + 3] == [
        'A. This cell: the check "app imports" fails: app needs lib.old.name, which lib lacks '
        "(1 cell).",
        "Error: Gone, at app/x.py:3",
        "No fix is known: no released combination passed.",
    ]


@pytest.mark.parametrize(
    ("fields", "fix"),
    [
        ({"pins": {"a": "1", "b": None}}, "a==1 without b, which passed."),
        ({"pins": {"a": "1", "b": "1"}, "python": "3.9"}, "a==1 b==1 on Python 3.9, which passed."),
        (
            {"pins": {"a": "1", "b": "2"}, "probes": [advisory("fail")]},
            "a==1 b==2, which passed (with caveats).",
        ),
    ],
)
def test_a_fix_names_all_that_it_depends_on(fields, fix):
    assert f"Fix: {fix}" in lines(results(cell("fail", pins={"a": "1", "b": "1"}), cell(**fields)))


def test_a_wrong_result_is_a_caveat_and_is_never_recommended():
    made = results(
        cell(pins={"a": "1.1"}, level="run", probes=[advisory("pass")]),
        cell(pins={"a": "1.2"}, level="run", probes=[advisory("fail", cause="off by 10")]),
        cell("fail", pins={"a": "1.3"}),
    )
    seen = read(made)
    assert seen.tables["Grid"][2] == ["1.2", "🟡 pass with caveat 1"]
    assert seen.tables["What works"][1:] == [["1.1", "run"]]
    assert re.findall("a==[0-9.]+", seen.text) == ["a==1.1", "a==1.1"]  # the pins, and the fix
    assert lines(made)[lines(made).index("Caveats") + 1 :][:2] == [
        'Caveat 1. a 1.2: fails the check "Right results with merging". '
        "The check passes with a 1.1.",
        "Error: off by 10",
    ]


def test_pins_with_a_known_bug_say_so_when_there_are_no_others():
    made = results(cell(pins={"a": "1"}, level="run", probes=[advisory("fail")]))
    assert lines(made)[3].startswith(
        'Best available: these pins have a known bug: they fail "Right results with merging".'
    )
    assert "<h3>Best available</h3>" in page(made)


@pytest.mark.parametrize("outcome", [{"outcome": "fail"}, {"outcome": "skipped", "unknown": True}])
def test_a_fact_is_no_failure_and_no_remark(outcome):
    fact = ProbeResult("test_where", error="moved", decides=False, fact=True, **outcome)
    plain, with_fact = (
        results(cell(pins={"a": "1"}, level="import", probes=probes)) for probes in ([], [fact])
    )
    assert markdown(with_fact) == markdown(plain)
    assert badge(with_fact) == badge(plain)
    assert read(with_fact).tables["Probes"][1][:3] == ["test_where", "import", "fact"]


def test_each_host_is_credited_with_what_it_saw():
    hosts = {"cpu": Host(), "gpu": Host(gpus=(Gpu("H100", "9.0"),))}

    def on_cpu(version):
        return cell(pins={"a": version}, host="cpu", level="compile", installed={"torch": "2.13"})

    def on_gpu(version, verdict, level):
        own = {"installed": {"torch": "2.11"}, "borrowed": ["torch"]}
        return cell(verdict, pins={"a": version}, host="gpu", level=level, **own)

    cells = [
        join_cells([on_cpu("1"), on_gpu("1", "fail", "compile")]),
        join_cells([on_cpu("1.1"), on_gpu("1.1", "pass", "run")]),
        on_cpu("1.2"),
    ]
    shown = lines(results(*cells, hosts=hosts))
    assert shown[3:5] == [
        "Recommended: these pins passed to the compile level on a host with no GPU. With a==1.1 "
        "instead, they passed to the run level on H100, with that host's own torch 2.11.",
        "a==1.2",
    ]
    assert "Seen on H100. Not seen on a host with no GPU (compile level)." in shown
    assert "gpu: 2 cells, up to the run level; borrowed torch 2.11 (in place of 2.13)" in shown


def test_an_all_green_run_is_the_pins_and_the_grid():
    text = markdown(results(*(cell(pins={"a": version}, level="import") for version in "12")))
    assert re.findall("### (.*)", text) == ["What to install", "Grid", "What was not tested"]


def test_what_was_only_read_gives_no_pins_to_install():
    read_only = [ProbeResult("a.b", "pass", method="read")]
    cells = [cell(pins={"a": "1"}, probes=read_only), cell("fail", pins={"a": "2"})]
    text = read(results(*cells, kind="drift")).text
    assert "Reading the source found no break with a 1." in text
    assert [words for words in ("What to install", "What works", "Fix:") if words in text] == []


def test_a_number_or_a_line_that_moves_between_releases_is_one_cause():
    cells = [
        cell("crash", pins={"a": str(n)}, cause=f"index {n} of 8", blame=Blame("b", f"b.py:{n}"))
        for n in (130, 99)
    ]
    shown = lines(results(*cells))
    assert "A. a 99, 130: Python crashes (2 cells)." in shown
    assert "Error: index N of 8, at b.py:99, 130" in shown


def test_reasons_that_differ_only_in_who_is_involved_are_one_cause():
    cells = [cell("fail", pins={"a": n}, reason=f"Gone (in a {n} at a.py:1)") for n in "12"]
    assert "(2 cells).\n\nError: Gone\n" in read(results(*cells)).text


@pytest.mark.parametrize("shape", ["no module 'x{}'", "needs b 1.{}", "needs b {}.0", "sm_{}"])
def test_names_and_versions_tell_causes_apart(shape):
    cells = [cell("fail", pins={"a": n}, cause=shape.format(n)) for n in "12"]
    shown = lines(results(*cells))
    start = shown.index("B. a 2: an error is raised (1 cell).")
    assert shown[start + 1] == f"Error: {shape.format(2)}"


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
        for point in product(*map(expand, [row[1], row[0], column.removeprefix("c ")]))
    }
    assert (head[:2], shown) == (["b", "a"], truth)
    firsts = [(next(expand(row[0])), next(expand(row[1]))) for row in rows]
    assert firsts == sorted(firsts)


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


def test_the_work_grows_no_faster_than_the_number_of_causes():
    def calls(size):
        def judge(a, b):
            if int(b[2:]) % 2:
                return {"verdict": "fail", "cause": f"cannot load tmp{a}{b}.so"}
            return {}

        made = grid({"a": versions(size), "b": versions(size)}, judge)
        with cProfile.Profile() as profile:
            markdown(made)
            missing_bounds(made)
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(20) < 5 * calls(10)


def test_a_caveat_from_a_host_that_stored_no_title_still_has_one():
    untitled = ProbeResult("test_merge", "fail", level="run", decides=False)
    runs = [cell(host="cpu", probes=[advisory("skipped")]), cell(host="gpu", probes=[untitled])]
    assert 'fails the check "Right results with merging"' in markdown(results(join_cells(runs)))
