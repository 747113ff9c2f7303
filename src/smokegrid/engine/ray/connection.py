"""The calls to Ray, which are made in a process of their own.

Ray takes over a driver's signals, ends it when the head node is lost, and allows it only one
connection. The program that calls smokegrid must not be affected by any of that.
"""

import errno
import logging
import os
import pickle
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.util import find_spec
from itertools import count
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from smokegrid.model.errors import BadInputError
from smokegrid.model.text import one_line
from smokegrid.system.cache import harness_digest

log = logging.getLogger(__name__)

SILENCE = 180  # seconds without an answer, after which the cluster counts as lost
TRIES = 3
PART = 16 * 2**20  # bytes of a file that make one object in the store
_TIME_TO_LEAVE = 10  # seconds in which the driver cancels its tasks and disconnects
_RAY_SETTINGS = {
    "RAY_kill_child_processes_on_worker_exit": "0",  # the supervisors must live to end the probes
    "RAY_task_oom_retries": str(TRIES - 1),  # the default is no limit
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, Ray would upload the working folder
}


class ClusterLostError(Exception):
    """The cluster cannot be used any more. The message names no host, so results may hold it."""


class RayConnection:
    """A connection to a cluster, made at the first call. Any call can raise ClusterLostError."""

    def __init__(self, address: str) -> None:
        found = re.fullmatch(r"auto|(?:ray://)?(?:[\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", address)
        if not found or not 0 < int(found[1] or 1) < 2**16:
            raise BadInputError(f"--ray {address}: expected auto, HOST:PORT or ray://HOST:PORT")
        if not find_spec("ray"):
            raise BadInputError("--ray needs Ray: install smokegrid[ray], with the cluster's Ray")
        if address.startswith("ray://") and not find_spec("grpc"):
            raise BadInputError("--ray ray://... needs Ray's client: install ray[client]")
        self._address = address
        self._process: subprocess.Popen[bytes] | None = None
        self._why_lost = ""
        self._stored: set[str] = set()

    def nodes(self) -> dict[str, tuple[str, dict[str, float]]]:
        """The host name and the resources of each live node, by its id."""
        return dict(self._call("nodes"))

    def submit(self, request: object, node_ids: list[str], **resources: int | None) -> int:
        """Start a task on whichever of the nodes first has room. Returns the task's number."""
        pickled = pickle.dumps(request)
        return int(self._call("submit", node_ids, resources, harness_digest(), pickled))

    def wait(self, numbers: Iterable[int]) -> dict[int, object]:
        """The answers of the tasks that end within a second. Text says why there is none."""
        answers: dict[int, Any] = self._call("wait", list(numbers))
        for number, answer in answers.items():
            if isinstance(answer, bytes):
                answers[number] = pickle.loads(answer)
        return answers

    def cancel(self, number: int) -> None:
        self._call("cancel", number)

    def store(self, files: Mapping[str, Path]) -> None:
        """Put files, by their hashes, into the object store. Later tasks can take them."""
        new = files.keys() - self._stored
        if (size := sum(files[sha256].stat().st_size for sha256 in new)) > PART:
            log.info("sending %s MB to the nodes that lack it", f"{size / 1e6:,.0f}")
        for sha256 in new:
            with files[sha256].open("rb") as file:
                self._call("store", sha256, file.read(PART))  # an empty file has one part
                while part := file.read(PART):
                    self._call("store", sha256, part)
            self._stored.add(sha256)

    def close(self) -> None:
        if process := self._process:
            self._process, self._why_lost = None, self._why_lost or "the engine was closed"
            self._pipe.close()
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=_TIME_TO_LEAVE)
            process.kill()
            process.wait()
            self._output.close()

    def _call(self, method: str, *arguments: object) -> Any:
        """What a method of the ``RayDriver`` returns."""
        if self._why_lost:
            raise ClusterLostError(self._why_lost)
        if not self._process:
            self._start()
            self._exchange(("connect", (self._address,)), "the Ray cluster cannot be reached")
        return self._exchange((method, arguments), "the Ray cluster was lost")

    def _start(self) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        self._pipe, other_end = Pipe()
        with other_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(other_end.fileno())],
                env={**_RAY_SETTINGS, **os.environ},
                cwd="/",  # Ray puts the working folder on its workers' import path
                pass_fds=[other_end.fileno()],
                stdin=subprocess.PIPE,
                stdout=self._output,
                stderr=self._output,
                start_new_session=True,
            )

    def _exchange(self, request: object, failure: str) -> Any:
        self._why_lost = "the run was interrupted"  # stays if the answer is left unread
        try:
            self._pipe.send(request)
            if not self._pipe.poll(SILENCE):
                self._why_lost = f"the Ray cluster has not answered for {SILENCE} s"
            else:
                problem, value = self._pipe.recv()
                self._why_lost = problem and f"{failure}: {problem}"
        except (OSError, EOFError):
            self._why_lost = f"{failure}: Ray ended"
        if not self._why_lost:
            return value
        self._output.seek(0)
        if words := self._output.read()[-600:].decode(errors="replace").strip():
            log.warning("Ray's last words: %s", one_line(words, 600))
        self.close()
        raise ClusterLostError(self._why_lost)


