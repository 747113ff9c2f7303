"""The function that Ray runs on a node.

It travels by value and uses the standard library alone, so a node without smokegrid can say so.
The harness runs in a process of its own, which keeps credentials out of Ray's worker and its logs.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import IO

_servers: dict[str, tuple["subprocess.Popen[bytes]", IO[bytes]]] = {}  # by the GPUs that each sees


def relay(code: str, request: bytes, on_gpu: bool) -> bytes | str:
    """The harness's reply, or as text the last words of a harness that gave none."""
    # Ray need not hide the GPUs from a task that asked for none, but they are not ours to use.
    devices = os.environ.get("CUDA_VISIBLE_DEVICES", "") if on_gpu else ""
    if devices not in _servers:
        errors = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "smokegrid.runner.cluster.node", code],
            env={**os.environ, "CUDA_VISIBLE_DEVICES": devices},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,
        )
        _servers[devices] = process, errors
    process, log = _servers.pop(devices)
    assert process.stdin
    assert process.stdout
    reply = b""
    try:
        with suppress(BrokenPipeError):
            send(process.stdin, request)
            reply = receive(process.stdout)
    finally:
        if reply:
            _servers[devices] = process, log
        else:  # also when the task is cancelled; the harness ends when its input closes
            with suppress(BrokenPipeError):
                process.stdin.close()
    if reply:
        return reply
    status = process.wait()
    with log:
        log.seek(0)
        words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    return words or f"its process ended with status {status}"


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8, "big") + message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    """Empty once the other side has gone."""
    size = int.from_bytes(pipe.read(8), "big")
    message = pipe.read(size)
    return message if len(message) == size else b""
