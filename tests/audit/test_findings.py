"""What the lock alone shows. These call the library, which is far quicker than the command."""

import itertools
import json
import shutil

import pytest
from support.projects import (
    HERE,
    ON_HERE,
    ON_THERE,
    PYTHON,
    TAG_HERE,
    TAG_THERE,
    THERE,
    lock_project,
    lock_split,
)

from smokegrid.packages.locks.formats import open_lock
from smokegrid.workflows.audit.config import AuditConfig
from smokegrid.workflows.audit.run import LockReading


def findings(project, **settings):
    settings.setdefault("platforms", [HERE, THERE])
    return LockReading(open_lock(project), AuditConfig(**settings)).findings


def kinds(project, **settings):
    return [
        (finding.kind, finding.extra, finding.package) for finding in findings(project, **settings)
    ]


@pytest.fixture
def core(lab):
    for version in ("1.0", "2.0"):
        lab.wheel("core", version)


def test_skew_names_the_line_that_causes_it(lab):
    project = lock_split(lab)
    [found] = findings(project)
    line = f"core==1.0; {ON_HERE}"
    number = (project / "pyproject.toml").read_text().splitlines().index(f'  "{line}",') + 1
    assert (found.kind, found.extra, found.package) == ("version-skew", "train", "core")
    assert f"1.0 on {HERE} but 2.0 on {THERE}" in found.message
    assert f'"{line}" (pyproject.toml:{number}) holds only on {HERE}' in found.message


def test_versions_that_differ_between_extras_are_no_skew(lab):
    assert kinds(lock_split(lab, "sys_platform == 'linux'")) == []


def test_skew_of_a_dependency_points_at_its_parent(lab, core):
    for version in ("1.0", "2.0"):
        lab.wheel("top", version, requires=[f"core=={version}"])
    project = lock_project(lab, [f"top==1.0; {ON_HERE}", f"top==2.0; {ON_THERE}"], {"x": []})
    child, parent = findings(project)
    assert (child.extra, child.package, parent.package) == (None, "core", "top")
    assert f'it follows top, and "top==1.0; {ON_HERE}"' in child.message
    assert child.message.endswith("(also with every extra)")


def test_local_versions_and_files_per_architecture_are_no_skew(lab):
    here, there = lab.wheel("a", "1.0+cu130", tag=TAG_HERE), lab.wheel("a", "1.0", tag=TAG_THERE)
    needs = [f"a @ {here.as_uri()} ; {ON_HERE}", f"a @ {there.as_uri()} ; {ON_THERE}"]
    results = (
        LockReading(open_lock(lock_project(lab, needs)), AuditConfig()).without_probes().results
    )
    assert results.findings == []
    assert {cell.platform: cell.pins["a"] for cell in results.cells} == {
        HERE: "1.0+cu130",
        THERE: "1.0",
    }


@pytest.mark.parametrize(
    ("needs", "sleeps"),
    [
        (["core", f"core==2.0; {ON_HERE}"], True),
        (["core<9", f"core<3; {ON_HERE}"], True),
        ([f"core==2.0; {ON_HERE}"], False),  # the other platform does not get it
        (["core", f"core; {ON_HERE}"], False),
        (["core", f"core>=2; {ON_HERE}"], False),
        (["core==2.0", f"core<3; {ON_HERE}"], False),
        (["core>1,<3", f"core<3; {ON_HERE}"], False),
        ([f"core==2.0; {ON_HERE}", f"core==2.0; {ON_THERE}"], False),
        (["core", "core==2.0; sys_platform == 'linux'"], False),
        ([f"core==2.0; {ON_HERE}", f"core<3; {ON_THERE}"], True),
    ],
)
def test_a_pin_that_covers_some_platforms(lab, core, needs, sleeps):
    assert kinds(lock_project(lab, needs)) == [("partial-pin", None, "core")] * sleeps


def test_partial_pins_are_found_wherever_the_project_writes_them(lab, core):
    lab.wheel("other")
    lab.wheel("third")
    project = lock_project(
        lab,
        ["core", "other", "third"],
        {"a": [f"core==2.0; {ON_HERE}"], "all": ["app[a]"], "b": []},
        uv=f'constraint-dependencies = ["other==1.0; {ON_HERE}"]',
        rest=f'[dependency-groups]\ntest = ["third==1.0; {ON_THERE}"]',
    )
    plain = [("partial-pin", *place) for place in [(None, "other"), ("a", "core"), ("all", "core")]]
    assert kinds(project) == plain
    assert set(kinds(project, groups=["test"])) == {*plain, ("partial-pin", None, "third")}


