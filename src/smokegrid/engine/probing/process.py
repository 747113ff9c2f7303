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
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from smokegrid.engine.probing.steps import Answer, Input, Step, Trace
from smokegrid.model.errors import UndecidedError
from smokegrid.system.processes import check_not_cancelled

# One that programs do not use. Not a real-time signal, whose number QEMU would change.
STACK_SIGNAL = int(getattr(signal, "SIGSTKFLT", signal.SIGUSR2))
KEPT_OUTPUT = 8192  # bytes, from the end of each stream

_HERE = Path(__file__).parent
_BOOTSTRAP = (
    "exec(compile(__import__('io').FileIO({0!r} + '/main.py').readall(), '<smokegrid>', 'exec'),"
    " {{'__name__': 'smokegrid_agent', 'HERE': {0!r}}})"
).format(str(_HERE / "agent"))


class Supervisor:
    """A running ``supervisor.py``."""

    def __init__(self) -> None:
        command: list[str | Path] = [sys.executable, "-I", "-S", _HERE / "supervisor.py"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        assert self.process.stdin
        assert self.process.stdout
        assert self.process.stderr
        self._requests, self._errors = self.process.stdin, self.process.stderr
        self.replies = self.process.stdout.fileno()

    def spawn(self, command: list[str], variables: dict[str, str], cwd: str, folder: str) -> None:
        self._requests.write(marshal.dumps((command, variables, cwd, folder)))
        self._requests.flush()

    def check_sound(self) -> None:
        """Once it has gone, raise if that was for an error of its own, and not a probe's signal."""
        if self.process.wait() > 0:
            words = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise UndecidedError(f"cannot run the cell's interpreter: {words}")

    def close(self) -> None:
        """End it, and every process below it."""
        self.process.send_signal(signal.SIGCONT)  # in case a probe has stopped it
        with suppress(BrokenPipeError), self.process:
            pass  # leaving closes its standard input, and waits


class SupervisorPool:
    """Supervisors with nothing to watch. Starting one takes as long as a small probe does."""

    def __init__(self) -> None:
        self._idle: list[Supervisor] = []

    def take(self) -> Supervisor:
        try:
            return self._idle.pop()
        except IndexError:
            return Supervisor()

    def give_back(self, supervisor: Supervisor) -> None:
        self._idle.append(supervisor)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


class CellProcess:
    """A fresh interpreter that runs the steps that it is given, until one is the last or fails."""

    def __init__(
        self,
        python: Sequence[str],
        variables: Mapping[str, str],
        scratch: Path,
        supervisors: SupervisorPool,
    ) -> None:
        self._python, self._variables = python, variables
        self._scratch, self._supervisors = scratch, supervisors
        self._folder = Path(tempfile.mkdtemp(prefix="process-", dir=scratch))
        self._pipes = {name: self._open_pipe(name) for name in ("stdout", "stderr")}
        self._asked, self._answered = self._open_pipe("asked"), self._open_pipe("answered")
        self._supervisor: Supervisor | None = None
        self._replies = b""  # the process id and then the exit status, a line each
        self._supervisor_gone = False
        self._output: dict[str, bytes] = {}
        self._steps = 0

    def run(self, step: Step, limit: float, is_last: bool = True) -> Trace:
        """Run ``step`` for at most ``limit`` seconds. The last step includes the exit."""
        started, number = time.monotonic(), self._steps
        self._steps += 1
        self._output = dict.fromkeys(self._pipes, b"")
        (self._folder / f"step-{number}").write_text(
            ascii((step.function, step.arguments, is_last))
        )
        if self._supervisor:
            os.write(self._asked, b".")
        else:
            self._start()
        in_time = self._wait_until(lambda: self._has_ended() or self._is_waiting(), limit)
        seconds = time.monotonic() - started
        if not in_time:
            self._ask_for_stacks()
        self._read_pipes(0)
        check_not_cancelled()
        if self._supervisor and self._supervisor_gone:
            self._supervisor.check_sound()
        return Trace(
            answer=self._answer(number),
            ended=self._has_ended(),
            status=self._reply(1),
            timed_out=0 if in_time else limit,
            stack=self._read_file("stack")[: 2**16],
            stdout=self._output["stdout"].decode(errors="replace"),
            stderr=self._output["stderr"].decode(errors="replace"),
            inputs=list(map(Input.parse, self._read_file("inputs").split("\0")[:-1])),
            seconds=seconds,
        )

    def close(self) -> None:
        """End the process, if it still runs, and all that it started."""
        if self._supervisor and self._reply(1) is not None and not self._supervisor_gone:
            self._supervisors.give_back(self._supervisor)
        elif self._supervisor:
            self._signal_group(signal.SIGKILL)  # the supervisor may have been killed
            self._supervisor.close()
        for descriptor in (*self._pipes.values(), self._asked, self._answered):
            os.close(descriptor)

    def _start(self) -> None:
        cwd = self._scratch / "work"
        cwd.mkdir(exist_ok=True)
        command = [*self._python, "-c", _BOOTSTRAP, str(self._folder), str(STACK_SIGNAL)]
        self._supervisor = self._supervisors.take()
        self._supervisor.spawn(command, dict(self._variables), str(cwd), str(self._folder))

    def _has_ended(self) -> bool:
        return self._supervisor_gone or self._reply(1) is not None

    def _is_waiting(self) -> bool:
        """Whether the agent has just finished a step, and is ready for another."""
        try:
            return bool(os.read(self._answered, 1))
        except BlockingIOError:
            return False

    def _wait_until(self, reached: Callable[[], bool], limit: float) -> bool:
        deadline = time.monotonic() + limit
        while not reached():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self._read_pipes(min(left, 0.25))
            check_not_cancelled()
        return True

    def _read_pipes(self, patience: float) -> None:
        """Take what the process and its supervisor have written, waiting a little for either."""
        assert self._supervisor
        poll = select.poll()
        for descriptor in (*self._pipes.values(), self._answered, self._supervisor.replies):
            poll.register(descriptor, select.POLLIN)
        ready = dict(poll.poll(patience * 1000))
        for name, descriptor in self._pipes.items():
            if descriptor in ready:
                with suppress(BlockingIOError):
                    data = self._output[name] + os.read(descriptor, 2**20)
                    self._output[name] = data[-KEPT_OUTPUT:]
        if self._supervisor.replies in ready:
            reply = os.read(self._supervisor.replies, 256)
            self._replies += reply
            self._supervisor_gone = not reply

    def _ask_for_stacks(self) -> None:
        if pid := self._reply(0):
            with suppress(OSError):
                os.kill(pid, STACK_SIGNAL)
                os.kill(pid, signal.SIGCONT)
            self._wait_until(lambda: bool(self._read_file("stack")), 2)
            time.sleep(0.1)

    def _signal_group(self, number: int) -> None:
        if pid := self._reply(0):
            with suppress(OSError):
                os.killpg(pid, number)

    def _reply(self, line: int) -> int | None:
        lines = self._replies.split(b"\n")[:-1]
        return int(lines[line]) if line < len(lines) else None

    def _open_pipe(self, name: str) -> int:
        """Make a named pipe, open both ways so that neither end ever waits for the other."""
        os.mkfifo(self._folder / name)
        return os.open(self._folder / name, os.O_RDWR | os.O_NONBLOCK)

    def _read_file(self, name: str) -> str:
        try:
            return (self._folder / name).read_bytes().decode(errors="replace")
        except FileNotFoundError:
            return ""

    def _answer(self, number: int) -> Answer | None:
        if text := self._read_file(f"answer-{number}"):
            with suppress(SyntaxError, ValueError, msgspec.ValidationError):
                return msgspec.convert(ast.literal_eval(text), Answer)
        return None
