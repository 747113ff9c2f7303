"""Files that a release wrote or read must open whole in every later one. Never edit the samples."""

import json
from pathlib import Path

import pytest
from support.cells import outcomes, verdicts

from smokegrid.cli.main import main
from smokegrid.matrix.cells import list_cells
from smokegrid.matrix.load import load_matrix
from smokegrid.results.store import dump_results, load_results
from smokegrid.system.host import this_platform

HERE = Path(__file__).parent
PUBLISHED = sorted((HERE.parent.parent / "reports").glob("*/results.json"))
RESULTS = [HERE / "results-1.json", *sorted(HERE.glob("release-1/*/results.json")), *PUBLISHED]


@pytest.mark.parametrize("file", RESULTS, ids=lambda file: file.parent.name)
def test_results_open_whole(file):
    assert json.loads(dump_results(load_results(file))) == json.loads(file.read_text())


def test_a_later_format_is_refused_by_name(tmp_path, capsys):
    (tmp_path / "results.json").write_text('{"format": 99, "cells": []}')
    assert main(["report", str(tmp_path)]) == 2
    assert "format 99" in capsys.readouterr().err


def test_the_first_matrix_format_opens():
    matrix = load_matrix(str(HERE / "matrix-1.toml"))
    assert len(list_cells(matrix)) == 10
    assert matrix.extras == {"app": ("gpu",)}
    assert matrix.probes.submodules[1].skip == ("app.tests*",)
    assert (matrix.policy.level, matrix.probes.env) == ("compile", {"ARCH": "sm_90a"})


@pytest.mark.skipif(this_platform() != "linux-x86_64", reason="the sample is for linux-x86_64")
def test_the_first_bundle_format_runs(lab):
    cells = lab.run(HERE / "bundle-1")
    assert verdicts(cells) == ["pass", "fail", "conflict", "no-wheel"]
    assert cells[0]["installed"] == {"app": "1", "lib": "1", "mine": "1"}
    assert list(outcomes(cells[1]).values()) == ["pass", "fail"]
    assert cells[2]["reason"] == "app==3 requires lib>=2"
    assert lab.results()["matrix"]["requires"] == ["lib==1", "mine @ <local>"]
    lab.cli("gate", "out", status=0)
