"""Child processes, and ending all those of one piece of work at once."""

import logging
import os
import shlex
import signal
import subprocess
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from smokegrid.model.text import one_line, without_credentials

log = logging.getLogger(__name__)


class Cancelled(BaseException):
    """The work was cancelled, so whatever its processes did since is no finding."""


class Cancellation:
    """Ends the child processes of the threads that have joined it, and of no other thread."""

    def __init__(self) -> None:
        self.requested = threading.Event()
        self.children: set[subprocess.Popen[bytes]] = set()

    def join(self) -> None:
        """Put the processes that this thread starts from now on under this cancellation."""
        _cancellation.set(self)

    def cancel(self) -> None:
        self.requested.set()
        for process in list(self.children):
            _terminate(process)


_cancellation: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def check_not_cancelled() -> None:
    """Raise Cancelled if this thread's work has been cancelled."""
    cancellation = _cancellation.get()
    if cancellation and cancellation.requested.is_set():
        raise Cancelled


@contextmanager
def child(
    command: Sequence[str | Path], secrets: Collection[str] = (), **options: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a process in its own session, where the terminal's Ctrl-C cannot pass for a crash."""
    check_not_cancelled()
    if log.isEnabledFor(logging.DEBUG):
        words = [without_credentials(str(word), secrets) for word in command]
        log.debug("$ %s", one_line(shlex.join(words), 4000))
    cancellation = _cancellation.get() or Cancellation()
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        cancellation.children.add(process)
        try:
            check_not_cancelled()
            yield process
        finally:
            cancellation.children.discard(process)
            _terminate(process)
    check_not_cancelled()


def capture(
    command: Sequence[str | Path],
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    stdin: str = "",
    timeout: float | None = None,
    pass_fds: Sequence[int] = (),
    secrets: Collection[str] = (),
) -> "subprocess.CompletedProcess[str]":
    """Run a command to its end, and return what it printed. ``secrets`` stay out of the log."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with child(command, secrets, env=env, cwd=cwd, pass_fds=pass_fds, **pipes) as process:
        out, err = process.communicate(stdin.encode(), timeout)
    return subprocess.CompletedProcess(
        command, process.returncode, out.decode(errors="replace"), err.decode(errors="replace")
    )


def _terminate(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGTERM)
