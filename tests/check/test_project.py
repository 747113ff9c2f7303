"""``check`` on locks, requirements files and projects with no lock, and ``init``."""

import json
import shlex

import pytest
from support.cells import verdicts
from support.projects import HERE, TAG_HERE, THERE, lock_project, lock_split, run_uv
from support.wheels import BACKEND, build_project

from smokegrid.cli.main import main
from smokegrid.workflows.check.targets import CheckOptions, open_project

SOURCES = ("--no-index", "--find-links=wheels")


def check(lab, target, *arguments, status):
    return json.loads(lab.cli("check", target, "--json", *arguments, status=status).stdout)


def breaks(found, *fields):
    findings = [finding for finding in found["findings"] if finding["severity"] == "break"]
    return [tuple(finding[field] for field in fields) for finding in findings]


def dropped_name(lab):
    lab.wheel("core", "1", "name = 1")
    lab.wheel("core", "2")
    lab.wheel("user", files="from core import name", requires=["core"])


def test_a_lock_is_checked_for_each_extra_and_platform(lab):
    project = lock_split(lab)
    lab.write("project/train.py", "import user")  # which only one extra has
    found = check(lab, "project", "--out=out", status=1)
    assert breaks(found, "lacker", "platform", "extra", "evidence") == [
        ("core", THERE, "train", "replayed")
    ]
    assert found["fix"] == ["core==1.0"]
    assert json.loads((lab.root / "out/check.json").read_text()) == found
    lab.cli("gate", "out", status=1)
    read = check(lab, "project/uv.lock", "--no-probe", status=1)
    assert breaks(read, "lacker", "platform", "evidence") == [("core", THERE, "read")]
    check(lab, "project", "--platform", HERE, status=0)

    run_uv(project, *shlex.split(found["fixes"][0]["command"])[1:], "--no-sync")
    check(lab, "project", status=0)


def test_the_projects_own_imports_are_probed_and_reviews_are_folded(lab):
    dropped_name(lab)
    lock_project(lab, ["core"])
    lab.write("project/old.py", "print 'hello'")
    lab.write(
        "project/app.py", "try:\n    from core import name\nexcept ImportError:\n    name = 0"
    )
    shown = lab.cli("check", "project", status=0).stdout
    assert "old.py:1 cannot be parsed" in shown
    assert "1 for review" in shown
    assert "app.py" not in shown
    assert "app.py:2" in lab.cli("check", "project", "--full", status=0).stdout

    lab.write("project/app.py", "def main():\n    from core import name")
    found = check(lab, "project", "--platform", HERE, status=1)
    assert breaks(found, "asker", "file", "line") == [("app", "app.py", 2)]
    assert found["fixes"][0]["command"] == "uv add core==1"


def test_a_missing_wheel_breaks_only_a_platform_that_was_named(lab):
    lab.wheel("core", tag=TAG_HERE)
    lock_project(lab, ["core"])
    found = check(lab, "project", status=0)
    assert [finding["kind"] for finding in found["findings"]] == ["no-wheel"]
    assert THERE in found["not_checked"][0]["why"]
    found = check(lab, "project", "--platform", THERE, status=1)
    assert breaks(found, "kind", "lacker") == [("no-wheel", "core")]


def test_a_pin_with_no_wheel_for_another_platform_gets_a_fix(lab):
    lab.wheel("core", "1")
    lab.wheel("core", "2", tag=TAG_HERE)
    lab.write("requirements.txt", "core==2")
    found = check(lab, ".", "--platform", THERE, *SOURCES, status=1)
    assert (breaks(found, "kind", "lacker"), found["fix"]) == ([("no-wheel", "core")], ["core==1"])


@pytest.mark.parametrize(
    "text",
    ["user", "user==1.0", "user==1.0\ncore==2", "core==2\n  # via user\nuser==1.0"],
    ids=["unpinned", "top pinned", "frozen", "compiled"],
)
def test_a_requirements_file(lab, text):
    dropped_name(lab)
    lab.write("my project/requirements.txt", f"--no-index\n-f ../wheels\n{text}\n")
    found = check(lab, "my project/requirements.txt", status=1)
    assert breaks(found, "asker", "lacker", "platform") == [("user", "core", HERE)]
    assert found["fix"] == ["core==1"]


def test_requirements_that_conflict_are_a_break_and_a_missing_index_is_not(lab):
    lab.wheel("core", "2")
    lab.wheel("user", requires=["core<2"])
    lab.write("requirements.txt", "user==1.0\ncore==2\n")
    assert breaks(check(lab, ".", *SOURCES, status=1), "kind") == [("conflict",)]
    lab.write("requirements.txt", "unheard-of\n")
    found = check(lab, ".", *SOURCES, status=3)
    assert (found["findings"], len(found["not_checked"])) == ([], 1)


def test_a_project_with_no_lock_is_resolved_and_left_as_it_is(lab):
    dropped_name(lab)
    text = '[project]\nname = "app"\nversion = "1"\ndependencies = ["core"]\n'
    extras = 'optional-dependencies = { more = ["user"], private = ["unheard-of"] }'
    lab.write("app/pyproject.toml", text + extras)
    lab.write("app/own.py", "import core\nvalue = 1")
    found = check(lab, "app", *SOURCES, status=1)
    assert (breaks(found, "lacker", "extra"), found["fix"]) == ([("core", "more")], ["core==1"])
    assert "its extra private cannot be resolved" in found["not_checked"][0]["why"]
    check(lab, "app", "--extra=none", "--import=own:value", *SOURCES, status=0)
    assert {path.name for path in (lab.root / "app").iterdir()} == {"pyproject.toml", "own.py"}


