import json
import sys
from dataclasses import replace

import pytest
from support.verdicts import call, cell, save
from support.wheels import build_wheel

from smokegrid.matrix.fingerprint import probe_hashes
from smokegrid.matrix.load import load_matrix
from smokegrid.matrix.narrowing import left_out_rows, with_replaced_axes
from smokegrid.matrix.ranges import expand_ranges

PYTHON = "{}.{}".format(*sys.version_info)
MATRIX = """
imports = ["lib"]
supported = [["lib<2"]]
[axes]
lib = ["1.0", "2.0", "3.0"]
"""


@pytest.fixture
def project(lab):
    lab.wheel("lib", "1.0")
    lab.wheel("lib", "2.0")
    lab.wheel("lib", "3.0", "raise ImportError('broken')")
    lab.matrix(MATRIX)
    return lab


def verdicts(lab, out):
    return {c["pins"]["lib"]: (c["verdict"], c.get("flaky")) for c in lab.results(out)["cells"]}


def test_it_runs_only_what_matters_and_leaves_the_full_report(project, capsys):
    project.run(out="reports/matrix")
    full = (project.root / "reports/matrix/results.json").read_bytes()
    partial = "reports/matrix/partial"
    project.cli("gate", "--run", "matrix.toml", status=0)
    assert list(verdicts(project, partial)) == ["1.0"]
    assert call(capsys, "gate", project.root / partial)[0] == 0
    assert call(capsys, "gate", project.root / partial, "--supported", "lib<3")[0] == 3
    project.cli("gate", "--run", "matrix.toml", "--baseline", "reports/matrix", status=0)
    assert list(verdicts(project, partial)) == ["1.0", "2.0"]
    project.cli("gate", "--run", "matrix.toml", "--out", "reports/matrix", status=2)
    project.cli("gate", "--run", "matrix.toml", "--baseline", partial, status=2)
    assert (project.root / "reports/matrix/results.json").read_bytes() == full


def test_a_gate_on_every_cell_can_be_repeated_into_one_folder(project):
    project.matrix('imports = ["lib"]\n[axes]\nlib = ["1.0"]')
    for _ in range(2):
        project.cli("gate", "--run", "matrix.toml", "--out", "o", status=0)


def test_a_steady_failure_is_tried_twice_and_blocks(project):
    done = project.cli(
        "gate", "--run", "matrix.toml", "--supported", "lib>2", "--out", "o", status=1
    )
    assert "Trying 1 cell again" in done.stderr
    assert verdicts(project, "o") == {"3.0": ("fail", None)}


def test_a_failure_that_flips_is_flaky_and_still_blocks(project):
    mark = str(project.root / "mark")
    code = f"import os\nif not os.path.exists({mark!r}):\n os.mkdir({mark!r})\n raise OSError"
    project.wheel("lib", "1.0", code)
    done = project.cli("gate", "--run", "matrix.toml", "--out", "o", status=1)
    assert "flaky" in done.stdout
    assert verdicts(project, "o") == {"1.0": ("fail", True)}


@pytest.mark.parametrize(("supported", "status"), [("lib==9", 1), ("libb==1", 2)])
def test_selecting_nothing_never_passes(project, supported, status):
    project.cli("gate", "--run", "matrix.toml", "--supported", supported, status=status)


def test_real_shards_merge_into_the_whole_run(project, capsys, monkeypatch):
    monkeypatch.chdir(project.root)
    for number in "12":
        project.run("matrix.toml", "--shard", f"{number}/2", out=number)
    assert call(capsys, "gate", "1")[0] == 3
    assert call(capsys, "merge", "2", "1", "--out", "all")[0] == 0
    assert [verdict for verdict, _ in verdicts(project, "all").values()] == ["pass", "pass", "fail"]
    assert call(capsys, "gate", "all")[0] == 0
    project.matrix(MATRIX.replace('["lib"]', '["lib", "os"]'))
    project.run("matrix.toml", "--shard", "2/2", out="2")
    assert call(capsys, "merge", "1", "2", "--out", "mixed")[0] == 2
    assert not (project.root / "mixed").exists()


def test_it_reuses_no_result(project):
    project.run()
    assert all(found.get("reused") for found in project.run())
    done = project.cli("gate", "--run", "matrix.toml", "--out", "o", "--json", status=0)
    assert json.loads(done.stdout)["status"] == 0
    assert [found.get("reused") for found in project.results("o")["cells"]] == [None]


def test_only_new_runs_a_release_that_nothing_supports_yet(project):
    save(project.root / "base", cell("pass", "1.0", PYTHON))
    flags = ("gate", "--run", "matrix.toml", "--only-new", "--baseline")
    assert "1 newly broken" in project.cli(*flags, "base", "--out", "first", status=1).stdout
    assert "none newly broken" in project.cli(*flags, "first", "--out", "next", status=0).stdout


@pytest.mark.parametrize(
    ("axis", "flags", "left_out"),
    [
        ('["1.0", "2.0"]', ["--axis=lib=1.0"], [{"lib": "2.0"}]),
        ('">=1,<3"', ["--axis=lib=1.0"], [{"lib": "2.0"}]),
        ('["1.0"]', ["--axis=lib=1,2"], []),
        ('["1.0"]', ["--python", PYTHON], [{"python": "3.99"}]),
    ],
)
def test_a_run_that_flags_narrow_is_not_whole(project, capsys, axis, flags, left_out):
    pythons = [PYTHON, "3.99"] if "--python" in flags else [PYTHON]
    project.matrix(f'python = {pythons}\nimports = ["lib"]\n[axes]\nlib = {axis}')
    project.run("matrix.toml", *flags)
    assert project.results()["matrix"].get("left_out", []) == left_out
    assert call(capsys, "gate", project.root / "out")[0] == (3 if left_out else 0)
    assert ("flags left out" in (project.root / "out/table.md").read_text()) == bool(left_out)


