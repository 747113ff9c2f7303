"""A real Ray cluster that reaches nothing but loopback. Run as a script, this is one node.

``ray start`` will not do. Even with the dashboard and usage statistics off, it starts an API server
that asks cloud metadata addresses where it is, and reports that statistics are off.
"""

import json
import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

LOOPBACK = {
    # Ray then takes 127.0.0.1 as its address, and aims no socket at a public host to find one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "disabled",
}
_PATIENT_AND_SMALL = {
    "RAY_raylet_start_wait_time_s": "240",
    "RAY_worker_register_timeout_seconds": "240",
    "RAY_agent_register_timeout_ms": "240000",
    "RAY_health_check_period_ms": "500",
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_memory_monitor_refresh_ms": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_worker_niceness": "0",
}


class LoopbackCluster:
    def __init__(self):
        self.root = Path(tempfile.mkdtemp(prefix="ray-"))  # short, for the sockets' sake
        self.address = None
        self._nodes = {}

    def add_node(self, name, gpus=0, **variables):
        """The first is the head. Each has one CPU, its own caches, and its name in LAB_NODE."""
        unwanted = r"UV_|PIP_|SMOKEGRID_|RAY_|CUDA_|(?i:.*_proxy)"
        environment = {k: v for k, v in os.environ.items() if not re.match(unwanted, k)}
        environment |= LOOPBACK | _PATIENT_AND_SMALL | variables
        environment |= {
            "LAB_NODE": name,
            "SMOKEGRID_CACHE_DIR": str(self.root / name / "cache"),
            "UV_CACHE_DIR": str(self.root / name / "uv-cache"),
            "XDG_CONFIG_HOME": str(self.root / name / "config"),
        }
        settings = {"num_gpus": gpus, "gcs_address": self.address, "temp_dir": str(self.root)}
        with (self.root / f"{name}.log").open("wb") as log:
            node = self._nodes[name] = subprocess.Popen(
                [sys.executable, "-P", __file__, json.dumps(settings)],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        started = select.select([node.stdout], [], [], 300)[0] and node.stdout.readline()
        assert started, (self.root / f"{name}.log").read_text()
        self.address = started.decode().strip()

    def kill_raylet(self, name):
        """Take a node out of the cluster. On the head, the cluster's control service lives on."""
        children = psutil.Process(self._nodes[name].pid).children()
        (raylet,) = [child for child in children if child.name() == "raylet"]
        for process in [raylet, *raylet.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def kill(self, name):
        """As a power cut would: all of the node's processes stop before any can see another end."""
        node = self._nodes.pop(name)
        processes = [psutil.Process(node.pid), *psutil.Process(node.pid).children(recursive=True)]
        for act in (psutil.Process.suspend, psutil.Process.kill):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    act(process)
        node.stdin.close()
        node.stdout.close()
        node.wait()

    def close(self):
        for name in reversed(list(self._nodes)):
            self.kill(name)
        shutil.rmtree(self.root, ignore_errors=True)


def _be_a_node(settings):
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    class NodeWithoutApiServer(Node):
        def start_api_server(self, **_):
            pass

    parameters = RayParams(
        node_ip_address="127.0.0.1",
        num_cpus=1,
        resources={"TPU": 0},  # a TPU's details would be looked up at a metadata address
        memory=2**31,
        object_store_memory=80 * 2**20,
        min_worker_port=0,
        max_worker_port=0,
        dashboard_agent_listen_port=0,
        include_dashboard=False,
        include_log_monitor=False,
        no_monitor=True,
        **settings,
    )
    address = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    node = NodeWithoutApiServer(parameters, head=not settings["gcs_address"], spawn_reaper=False)
    print(node.gcs_address, file=address, flush=True)
    sys.stdin.read()  # if the test is killed, the node ends too


if __name__ == "__main__":
    _be_a_node(json.loads(sys.argv[1]))
