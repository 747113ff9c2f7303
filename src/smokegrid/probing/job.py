"""One process in a cell, seen from outside: its folder of files, its pipes and its end."""

import ast
import marshal
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from smokegrid.errors import UndecidedError
from smokegrid.probing.work import Answer, Trace, Work
from smokegrid.processes import check_not_stopping, child

STACK_SIGNAL = int(getattr(signal, "SIGRTMAX", signal.SIGUSR2 + 2)) - 2
KEPT_OUTPUT = 8192  # bytes, from the end of each stream
_HERE = Path(__file__).parent
_BOOTSTRAP = (
    "exec(compile(__import__('io').FileIO({0!r} + '/main.py').readall(), '<smokegrid>', 'exec'),"
    " {{'__name__': 'smokegrid_agent', 'HERE': {0!r}}})"
).format(str(_HERE / "agent"))


class Job:
    """``home`` is a folder with a FIFO named bell, which rings when any job in it writes a file."""

    def __init__(self, home: Path, work: Work, serve: bool = False) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=home))
        self._cleanup = ExitStack()
        self._keeper: subprocess.Popen[bytes] | None = None
        self._is_copy = False
        job = {"step": work.step, "arguments": work.arguments, "serve": serve}
        (self.folder / "job").write_text(ascii({**job, "stack_signal": STACK_SIGNAL}))
        self._bell = self._open(home / "bell")
        self._commands = self._open(self.folder / "commands")
        self._pipes = {self._open(self.folder / name): name for name in ("out", "err")}
        self._output = dict.fromkeys(self._pipes.values(), b"")

    def start(self, python: Path, environment: Mapping[str, str], cwd: Path) -> None:
        (self.folder / "environment").write_bytes(marshal.dumps(dict(environment)))
        keeper: list[str | Path] = [sys.executable, "-I", "-S", _HERE / "keeper.py", self.folder]
        self._keeper = self._cleanup.enter_context(
            child(
                [*keeper, python, "-c", _BOOTSTRAP, self.folder],
                cwd=cwd,
                stdin=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        )

    def start_as_copy_of(self, server: "Job") -> None:
        self._keeper, self._is_copy = server._keeper, True
        self._output = dict(server._output)
        os.write(server._commands, os.fsencode(self.folder))

    def wait(self, limit: float) -> Trace:
        """Until the process has ended, or has begun to serve."""
        started, answer = time.monotonic(), None

        def is_serving() -> bool:
            nonlocal answer
            answer = answer or self._answer()
            return bool(answer and answer.serving)

        in_time = self._until(lambda: is_serving() or self._is_over(), limit)
        return self._trace(0 if in_time else limit, time.monotonic() - started)

    def stop_serving(self, limit: float) -> bool:
        """Whether the process then exits cleanly."""
        os.write(self._commands, b"stop")
        return self._until(self._is_over, limit) and self._number("status") in (0, 120)

    def close(self) -> None:
        # The keeper ends what a fresh interpreter leaves; a copy's children are in its group.
        if (self._is_copy or self._number("status") is None) and (pid := self._number("pid")):
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
        self._cleanup.close()

    def _trace(self, timed_out: float, seconds: float) -> Trace:
        if timed_out and (pid := self._number("pid")):
            with suppress(OSError):
                os.kill(pid, STACK_SIGNAL)
                os.kill(pid, signal.SIGCONT)
            self._until(lambda: bool(self._read("stack")), 2)
            time.sleep(0.1)
        self._drain(0)
        check_not_stopping()
        trace = Trace(self._answer(), self._number("status"), timed_out, self._read("stack"))
        trace.output = {name: data.decode(errors="replace") for name, data in self._output.items()}
        trace.seconds, trace.opened = seconds, self._read("opened", -1).split("\0")[:-1]
        keeper = self._keeper
        if not self._is_copy and keeper and keeper.stderr and (keeper.poll() or 0) > 0:
            words = keeper.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise UndecidedError(f"cannot run the cell's interpreter: {words}")
        return trace

    def _is_over(self) -> bool:
        gone = self._keeper is None or self._keeper.poll() is not None
        return gone or (self.folder / "status").exists()

    def _until(self, reached: Callable[[], bool], limit: float) -> bool:
        deadline = time.monotonic() + limit
        while not reached():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self._drain(min(left, 0.25))
            check_not_stopping()
        return True

    def _drain(self, patience: float) -> None:
        waiting = select.poll()
        for descriptor in (self._bell, *self._pipes):
            waiting.register(descriptor, select.POLLIN)
        for descriptor, _ in waiting.poll(patience * 1000):
            with suppress(BlockingIOError):
                data = os.read(descriptor, 2**20)
                if name := self._pipes.get(descriptor):
                    self._output[name] = (self._output[name] + data)[-KEPT_OUTPUT:]

    def _open(self, fifo: Path) -> int:
        """For both reading and writing, so that neither end ever waits for the other to open."""
        with suppress(FileExistsError):
            os.mkfifo(fifo)
        descriptor = os.open(fifo, os.O_RDWR | os.O_NONBLOCK)
        self._cleanup.callback(os.close, descriptor)
        return descriptor

    def _read(self, name: str, most: int = 2**16) -> str:
        try:
            with (self.folder / name).open(errors="replace") as file:
                return file.read(most)
        except FileNotFoundError:
            return ""

    def _number(self, name: str) -> int | None:
        return int(text) if (text := self._read(name)) else None

    def _answer(self) -> Answer | None:
        if text := self._read("result", -1):
            with suppress(SyntaxError, ValueError, msgspec.ValidationError):
                return msgspec.convert(ast.literal_eval(text), Answer)
        return None
