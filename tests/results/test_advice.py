import subprocess
import sys
from itertools import product

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement
from support.verdicts import call, cell, probe, results, save
from uv import find_uv_bin

from smokegrid.model.errors import RefusedError, UndecidedError
from smokegrid.model.results import VERDICTS
from smokegrid.model.selectors import Selector
from smokegrid.results.advice import advise

TESTED = [None, "1.0", "1.0+cpu", "1.2", "2.0rc1"]
NEVER_TESTED = ["0.dev0", "0.9", "1.0.post1", "1.1", "2.0", "3"]
PYTHONS = ["3.11", "3.12", "3.12.4"]


def constraints(*cells, keep=(), **fields):
    return advise(results(*cells, **fields), Selector.parse(keep)).constraints


def admits(lines, pins, python):
    """Whether installing ``lines`` may give these versions. NAME<0 means: not installed."""
    full = python if python.count(".") > 1 else f"{python}.0"
    interpreter = {"python_version": full.rpartition(".")[0], "python_full_version": full}
    for line in map(Requirement, lines):
        if not line.marker or line.marker.evaluate(interpreter):
            version = pins[line.name]
            if not (line.specifier.contains(version, True) if version else line.specifier == "<0"):
                return False
    return True


places = st.tuples(*map(st.sampled_from, (TESTED, TESTED[:3], PYTHONS, ["x86", "arm"])))
verdicts = st.sampled_from(["pass"] * 6 + list(VERDICTS))
keeps = st.sampled_from([(), ("a<2",), ("b==1.0",), ("python==3.12",)])


@given(st.dictionaries(places, verdicts, min_size=1), keeps)
def test_advice_admits_only_what_was_seen_to_pass(table, keep):
    cells = [cell(v, {"a": a, "b": b}, py, platform=on) for (a, b, py, on), v in table.items()]
    seen = {place[:3] for place in table}
    good = seen - {place[:3] for place, verdict in table.items() if verdict != "pass"}
    wanted = {p for p in seen if Selector.parse(keep).holds({"a": p[0], "b": p[1], "python": p[2]})}
    if not good & wanted:
        with pytest.raises((RefusedError, UndecidedError)):
            constraints(*cells, keep=keep)
        return
    lines = constraints(*cells, keep=keep)
    builds = [{place[i] for place in table} for i in (0, 1)]  # ==1.0 admits builds not seen
    everything = product(
        *({*versions, *TESTED[3:], *NEVER_TESTED} for versions in builds), {p[2] for p in seen}
    )
    admitted = {(a, b, py) for a, b, py in everything if admits(lines, {"a": a, "b": b}, py)}
    assert admitted & wanted
    assert {place for place in admitted if place[:2] != (None, None)} <= good


def test_it_prefers_the_newest_with_no_advisory_failure():
    flawed = [probe("merge", "fail")]
    cells = [cell("pass", "1.9"), cell("pass", "1.10"), cell("pass", "2.0", probes=flawed)]
    cells += [cell("pass", "3.0", flaky=True), cell("fail", "4.0")]
    cells += [cell("pass", "5.0", notes=[{"kind": "forced", "message": "overridden"}])]
    assert constraints(*cells) == ["lib==1.10"]
    assert constraints(*cells, keep=["lib>=2"]) == ["lib==2.0"]


def test_where_no_cell_is_clean_the_newest_wins_unless_it_is_strictly_worse():
    failing = {"1": "a", "2": "bc", "3": "bcd"}
    cells = [cell("pass", v, probes=[probe(n, "fail") for n in failing[v]]) for v in failing]
    assert constraints(*cells) == ["lib==2"]


def test_a_wrong_result_weighs_more_than_failed_imports():
    moved = cell("pass", "1", probes=[probe("a", "fail"), probe("b", "fail")])
    wrong = cell("pass", "2", probes=[probe("sums", "fail", level="run")])
    assert constraints(moved, wrong) == ["lib==1"]


def test_what_the_matrix_requires_is_pinned_too():
    installed = {"lib": "1.0", "base": "2.5", "mine": "0.1", "dep": "3"}
    found = results(cell(installed=installed), matrix={"requires": ["Base>=2", "mine @ <local>"]})
    assert advise(found, Selector(())).constraints == ["lib==1.0", "base==2.5"]
    assert advise(found, Selector(()), True).constraints == ["lib==1.0", "base==2.5", "dep==3"]


