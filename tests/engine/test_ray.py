"""--ray, on real clusters of one or two nodes."""

import json
import os
import signal
import subprocess
import time
from contextlib import closing
from importlib.util import find_spec

import psutil
import pytest
from support.cluster import LOOPBACK, LoopbackCluster
from support.projects import HERE, THERE, audit, lock_split
from support.wheels import build_wheel

from smokegrid.system.cache import cache_dir
from smokegrid.system.host import this_platform

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")

NVIDIA_SMI = """#!/bin/sh
echo '0, GPU-not-ours, Test GPU, 9.0, 580.1'
echo '1, GPU-ours, Test GPU, 9.0, 580.1'
"""
# Says where it runs, and waits for as long as the test holds its version.
WAITING = """
import os, time
mark = os.path.join({signals!r}, "{version}")
if "LAB_NODE" in os.environ:
    os.mkdir(f"{{mark}}-on-{{os.environ['LAB_NODE']}}-{{os.getpid()}}")
while os.path.exists(mark + "-hold"):
    time.sleep(0.05)
"""


@pytest.fixture(scope="module")
def cluster():
    """The worker has two pretend GPUs, of which Ray is given the second."""
    with closing(LoopbackCluster()) as cluster:
        (tools := cluster.root / "bin").mkdir()
        (tools / "nvidia-smi").write_text(NVIDIA_SMI)
        (tools / "nvidia-smi").chmod(0o755)
        cluster.add_node("head")
        path = f"{tools}:{os.environ['PATH']}"
        cluster.add_node("worker", gpus=1, PATH=path, CUDA_VISIBLE_DEVICES="1")
        yield cluster


@pytest.fixture
def lone_head():
    """A one-node cluster for a test that kills nodes.

    Add a worker only once the run has started, since Ray may attach the driver to any node. By
    then the first two cells are bound to the head, so the third is the first to reach the worker.
    """
    with closing(LoopbackCluster()) as cluster:
        cluster.add_node("head")
        yield cluster


@pytest.fixture
def signals(tmp_path):
    (tmp_path / "signals").mkdir()
    return tmp_path / "signals"


@pytest.fixture
def start(lab):
    started = []

    def start(cluster, *flags, **variables):
        with (lab.root / "log").open("w") as log:
            command = lab.command("run", "matrix.toml", "--ray", cluster.address, "--out", "out")
            command += flags
            environment = os.environ | LOOPBACK | variables
            started.append(subprocess.Popen(command, cwd=lab.root, env=environment, stderr=log))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def waiting(signals, version):
    return WAITING.format(signals=str(signals), version=version)


def until(condition, run=None):
    for _ in range(6000):
        if found := condition():
            return found
        assert not run or run.poll() is None
        time.sleep(0.05)
    raise AssertionError("it never happened")


def findings(cell):
    """A cell without what differs from one run to the next."""
    found = {**cell, "seconds": None, "reused": None}
    found["probes"] = [{**probe, "seconds": None} for probe in cell.get("probes", [])]
    return found


def probe_process(mark):
    return psutil.Process(int(mark.name.rpartition("-")[2]))


def has_results(cache):
    return (cache / "results").exists()


