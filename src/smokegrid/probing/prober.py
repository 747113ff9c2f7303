"""One cell under test: runs work in it, and gathers what the work shows on the side."""

from collections.abc import Collection, Mapping
from pathlib import Path

from smokegrid.environments.install import Environment
from smokegrid.probing.evidence import Reader
from smokegrid.probing.outcome import Note, ProbeResult
from smokegrid.probing.session import Session
from smokegrid.probing.swallowed import swallowed_notes
from smokegrid.probing.work import Work


class Prober:
    def __init__(
        self,
        environment: Environment,
        scratch: Path,
        variables: Mapping[str, str],
        share: bool = False,
        subjects: Collection[str] = (),
        secrets: Collection[str] = (),
    ) -> None:
        self.contents = environment.contents
        self.session = Session(environment, scratch, variables, share)
        self.reader = Reader(environment, scratch, secrets)
        self.notes: dict[Note, None] = {}
        self.opened: set[str] = set()
        self._subjects = subjects

    def attempt(
        self, name: str, work: Work, limit: float, alone: Mapping[str, str] | None = None
    ) -> tuple[ProbeResult, str | None]:
        """The result, and what the work returned, as JSON."""
        trace = self.session.run(work, limit, alone)
        result = self.reader.result(name, trace)
        result.seconds = round(trace.seconds, 2)
        self.opened.update(trace.opened)
        if not trace.answer:
            return result, None
        found = swallowed_notes(trace.answer.swallowed, self._subjects, self.reader)
        self.notes |= dict.fromkeys(found)
        return result, trace.answer.value
