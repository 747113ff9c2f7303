import json

import pytest

from smokegrid.cli.main import main

SLICE = [
    *("tilelang==0.1.11", "tilelang==0.1.12", "tile-kernels==1.0.0"),
    *("apache-tvm-ffi==0.1.11", "apache-tvm-ffi==0.1.12"),
]


@pytest.mark.real
def test_four_tilelang_cells_give_the_known_verdicts(tmp_path):
    flags = ["--level=import", "--no-cache", f"--out={tmp_path}"]
    assert main(["run", "tilelang", *flags, "--only", *SLICE]) == 0
    cells = json.loads((tmp_path / "results.json").read_text())["cells"]
    assert [cell["verdict"] for cell in cells] == ["pass", "crash", "fail", "conflict"]
    _, crash, fail, conflict = (cell["reason"] for cell in cells)
    assert "SIGABRT: TypeAttr `__ffi_repr__` is already registered" in crash
    assert "No module named 'tilelang.utils.target'" in fail
    assert "tile_kernels/quant/common.py:7" in fail
    assert "tilelang==0.1.12 requires apache-tvm-ffi" in conflict