def test_one_set_serves_every_python_where_it_can():
    cells = [cell("pass", "1.0", "3.11"), cell("fail", "2.0", "3.11"), cell(), cell("pass", "2.0")]
    assert constraints(*cells) == ["lib==1.0"]
    assert constraints(*cells, keep=["python==3.12"]) == [
        'lib==2.0 ; python_version == "3.12"',
        'lib<0 ; python_version != "3.12"',
    ]


def test_a_python_does_not_speak_for_its_patch_release_that_failed():
    lines = constraints(cell(), cell("fail", python="3.12.4"))
    assert [admits(lines, {"lib": "1.0"}, py) for py in PYTHONS] == [False, True, False]


def test_it_says_which_package_must_not_be_left_out(lab, capsys):
    cells = [cell("pass", {"a": "1", "b": "1"}), cell("fail", {"a": "1", "b": None})]
    cells += [cell("pass", {"a": None, "b": "1"}), cell("fail", {"a": None, "b": "2"})]
    assert "install b:" in call(capsys, "advise", save(lab.root / "out", *cells))[1]


@pytest.mark.parametrize(
    ("keep", "status"), [("lib==2.0", 1), ("lib==9", 1), ("lib==3.0", 3), ("lbi==1.0", 2)]
)
def test_with_nothing_to_advise_stdout_stays_empty(lab, capsys, keep, status):
    folder = save(lab.root / "out", cell(), cell("fail", "2.0"), cell("undecided", "3.0"))
    assert call(capsys, "advise", folder, "--keep", keep)[:2] == (status, "")


def test_a_pin_cannot_become_an_option(lab, capsys):
    folder = save(lab.root / "out", cell(pins="1.0\n--pre"))
    assert call(capsys, "advise", folder)[:2] == (2, "")


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_pip_and_uv_obey_it(lab, capsys, installer):
    for version in ("1.0", "1.0+cpu", "1.0.post1", "2.0"):
        lab.wheel("lib", version)
    lab.wheel("rival")
    python = "{}.{}".format(*sys.version_info)
    noisy = [probe("p", "fail", error="é \\\n--pre \\")]
    folder = save(
        lab.root / "out",
        cell("pass", {"lib": "1.0", "rival": None}, python, probes=noisy),
        cell("fail", {"lib": "1.0+cpu", "rival": None}, python),
        cell("pass", {"lib": "2.0", "rival": "1.0"}, "3.9"),
    )
    lab.write("pins.txt", call(capsys, "advise", folder)[1])
    program = {
        "uv": [find_uv_bin(), "pip", "install", "--python", sys.executable],
        "pip": [sys.executable, "-m", "pip", "install"],
    }[installer]

    def install(name):
        flags = ["--dry-run", "--no-index", "--find-links", "wheels", "-c", "pins.txt", name]
        return subprocess.run([*program, *flags], cwd=lab.root, capture_output=True, text=True)

    done = install("lib")
    assert {"lib==1.0", "lib-1.0"} & set((done.stdout + done.stderr).split()), done
    assert install("rival").returncode == 1


def test_after_a_cutoff_advise_pins_every_dependency_and_the_table_stays_short(tmp_path, capsys):
    passing = cell(installed={"lib": "1.0", "runtime": "1", "steady": "1"})
    found = results(passing, matrix={"exclude_newer": "2023-11-15T00:00:00Z"})
    (tmp_path / "results.json").write_bytes(msgspec.json.encode(found))
    lines = call(capsys, "advise", tmp_path)[1].splitlines()
    assert lines[-3:] == ["lib==1.0", "runtime==1", "steady==1"]
    table = call(capsys, "report", tmp_path)[1]
    assert "lib==1.0" in table
    assert "runtime==1" not in table


def test_a_dependency_that_broke_another_cell_is_pinned():
    passing = cell(installed={"lib": "1.0", "runtime": "1", "steady": "1"})
    installed = {"lib": "2.0", "runtime": "2", "steady": "2"}
    broken = cell("fail", {"lib": "2.0"}, installed=installed, blame={"lacker": "runtime"})
    assert constraints(passing, broken) == ["lib==1.0", "runtime==1"]