class RayDriver:
    """The other end of a ``RayConnection``, in the process that imports Ray."""

    def connect(self, address: str) -> None:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.port:  # Ray would try a wrong address for minutes
            socket.create_connection((parts.hostname, parts.port), timeout=20).close()
        import ray

        self._ray: Any = ray
        self._numbers = count()
        self._tasks: dict[int, Any] = {}
        self._stored: dict[str, list[Any]] = {}
        runtime_env = {"env_vars": _RAY_SETTINGS}
        ray.init(address, runtime_env=runtime_env, log_to_driver=False, logging_level=logging.ERROR)
        # A driver submits tasks through its own node. With ray://, it has none.
        self._own_node = None if parts.scheme else ray.get_runtime_context().get_node_id()
        # max_calls=0 keeps a worker after a GPU task: only the probes' processes used the GPU.
        self._function = self._ray.remote(max_retries=TRIES - 1, max_calls=0)(call_on_node)

    def nodes(self) -> dict[str, tuple[str, dict[str, float]]]:
        alive = {}
        for node in self._ray.nodes():
            if node["Alive"]:
                alive[node["NodeID"]] = (node["NodeManagerHostname"], node["Resources"])
        if self._own_node and self._own_node not in alive:
            # Ray can then schedule nothing for this driver, and may never answer a task.
            raise OSError(errno.EHOSTDOWN, "the driver's own node has gone")
        return alive

    def store(self, sha256: str, part: bytes) -> None:
        self._stored.setdefault(sha256, []).append(self._ray.put(part))

    def submit(self, node_ids: list[str], resources: dict[str, Any], *arguments: object) -> int:
        selector = {"ray.io/node-id": f"in({','.join(node_ids)})"}
        function = self._function.options(label_selector=selector, **resources)
        number = next(self._numbers)
        # Ray does not fetch references inside a dict, so a node takes only the files that it lacks.
        self._tasks[number] = function.remote(*arguments, self._stored)
        return number

    def wait(self, numbers: list[int]) -> dict[int, bytes | str]:
        if not numbers:
            time.sleep(1)
            return {}
        tasks = {self._tasks[number]: number for number in numbers}
        answers = {}
        for task in self._ray.wait(list(tasks), timeout=1)[0]:
            del self._tasks[tasks[task]]
            try:
                answers[tasks[task]] = self._ray.get(task)
            except self._ray.exceptions.RayError as error:  # its text has addresses and paths
                answers[tasks[task]] = f"its Ray worker was lost: {type(error).__name__}"
        return answers

    def cancel(self, number: int) -> None:
        self._ray.cancel(self._tasks.pop(number), force=True)

    def disconnect(self) -> None:
        for number in list(self._tasks):
            self.cancel(number)
        self._ray.shutdown()


def call_on_node(code: str, request: bytes, stored: dict[str, list[Any]]) -> bytes | str:
    """The function of every task. Returns a pickled answer, or as text why there is none.

    The driver runs this module as ``__main__``, so Ray sends the function by value, and a node
    without smokegrid can say so.
    """
    try:
        from smokegrid.system import cache

        if cache.harness_digest() != code:
            return "its smokegrid is not the same code as the driver's"
        from smokegrid.engine.ray.worker import answer
    except ImportError as error:
        return f"it cannot import smokegrid: no module named {error.name}"
    import ray

    return answer(
        request, lambda sha256: map(ray.get, stored[sha256]) if sha256 in stored else None
    )


def serve(pipe: Connection) -> None:
    """Answer each call with a problem, which is empty if there was none, and a value."""
    driver = RayDriver()
    try:
        while True:
            method, arguments = pipe.recv()
            try:
                reply = ("", getattr(driver, method)(*arguments))
            except Exception as error:
                print(f"{type(error).__name__}: {error}", flush=True)
                reply = (getattr(error, "strerror", None) or type(error).__name__, None)
            pipe.send(reply)
    except (EOFError, OSError):
        with suppress(Exception):
            driver.disconnect()


def _leave_with_the_caller() -> None:
    """End this process once its input closes, even if a call to Ray never returns."""
    os.read(0, 1)
    time.sleep(_TIME_TO_LEAVE)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_leave_with_the_caller, daemon=True).start()
    serve(Connection(int(sys.argv[1])))
    os._exit(0)
