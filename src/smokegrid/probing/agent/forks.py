"""Keeping an interpreter that has imported a package, and running later probes in its copies."""

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_signal = sys.modules["_signal"]
_bound_to_pid: "list[tuple[Any, ...]]" = []  # exit handlers that ask which process they are in
_register, _getpid = atexit.register, os.getpid


def outputs() -> "list[tuple[int, int]]":
    return [(status.st_dev, status.st_ino) for status in map(os.fstat, (1, 2))]


def watch_exit_handlers() -> None:
    def watched(function: "Any", /, *arguments: "Any", **options: "Any") -> "Any":
        code = getattr(function, "__code__", None)
        if code and "getpid" in code.co_names and code.co_filename.startswith(sys.prefix):
            _bound_to_pid.append((function, arguments, options))
        return _register(function, *arguments, **options)

    atexit.__dict__["register"] = watched


def can_fork(outputs_at_start: "list[tuple[int, int]]") -> bool:
    """Whether a copy of this process would lack nothing: threads, children and timers are lost."""
    try:
        if outputs() != outputs_at_start or len(sys._current_frames()) > 1:
            return False
        if any(_signal.getitimer(timer)[0] for timer in range(3)) or _has_children():
            return False
        if _signal.getsignal(_signal.SIGCHLD) != _signal.SIG_DFL:
            return False
        if getattr(sys.modules.get("multiprocessing.util"), "_finalizer_registry", None):
            return False
        # Some thread pools, such as OpenBLAS's, stop for a fork and start again when needed.
        trial = _fork()
        if trial == 0:
            os._exit(0)
        return os.waitpid(trial, 0)[1] == 0 and len(os.listdir("/proc/self/task")) == 1
    except Exception:
        return False


def serve(folder: str, tell: "Callable[[str, str, str], None]") -> "str | None":
    """In a copy, returns the folder of the job to run. In the original, None when told to stop."""
    waiters: list[int] = []
    original = _getpid()
    commands = os.open(folder + "/commands", os.O_RDWR)
    while True:
        job = os.fsdecode(os.read(commands, 4096))
        if job == "stop":
            os.close(commands)
            for waiter in waiters:
                os.waitpid(waiter, 0)
            return None
        waiters.append(_fork())
        if waiters[-1] == 0:
            os.close(commands)
            _start(job, tell)
            for handler in _bound_to_pid:
                _register(_run_as, original, *handler)
            return job


def _run_as(pid: int, function: "Any", arguments: "Any", options: "Any") -> None:
    """A handler that does nothing in a copy would hide what it does to a fresh interpreter."""
    homes = [x for x in (os.__dict__, function.__globals__) if x.get("getpid") is _getpid]
    for home in homes:
        home["getpid"] = lambda: pid
    try:
        function(*arguments, **options)
    finally:
        for home in homes:
            home["getpid"] = _getpid


def _start(job: str, tell: "Callable[[str, str, str], None]") -> None:
    """The first copy only waits for the second, to report how it ended."""
    copy = _fork()
    if copy:
        tell(job, "status", str(os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1])))
        os._exit(0)
    os.setsid()
    tell(job, "pid", str(os.getpid()))
    for number, name in ((1, "/out"), (2, "/err")):
        pipe = os.open(job + name, os.O_WRONLY)
        os.dup2(pipe, number)
        os.close(pipe)


def _fork() -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    return os.fork()


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True