def test_missing_wheel_and_glibc_floor(lab):
    lab.wheel("narrow", tag=TAG_HERE)
    lab.wheel("recent", tag=TAG_HERE)
    lab.wheel("recent", tag=TAG_THERE.replace("2_17", "2_34"))
    project = lock_project(lab, ["narrow", "recent"])
    [found] = findings(project)
    assert found.message == f"narrow 1.0 has no wheel for {THERE}, so it cannot be installed"
    assert len(findings(project, glibc="2.34")) == len(findings(project, glibc={HERE: "2.17"})) == 1
    assert f"{THERE} with glibc 2.28 (it needs 2.34)" in findings(project, glibc="2.28")[1].message


@pytest.mark.parametrize(
    ("old", "new", "package"),
    [
        ('"core>=1,<3"', '"core>=1,<4"', "core"),
        (ON_HERE + '",\n]', ON_THERE + '",\n]', "core"),
        ('"user",', '"user[fast]",', "user"),
        ('"user",', "", "user"),
        ("serve = [", 'new = ["user"]\nserve = [', "user"),
        ("package = false", 'override-dependencies = ["core==1.0"]', "core"),
        (f'"=={PYTHON}.*"', '">=3.9"', "python"),
        ("'linux' and " + ON_THERE, "'darwin'", "environments"),
    ],
)
def test_a_lock_older_than_the_requirements(lab, old, new, package):
    file = lock_split(lab) / "pyproject.toml"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    assert [
        finding.package for finding in findings(file.parent) if finding.kind == "stale-lock"
    ] == [package]


def test_another_spelling_is_not_stale(lab, core):
    lab.wheel("My-Pkg", metadata="Provides-Extra: fast-io")
    direct = lab.wheel("direct")
    needs = ["Core <3, >= 1.0.0 ; python_version > '3.8'", "my_pkg[Fast_IO]", "direct>=1"]
    needs += ["core<9; python_version < '3'", "core!=1.5; platform_system == 'Windows'"]
    rest = f"""
        [tool.uv.sources]
        direct = {{ path = "../wheels/{direct.name}" }}
        [dependency-groups]
        One_Two = ["core"]
        more = [{{ include-group = "one-two" }}, "direct"]
    """
    extras = {"Some_Extra": ["core"], "all": ["app[some_extra]"]}
    assert kinds(lock_project(lab, needs, extras, 'dev-dependencies = ["core"]', rest)) == []


@pytest.mark.parametrize(
    ("uv", "rest"),
    [
        (
            'dependency-groups.docs.requires-python = ">=3.12"',
            '[dependency-groups]\ndocs = ["core"]\nall = [{include-group = "docs"}, "user"]',
        ),
        ('override-dependencies = [{package.name = "user", dependencies = ["core==1.0"]}]', ""),
        ('exclude-dependencies = ["core"]', ""),
    ],
)
def test_settings_that_uv_writes_into_the_lock_are_not_stale(lab, core, uv, rest):
    lab.wheel("user", requires=["core"])
    project = lock_project(lab, ["user", "core"], uv=uv, rest=rest, python=">=3.11")
    shutil.rmtree(lab.wheels)  # so that uv cannot be the one to say so
    assert kinds(project) == []


def test_a_lock_that_uv_finds_up_to_date_is_not_stale(lab, core):
    """uv takes the metadata that the project gives for a package in place of its own."""
    lab.write("project/sub/pyproject.toml", 'project = {name = "sub", version = "1"}')
    uv = """
        sources.sub.path = "sub"
        dependency-metadata = [{name = "sub", version = "1", requires-dist = ["core"]}]
    """
    assert kinds(lock_project(lab, ["sub"], uv=uv)) == []


def known(lab, *cells):
    rows = [{"python": PYTHON, "verdict": "pass", **cell} for cell in cells]
    return [str(lab.write("known.json", json.dumps({"format": 1, "cells": rows})))]


def probe(name, outcome="fail", **fields):
    return {"name": name, "outcome": outcome, **fields}


def test_a_combination_that_is_known_to_be_broken(lab):
    broken = {"verdict": "fail", "reason": "no core.target in /home/me/env/core.py"}
    files = known(
        lab,
        {"pins": {"core": "1.0", "user": "1.0"}},
        {"pins": {"core": "2.0", "user": "1.0"}, **broken},
    )
    [found] = [
        finding
        for finding in findings(lock_split(lab), known=files)
        if finding.kind != "version-skew"
    ]
    assert (found.kind, found.extra) == ("known-broken", "train")  # not serve, which has no user
    assert found.message == (
        f"core==2.0 user==1.0, locked for {THERE}, is known to be broken: "
        "no core.target in .../core.py; it passes with core==1.0"
    )


