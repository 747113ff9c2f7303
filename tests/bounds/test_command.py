"""The bounds command, on tiny wheels."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from support.wheels import build_project

import smokegrid
from smokegrid.cli.main import main

SOURCES = ("--no-index", "--find-links=wheels")
PYPROJECT = """\
[project]
name = "My_App"
version = "1"
dependencies = [
    # the one that matters
    'Lib [fast] >= 1.0 ; os_name == "posix"',  # keep this
    "sound>=1",
]
optional-dependencies = { dev = ["linter"] }
"""


@pytest.fixture
def bounds(lab, monkeypatch, capsys):
    monkeypatch.chdir(lab.root)

    def bounds(*arguments, status):
        returned = main(["bounds", *arguments])
        output = capsys.readouterr()
        assert returned == status, output.out + output.err
        return json.loads(output.out) if "--json" in arguments else output.out + output.err

    return bounds


def entry(answer, name):
    (found,) = (one for one in answer["dependencies"] if one["name"] == name)
    return found


def test_both_ends_are_found_and_written(lab, bounds):
    for minor in range(7):
        code = "def feature(): ..." if 2 <= minor <= 4 else ""
        tag = "py3-none-win_amd64" if minor == 3 else "py3-none-any"
        lab.wheel("lib", f"1.{minor}", code, tag=tag, metadata="Provides-Extra: fast")
    lab.wheel("sound", "1")
    file = lab.write("folder/pyproject.toml", PYPROJECT)
    lab.write("folder/main.py", "from lib import feature")

    answer = bounds("folder", *SOURCES, "--write", "--json", "--out=out", status=0)

    lib = entry(answer, "lib")
    assert (lib["declared"], lib["holds"], lib["advised"]) == (">=1.0", False, ">=1.2,<1.5")
    assert (lib["lowest"], lib["highest"]) == ("1.2", "1.4")
    assert (lib["below"]["version"], lib["above"]["version"]) == ("1.1", "1.5")
    assert [one["version"] for one in lib["skipped"]] == ["1.3"]
    assert (entry(answer, "sound")["holds"], entry(answer, "sound")["advised"]) == (True, ">=1")
    assert answer["floors_together"][0]["versions"] == {"lib": "1.2", "sound": "1"}
    assert "extras dev" in answer["not_checked"][0]["why"]
    assert file.read_text() == PYPROJECT.replace(">= 1.0", ">=1.2,<1.5")
    results = smokegrid.load(lab.root / "out")
    assert results.matrix.name == "my-app"
    assert smokegrid.gate(results).status == 1
    assert smokegrid.gate(results, supported=["lib>=1.2,<1.5"]).status == 0


def test_an_old_release_is_tried_with_the_companions_of_its_date(lab, index, bounds):
    dates = {
        lab.wheel("core", "1", "raise RuntimeError('too old')"): 2015,
        lab.wheel("core", "2", "old = new = 1"): 2018,
        lab.wheel("core", "3", "new = 1"): 2022,
        lab.wheel("web", "1", "from core import old", requires=["core"]): 2019,
        lab.wheel("web", "3", "from core import new", requires=["core"]): 2023,
    }
    index.uploaded = {file.name: f"{year}-01-01T00:00:00Z" for file, year in dates.items()}
    index.yanked = {lab.wheel("web", "0.9", "raise RuntimeError").name}
    lab.wheel("web", "0.9.5", requires=["never-published"])
    lab.wheel("plugin", "5", "import web", requires=["web>=0.9"])

    text = bounds("plugin==5", f"--index-url={index.url}", "--out=out", "--write", status=0)

    assert text.startswith("web>=0.9 holds: 1 and 3 pass\n")
    assert "web 1 needs core<3, and does not say so: ImportError" in text
    assert "web 1 passes with core 2; with the newest companions, web passes from 3" in text
    assert "web 0.9: yanked" in text
    assert "web 0.9.5: " in text
    assert "core<=1" not in text
    assert smokegrid.gate(smokegrid.load(lab.root / "out")).status == 0


def test_floors_that_break_only_together_are_raised(lab, bounds):
    for name in ("left", "right"):
        lab.wheel(name, "1", "number = 1")
        lab.wheel(name, "2", "number = 2")
    code = "import left, right\nassert left.number + right.number > 2"
    build_project(lab.root / "mine", code, ["left>=1", "right>=1"])

    text = bounds("mine", *SOURCES, status=1)

    assert "left>=1 is too wide: 1 fails with the floors right 1: AssertionError" in text
    assert "Advised: left>=2\nright>=1 holds" in text


def test_a_workspace_member_comes_along_and_dynamic_dependencies_are_not_written(lab, bounds):
    lab.wheel("lib", "1")
    lab.wheel("lib", "2", "feature = 1")
    lab.wheel("part", "9", "raise RuntimeError('a stranger')")
    build_project(lab.root / "mine", "import part\nfrom lib import feature", ["part", "lib"])
    file = lab.root / "mine/pyproject.toml"
    static = file.read_text().replace("dependencies = ['part', 'lib']", "")
    file.write_text(f"""{static}dynamic = ["dependencies"]
        [tool.uv]
        workspace.members = ["part"]
        sources.part.workspace = true""")
    build_project(lab.root / "mine/part", name="part")
    before = file.read_bytes()

    text = bounds("mine", *SOURCES, "--write", status=1)

    assert text.startswith("lib is too wide: 1 has no lib.feature\nAdvised: lib>=2\n")
    assert "part: it is a local package" in text
    assert "Nothing was written: pyproject.toml lists the dependencies as dynamic" in text
    assert file.read_bytes() == before


def test_a_flaky_boundary_is_not_written(lab, bounds):
    lab.wheel("lib", "1", "old = True")
    lab.wheel("lib", "2", "old = False")
    file = lab.write("pyproject.toml", '[project]\nname = "app"\ndependencies = ["lib"]')
    lab.write("once.py", "import lib, os\nif lib.old and not os.path.isdir('x'): 1 / os.mkdir('x')")

    answer = bounds(*SOURCES, "--test=python once.py", "--write", "--json", status=3)

    assert entry(answer, "lib")["holds"] is None
    assert "on a second try pass" in entry(answer, "lib")["problem"]
    assert tomllib.loads(file.read_text())["project"]["dependencies"] == ["lib"]


def test_a_floor_that_only_the_tests_rule_out_is_not_decided(lab, bounds):
    lab.wheel("lib", "0.5", requires=["tool<1"])
    lab.wheel("lib", "1")
    lab.wheel("lib", "2")
    lab.wheel("tool", "1", requires=["lib>=2"])
    lab.write("pyproject.toml", '[project]\nname = "app"\ndependencies = ["lib"]')

    text = bounds(*SOURCES, "--require=tool", "--out=out", status=3)

    assert "lib is not decided: 1 is ruled out by the test requirements" in text
    assert "Stepped over:\n  lib 0.5: " in text
    assert smokegrid.gate(smokegrid.load(lab.root / "out")).status != 0


def test_a_break_with_a_companion_that_the_tests_hold_up_is_not_decided(lab, bounds):
    lab.wheel("core", "1", "old = 1")
    lab.wheel("core", "2")
    lab.wheel("web", "1", "from core import old", requires=["core"])
    lab.wheel("web", "2", requires=["core"])
    lab.wheel("tool", "1", requires=["core>=2"])
    lab.write("pyproject.toml", '[project]\nname = "app"\ndependencies = ["web"]')

    text = bounds(*SOURCES, "--require=tool", status=3)

    assert "web is not decided: 1 is broken with the core that the test requirements allow" in text
    assert "web holds: 1 and 2 pass" in bounds(*SOURCES, status=0)


def test_a_companion_with_no_wheel_is_named_and_built_on_request(lab, index, bounds):
    build_project(lab.root / "core-1", "old = 1", name="core")
    source = shutil.make_archive(lab.wheels / "core-1", "gztar", lab.root, "core-1")
    dates = {
        Path(source): 2018,
        lab.wheel("web", "1", "from core import old", requires=["core"]): 2019,
        lab.wheel("core", "2"): 2022,
        lab.wheel("web", "2"): 2023,
    }
    index.uploaded = {file.name: f"{year}-01-01T00:00:00Z" for file, year in dates.items()}
    lab.wheel("plugin", "5", "import web", requires=["web>=1"])
    arguments = ("plugin==5", f"--index-url={index.url}")

    text = bounds(*arguments, status=1)
    assert "core: its releases as old as web 1 have no wheel" in text
    assert "--build core tries them" in text

    assert "web 1 passes with core 1" in bounds(*arguments, "--build=core", status=0)


def test_a_floor_that_the_index_fails_to_serve_is_not_decided(lab, index, bounds):
    index.statuses[lab.wheel("lib", "1").name] = 503
    lab.wheel("lib", "2")
    lab.write("pyproject.toml", '[project]\nname = "app"\ndependencies = ["lib>=1"]')
    assert "lib>=1 is not decided: 1 is undecided" in bounds(f"--index-url={index.url}", status=3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere: there is no such folder; bounds takes"),
        (["wheels"], "no pyproject.toml with a project"),
        (["lib==7"], "lib has no release 7; the nearest: 1"),
        (["lib==1.*"], "is not one release"),
        (["--package=lob"], "app does not depend on lob; did you mean 'lib'?"),
        (["--extra=plot"], "app has no extra 'plot'"),
        (["--python=3.9"], "app needs Python >=3.11, not 3.9"),
        (["--group=test"], "has no group 'test'"),
    ],
)
def test_bad_input(lab, bounds, arguments, message):
    lab.wheel("lib", "1")
    project = '[project]\nname = "app"\nrequires-python = ">=3.11"\ndependencies = ["lib"]'
    lab.write("pyproject.toml", project)
    assert message in bounds(*arguments, *SOURCES, status=2)
