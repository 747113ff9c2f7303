"""Runs steps one after another, and writes each one's answer to a file.

Files are opened by path when they are needed, so a package may print anything and close any
descriptor. After the last step the interpreter exits in the ordinary way, since that too can crash
or hang.
"""

import faulthandler
import io
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from smokegrid.engine.probing.agent import inputs, steps, watcher

    HERE = ""  # set by whoever executes this file

STACK_DESCRIPTOR = 199  # out of the way of the numbers that a fresh process hands out

# A package may replace these in the os module.
_open, _read, _write, _close, _rename = os.open, os.read, os.write, os.close, os.rename
_exit, _getpid = os._exit, os.getpid


class NoInput(io.RawIOBase):
    """Standard input for a probe. A package that waits for input would hang a real job."""

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def readinto(self, buffer: "Any") -> int:
        raise EOFError("the package read standard input, and a probe has none")


def load(name: str, filename: str = "<smokegrid>") -> None:
    """Make one of the agent's files a global of this one, without a trace in sys.modules."""
    module = globals()[name] = type(sys)(name)
    module.__dict__["watcher"] = globals().get("watcher")
    with open(f"{HERE}/{name}.py", "rb") as file:
        exec(compile(file.read(), filename, "exec", optimize=2), module.__dict__)


def append(path: str, data: bytes) -> None:
    file = _open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    while data:
        data = data[_write(file, data) :]
    _close(file)


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except BaseException:
            continue


def dump_stacks_to(path: str, signal_number: int) -> None:
    """Have a crash, or the harness's signal at a timeout, write each thread's stack."""
    file = _open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    os.dup2(file, STACK_DESCRIPTOR, inheritable=False)
    _close(file)
    faulthandler.enable(STACK_DESCRIPTOR)
    faulthandler.register(signal_number, STACK_DESCRIPTOR)


def run_step(folder: str, number: int) -> bool:
    """Run one step and write its answer. Returns whether another step follows."""
    with io.FileIO(f"{folder}/step-{number}") as file:
        name, arguments, is_last = eval(file.readall())
    pid, seen_before = _getpid(), len(watcher.failures)
    answer = {}
    try:
        answer["value"] = getattr(steps, name)(*arguments)
    except BaseException as error:
        if _getpid() != pid:  # the package forked, and this is its child
            raise
        answer["error"] = steps.describe(error)
        flush_output()
    if _getpid() != pid:
        return False
    inputs.note_libraries()
    inputs.note_search_path()
    answer["swallowed"] = [
        item for item in watcher.failures[seen_before:] if not item.get("ignore")
    ]
    append(f"{folder}/draft", ascii(answer).encode())
    _rename(f"{folder}/draft", f"{folder}/answer-{number}")
    if "error" in answer and name != "attempt":
        _exit(0)
    return not is_last


def wait_for_step(folder: str) -> None:
    append(f"{folder}/answered", b".")
    pipe = _open(f"{folder}/asked", os.O_RDONLY)
    _read(pipe, 1)
    _close(pipe)


def main() -> None:
    stack_signal, folder = int(sys.argv.pop()), sys.argv.pop()
    if sys.path[0] == "":
        del sys.path[0]
    sys.stdin = io.TextIOWrapper(io.BufferedReader(NoInput()), "utf-8")
    dump_stacks_to(f"{folder}/stack", stack_signal)
    load("watcher", "<frozen importlib._bootstrap>")
    load("steps")
    load("inputs")
    watcher.install()
    # Each is written at once, since the process may yet crash.
    inputs.watch(lambda line: append(f"{folder}/inputs", line), os.path.dirname(folder))
    number = 0
    while run_step(folder, number):
        wait_for_step(folder)
        number += 1


if __name__ == "smokegrid_agent":
    main()
