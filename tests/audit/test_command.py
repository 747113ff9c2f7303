"""The command on a lock alone: its output, its configuration and the pre-commit hook."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
from support.projects import THERE, audit, lock_split

from smokegrid.matrix.bundled import bundled_matrices, bundled_results
from smokegrid.model.errors import BadInputError
from smokegrid.packages.locks.formats import open_lock
from smokegrid.workflows.audit.config import load_config


def test_no_probe_asks_no_index_and_writes_nothing_unasked(lab, index):
    project = lock_split(lab, index=index)
    index.requests.clear()
    before = set(lab.root.rglob("*"))
    hook = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    arguments = shlex.split(re.search(r"entry: smokegrid (.*)", hook)[1])
    lines = lab.cli(*arguments, project, "--import", "user", status=1).stdout.splitlines()
    assert lines[0].startswith("- core (version-skew) in extra train: core is 1.0 on")
    assert lines[-1].startswith("app: 1 finding in 6 cells (2 extras; ")
    assert (index.requests, set(lab.root.rglob("*"))) == ([], before)


def test_an_accepted_finding_is_kept_with_its_reason(lab):
    file = lock_split(lab) / "pyproject.toml"
    accept = '[[tool.smokegrid.audit.accept]]\nkind = "version-skew"\npackage = "Core"\n'
    plain = file.read_text()
    file.write_text(f'{plain}{accept}reason = "on purpose"\nextra = "train"')
    results = audit(lab, "--no-probe", status=0)
    assert [finding["accepted"] for finding in results["findings"]] == ["on purpose"]
    assert results["at"][None, THERE]["verdict"] == "untested"
    file.write_text(f'{plain}{accept}reason = "on purpose"\nextra = "serve"')
    assert "no longer found" in lab.cli("audit", "project", "--no-probe", status=1).stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("platform = []", "did you mean 'platforms'"),
        ('extras = "a"', "Expected `array`"),
        ('substitute = ["a>=1"]', "not a substitute"),
        ('accept = [{kind = "skew", package = "a", reason = "x"}]', "not a kind of finding"),
        ('accept = [{kind = "no-wheel", package = "a", reason = " "}]', "takes a reason"),
    ],
)
def test_bad_configuration(lab, text, words):
    with pytest.raises(BadInputError, match=words):
        load_config(lab.write("pyproject.toml", f"[tool.smokegrid.audit]\n{text}"))


@pytest.mark.parametrize(
    ("table", "key"), [("[project]", "classifiers"), ("[tool.uv]", "constraint-dependencies")]
)
def test_a_setting_of_the_wrong_type_is_named(lab, table, key):
    file = lock_split(lab) / "pyproject.toml"
    file.write_text(file.read_text().replace(table, f"{table}\n{key} = 5"))
    with pytest.raises(BadInputError, match=f"{key} must be a list"):
        open_lock(file).staleness()


def test_addresses_in_a_requirements_file(lab):
    with pytest.raises(BadInputError, match=r"r\.txt:1: Invalid IPv6"):
        open_lock(lab.write("r.txt", "a @ https://[bad/a.whl"))
    lock = open_lock(lab.write("r.txt", "-e git+https://git.invalid/b.git@abc123#egg=a"))
    assert [(entry.name, entry.source) for entry in lock.entries()] == [("a", "git")]


def test_a_misspelt_substitute_is_pointed_out(lab):
    lab.write("r.txt", "core==1")
    done = lab.cli("audit", "r.txt", "--no-probe", "--substitute", "cor==1", "Core==2", status=0)
    assert re.findall(r"(\w+) is not in the lock", done.stderr) == ["cor"]


def test_the_bundled_results_are_found_by_name(lab):
    lab.write("tilelang/__init__.py", "")

    def look_up(locked, status):
        lab.write("r.txt", locked)
        return lab.cli("audit", "r.txt", "--no-probe", "--known", "tilelang", status=status)

    broken = look_up("tilelang==0.1.11\napache-tvm-ffi==0.1.13.post2", status=1).stdout
    assert "between apache-tvm-ffi 0.1.12 and 0.1.13.post3" in broken
    assert "SIGABRT" in broken
    assert "it passes with apache-tvm-ffi==0.1.11" in broken
    assert "no cell was probed with tilelang==9" in look_up("tilelang==9", status=0).stdout
    assert "the tilelang results do not apply" in look_up("other==1", status=0).stderr
    done = lab.cli("audit", "r.txt", "--known", "tilelan", status=2)
    assert "did you mean 'tilelang'" in done.stderr


def test_the_wheel_ships_the_results_of_every_bundled_matrix():
    root = Path(__file__).parents[2]
    build = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    shipped = build["targets"]["wheel"]["force-include"]
    assert bundled_results().keys() == bundled_matrices().keys()
    for name in bundled_results():
        path = f"reports/{name}/results.json"
        assert shipped[path] == f"smokegrid/bundled/{path}"