def test_a_backend_that_tells_the_requirements_runs_in_a_copy(lab):
    dropped_name(lab)
    project = lab.root / "mine"
    build_project(project, requires=["core", "user ; extra == 'more'"])
    text = (project / "pyproject.toml").read_text().partition("dependencies =")[0]
    lab.write("mine/pyproject.toml", text + 'dynamic = ["dependencies", "optional-dependencies"]')
    lab.write("mine/backend.py", f"open('left-behind', 'w').close()\n{BACKEND}")
    found = check(lab, "mine", *SOURCES, status=0)
    assert "pass --extra" in found["not_checked"][0]["why"]
    assert not (project / "left-behind").exists()


@pytest.mark.parametrize(
    ("tables", "extras", "groups"),
    [
        ("[dependency-groups]\ndev = []\ntest = []", [], ["test"]),
        ("optional-dependencies.tests = []\n[dependency-groups]\ndev = []", ["none+tests"], []),
        ("", [], []),
    ],
)
def test_a_command_gets_the_projects_test_tools(lab, tables, extras, groups):
    lab.write("pyproject.toml", f'[project]\nname = "app"\nversion = "1"\n{tables}')
    config = open_project(lab.root, CheckOptions(commands=("pytest",))).config
    assert (config.extras, config.groups) == (extras, groups)


def test_a_command_runs_with_the_project_installed(lab):
    dropped_name(lab)
    build_project(lab.root / "mine", "def run():\n    import core\n    core.name", ["core"])
    lab.write("mine/helper.py", "")
    command = "python -c 'import helper, mine; mine.run()'"
    assert check(lab, "mine", "--test", command, *SOURCES, status=1)["fix"] == ["core==1"]
    assert not (lab.root / "mine/__pycache__").exists()


def test_a_command_that_needs_a_package_which_was_left_out_is_no_pass(lab):
    lab.wheel("core")
    source = f"git+file://{lab.root}/repository@{'a' * 40}"
    lab.write("requirements.txt", f"core==1.0\n  # via kernels\nkernels @ {source}\n")
    found = check(lab, ".", "--test", "python -c 'import kernels'", *SOURCES, status=3)
    assert "left out" in str(found["not_checked"])


def test_what_developers_use_is_not_taken_for_what_the_project_needs(lab):
    text = '[project]\nname = "app"\nversion = "1"\ndependencies = ["core"]\n'
    lab.write("pyproject.toml", text + '[dependency-groups]\ndev = ["invoke"]')
    lab.write("requirements-dev.txt", "linter==1.0")
    lab.write("tasks.py", "import invoke, undeclared")
    lab.write("hatch_build.py", "import hatchling")
    target = open_project(lab.root, CheckOptions())
    assert target.lock.path.name == "pyproject.toml"
    needs = {use.spec: use.need for use in target.discovery.uses if not use.conditional}
    assert needs == {"invoke": "optional", "undeclared": "needed"}


def test_audit_and_bisect_take_a_command(lab):
    dropped_name(lab)
    lock_project(lab, ["core"])
    command = "python -c 'from core import name'"
    assert "name" in lab.cli("audit", "project", "--test", command, status=1).stdout
    lab.matrix('imports = ["core"]\n[axes]\ncore = ["1"]')
    ends = ("--package=core", "--good=1", "--bad=2")
    done = lab.cli("bisect", "matrix.toml", *ends, "--test", command, status=0)
    assert "First bad: core 2" in done.stdout


@pytest.mark.parametrize(
    "target", ["nowhere", "empty", "notes.md", "photo.png", "script.py", "hollow"]
)
def test_what_is_no_target_is_told_what_is(lab, capsys, target):
    (lab.root / "empty").mkdir()
    lab.write("notes.md", "Some words, and no requirement.")
    (lab.root / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\xff")
    lab.write("script.py", "pass")
    lab.write("hollow/pyvenv.cfg", "")
    assert main(["check", str(lab.root / target), "--json"]) == 2
    shown = capsys.readouterr()
    assert shown.out == ""
    assert "a virtual or conda environment" in shown.err


def test_init_in_a_project_writes_a_matrix_with_the_same_probes(lab):
    dropped_name(lab)
    lab.wheel("core", "0.5", tag="cp27-none-any")
    lab.write("uv.toml", 'no-index = true\nfind-links = ["wheels"]')
    lab.write(
        "pyproject.toml", '[project]\nname = "app"\nversion = "1"\ndependencies = ["core>=0.5"]'
    )
    lab.write("app.py", "def main():\n    from core import name")
    lab.cli("init", status=0)
    assert "flask" not in (lab.root / "matrices/stack.toml").read_text()
    cells = lab.run("matrices/stack.toml", *SOURCES)
    assert verdicts(cells) == ["pass", "fail"]
    assert "app.py:2" in cells[1]["reason"]