PROBE = "def test_it(cell):\n    assert cell.call('helper.py:read') == 1  # data.txt, kernels\n"


@pytest.mark.parametrize("changed", ["dist/mine-1.0-py3-none-any.whl", "probes/helper.py"])
def test_shards_that_tested_different_code_do_not_merge(project, capsys, monkeypatch, changed):
    monkeypatch.chdir(project.root)
    build_wheel(project.root / "dist", "mine")
    project.write("probes/test_a.py", PROBE)
    project.write("probes/helper.py", "def read():\n    return 1\n")
    local = 'requires = ["dist/mine-1.0-py3-none-any.whl"]'
    project.matrix(f'{local}\nprobes = ["probes/test_a.py"]\n[axes]\nlib = ["1.0", "2.0"]')
    project.run("matrix.toml", "--shard=1/2", out="1")
    if changed.endswith(".whl"):
        build_wheel(project.root / "dist", "mine", files="changed = True")
    else:
        project.write(changed, "def read():\n    return 2 - 1\n")
    project.run("matrix.toml", "--shard=2/2", out="2")
    status, _, err = call(capsys, "merge", "1", "2", "--out", "all")
    assert (status, "tested different code" in err) == (2, True)
    assert not (project.root / "all").exists()


@pytest.mark.parametrize(
    ("command", "used"),
    [
        ("python check.py > out.txt", {"check.py"}),
        ("pytest -q tests", {"tests/test_a.py"}),
        ("python -m pytest", {"tests/test_a.py", "other/test_b.py"}),
    ],
)
def test_the_probes_hashes_follow_what_a_command_runs(lab, command, used):
    matrix = load_matrix(str(lab.matrix(f'commands = {{suite = "{command}"}}')))
    for name in ("check.py", "out.txt", "tests/test_a.py", "other/test_b.py"):
        lab.write(name, "")
        before = probe_hashes(matrix)
        lab.write(name, f"# {name}")
        assert (probe_hashes(matrix) != before) == (name in used), name


def test_the_probes_hashes_follow_the_files_that_they_use(lab):
    used = ["test_a.py", "helper.py", "kernels/deep.py", "conftest.py", "data.txt"]
    for name in [*used, "test_other.py", "notes.txt", "unnamed/code.py"]:
        lab.write(f"probes/{name}", "")
    lab.write("probes/test_a.py", PROBE)
    matrix = load_matrix(str(lab.matrix('probes = ["probes/test_a.py"]')))
    assert set(probe_hashes(matrix)) == {"the matrix file", *used}


def test_a_run_keeps_a_gpu_host_s_evidence_and_the_gate_does_not_count_it(project, capsys):
    project.matrix('imports = ["lib"]\n[axes]\nlib = ["1.0"]')
    project.run()
    on_a_gpu = project.results()
    on_a_gpu["hosts"] = {"big": {"gpus": [{"name": "H100", "capability": "9.0"}]}}
    on_a_gpu["cells"][0] |= {"host": "big", "level": "run"}
    project.write("out/results.json", json.dumps(on_a_gpu))

    done = project.cli("run", "matrix.toml", "--out=out", status=0)
    assert "kept the evidence from big for 1 cell" in done.stderr
    project.cli("gate", "--run=matrix.toml", "--require-level=run", "--out=out", status=3)
    assert project.results()["cells"][0]["level"] == "run"
    assert "kept from an earlier run" in (project.root / "out/table.md").read_text()

    project.matrix('imports = ["lib", "os"]\n[axes]\nlib = ["1.0"]')
    done = project.cli("run", "matrix.toml", "--out=out", status=0)
    assert "dropped the evidence from big for 1 cell: the probes changed" in done.stderr
    assert project.results()["cells"][0]["level"] == "import"


def test_a_run_whose_probes_were_edited_meanwhile_matches_no_other(project):
    helper = project.write("probes/helper.py", "")
    edit = f"open({str(helper)!r}, 'w').write('edited = True')"
    project.write("probes/test_a.py", f"def test_it(cell):\n    cell.run({edit!r})\n")
    project.matrix('probes = ["probes"]\n[axes]\nlib = ["1.0"]')
    done = project.cli("run", "matrix.toml", "--out=out", status=0)
    assert "helper.py changed during the run" in done.stderr
    assert project.results()["matrix"]["probes"]["helper.py"].startswith("edited")


def test_an_earlier_cutoff_narrows_a_range(lab, monkeypatch):
    def releases(name, settings, use_cache):
        return ["1.0"] if settings.exclude_newer else ["1.0", "2.0"]

    monkeypatch.setattr("smokegrid.matrix.ranges._versions", releases)
    file = str(lab.matrix('imports = ["lib"]\n[axes]\nlib = ">=1"'))
    matrix = load_matrix(file)
    matrix = replace(matrix, sources=replace(matrix.sources, exclude_newer="2020-01-01T00:00:00Z"))
    matrix = expand_ranges(with_replaced_axes(matrix, file))
    assert left_out_rows(matrix, use_cache=False) == [{"lib": "2.0"}]
