"""What worked with the first release still does.

That release wrote ``arguments.json`` (from its parsers) and each results.json in release-1/.
Never edit the samples.
"""

import argparse
import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support.cells import verdicts

from smokegrid.cli.main import build_parser, main
from smokegrid.system.host import this_platform

HERE = Path(__file__).parent
SAMPLES = HERE / "release-1"
ARGUMENTS = json.loads((SAMPLES / "arguments.json").read_text())
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def command_parser(command):
    for action in build_parser(command)._actions:
        if isinstance(action, argparse._SubParsersAction):
            return action.choices[command]
    raise AssertionError("there are no commands")


def arguments_of(command):
    """How each argument is written: by each of its flags, or by its position."""
    found, position = {}, 0
    for action in command_parser(command)._actions:
        names = action.option_strings
        if not names:
            position += 1
            names = [f"#{position}"]
        for name in names:
            found[name] = {
                "action": type(action).__name__,
                "nargs": action.nargs,
                "default": str(action.default),
                "required": action.required,
                "choices": list(action.choices or ()),
            }
    return found


@pytest.mark.parametrize("command", ARGUMENTS)
def test_every_argument_is_written_as_it_was(command):
    then, now = ARGUMENTS[command], arguments_of(command)
    for name, old in then.items():
        new = now[name]
        for field in ("action", "nargs", "default"):
            assert new[field] == old[field], name
        if new["choices"]:
            assert old["choices"], name
            assert set(old["choices"]) <= set(new["choices"]), name
    for name, new in now.items():
        if new["required"]:
            assert then[name]["required"], name


@pytest.fixture
def samples(lab, monkeypatch):
    """Copies the samples into the lab, which becomes the working folder."""
    shutil.copytree(SAMPLES, lab.root, dirs_exist_ok=True)
    shutil.copytree(HERE / "bundle-1", lab.root.parent / "bundle-1")
    lab.write("doc.md", "<!-- smokegrid:start -->\n<!-- smokegrid:end -->\n")
    monkeypatch.chdir(lab.root)


WHEELS = "--no-index --find-links ../bundle-1/wheels"
STATUSES = [
    ("run matrix.toml --list", 0),
    ("run matrix.toml --only app==9", 2),
    (f"run --axis app=9 --import app {WHEELS}", 3),
    ("explain whole app==2", 0),
    ("explain whole app==9", 2),
    ("gate whole", 0),
    ("gate whole --supported app==2", 1),
    ("gate whole --require-probe test_new_name", 1),
    ("gate whole --supported apq==1", 2),
    ("gate whole --require-level run", 3),
    ("gate shard", 3),
    ("gate audit", 1),
    ("report whole --format html", 0),
    ("report whole --format junit", 0),
    ("report whole --format badge", 0),
    ("report audit", 0),
    ("report drift", 0),
    ("report whole --into doc.md", 0),
    ("report whole --into doc.md --check", 1),
    ("report whole --into pins.txt", 2),
    ("advise whole --all", 0),
    ("advise whole --keep app==2", 1),
    ("merge whole --out merged", 0),
    ("merge whole audit --out merged", 2),
    ("merge shard --out merged", 3),
    ("bisect matrix.toml --package app --good 2 --bad 1", 2),
    ("audit pins.txt --no-probe --platform linux-x86_64", 0),
    ("audit pins.txt --no-probe", 1),
    ("audit absent.txt", 2),
    (f"drift user.py --package app --from 1 --to 2 {WHEELS}", 0),
    (f"drift user.py --package app --from 1 --to 9 {WHEELS}", 2),
    (f"drift user.py --package other --from 1 --to 2 {WHEELS}", 3),
    ("bundle ../bundle-1", 2),
    ("init new", 0),
    ("cache clean environments bytecode wheels drift audit resolutions results", 0),
    ("cache clean everything", 2),
]


@pytest.mark.usefixtures("samples")
@pytest.mark.parametrize(("line", "status"), STATUSES)
def test_exit_statuses(line, status):
    assert main(shlex.split(line)) == status


def findings_of(cell):
    """All that a cell's probes found, less times and tracebacks."""
    found = {}
    for probe in cell["probes"]:
        fields = ("outcome", "level", "decides", "unknown", "method", "recorded", "cause")
        found[probe["name"]] = {field: probe.get(field) for field in fields}
    return cell["verdict"], cell.get("level"), cell["installed"], found


@pytest.mark.usefixtures("samples")
def test_probe_files_find_what_they_found(lab):
    cells = lab.run(env=NO_GPU)
    assert verdicts(cells) == ["pass", "fail"]
    assert list(map(findings_of, cells)) == list(map(findings_of, lab.results("whole")["cells"]))


@pytest.mark.skipif(
    (this_platform(), sys.version_info[:2]) != ("linux-x86_64", (3, 11)),
    reason="the sample is for Python 3.11 on linux-x86_64",
)
@pytest.mark.usefixtures("samples")
def test_a_shard_merges_with_one_of_today(lab):
    lab.run("matrix.toml", "--shard", "2/2", env=NO_GPU)
    lab.cli("merge", "shard", "out", "--out", "merged", status=0)
    lab.cli("gate", "merged", "--baseline", "whole", status=0)
