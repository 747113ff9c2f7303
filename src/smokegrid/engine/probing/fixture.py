"""The ``cell`` fixture: a probe's only way into the cell, and the record of what it did there."""

import json
import signal
import textwrap
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NoReturn

import pytest
from packaging.utils import canonicalize_name

from smokegrid.engine.probing.emulated import is_emulators_fault
from smokegrid.engine.probing.prober import Prober, StepResult
from smokegrid.engine.probing.steps import Step
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import Gpu, ProbeResult
from smokegrid.model.text import one_line
from smokegrid.model.values import parse_import


class CellError(Exception):
    """Work in the cell raised, crashed or ran out of time. Its text is the full evidence."""

    def __init__(self, result: ProbeResult) -> None:
        super().__init__(result.error)
        self._result = result
        self.outcome: str = result.outcome
        self.cause = result.cause


class Unknown(pytest.skip.Exception):  # type: ignore[name-defined, misc]
    """The probe applies here, and could not tell."""


class OutOfTime(BaseException):
    """A probe's own code ran too long. No Exception, so that ``except Exception`` lets it by."""


@dataclass
class Activity:
    """What one probe did through the fixture. It is judged by this as well as by how it ended."""

    started: int = 0  # steps in the cell
    finished: int = 0
    seconds: float = 0.0
    read_files: bool = False
    errors: list[CellError] = field(default_factory=list)
    unknown: str | None = None
    trouble: UndecidedError | None = None
    recorded: dict[str, str] = field(default_factory=dict)


class Cell:
    """Runs work in the cell: each call in a fresh interpreter, unless the probe shares one.

    A probe's calls share its time limit.
    """

    def __init__(
        self,
        prober: Prober,
        run_step: Callable[[Step, float], StepResult],
        activity: Activity,
        folder: Path,
        limit: float,
        gpu: Gpu | None,
    ) -> None:
        self.gpu = gpu
        self._prober, self._run_step, self._activity = prober, run_step, activity
        self._folder, self._limit = folder, limit

    def imports(self, *specs: str) -> None:
        """Import each ``module`` or ``module:attribute``, in this order."""
        __tracebackhide__ = True
        if not specs:
            raise TypeError("cell.imports needs at least one module")
        self._do(Step.imports(*map(parse_import, specs)))

    def run(self, source: str) -> None:
        """Run Python statements."""
        __tracebackhide__ = True
        self._do(Step("run", (textwrap.dedent(source),)))

    def call(self, target: str, /, *arguments: Any, **options: Any) -> Any:
        """Call ``file.py:function``, relative to the probe's file, or ``module:function``.

        The arguments and the value go as JSON.
        """
        __tracebackhide__ = True
        where, _, function = target.rpartition(":")
        if not where or not function:
            raise TypeError(f"{target!r} is not 'file.py:function' or 'module:function'")
        if where.endswith(".py"):
            where = str(self._folder / where)
            if not Path(where).is_file():
                self._give_up(f"the probe calls {target}, but there is no such file")
        value = self._do(Step("call", (where, function, json.dumps([arguments, options]))))
        return json.loads(value or "null")

    def version(self, name: str) -> str | None:
        """The installed version of a distribution, or None."""
        return self._prober.installed.versions.get(canonicalize_name(name))

    def has(self, name: str) -> bool:
        """Whether a distribution is installed."""
        return self.version(name) is not None

    def path(self, name: str, pattern: str) -> Path:
        """The one file of a distribution that matches ``pattern``, relative to site-packages."""
        __tracebackhide__ = True
        installed, name = self._prober.installed, canonicalize_name(name)
        files = installed.distributions[name].files if self.has(name) else {}
        found = [path for path in files if fnmatchcase(path, pattern)]
        if len(found) != 1:
            self.unknown(f"{name} has {len(found)} files that match {pattern}, not one")
        self._activity.read_files = True
        return installed.site_of(name) / found[0]

    def record(self, name: str, value: object) -> None:
        """Keep a measurement with the probe's result."""
        clean = self._prober.reader.clean
        self._activity.recorded[one_line(clean(name))] = one_line(clean(str(value)))

    def unknown(self, reason: str) -> NoReturn:
        """End the probe as not known. If it decides, the cell is undecided."""
        __tracebackhide__ = True
        self._activity.unknown = reason
        raise Unknown(reason)

    def _do(self, step: Step) -> str | None:
        __tracebackhide__ = True
        activity = self._activity
        activity.started += 1
        try:
            with _time_limit_paused():
                result, value = self._run_step(step, max(self._limit - activity.seconds, 0.001))
        except (UndecidedError, OSError) as error:
            self._give_up(str(error))
        activity.seconds += result.seconds
        if is_emulators_fault(result):
            self.unknown(result.error)
        failure = CellError(result) if result.failed else None
        if failure:
            activity.errors.append(failure)
        activity.finished += 1
        if failure:
            raise failure
        return value

    def _give_up(self, reason: str) -> NoReturn:
        """Leave the whole cell undecided, even if the probe catches the error."""
        self._activity.trouble = UndecidedError(reason)
        raise self._activity.trouble from None


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Limit the time of a probe's own code, which runs outside the cell."""

    def ring(*_: object) -> None:
        raise OutOfTime(f"timeout: the probe's own code ran for over {seconds:g} s")

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@contextmanager
def _time_limit_paused() -> Iterator[None]:
    """Stop the clock of ``time_limit`` for work in the cell, which has a limit of its own."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    left, _ = signal.setitimer(signal.ITIMER_REAL, 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, left)
