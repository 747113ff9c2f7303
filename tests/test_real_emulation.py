"""Arm's own wheels under the QEMU that smokegrid fetches."""

import json

import pytest

from smokegrid.cli.main import main
from smokegrid.system.host import this_platform

pytestmark = [
    pytest.mark.real,
    pytest.mark.skipif(this_platform() != "linux-x86_64", reason="only this platform emulates"),
]

PROBES = """
requires = ["sdbus==0.14.0"]
timeout = 30
[checks]
machine = "import os; assert os.uname().machine == 'aarch64'"
child = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import sdbus'], check=True)"
abort = "import os, sys; print('last words', file=sys.stderr, flush=True); os.abort()"
arm-program = "import os, sys; os.execv(sys.base_prefix + '/bin/python3', ['python'])"
"""


def emulate(out, *arguments):
    main(["run", *arguments, "--platform=linux-aarch64", "--emulate", "--no-cache", f"--out={out}"])
    return json.loads((out / "results.json").read_text())["cells"]


def test_a_corrupt_arm_wheel_fails_and_the_release_before_it_passes(tmp_path):
    good, bad = emulate(tmp_path, "--axis=sdbus=0.14.0,0.14.1", "--import=sdbus")
    assert (good["verdict"], bad["verdict"]) == ("pass", "fail"), good.get("reason")
    assert "sd_bus_internals.abi3.so: cannot open shared object file" in bad["reason"]
    assert (bad["platform"], bad["emulated"]) == ("linux-aarch64", True)


def test_children_and_crashes_are_as_they_would_be_natively(tmp_path):
    (tmp_path / "matrix.toml").write_text(PROBES)
    (cell,) = emulate(tmp_path, str(tmp_path / "matrix.toml"))
    outcomes = [probe["outcome"] for probe in cell["probes"]]
    assert outcomes == ["pass", "pass", "crash", "skipped"], cell.get("reason")
    assert cell["cause"] == "SIGABRT: last words"
