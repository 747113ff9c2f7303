"""The search and the advice, with an engine that installs nothing."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from smokegrid.engine.options import EngineOptions
from smokegrid.model.case import Sources
from smokegrid.model.cause import Blame, Cause
from smokegrid.model.errors import BadInputError
from smokegrid.model.results import CellResult
from smokegrid.packages.index import File, Release
from smokegrid.reports.bounds import answer_lines, as_json
from smokegrid.workflows.bounds import cells, run
from smokegrid.workflows.bounds.advice import RangeAdvice, narrowed, write_advice
from smokegrid.workflows.bounds.library import DeclaredDependency, Library
from smokegrid.workflows.bounds.run import BoundsRun, BoundsScope

FAILS = Cause("exception", "AssertionError")


def lacks(name, asker="app", module="feature"):
    return Cause("missing-module", module, blame=Blame(asker, None, name, f"{name}.{module}"))


def search(counts, fault, *lines, pythons=("3.11",), **scope):
    """Search packages with releases 1 to ``counts``. ``fault`` gives a cell's cause, or None."""

    def releases(name):
        numbers = range(1, counts[name] + 1)
        return [
            Release(Version(str(n)), (File(f"{name}-{n}-py3-none-any.whl", ""),)) for n in numbers
        ]

    def evaluate(case):
        versions = dict(counts)
        for name in counts:
            allowed = SpecifierSet()
            for wanted in map(Requirement, case.packages.requirements):
                allowed &= wanted.specifier if wanted.name == name else ""
            versions[name] = max(map(int, allowed.filter(map(str, range(1, counts[name] + 1)))))
        installed = {name: str(version) for name, version in versions.items()}
        result = CellResult(pins={}, python=case.target.python, verdict="pass", installed=installed)
        cause = fault(SimpleNamespace(python=case.target.python, **versions))
        return result.concluded("fail", cause) if cause else result

    library = Library("app", list(map(DeclaredDependency, lines)), None, Sources())
    library.pythons = library.allowed_pythons = list(pythons)
    engine = SimpleNamespace(evaluate_all=lambda cases, fresh: list(map(evaluate, cases)))
    engine.options = EngineOptions()
    with pytest.MonkeyPatch.context() as patch:
        published = SimpleNamespace(of=releases, settings=None)
        patch.setattr(run, "PublishedReleases", lambda sources: published)
        patch.setattr(run, "find_interpreter", str)
        brought = counts.keys() - {one.name for one in library.dependencies}
        patch.setattr(cells, "resolve_entries", lambda *_, **__: brought)
        asked = BoundsScope(pythons=scope.pop("asked", pythons), **scope)
        return BoundsRun(engine, library, asked, lambda *_: None).search()


def advised(answer):
    return [line for advice in answer.advice.values() for line in advice.lines]


def test_a_true_range_costs_two_cells():
    answer = search({"lib": 100}, lambda cell: None, "lib>=5,<90")
    assert (answer.status, answer.cells_run, advised(answer)) == (0, 2, ["lib>=5,<90"])
    assert "not all tried: --all tries the other 83." in answer_lines(answer)[-1]


@settings(max_examples=25)
@given(st.integers(1, 100), st.integers(0, 99), st.booleans())
def test_100_releases_cost_at_most_24_cells(lowest, width, is_one_fault):
    highest = min(lowest + width + 13 * is_one_fault, 100)

    def fault(cell):
        if cell.lib < lowest:
            return lacks("lib")
        return (
            lacks("lib", module="feature" if is_one_fault else "old")
            if cell.lib > highest
            else None
        )

    answer = search({"lib": 100}, fault, "lib>=1")
    cap = f",<{highest + 1}" if highest < 100 else ""
    assert advised(answer) == [f"lib>={lowest}{cap}"]
    assert answer.cells_run <= 24


def test_all_finds_a_release_that_breaks_between_two_that_work():
    def fault(cell):
        return FAILS if cell.lib == 4 else None

    assert search({"lib": 6}, fault, "lib>=1").status == 0
    answer = search({"lib": 6}, fault, "lib>=1", every_release=True)
    assert (answer.status, advised(answer)) == (1, ["lib>=1,!=4"])


@pytest.mark.parametrize("cause", [lacks("core", asker="lib"), FAILS], ids=["blamed", "unblamed"])
def test_a_companions_fault_hides_no_floor_and_raises_none(cause):
    def fault(cell):
        if cell.lib < 12 and cell.core >= 7:
            return cause
        return lacks("lib") if cell.lib < 4 else None

    answer = search({"lib": 20, "core": 9}, fault, "lib>=1")
    (found,) = as_json(answer)["dependencies"]
    assert (found["advised"], found["lowest_with_newest_companions"]) == (">=4", "12")
    assert [(one["version"], one["needs"]) for one in found["companion_faults"]] == [
        ("11", ["core<7"])
    ]


def test_a_break_in_an_undeclared_package_is_not_put_down_to_a_dependency():
    answer = search({"lib": 3, "core": 2}, lambda cell: cell.core > 1 and lacks("core"), "lib>=1")
    text = "\n".join(answer_lines(answer))
    assert (answer.status, answer.changes) == (3, [])
    assert "app uses core, which it does not declare" in text
    assert "Not the fault" not in text