def test_an_advisory_failure_carries_over_only_if_it_needs_nothing_else(lab, core):
    probes = [probe(name, decides=False, error="boom") for name in ("test_core_merge", "test_user")]
    files = known(lab, {"pins": {"core": "2.0", "user": "1.0"}, "probes": probes})
    [found] = findings(lock_project(lab, ["core"]), known=files)
    assert found.kind == "known-advisory"
    assert "test_core_merge: boom" in found.message


def test_a_name_that_moved_is_no_advisory_finding(lab, core):
    def cell(version, there, gone):
        missing = probe(gone, decides=False, blame={"missing": gone})
        return {"pins": {"core": version}, "probes": [probe(there, "pass"), missing]}

    files = known(lab, cell("1.0", "core.old", "core.new"), cell("2.0", "core.new", "core.old"))
    assert kinds(lock_project(lab, ["core"]), known=files) == []


def test_a_name_that_only_an_absent_package_wants_breaks_nothing(lab, core):
    gone = probe("test_core_target", blame={"lacker": "core", "missing": "core.target"})
    cell = {"pins": {"core": "2.0", "user": "1.0"}, "verdict": "fail", "probes": [gone]}
    assert kinds(lock_project(lab, ["core"]), known=known(lab, cell)) == []


@pytest.mark.parametrize("verdict", ["undecided", "untested", "conflict"])
def test_what_was_not_run_is_not_known_to_be_broken(lab, core, verdict):
    files = known(lab, {"pins": {"core": "2.0"}, "verdict": verdict})
    assert kinds(lock_project(lab, ["core"]), known=files) == []


def look_up(lab, locked, *cells):
    """The findings and the notes of a requirements file, given these known cells."""
    config = AuditConfig(known=known(lab, *cells), platforms=[HERE])
    results = LockReading(open_lock(lab.write("r.txt", locked)), config).without_probes().results
    return results.findings, [note.message for note in results.cells[0].notes]


def pair(core, ffi, reason=""):
    verdict = "crash" if reason else "pass"
    return {"pins": {"core": core, "ffi": ffi}, "verdict": verdict, "reason": reason}


def test_a_few_emulated_cells_do_not_speak_for_the_others(lab):
    native = [pair("1", "1"), pair("1", "3", "SIGABRT")]
    emulated = native[1] | {"platform": HERE, "emulated": True}
    assert look_up(lab, "core==1", *native, emulated)[0] == []
    [found], _ = look_up(lab, "core==1\nffi==3", *native, emulated)
    assert found.kind == "known-broken"


GRID = [
    *(pair(core, "1") for core in "13"),
    *(pair(core, ffi, f"SIGABRT: type {ffi} twice") for core, ffi in itertools.product("13", "35")),
    pair("1", "7", "SIGSEGV"),
    pair("1", "9"),
    pair("3", "4.5", "SIGABRT: type 4 twice"),
]


@pytest.mark.parametrize(("core", "ffi"), [("1", "4"), ("2", "3"), ("1", "4.5")])
def test_a_version_between_two_that_break_alike_is_known_to_be_broken(lab, core, ffi):
    [found], notes = look_up(lab, f"core=={core}\nffi=={ffi}", *GRID)
    assert (found.kind, notes) == ("known-broken", [])
    assert found.message.startswith(f"core=={core} ffi=={ffi}, locked for")
    assert "not probed itself" in found.message
    assert "SIGABRT: type 3 twice; it passes with" in found.message


@pytest.mark.parametrize(
    ("core", "ffi", "why"),
    [
        ("1", "2", "no cell was probed with ffi==2"),  # between a pass and a break
        ("1", "6", "no cell was probed with ffi==6"),  # between two different breaks
        ("3", "10", "no cell was probed with ffi==10"),  # beyond the newest
        ("2", "1", "no cell was probed with core==2"),  # between two passes
        ("3", "7", "those versions were not probed together"),
    ],
)
def test_a_combination_that_the_results_do_not_cover_is_named(lab, core, ffi, why):
    message = f"the given results do not cover core=={core} ffi=={ffi}: {why}"
    assert look_up(lab, f"core=={core}\nffi=={ffi}", *GRID) == ([], [message])


def test_a_combination_that_passed_gets_no_note(lab):
    assert look_up(lab, "core==1+cpu\nffi==1\nother==1", *GRID) == ([], [])


def test_a_cell_without_a_package_does_not_cover_its_other_versions(lab):
    _, [note] = look_up(lab, "core==1\nffi==2", {"pins": {"core": "1"}}, pair("1", "1"))
    assert note.endswith("no cell was probed with ffi==2")
