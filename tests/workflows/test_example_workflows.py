"""The example workflows' own commands, run in a shell as GitHub runs them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.verdicts import cell, save

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "workflows"
PYTHON = "{}.{}".format(*sys.version_info)


def steps_of(file):
    content = yaml.safe_load(file.read_text())
    jobs = content.get("jobs") or {"action": content["runs"]}
    return [step for job in jobs.values() for step in job["steps"]]


def run_step(lab, workflow, name, **variables):
    (script,) = [step["run"] for step in steps_of(EXAMPLES / workflow) if step.get("name") == name]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "GITHUB_OUTPUT": "output", "MATRIX": "matrix.toml"}
    env |= {"REPORT": "report", "LEVEL": "import", **variables}
    return subprocess.run(["bash", "-ec", script], cwd=lab.root, env=env).returncode


@pytest.mark.parametrize(
    "file",
    [*sorted(EXAMPLES.glob("*.yml")), ROOT / ".github/workflows/ci.yml", ROOT / "action.yml"],
    ids=os.path.basename,
)
def test_actions_are_pinned_by_commit(file):
    actions = [step["uses"] for step in steps_of(file) if step.get("uses", "./") != "./"]
    assert actions
    assert all(re.fullmatch(r"[\w/-]+@[0-9a-f]{40}", action) for action in actions)


def test_the_nightly_alarms_once_for_a_broken_new_release(lab):
    lab.wheel("lib", "1.0")
    lab.wheel("lib", "2.0rc1", "raise ImportError('broken')")
    lab.matrix('imports = ["lib"]\n[axes]\nlib = ["1.0"]')
    save(lab.root / "report", cell("pass", "1.0", PYTHON))
    follow = {"PACKAGE": "lib", "RELEASES": ">=1", "CUTOFF": "2100-01-01T00:00:00Z", "SHARD": "1/1"}
    assert run_step(lab, "nightly.yml", "Run a shard", **follow) == 0
    shutil.move(lab.root / "shard", lab.root / "shards" / "shard-1")
    assert run_step(lab, "nightly.yml", "Merge") == 0
    assert [run_step(lab, "nightly.yml", "Gate") for _ in range(2)] == [1, 0]


def test_a_lost_level_fails_the_nightly_until_it_is_back(lab):
    save(lab.root / "report", cell(level="compile"))
    save(lab.root / "site", cell(level="import"))
    assert [run_step(lab, "nightly.yml", "Gate", LEVEL="compile") for _ in range(2)] == [3, 3]


@pytest.mark.parametrize(("level", "status"), [("import", 0), ("compile", 3)])
def test_a_lost_level_fails_a_pull_request(lab, level, status):
    lab.wheel("lib", "1.0")
    lab.matrix('imports = ["lib"]\n[axes]\nlib = ["1.0"]')
    save(lab.root / "base" / "report", cell("pass", "1.0", PYTHON, level=level))
    assert run_step(lab, "gate.yml", "Gate", LEVEL=level) == status
