"""Importing many specs with few interpreters."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

from msgspec import structs

from smokegrid.engine.probing.prober import Prober
from smokegrid.engine.probing.process import CellProcess
from smokegrid.engine.probing.steps import EXIT, Caught, Raised, Step
from smokegrid.engine.probing.swallowed import hidden_error, with_hidden_cause
from smokegrid.model.cause import Cause
from smokegrid.model.results import ProbeResult


@dataclass(frozen=True)
class Failure:
    """An import that did not pass."""

    result: ProbeResult
    messages: tuple[str, ...] = ()  # of each exception that led to it
    is_plain_miss: bool = False  # it was simply not there, so that no module is half imported

    @property
    def cause(self) -> Cause:
        assert self.result.why
        return self.result.why


class Importer:
    """Imports specs in a cell, and gathers the modules that load and the errors that are caught."""

    def __init__(self, prober: Prober, limit: float) -> None:
        self.loaded: set[str] = set()
        self.caught: list[Caught] = []
        self._prober, self._limit = prober, limit
        self._process: CellProcess | None = None
        self._caught_here: list[Caught] = []
        self._attempted: list[str] = []  # in this interpreter

    def run(
        self,
        specs: Iterable[str],
        matters: Callable[[str, Failure], bool] = lambda spec, failure: False,
        before: Callable[[str], Iterable[str]] = lambda spec: (),
    ) -> dict[str, Failure]:
        """Import specs in one new interpreter, and return those that fail.

        A failure that ``matters`` is confirmed in an interpreter that has imported only what the
        program imports ``before`` it. Those after it start afresh, so that it sways none of them.
        """
        failures: dict[str, Failure] = {}
        self.close()
        for spec in dict.fromkeys(specs):
            if failure := _failure_above(spec, failures):
                failures[spec] = failure
                continue
            earlier = list(self._attempted)
            failure = self._attempt(spec)
            if failure and not failure.is_plain_miss and matters(spec, failure):
                is_known = any(failure.cause == other.cause for other in failures.values())
                wanted = [one for one in dict.fromkeys(before(spec)) if one not in failures]
                if earlier != wanted and not is_known:
                    self.close()
                    for one in wanted:
                        self._attempt(one)
                    failure = self._attempt(spec)
                if failure:
                    self.close()
            if failure:
                failures[spec] = failure
        return failures

    def exit(self) -> Failure | None:
        """Let the interpreter exit, and return the failure if it does not do so cleanly."""
        if not self._process:
            return None
        result, _ = self._prober.run_in(self._process, EXIT, self._limit, is_last=True)
        self.close()
        return Failure(result) if result.failed else None

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process, self._caught_here, self._attempted = None, [], []

    def _attempt(self, spec: str) -> Failure | None:
        self._process = self._process or self._prober.new_process()
        self._attempted.append(spec)
        step = Step("attempt", (spec,))
        trace = self._prober.trace(self._process, step, self._limit, is_last=False)
        result = structs.replace(self._prober.reader.result(trace), seconds=round(trace.seconds, 2))
        answer = trace.answer
        if not answer or trace.ended or trace.timed_out:
            self.close()
            return Failure(result) if result.failed else None
        self._caught_here += answer.swallowed
        self.caught += answer.swallowed
        if answer.error:
            return self._failure(result, answer.error)
        self.loaded.update((answer.value or "").split())
        return None

    def _failure(self, result: ProbeResult, error: Raised) -> Failure:
        reader = self._prober.reader
        messages = [message for _, message in error.chain]
        frames = list(chain(error.frames, *error.earlier_frames))
        if hidden := hidden_error(result, self._caught_here, reader):
            result = with_hidden_cause(result, hidden, reader)
            messages, frames = [hidden.message], [*frames, hidden.catcher, *hidden.frames]
        assert result.why
        cause = structs.replace(result.why, involved=reader.owners(frames))
        ran_code = any(not file.startswith("<") for file, _ in error.frames)
        is_plain_miss = not ran_code and cause.kind in ("missing-module", "missing-name")
        return Failure(structs.replace(result, why=cause), tuple(messages), is_plain_miss)


def _failure_above(spec: str, failures: dict[str, Failure]) -> Failure | None:
    """The failure of a module that ``spec`` imports first."""
    for module, failure in failures.items():
        if spec.startswith((f"{module}.", f"{module}:")):
            return failure
    return None
