"""Runs one job, and writes its result to a file.

Files are opened by path when they are needed, so a package may print anything and close any
descriptor. The interpreter then exits in the ordinary way, since that too can crash or hang.
"""

import faulthandler
import io
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from smokegrid.probing.agent import forks, steps, watcher

    HERE = ""  # set by whoever executes this file

STACK_DESCRIPTOR = 199  # out of the way of the numbers that a fresh process hands out
_open, _write, _close, _rename = os.open, os.write, os.close, os.rename
_exit, _getpid = os._exit, os.getpid


class NoInput(io.RawIOBase):
    """A package that waits for input would hang a real job, so reading is an error."""

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def readinto(self, buffer: "Any") -> int:
        raise EOFError("the package read standard input, and a probe has none")


def load(name: str, filename: str = "<smokegrid>") -> None:
    module = globals()[name] = type(sys)(name)
    module.__dict__["watcher"] = globals().get("watcher")
    with open(f"{HERE}/{name}.py", "rb") as file:
        exec(compile(file.read(), filename, "exec"), module.__dict__)


def tell(folder: str, name: str, text: str) -> None:
    file, data = _open(f"{folder}/{name}.new", os.O_WRONLY | os.O_CREAT, 0o600), text.encode()
    while data:
        data = data[_write(file, data) :]
    _close(file)
    _rename(f"{folder}/{name}.new", f"{folder}/{name}")
    bell = _open(f"{folder}/../bell", os.O_RDWR | os.O_NONBLOCK)
    _write(bell, b".")
    _close(bell)


def run_job(folder: str, is_copy: bool) -> "str | None":
    """In a copy made to run a further job, returns that job's folder."""
    with io.FileIO(folder + "/job") as file:
        job = eval(file.readall())
    stack = _open(folder + "/stack", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    os.dup2(stack, STACK_DESCRIPTOR, inheritable=False)
    _close(stack)
    if not is_copy:
        faulthandler.enable(STACK_DESCRIPTOR)
        faulthandler.register(job["stack_signal"], STACK_DESCRIPTOR)

    steps.folder = folder
    if job["serve"] and not is_copy:
        forks.watch_exit_handlers()
    pid, outputs, result = _getpid(), forks.outputs(), {}
    idle = is_copy and job["step"] == "imports" and steps.already_done(*job["arguments"])
    try:
        result["value"] = getattr(steps, job["step"])(*job["arguments"])
    except BaseException as error:
        if _getpid() != pid:  # the package forked, and this is its child
            raise
        result["error"] = steps.describe(error)
    if _getpid() != pid:
        return None
    result["swallowed"] = [record for record in watcher.failures if not record.get("ignore")]
    if job["serve"]:
        tried = [name for record in watcher.failures for name in record["modules"]]
        result["reached"] = sorted({str(name).partition(".")[0] for name in [*sys.modules, *tried]})
    result["serving"] = job["serve"] and "error" not in result and forks.can_fork(outputs)
    if "error" in result:
        flush()
    tell(folder, "result", ascii(result))
    if result["serving"]:
        return forks.serve(folder, tell)
    if "error" in result or idle:  # an idle copy would exit just as its original will
        _exit(0)
    return None


def flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except BaseException:
            continue


def main() -> None:
    if sys.path[0] == "":
        del sys.path[0]
    sys.stdin = io.TextIOWrapper(io.BufferedReader(NoInput()), "utf-8")
    load("watcher", "<frozen importlib._bootstrap>")
    load("steps")
    load("forks")
    watcher.install()
    folder = run_job(sys.argv.pop(), is_copy=False)
    while folder:
        folder = run_job(folder, is_copy=True)


if __name__ == "smokegrid_agent":
    main()
