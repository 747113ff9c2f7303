"""Each matrix here has a good cell, then a bad one. Its `expect` key has the recorded error."""

import json
import tomllib
from pathlib import Path

import pytest

from smokegrid.cli.main import main

HERE = Path(__file__).parent
# The bad side's exception, or its verdict; and the note that it must carry.
INCIDENTS = {
    "dlpack-ext-packaging": ("ModuleNotFoundError", None),
    "flashinfer-cudart-stub": ("AttributeError", None),
    "flask-werkzeug3": ("ImportError", None),
    "langchain-text-splitter": ("ModuleNotFoundError", None),
    "openai-httpx028": ("TypeError", None),
    "ortools-highspy-order": ("ImportError", None),
    "pandas-numpy2": ("ValueError", None),
    "protobuf4-gencode": ("TypeError", None),
    "pydub-py313": ("ModuleNotFoundError", None),
    "pyjwt-jwt-overlap": ("AttributeError", "overlap"),
    "quack-cutlass46": ("AttributeError", None),
    "setuptools72-yanked": ("ModuleNotFoundError", "yanked"),
    "sh-sdist-only": ("no-wheel", None),
    "simplejwt-pkg-resources": ("ModuleNotFoundError", None),
    "starlette-multipart": ("AssertionError", None),
}
IMPORT_ORDER = ("flashinfer-cudart-stub", "ortools-highspy-order")
RUNS = [*((name, "") for name in INCIDENTS), *((name, "--plain") for name in IMPORT_ORDER)]


@pytest.mark.parametrize(("name", "mode"), RUNS)
def test_incident(name, mode, tmp_path):
    matrix, (kind, note) = HERE / f"{name}.toml", INCIDENTS[name]
    (expected,) = tomllib.loads(matrix.read_text())["expect"]
    assert main(["run", str(matrix), "--no-cache", f"--out={tmp_path}", *mode.split()]) == 0
    good, bad = json.loads((tmp_path / "results.json").read_text())["cells"]

    assert good["verdict"] == "pass"
    assert bad["verdict"] == (kind if kind == "no-wheel" else "fail")
    assert expected["reason"] in bad["reason"]
    assert kind == "no-wheel" or bad["reason"].startswith(kind)
    assert all(probe["outcome"] == "pass" for probe in bad["probes"][1:])
    assert not note or note in [found["kind"] for found in bad["notes"]]
    assert main(["gate", str(tmp_path)]) == 0


def test_every_matrix_is_an_incident():
    assert {file.stem for file in HERE.glob("*.toml")} == set(INCIDENTS)
