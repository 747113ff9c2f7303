"""Files that a release wrote or read must open whole in every later one. Never edit the samples."""

import json
from pathlib import Path

import pytest

from smokegrid.cli.main import main
from smokegrid.matrix.cells import list_cells
from smokegrid.matrix.load import load_matrix
from smokegrid.results.store import dump_results, load_results

HERE = Path(__file__).parent
PUBLISHED = sorted((HERE.parent.parent / "reports").glob("*/results.json"))


@pytest.mark.parametrize("file", [HERE / "results-1.json", *PUBLISHED], ids=lambda x: x.parent.name)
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