@pytest.mark.parametrize("is_blamed", [True, False])
def test_two_ceilings_that_hide_each_other_are_both_found(is_blamed):
    def fault(cell):
        name = "a" if cell.a > 5 else "b" if cell.b > 2 else None
        return name and (lacks(name) if is_blamed else FAILS)

    answer = search({"a": 8, "b": 8, "c": 8}, fault, "c>=1", "b>=1", "a>=1")
    assert advised(answer) == ["c>=1", "b>=1,<3", "a>=1,<6"]


@pytest.mark.parametrize("asked", [("3.12",), ("3.9", "3.12")])
def test_a_release_that_cannot_run_on_one_python_raises_no_floor(asked):
    def fault(cell):
        return lacks("lib", asker="lib") if cell.python == "3.12" and cell.lib < 6 else None

    answer = search({"lib": 9}, fault, "lib>=1", pythons=("3.9", "3.12"), asked=asked)
    assert (answer.status, advised(answer), answer.ranges[-1].lowest) == (0, ["lib>=1"], "6")
    assert "  lib 5 runs on Python 3.9, but not on 3.12" in "\n".join(answer_lines(answer))


def test_a_floor_is_found_on_the_python_where_its_releases_run():
    def fault(cell):
        if cell.lib < 3:
            return lacks("lib")
        return lacks("lib", asker="lib") if cell.python == "3.12" and cell.lib < 6 else None

    answer = search({"lib": 9}, fault, "lib>=1", pythons=("3.9", "3.12"), asked=("3.12",))
    assert (answer.status, advised(answer)) == (1, ["lib>=3"])


def test_a_new_release_that_cannot_run_on_one_python_is_kept_from_that_one():
    def fault(cell):
        return lacks("lib", asker="lib") if cell.python == "3.9" and cell.lib > 7 else None

    answer = search({"lib": 9}, fault, "lib", pythons=("3.9", "3.12"), asked=())
    assert advised(answer) == ["lib<8; python_version < '3.12'", "lib; python_version >= '3.12'"]


def test_a_release_that_runs_on_no_python_raises_the_floor():
    def fault(cell):
        return lacks("lib", asker="lib") if cell.lib < 6 else None

    answer = search({"lib": 9}, fault, "lib>=1", pythons=("3.9", "3.12"), asked=("3.12",))
    assert advised(answer) == ["lib>=6"]


def test_a_floor_that_only_one_python_needs_gets_a_marker():
    def fault(cell):
        return lacks("lib") if cell.python == "3.12" and cell.lib < 6 else None

    line = "lib>=1; os_name == 'posix' or os_name == 'nt'"
    answer = search({"lib": 9}, fault, line, pythons=("3.9", "3.12"))
    assert advised(answer) == [
        "lib>=1; (os_name == 'posix' or os_name == 'nt') and python_version < '3.12'",
        "lib>=6; (os_name == 'posix' or os_name == 'nt') and python_version >= '3.12'",
    ]


def test_a_suite_that_always_fails_is_no_verdict_on_a_range():
    answer = search({"lib": 100}, lambda cell: FAILS, "lib>=1")
    assert (answer.status, answer.changes) == (3, [])
    assert answer.cells_run <= 24


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("lib", "lib>=3,<7"),
        ("lib>0,!=1,!=5,<=8", "lib>=3,!=5,<7"),
        ("lib (>=3) ; os_name=='posix'", "lib (>=3,<7) ; os_name=='posix'"),
        ("lib[a,b]<6", "lib[a,b]>=3,<6"),
    ],
)
def test_only_the_false_bounds_change(line, expected):
    answer = search({"lib": 9}, lambda cell: None if 3 <= cell.lib <= 6 else lacks("lib"), line)
    assert advised(answer) == [expected]


@pytest.mark.parametrize(
    ("declared", "expected"),
    [("~=1.2", ">=1.4,<2"), ("==1.*", ">=1.4,<2")],
)
def test_a_compatible_range_keeps_its_ceiling(declared, expected):
    assert narrowed(DeclaredDependency(f"lib{declared}"), ["1.4", "1.9"], ["1.3"]) == expected


BEFORE = """\
[project]  # é
dependencies = ["a>=1", "b"]
[project.optional-dependencies]
Fast_Ones = [
  'a>=1',  # why
  # more
  "c",
]
"""
AFTER = """\
[project]  # é
dependencies = ["a>=1", "b<2"]
[project.optional-dependencies]
Fast_Ones = [
  "a>=1; python_version < '3.12'",
  "a>=2; python_version >= '3.12'",  # why
  # more
  "c",
]
"""


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_writing_keeps_the_rest_of_the_file(tmp_path: Path, encoding, newline):
    file = tmp_path / "pyproject.toml"
    file.write_text(BEFORE, encoding, newline=newline)
    advice = [
        RangeAdvice(DeclaredDependency("b"), {"3.9": "<2"}),
        RangeAdvice(DeclaredDependency("a>=1", "fast-ones"), {"3.9": ">=1", "3.12": ">=2"}),
    ]
    write_advice(file, advice)
    assert file.read_bytes() == AFTER.replace("\n", newline).encode(encoding)


def test_a_file_that_cannot_be_edited_is_left_as_it_is(tmp_path: Path):
    file = tmp_path / "pyproject.toml"
    file.write_text(BEFORE, "utf-8", newline="\r")
    with pytest.raises(BadInputError, match="not valid TOML, so nothing was written"):
        write_advice(file, [RangeAdvice(DeclaredDependency("b"), {"3.9": "<2"})])
    assert file.read_bytes() == BEFORE.replace("\n", "\r").encode()
