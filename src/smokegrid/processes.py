"""Child processes that an interruption, in any thread, ends at once."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_running: set["subprocess.Popen[bytes]"] = set()
_stopping = threading.Event()


def check_not_stopping() -> None:
    """Whatever ended while the run was being stopped is no finding."""
    if _stopping.is_set():
        raise KeyboardInterrupt


@contextmanager
def stopping() -> Iterator[None]:
    """End every child, and start no new one until the block is left."""
    _stopping.set()
    try:
        for process in list(_running):
            _terminate(process)
        yield
    finally:
        _stopping.clear()


@contextmanager
def child(command: Sequence[str | Path], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """A process in its own session, where the terminal's Ctrl-C cannot pass for a crash."""
    check_not_stopping()
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        _running.add(process)
        try:
            check_not_stopping()
            yield process
        finally:
            _running.discard(process)
            _terminate(process)
    check_not_stopping()


def capture(
    command: Sequence[str | Path],
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    stdin: str = "",
    timeout: float | None = None,
) -> "subprocess.CompletedProcess[str]":
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with child(command, env=env, cwd=cwd, **pipes) as process:
        out, err = process.communicate(stdin.encode(), timeout)
    return subprocess.CompletedProcess(
        command, process.returncode, out.decode(errors="replace"), err.decode(errors="replace")
    )


def _terminate(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGTERM)
