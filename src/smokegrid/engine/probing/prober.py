"""Running steps in one cell: each in a fresh interpreter, or several in a shared one."""

import logging
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path

from smokegrid.engine.probing.emulated import read_emulated
from smokegrid.engine.probing.evidence import TraceReader, printed_exception
from smokegrid.engine.probing.process import CellProcess, SupervisorPool
from smokegrid.engine.probing.steps import EXIT, Input, Raised, Step, Trace
from smokegrid.engine.probing.swallowed import hidden_error, swallowed_notes, with_hidden_cause
from smokegrid.engine.probing.variables import cell_variables
from smokegrid.model.results import Note, ProbeResult
from smokegrid.model.text import one_line, without_credentials
from smokegrid.packages.installed import Environment

log = logging.getLogger(__name__)

StepResult = tuple[ProbeResult, str | None]
"""How a step went, and what it returned, as JSON."""


class Prober:
    """Runs steps in one cell, and gathers what they show on the side."""

    def __init__(
        self,
        environment: Environment,
        scratch: Path,
        variables: Mapping[str, str],
        supervisors: SupervisorPool,
        subjects: Collection[str] = (),
        secrets: Collection[str] = (),
        emulated: bool = False,
    ) -> None:
        self.installed = environment.installed
        self.reader = TraceReader(environment, scratch, secrets, emulated)
        self.notes: dict[Note, None] = {}
        self.inputs: set[Input] = set()
        self._python, self.scratch, self._supervisors = environment.python, scratch, supervisors
        self._root, self._variables = environment.root, variables
        self._subjects, self._secrets = subjects, secrets

    def run_fresh(
        self, step: Step, limit: float, variables: Mapping[str, str] | None = None
    ) -> StepResult:
        """Run one step in an interpreter of its own, which also gets ``variables``."""
        with closing(self.new_process(variables)) as process:
            return self.run_in(process, step, limit, is_last=True)

    def new_process(self, variables: Mapping[str, str] | None = None) -> CellProcess:
        variables = cell_variables(
            self._root, self.scratch, {**self._variables, **(variables or {})}
        )
        return CellProcess([str(self._python)], variables, self.scratch, self._supervisors)

    def trace(self, process: CellProcess, step: Step, limit: float, is_last: bool) -> Trace:
        """Run a step in ``process``, and return the raw account of it."""
        if log.isEnabledFor(logging.DEBUG):
            log.debug(
                "%s: %s", self._python, one_line(without_credentials(str(step), self._secrets))
            )
        trace = process.run(step, limit, is_last)
        if self.reader.emulated:
            read_emulated(trace, self.installed)
        self.inputs.update(trace.inputs)
        return trace

    def run_in(self, process: CellProcess, step: Step, limit: float, is_last: bool) -> StepResult:
        trace = self.trace(process, step, limit, is_last)
        result = self.reader.result(trace)
        if not result.failed and (error := _failure_in_a_thread(step, trace)):
            result = self.reader.raised(error)
        result.seconds = round(trace.seconds, 2)
        if not trace.answer:
            return result, None
        notes = swallowed_notes(trace.answer.swallowed, self._subjects, self.reader)
        self.notes |= dict.fromkeys(notes)
        if hidden := hidden_error(result, trace.answer.swallowed, self.reader):
            result = with_hidden_cause(result, hidden, self.reader)
        return result, trace.answer.value


def _failure_in_a_thread(step: Step, trace: Trace) -> Raised | None:
    """An exception that ended a thread of the probe's own code. Python only prints those."""
    _, found, report = trace.stderr.rpartition("Exception in thread")
    error = printed_exception(report) if found else None
    if error and any(file in ("<probe>", step.arguments[0]) for file, _ in error.frames):
        return error
    return None


class SharedInterpreter:
    """An interpreter that several probes use in turn, because their author says that they may.

    A step that fails ends it, since a half-finished import could make a later one pass. The steps
    that passed are then run again in a new one, so the later steps and the exit are still tested.
    """

    def __init__(self, prober: Prober, limit: float) -> None:
        self._prober, self._limit = prober, limit
        self._process: CellProcess | None = None
        self._passed: list[Step] = []

    def run(self, step: Step, limit: float, is_last: bool = False) -> StepResult:
        if not self._process:
            self._process = self._prober.new_process()
            for earlier in self._passed:
                result, _ = self._prober.run_in(self._process, earlier, self._limit, is_last=False)
                if result.failed:
                    self.close()
                    return result, None
        result, value = self._prober.run_in(self._process, step, limit, is_last)
        if result.failed or is_last:
            self.close()
        else:
            self._passed.append(step)
        return result, value

    def exit(self) -> ProbeResult | None:
        """Let the interpreter exit. Returns the failure, if it does not do so cleanly."""
        if not self._passed:
            return None
        result, _ = self.run(EXIT, self._limit, is_last=True)
        return result if result.failed else None

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None