def test_a_run_probe_gets_the_assigned_gpu_and_all_that_the_driver_has(lab, index, cluster):
    lab.wheel("lib", "1.0", "import extra")
    build_wheel(lab.root / "links", "extra", files={"extra.py": "", "big": os.urandom(18 * 2**20)})
    own = build_wheel(lab.root / "dist", "own")
    index.login = "user:hunter2-secret"
    lab.write("probes/kernel.py", "import os\ndef gpu(): return os.environ['CUDA_VISIBLE_DEVICES']")
    probe = """
        import pytest

        @pytest.mark.level("run")
        def test_gpu(cell):
            cell.record("gpu", cell.call("kernel.py:gpu"))
    """
    lab.write("probes/test_gpu.py", probe)
    matrix = f"""
        find-links = ["links"]
        requires = ["extra", "dist/{own.name}"]
        imports = ["lib", "own"]
        probes = ["probes/test_gpu.py"]
        axes.lib = ["1.0"]
    """
    lab.write("matrix.toml", matrix)
    other = "linux-aarch64" if this_platform() != "linux-aarch64" else "linux-x86_64"
    done = lab.cli(
        *("run", "matrix.toml", "--ray", cluster.address, "--out", "out"),
        *("--platform", this_platform(), "--platform", other),
        env=LOOPBACK | {"UV_DEFAULT_INDEX": index.url.replace("//", f"//{index.login}@")},
        status=3,
    )
    here, elsewhere = lab.results()["cells"]
    assert (here["verdict"], here["level"]) == ("pass", "run"), done.stderr
    assert here["probes"][-1]["recorded"] == {"gpu": "GPU-ours"}
    assert lab.results()["hosts"][here["host"]]["gpus"] == [
        {"name": "Test GPU", "capability": "9.0"}
    ]
    assert (elsewhere["verdict"], elsewhere["platform"]) == ("undecided", other)
    assert f"has no {other} node" in elsewhere["reason"]
    assert not has_results(cluster.root / "head" / "cache")

    logs = [*cluster.root.glob("session_2*/logs/**/*"), *(lab.root / "out").iterdir()]
    texts = [file.read_text(errors="replace") for file in logs if file.is_file()]
    assert len(texts) > 10
    assert not any("hunter2" in text for text in (done.stdout, done.stderr, *texts))


def test_gate_and_bisect_probe_on_the_cluster(lab, cluster):
    for version, code in (("1", ""), ("2", ""), ("3", "from os import gone")):
        lab.wheel("lib", version, code)
    lab.matrix('imports = ["lib"]\nsupported = [["lib>1"]]\naxes.lib = ["1", "2", "3"]')
    on_ray = ("--ray", cluster.address)
    lab.cli("gate", "--run", "matrix.toml", "--out", "out", *on_ray, env=LOOPBACK, status=1)
    assert [cell["verdict"] for cell in lab.results()["cells"]] == ["pass", "fail"]

    ends = ("--package", "lib", "--good", "1", "--bad", "3")
    done = lab.cli("bisect", "matrix.toml", *ends, "--json", *on_ray, env=LOOPBACK, status=0)
    found = json.loads(done.stdout)
    assert (found["last_good"], found["first_bad"]) == ("2", "3")
    assert not has_results(cache_dir())


def test_audit_probes_a_lock_on_the_cluster(lab, cluster):
    lock_split(lab)
    on_ray = ("--ray", cluster.address)
    results = audit(lab, "--import", "user", "--extra", "train", *on_ray, env=LOOPBACK, status=1)
    found = {cell["platform"]: (cell["verdict"], cell.get("replayed")) for cell in results["cells"]}
    assert found == {HERE: ("pass", None), THERE: ("fail", True)}
    assert not has_results(cache_dir())


def test_a_cell_that_loses_its_worker_three_times_is_undecided(lab, cluster, start, signals):
    lab.wheel("lib", "1", waiting(signals, "1"))
    lab.matrix('imports = ["lib"]\npass-env = ["LAB_NODE"]\naxes.lib = ["1"]')
    (signals / "1-hold").touch()
    run = start(cluster)
    for _ in range(3):
        (mark,) = until(lambda: list(signals.glob("1-on-*")), run)
        probe = probe_process(mark)
        mark.rmdir()
        next(parent for parent in probe.parents() if parent.name().startswith("ray::")).kill()
        until(lambda probe=probe: not probe.is_running())
    assert run.wait(300) == 3
    (cell,) = lab.results()["cells"]
    assert (cell["verdict"], cell["reason"]) == (
        "undecided",
        "its Ray worker was lost: WorkerCrashedError",
    )


