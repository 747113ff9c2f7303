"""The scripts of action.yml, run as GitHub's runner would run them, in a shallow checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.projects import HERE, lock_project, run_uv

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"] if "id" in step}


def git(folder, *arguments):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def commit(folder):
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "--allow-empty", "--message=Change")
    return git(folder, "rev-parse", "HEAD")


class Job:
    """A fresh checkout of depth 1, and the action's steps in it."""

    def __init__(self, lab, folder, event="pull_request", context=None, **inputs):
        self.temp, self.workspace = folder, folder / "workspace"
        git(folder, "clone", "--quiet", "--depth=1", lab.root.as_uri(), "workspace")
        (folder / "smokegrid").symlink_to(Path(sys.executable).parents[1])
        self.values = {"github.token": "", **(context or {})}
        for name, declared in ACTION["inputs"].items():
            given = inputs.get(name.replace("-", "_"))
            self.values[f"inputs.{name}"] = given or self.expand(declared["default"])
        self.event = event

    def expand(self, text):
        def first_value(found):
            return next(filter(None, map(self.values.get, found[1].split(" || "))), "")

        return re.sub(r"\$\{\{ (.*?) \}\}", first_value, text)

    def run(self, step):
        output = self.temp / f"{step}.output"
        output.touch()
        env = os.environ | {name: self.expand(text) for name, text in STEPS[step]["env"].items()}
        env |= {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": self.event}
        env |= {"GITHUB_SHA": git(self.workspace, "rev-parse", "HEAD")}
        env |= {"GITHUB_WORKSPACE": str(self.workspace), "RUNNER_TEMP": str(self.temp)}
        env |= {"GITHUB_OUTPUT": str(output), "GITHUB_STEP_SUMMARY": str(self.temp / "summary")}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[step]["run"]]
        done = subprocess.run(command, cwd=self.workspace, env=env, capture_output=True, text=True)
        for line in output.read_text().splitlines():
            name, _, value = line.partition("=")
            self.values[f"steps.{step}.outputs.{name}"] = value
        return done


@pytest.fixture(scope="module")
def commits(shared_lab):
    """The last commit merges a lock in which core lacks a name that app.py and `user` import."""
    lab = shared_lab
    lab.wheel("core", "1.0", "name = 1")
    lab.wheel("user", files="from core import name", requires=["core"])
    lab.wheel("old", files="raise ImportError('for long')")
    project = lock_project(lab, ["core", "user", "old"])
    lab.write("project/app.py", "import os\nfrom core import name\n")
    lab.write(".gitignore", "__pycache__")
    git(lab.root, "init", "--quiet", "--initial-branch=main")
    first = commit(lab.root)
    git(lab.root, "checkout", "--quiet", "-b", "upgrade")
    lab.wheel("core", "2.0")
    run_uv(project, "lock", "--upgrade")
    commit(lab.root)
    git(lab.root, "checkout", "--quiet", "main")
    moved_on = commit(lab.root)
    git(lab.root, "checkout", "--quiet", "-b", "merged")
    git(lab.root, "merge", "--quiet", "--no-ff", "--no-edit", "upgrade")
    return {"first": first, "moved on": moved_on}


def test_no_expression_is_put_into_a_script():
    scripts = [step["run"] for step in ACTION["runs"]["steps"] if "run" in step]
    assert len(scripts) == 3
    assert not any("${{" in script for script in scripts)


def test_a_pull_request_with_a_new_break(shared_lab, commits, tmp_path):
    context = {"github.event.pull_request.base.sha": commits["first"]}
    job = Job(
        shared_lab, tmp_path, context=context, target="project", arguments=f" --platform={HERE}\n"
    )
    assert job.run("old").returncode == 0
    assert job.values["steps.old.outputs.commit"] == commits["moved on"]
    done = job.run("check")
    assert (done.returncode, job.values["steps.check.outputs.status"]) == (1, "1"), done.stderr
    assert Path(job.values["steps.check.outputs.report"], "check.json").is_file()

    marked = set()
    for file, number in re.findall(r"^::error file=(.*?),line=(\d+),", done.stdout, re.M):
        marked.add((file, (job.workspace / file).read_text().splitlines()[int(number) - 1]))
    assert marked == {
        ("project/app.py", "from core import name"),
        ("project/uv.lock", 'version = "2.0"'),
    }
    assert "for long" not in "".join(re.findall("^::error.*", done.stdout, re.M))
    summary = (tmp_path / "summary").read_text()
    assert re.match(r"## 1 package changed\. \d new breaks?\.", summary)
    assert "Hold back core==1.0" in summary
    assert "for long" in summary.partition("1 old problem")[2]
    assert not git(job.workspace, "status", "--porcelain")


def test_an_old_break_does_not_fail_the_nightly(shared_lab, commits, tmp_path):
    job = Job(shared_lab, tmp_path, "schedule", target="project/uv.lock", upgrade="true")
    done = job.run("check")
    assert (done.returncode, "::error" in done.stdout) == (0, False), done.stdout + done.stderr
    assert (tmp_path / "summary").read_text().startswith("## No package would change.")


@pytest.mark.parametrize(
    ("against", "before", "expected"),
    [("origin/main", "", "moved on"), ("main", "", "moved on"), ("", "first", "first")],
)
def test_the_old_side_is_fetched(shared_lab, commits, tmp_path, against, before, expected):
    context = {"github.event.before": commits.get(before), "github.token": "secret"}
    job = Job(shared_lab, tmp_path, "push", context, against=against)
    assert job.run("old").returncode == 0
    assert job.values["steps.old.outputs.commit"] == commits[expected]


@pytest.mark.parametrize("against", ["", "absent", "$(touch made)", "main:made", "--help"])
def test_an_old_side_that_cannot_be_had(shared_lab, commits, tmp_path, against):
    job = Job(shared_lab, tmp_path, "push", {"github.event.before": "0" * 40}, against=against)
    done = job.run("old")
    assert (done.returncode, done.stdout[:7]) == (2, "::error")
    assert not git(job.workspace, "status", "--porcelain") + git(
        job.workspace, "branch", "-l", "made"
    )


@pytest.mark.parametrize(("allowed", "status"), [("false", 3), ("true", 0)])
def test_inputs_stay_text_and_undecided_fails(shared_lab, commits, tmp_path, allowed, status):
    test = "echo \"$HOME\" 'a  b'; $(true)"
    job = Job(shared_lab, tmp_path, against="main", test=test, allow_undecided=allowed)
    (tmp_path / "smokegrid").unlink()
    stub = tmp_path / "smokegrid/bin/smokegrid"
    stub.parent.mkdir(parents=True)
    stub.write_text('#!/bin/sh\nprintf "%s\\n" "$@"; exit 3')
    stub.chmod(0o755)
    done = job.run("check")
    assert done.stdout.splitlines()[2:6] == ["--against=main", f"--test={test}", "--", "."]
    assert (done.returncode, job.values["steps.check.outputs.status"]) == (status, "3")
