import os
import signal
import subprocess
import time

import psutil
import pytest
from support.cells import reused, verdicts


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("probe", ['imports = "app"', 'probes = "test_it.py"'])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_next_run_carries_on(lab, number, probe):
    stuck = lab.root / "stuck"
    lab.wheel("app", "1")
    lab.wheel("app", "2", f"""
import os, time
if not os.path.exists({str(stuck)!r}):
    open(__file__, "a").write("raise ValueError")
    open({str(stuck)!r}, "w").write(str(os.getpid()))
    time.sleep(600)
""")  # fmt: skip
    lab.write("test_it.py", "def test_it(cell): cell.imports('app')")
    lab.matrix(f'{probe}\naxes = {{app = ["1", "2"]}}')
    report = lab.write("out/results.json", "the last good report")

    command = lab.command("run", "matrix.toml", "--out=out", "--jobs=1")
    with subprocess.Popen(
        command,
        cwd=lab.root,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_for(lambda: stuck.exists() and stuck.read_text())
        os.killpg(run.pid, number)
        assert b"Traceback" not in run.communicate(timeout=120)[1]
    assert run.returncode == (-number if number == signal.SIGKILL else 128 + number)
    wait_for(lambda: not psutil.pid_exists(int(stuck.read_text())))
    assert report.read_text() == "the last good report"
    cells = lab.run()
    assert (verdicts(cells), reused(cells)) == (["pass", "pass"], [True, False])


def test_two_runs_share_one_cache(lab):
    for version in range(8):
        lab.wheel("app", str(version), f"assert {version} % 2")
    lab.matrix('imports = "app"\naxes = {app = "*"}')
    runs = [
        subprocess.Popen(lab.command("run", "matrix.toml", f"--out={out}"), cwd=lab.root)
        for out in "ab"
    ]
    assert [run.wait() for run in runs] == [0, 0]
    for out in "ab":
        assert verdicts(lab.results(out)["cells"]) == ["fail", "pass"] * 4