def test_an_interruption_ends_the_probes_and_keeps_finished_cells(lab, cluster, start, signals):
    for version in ("1", "2", "3"):
        lab.wheel("lib", version, waiting(signals, version))
    lab.matrix('imports = ["lib"]\npass-env = ["LAB_NODE"]\naxes.lib = ["1", "2", "3"]')
    (signals / "3-hold").touch()
    run = start(cluster)
    (mark,) = until(lambda: list(signals.glob("3-on-*")), run)
    until(lambda: "[2/3] pass" in (lab.root / "log").read_text(), run)
    probe = probe_process(mark)
    run.send_signal(signal.SIGTERM)
    assert run.wait(300) == 128 + signal.SIGTERM
    assert not (lab.root / "out").exists()
    until(lambda: not probe.is_running())

    (signals / "3-hold").unlink()
    assert start(cluster).wait(300) == 0
    cells = lab.results()["cells"]
    assert [(cell["verdict"], cell.get("reused", False)) for cell in cells] == [
        ("pass", True),
        ("pass", True),
        ("pass", False),
    ]


def test_results_equal_a_local_run_though_a_node_is_killed(lab, lone_head, start, signals):
    lab.wheel("lib", "1", waiting(signals, "1"))
    lab.wheel("lib", "2", "from os import gone")
    lab.wheel("lib", "3", waiting(signals, "3"))
    lab.wheel("lib", "4", requires=["dep<1"])
    lab.wheel("dep", "0.1")
    lab.wheel("dep", "1")
    axes = 'axes = { lib = ["1", "2", "3", "4"], dep = ["1"] }'
    lab.matrix(f'imports = ["lib"]\npass-env = ["LAB_NODE"]\n{axes}')
    local = lab.run(out="local")
    assert [cell["verdict"] for cell in local] == ["pass", "fail", "pass", "conflict"]

    holds = [signals / "1-hold", signals / "3-hold"]
    for hold in holds:
        hold.touch()
    run = start(lone_head)
    until(lambda: list(signals.glob("1-on-head-*")), run)
    lone_head.add_node("worker")
    until(lambda: list(signals.glob("3-on-worker-*")), run)
    lab.wheels.rename(lab.root / "moved")  # the nodes have their own copies
    lone_head.kill("worker")
    # Ray may retry the cell before it counts the node as dead, so the run must outlast that.
    until(lambda: "its worker was lost" in (lab.root / "log").read_text(), run)
    for hold in holds:
        hold.unlink()
    assert run.wait(300) == 0, (lab.root / "log").read_text()
    assert list(signals.glob("3-on-head-*"))
    remote = lab.results()
    assert list(map(findings, remote["cells"])) == list(map(findings, local))
    assert all(remote[key] == lab.results("local")[key] for key in ("matrix", "hosts"))


def test_finished_cells_are_reported_when_the_head_is_lost(lab, lone_head, start, signals):
    for version in ("1", "2"):
        lab.wheel("lib", version, waiting(signals, version))
    lab.matrix('imports = ["lib"]\npass-env = ["LAB_NODE"]\naxes.lib = ["1", "2"]')
    (signals / "2-hold").touch()
    run = start(lone_head, "--jobs=1", RAY_gcs_rpc_server_reconnect_timeout_s="2")
    until(lambda: list(signals.glob("2-on-*")), run)
    lone_head.kill("head")
    assert run.wait(300) == 3
    first, second = lab.results()["cells"]
    assert (first["verdict"], second["verdict"]) == ("pass", "undecided")
    assert second["reason"].startswith("the Ray cluster was lost")


def test_the_run_ends_when_the_drivers_own_node_is_lost(lab, lone_head, start, signals):
    for version in ("1", "2", "3"):
        lab.wheel("lib", version, waiting(signals, version))
    lab.matrix('imports = ["lib"]\npass-env = ["LAB_NODE"]\naxes.lib = ["1", "2", "3"]')
    for version in ("1", "3"):
        (signals / f"{version}-hold").touch()
    run = start(lone_head)
    until(lambda: list(signals.glob("1-on-head-*")), run)
    lone_head.add_node("worker")
    until(lambda: list(signals.glob("3-on-worker-*")), run)
    lone_head.kill_raylet("head")
    assert run.wait(300) == 3
    cells = lab.results()["cells"]
    assert [cell["verdict"] for cell in cells] == ["undecided"] * 3
    assert cells[2]["reason"].startswith("the Ray cluster was lost")
