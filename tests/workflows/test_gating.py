import pytest
from support.verdicts import call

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
